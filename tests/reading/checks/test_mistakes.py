"""The mistakes that must stop a run, or be remarked on."""

import pandas as pd
import pytest
from samples import sample

import geoconf


def swapped(rows, side, where=slice(None)):
    rows.loc[where, [f"{side}_lat", f"{side}_lon"]] = rows.loc[
        where, [f"{side}_lon", f"{side}_lat"]
    ].to_numpy(copy=True)
    return rows


MISTAKES = {
    "swapped in France": (lambda: swapped(sample(locales=["FR"]), "true"), "swapped"),
    "swapped in the US": (lambda: swapped(sample(locales=["US"]), "resolved"), "swapped"),
    "swapped in one locale": (
        lambda: swapped(rows := sample(), "true", rows.locale == "NA"),
        "points for NA",
    ),
    "metres": (lambda: sample().assign(true_lat=5e6, true_lon=4e5), "metres"),
    "a copy": (
        lambda: sample().assign(
            resolved_lat=lambda r: r.true_lat, resolved_lon=lambda r: r.true_lon
        ),
        "copy",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_that_would_give_a_wrong_radius_stops_the_run(cli, mistake):
    make, cause = MISTAKES[mistake]
    make().to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv")
    assert run.code == 2
    assert cause in run.err


def test_repeats_are_reported():
    rows = sample(abstain=0)
    assert not geoconf.audit(rows).notices
    repeated = geoconf.audit(pd.concat([rows, *[rows[:1]] * 30]))
    assert "330 labelled rows have 300 distinct true points" in repeated.notices[0]


@pytest.mark.parametrize(
    ("column", "value"),
    [("geodeticDatum", "EPSG:4301"), ("DATUM", "TWD67"), ("srid", 4230), ("true_crs", "Tokyo")],
)
def test_a_column_that_names_another_datum_stops_the_run(column, value):
    rows = sample().assign(**{column: 4326 if column == "srid" else "WGS84"})
    rows.loc[rows.index[-1], column] = value
    with pytest.raises(geoconf.GeoconfError, match=f"{column} names a datum.*{value}"):
        geoconf.read(rows)


def test_a_truth_file_on_another_datum_is_refused_until_its_crs_is_named():
    rows = sample()
    truth = rows[["id", "true_lat", "true_lon"]].assign(datum="NAD83")
    with pytest.raises(geoconf.GeoconfError, match=r"NAD83.*--crs"):
        geoconf.read(rows, truth=truth)
    geoconf.read(rows, truth=truth, crs="EPSG:4326")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("geodeticDatum", ["WGS84", "wgs 1984", "EPSG:4326", "unknown", "not recorded", None]),
        ("Datum", ["03.05.2021", "2021-05-03 10:00:00", "3. Mai 2021", "20210503", "2021"]),
        ("crs", ["KGX", "urn:ogc:def:crs:OGC:1.3:CRS84"]),
        ("verticalDatum", ["NAVD88"]),
    ],
)
def test_wgs_84_and_columns_about_other_things_pass(column, values):
    rows = sample()
    geoconf.read(rows.assign(**{column: (values * len(rows))[: len(rows)]}))


def filled_from_the_pin(prefix):
    rows = sample(abstain=0)
    is_surveyed = pd.Series(range(len(rows)), rows.index) % 4 == 0
    for axis in ("lat", "lon"):
        surveyed = rows.pop(f"true_{axis}").where(is_surveyed)
        rows[prefix + axis] = surveyed.fillna(rows[f"resolved_{axis}"])
        if prefix:
            rows[f"survey_{axis}"] = surveyed
    rows.to_csv("rows.csv", index=False)


def test_truth_that_copies_the_pin_is_not_offered_and_is_said_first_if_named(cli):
    filled_from_the_pin("final_")
    refusal = cli("audit", "rows.csv").err
    assert "survey_lat" in refusal
    assert "final_lat" not in refusal
    run = cli(
        "audit", "rows.csv", "--column", "true_lat=final_lat", "--column", "true_lon=final_lon"
    )
    assert run.out.startswith("The true point is the same as the pin in about 75%")


def test_a_leftover_point_that_copies_the_pin_is_not_taken_as_the_truth():
    filled_from_the_pin("")
    with pytest.raises(geoconf.GeoconfError, match="looks like a copy"):
        geoconf.audit("rows.csv")


def test_a_refusal_names_every_missing_point_and_shows_values():
    rows = pd.DataFrame({"place_id": ["X1"], "checked": ["[42.5, -73.9]"]})
    with pytest.raises(
        geoconf.GeoconfError, match=r"--gazetteer.*resolved_point.*true_point.*42\.5"
    ):
        geoconf.read(rows)
