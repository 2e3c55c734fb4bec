"""True points from a file of their own."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from samples import radii_of, sample

import geoconf


def test_truth_is_joined_by_id_in_any_order(cli):
    rows = sample()
    rows.drop(columns=["true_lat", "true_lon"]).to_csv("results.csv", index=False)
    truth = rows.rename(columns={"true_lon": "LON", "true_lat": "LAT", "id": "ID"})[
        ["LON", "LAT", "ID"]
    ][::-1]
    assert radii_of(geoconf.audit(geoconf.read("results.csv", truth=truth))) == radii_of(
        geoconf.audit(rows)
    )
    truth.replace({"00005": "stray", "00006": ""}).to_csv("truth.csv", index=False)
    said = cli("audit", "results.csv", "--truth", "truth.csv").said
    assert "ids 00005, 00006" in said
    assert "ids stray" in said
    assert "1 row of truth.csv had no id" in said
    truth.replace({"00005": "00004"}).to_csv("truth.csv", index=False)
    assert (
        "duplicate ids, so true points cannot be joined: 00004"
        in cli("audit", "results.csv", "--truth", "truth.csv").err
    )
    with pytest.raises(geoconf.GeoconfError, match=r"share an id.*00001"):
        geoconf.read(rows.replace({"00002": "00001"}), truth=truth)
    assert "--truth PATH" in cli("audit", "results.csv").err


def test_overture_truth_brings_its_country():
    rows = sample()
    where = gpd.points_from_xy(rows.true_lon, rows.true_lat)
    gpd.GeoDataFrame({"id": rows.id, "country": rows.locale}, geometry=where, crs=4326).to_parquet(
        "overture.parquet"
    )
    results = rows.drop(columns=["true_lat", "true_lon", "locale"])
    assert radii_of(geoconf.audit(geoconf.read(results, truth="overture.parquet"))) == radii_of(
        geoconf.audit(rows)
    )


def apart(name="id"):
    rows = sample(90, abstain=0).rename(columns={"id": name})
    return rows.drop(columns=["true_lat", "true_lon"]), rows[[name, "true_lat", "true_lon"]]


def errors(rows):
    return geoconf.audit(rows).placed.error_m.tolist()


@pytest.mark.parametrize("name", ["record_id", "patient_id"])
@pytest.mark.parametrize("truth_counts_too", [False, True])
def test_a_tools_own_counter_is_not_the_key(name, truth_counts_too):
    results, truth = apart(name)
    if truth_counts_too:
        truth = truth.assign(id=range(90))
    rows = geoconf.read(results.assign(id=range(90)[::-1]), truth=truth)
    assert errors(rows) == errors(sample(90, abstain=0))


def test_a_join_no_better_than_a_shuffle_stops_unless_it_was_asked_for():
    results, truth = apart()
    results = results.assign(id=results.id.to_numpy()[::-1])
    with pytest.raises(geoconf.GeoconfError, match=r"shuffle.*--column id=NAME"):
        geoconf.read(results, truth=truth)
    rows = geoconf.read(results, truth=truth, columns={"id": "id"})
    assert "shuffle" in str(rows.whole.notices[0])


def test_either_file_may_have_lost_its_leading_zeros():
    results, truth = apart()
    expected = errors(sample(90, abstain=0))
    assert errors(geoconf.read(results.astype({"id": int}), truth=truth)) == expected
    assert errors(geoconf.read(results, truth=truth.astype({"id": int}))) == expected


def test_unreadable_truth_is_blamed_on_the_truth_file():
    results, truth = apart()
    truth = truth.astype(str)
    truth.assign(true_lat="north").to_csv("survey.csv", index=False)
    with pytest.raises(geoconf.GeoconfError, match=r"survey.csv: the true point cannot be read"):
        geoconf.read(results, truth="survey.csv")
    truth.loc[3, "true_lat"] = "north"
    (reason,) = geoconf.audit(geoconf.read(results, truth=truth)).invalid.reason
    assert reason.startswith('in the truth file, true_lat "north"')


def test_far_candidates_do_not_discredit_a_join():
    results, truth = apart()
    far = [results.assign(rank=rank, resolved_lat=-8.0 * rank) for rank in range(2, 9)]
    rows = geoconf.read(pd.concat([*far, results.assign(rank=1)]), truth=truth)
    assert errors(rows) == errors(sample(90, abstain=0))


@pytest.mark.parametrize("form", ["frame", "csv", "gpkg", "geojson", "parquet"])
@pytest.mark.parametrize("are_plots", [True, False])
def test_true_shapes_are_said_to_be_reduced(form, are_plots):
    results, truth = apart()
    where = gpd.points_from_xy(truth.true_lon, truth.true_lat)
    where = where.buffer(0.001) if are_plots else where
    plots = gpd.GeoDataFrame({"id": truth.id}, geometry=where, crs=4326)
    given = plots if form == "frame" else f"plots.{form}"
    writers = {"frame": len, "csv": plots.to_csv, "parquet": plots.to_parquet}
    writers.get(form, plots.to_file)(given)
    said = " ".join(map(str, geoconf.read(results, truth=given).whole.notices))
    assert ("reduced to one point" in said) == are_plots


@pytest.mark.parametrize("side", ["truth", "gazetteer"])
def test_a_shifted_line_of_a_side_file_gives_no_point(side):
    rows = sample(40, locales=["FR"], abstain=0).assign(place_id=lambda rows: rows.id)
    stem = "true" if side == "truth" else "resolved"
    lat, lon = f"{stem}_lat", f"{stem}_lon"
    lines = [f"{row['id']},High Street,{row[lat]},{row[lon]}" for _, row in rows.iterrows()]
    lines[7] = lines[7].replace("High Street", "High Street,12")
    Path("side.csv").write_text("\n".join(["id,street,lat,lon", *lines, ""]))
    result = geoconf.audit(geoconf.read(rows.drop(columns=[lat, lon]), **{side: "side.csv"}))
    assert result.invalid.row_no.tolist() == [8]
    assert result.placed.error_m.max() < 10_000
