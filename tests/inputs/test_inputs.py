"""Geocoders, gazetteers, truth files, and the mistakes that must stop a run."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from samples import EXAMPLES, radii_of, sample

import geoconf
from geoconf.inputs.roles.dialects import DIALECTS

SAMPLES = EXAMPLES / "geocoders"
BIG = 9_007_199_254_740_993
# The file, its geocoder, the reasons of its two failed rows, and its tiers.
GEOCODERS = [
    ("census.csv", "US Census batch", ["no_match", "tie"], {"Exact", "Non_Exact"}),
    ("ban.csv", "BAN (addok)", ["no_match", "service_error"], {"housenumber", "street"}),
    ("geocodio.csv", "Geocodio", ["zero_point"] * 2, {"rooftop", "street_center"}),
    ("arcgis.csv", "ArcGIS", ["no_match"] * 2, {"PointAddress", "StreetName"}),
    ("arcgis.json", "ArcGIS", ["no_match"] * 2, {"PointAddress", "StreetName"}),
    ("nominatim.jsonl", "Nominatim", ["no_match"] * 2, {"building", "road"}),
    ("pelias.jsonl", "Pelias", ["no_match"] * 2, {"address", "street"}),
    ("photon.jsonl", "Photon", ["no_match"] * 2, {"house", "street"}),
    ("google.jsonl", "Google", ["no_match"], {"ROOFTOP", "APPROXIMATE"}),
    ("opencage.jsonl", "OpenCage", ["no_match"], {"building", "road"}),
    ("qgis.geojson", "QGIS batch Nominatim", ["no_match"] * 2, {"building", "highway"}),
    ("geopandas.geojson", "geopandas.tools.geocode", ["blank_point"] * 2, None),
    ("tidygeocoder.csv", "tidygeocoder", ["failure_value"] * 2, None),
]


@pytest.mark.parametrize(("name", "geocoder", "reasons", "tiers"), GEOCODERS)
def test_each_geocoder_is_recognised(name, geocoder, reasons, tiers):
    rows = geoconf.read(SAMPLES / name, truth=SAMPLES / "truth.csv")
    result = geoconf.audit(rows)
    assert f"{geocoder} output" in rows.descriptions[0]
    assert result.placed.error_m.tolist() == pytest.approx(range(10, 401, 10), abs=0.01)
    assert (result.abstained.reason.tolist(), set(result.radii.locale)) == (reasons, {"all"})
    assert [reason.split(":")[0] for reason in result.invalid.reason] == ["service_error"] * (2 - len(reasons))
    if tiers:
        assert set(geoconf.audit(rows, by="tier").placed.group_name) == tiers


def test_every_geocoder_has_a_sample():
    assert {dialect.name for dialect in DIALECTS} == {
        "resolver dump",
        *(geocoder for _, geocoder, *_ in GEOCODERS),
    }


def test_census_output_that_starts_with_a_failure_or_was_padded():
    lines = (SAMPLES / "census.csv").read_text().splitlines()[::-1]
    Path("short.csv").write_text("\n".join(lines))
    Path("padded.csv").write_text("\n".join(line + "," * 5 * (line.count(",") == 2) for line in lines))
    Path("odd.csv").write_text("\n".join([lines[0].replace("Tie", "Tie."), *lines[1:]]))
    for name in ("short.csv", "padded.csv", "odd.csv"):
        assert geoconf.inspect(name).summary["outcomes"] == {"placed": 40, "abstained": 2}


def test_one_response_is_one_row_and_its_results_are_candidates():
    for name in ("pelias", "nominatim", "opencage"):
        first = json.loads((SAMPLES / f"{name}.jsonl").read_text().splitlines()[0])
        Path("one.json").write_text(json.dumps(first["response"], indent=1))
        assert geoconf.inspect("one.json").summary["outcomes"] == {"placed": 1}
    rows = geoconf.read(SAMPLES / "pelias.jsonl", truth=SAMPLES / "truth.csv")
    assert set(geoconf.audit(rows, candidates=2).placed.n_candidates) == {2}


def dump(ids):
    spellings = ["neuralLocId", "neuralLocID"]
    rows = [
        {"input": f"{n} St", "lat": 52.001, "lon": 5, "state": "X", spellings[n % 2]: key} for n, key in enumerate(ids)
    ]
    Path("dump.json").write_text(json.dumps({"resolved": rows}))
    return "dump.json"


def wof(key_type):
    rows = [(BIG, "Big", 52, 5, 0), (2, "Nowhere", 0, 0, 0)] + [(BIG, "Alternate", 9, 9, 1)] * (key_type == "TEXT")
    with closing(sqlite3.connect("wof.db")) as database, database:
        database.execute(f"CREATE TABLE spr (id {key_type}, name, latitude, longitude, is_alt)")
        database.executemany("INSERT INTO spr VALUES (?, ?, ?, ?, ?)", rows[::-1])
    return "wof.db"


def geonames():
    line = '{}\tBig\t"Big\tx,"y\t{}\t{}\tP\tPPL\tNA\t\t01\t\t\t\t1234\t\t7\tAfrica/Windhoek\t2020-01-01\n'
    with zipfile.ZipFile("NA.zip", "w") as archive:
        archive.writestr("readme.txt", "About")
        archive.writestr("NA.txt", line.format(BIG, 52, 5) + line.format(2, 0, 0))
    return "NA.zip"


def polygons():
    shapes = [shapely.box(4.9, 51.9, 5.1, 52.1), None]
    gpd.GeoDataFrame({"id": [BIG, 2], "name": "Big"}, geometry=shapes, crs=4326).to_file("towns.gpkg")
    return "towns.gpkg"


def table():
    return pd.DataFrame({"place_id": [BIG, 2], "name": "Big", "Lat": [52, None], "Lng": [5, None]})


@pytest.mark.parametrize("make", [lambda: wof("INTEGER PRIMARY KEY"), lambda: wof("TEXT"), geonames, polygons, table])
def test_a_dump_with_each_kind_of_gazetteer(make):
    result = geoconf.audit(geoconf.read(dump([BIG, BIG, None, BIG - 1, 2]), gazetteer=make()), by="name")
    assert result.placed.error_m.tolist() == pytest.approx([111.195] * 2, abs=0.001)
    assert result.placed.group_name.tolist() == ["Big"] * 2
    assert result.abstained.reason.tolist() == ["null_id", "not_in_gazetteer", "no_centroid"]


def test_a_gazetteers_layer_is_chosen_by_name():
    gpd.read_file(polygons())[:0].to_file("towns.gpkg", layer="rivers")
    assert geoconf.inspect(dump([BIG]), gazetteer="towns.gpkg", layer="towns").summary["outcomes"] == {"placed": 1}


def test_a_wrong_or_missing_gazetteer_is_named(cli):
    dump([BIG, 7, 8])
    assert "wrong gazetteer" in cli("audit", "dump.json", "--gazetteer", wof("TEXT")).err
    assert "--gazetteer" in cli("audit", "dump.json").err


def test_truth_is_joined_by_id_in_any_order(cli):
    rows = sample()
    rows.drop(columns=["true_lat", "true_lon"]).to_csv("results.csv", index=False)
    truth = rows.rename(columns={"true_lon": "LON", "true_lat": "LAT", "id": "ID"})[["LON", "LAT", "ID"]][::-1]
    assert radii_of(geoconf.audit(geoconf.read("results.csv", truth=truth))) == radii_of(geoconf.audit(rows))
    truth.replace({"00005": "stray", "00006": ""}).to_csv("truth.csv", index=False)
    said = cli("audit", "results.csv", "--truth", "truth.csv").said
    assert all(part in said for part in ("ids 00005, 00006", "ids stray", "1 row of truth.csv had no id"))
    truth.replace({"00005": "00004"}).to_csv("truth.csv", index=False)
    assert (
        "duplicate ids, so true points cannot be joined: 00004"
        in cli("audit", "results.csv", "--truth", "truth.csv").err
    )
    with pytest.raises(geoconf.GeoconfError, match=r"duplicate ids.*00001"):
        geoconf.read(rows.replace({"00002": "00001"}), truth=truth)
    assert "--truth PATH" in cli("audit", "results.csv").err


def test_overture_truth_brings_its_country():
    rows = sample()
    where = gpd.points_from_xy(rows.true_lon, rows.true_lat)
    gpd.GeoDataFrame({"id": rows.id, "country": rows.locale}, geometry=where, crs=4326).to_parquet("overture.parquet")
    results = rows.drop(columns=["true_lat", "true_lon", "locale"])
    assert radii_of(geoconf.audit(geoconf.read(results, truth="overture.parquet"))) == radii_of(geoconf.audit(rows))


def renamed(*names):
    return sample().rename(
        columns=dict(zip(["true_lat", "true_lon", "resolved_lat", "resolved_lon"], names, strict=True))
    )


@pytest.mark.parametrize(
    "names",
    [
        ("expected_y", "expected_x", "result_y", "result_x"),
        ("Lat (reference)", "Long (reference)", "LAT", "LONG"),
        ("latitude", "longitude", "geocoded_lat", "geocoded_lng"),
        ("CORRECTLAT", "CORRECTLON", "vendor_lat", "vendor_lon"),
    ],
)
def test_columns_are_found_by_the_names_people_use(names):
    assert geoconf.audit(renamed(*names)).placed.true_lat.equals(geoconf.audit(sample()).placed.true_lat)


@pytest.mark.parametrize(
    "names",
    [
        ("lat1", "lon1", "lat2", "lon2"),
        ("GEOMY", "GEOMX", "N", "E"),
        ("depot_lat", "depot_lon", "result_lat", "result_lon"),
    ],
)
def test_the_truth_is_never_guessed_and_the_offered_flags_work(cli, names):
    renamed(*names).to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv")
    flags = f"--column true_lat={names[0]} --column true_lon={names[1]}"
    assert (run.code, flags in run.err) == (2, True)
    assert cli("audit", "rows.csv", *flags.split(), "--formats", "").code == 0


def swapped(rows, side, where=slice(None)):
    rows.loc[where, [f"{side}_lat", f"{side}_lon"]] = rows.loc[where, [f"{side}_lon", f"{side}_lat"]].to_numpy(
        copy=True
    )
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
        lambda: sample().assign(resolved_lat=lambda r: r.true_lat, resolved_lon=lambda r: r.true_lon),
        "copy",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_that_would_give_a_wrong_radius_stops_the_run(cli, mistake):
    make, cause = MISTAKES[mistake]
    make().to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv")
    assert (run.code, cause in run.err) == (2, True)


def test_the_same_columns_cannot_be_both_points(cli, rows_csv):
    flags = (f"--column={side}_{axis}=true_{axis}" for side in ("true", "resolved") for axis in ("lat", "lon"))
    assert "same columns" in cli("audit", rows_csv, *flags).err


def test_repeats_are_reported():
    rows = sample(abstain=0)
    assert not geoconf.audit(rows).notices
    assert "counted once" in geoconf.audit(pd.concat([rows, *[rows[:1]] * 30])).notices[0]


def test_rows_without_a_locale_are_counted_as_unknown():
    rows = sample()
    rows.loc[:9, "locale"] = [None, " "] * 5
    assert geoconf.audit(rows).radii.set_index("locale").n_rows["unknown"].tolist() == [10, 10]
