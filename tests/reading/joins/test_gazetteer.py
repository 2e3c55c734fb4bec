"""Place ids looked up in each kind of gazetteer."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import geoconf

BIG = 9_007_199_254_740_993


def dump(ids):
    spellings = ["neuralLocId", "neuralLocID"]
    rows = [
        {"input": f"{n} St", "lat": 52.001, "lon": 5, "state": "X", spellings[n % 2]: key}
        for n, key in enumerate(ids)
    ]
    Path("dump.json").write_text(json.dumps({"resolved": rows}))
    return "dump.json"


def wof(key_type):
    rows = [(BIG, "Big", 52, 5, 0), (2, "Nowhere", 0, 0, 0)] + [(BIG, "Alternate", 9, 9, 1)] * (
        key_type == "TEXT"
    )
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
    gpd.GeoDataFrame({"id": [BIG, 2], "name": "Big"}, geometry=shapes, crs=4326).to_file(
        "towns.gpkg"
    )
    return "towns.gpkg"


def table():
    return pd.DataFrame({"place_id": [BIG, 2], "name": "Big", "Lat": [52, None], "Lng": [5, None]})


@pytest.mark.parametrize(
    "make", [lambda: wof("INTEGER PRIMARY KEY"), lambda: wof("TEXT"), geonames, polygons, table]
)
def test_a_dump_with_each_kind_of_gazetteer(make):
    result = geoconf.audit(
        geoconf.read(dump([BIG, BIG, None, BIG - 1, 2]), gazetteer=make()), by="name"
    )
    assert result.placed.error_m.tolist() == pytest.approx([111.195] * 2, abs=0.001)
    assert result.placed.group_name.tolist() == ["Big"] * 2
    assert result.abstained.reason.tolist() == ["null_id", "not_in_gazetteer", "no_centroid"]


def test_a_gazetteers_layer_is_chosen_by_name():
    gpd.read_file(polygons())[:0].to_file("towns.gpkg", layer="rivers")
    assert geoconf.inspect(dump([BIG]), gazetteer="towns.gpkg", layer="towns").summary[
        "outcomes"
    ] == {"placed": 1}


def test_a_wrong_or_missing_gazetteer_is_named(cli):
    dump([BIG, 7, 8])
    assert "wrong gazetteer" in cli("audit", "dump.json", "--gazetteer", wof("TEXT")).err
    assert "--gazetteer" in cli("audit", "dump.json").err


def pins(ids, gazetteer, **columns):
    rows = pd.DataFrame({"place_id": ids, "true_lat": 50.0, "true_lon": 4.0, **columns})
    return geoconf.audit(geoconf.read(rows, gazetteer=gazetteer))


def test_lost_zeros_are_made_good_where_only_one_id_fits():
    codes = pd.DataFrame({"id": ["01001", "07", "007", "08", "8"], "lat": [41, 42, 43, 44, 45]})
    result = pins([1001, 7, 8], codes.assign(lon=4))
    assert result.placed.resolved_lat.tolist() == [41, 45]
    assert result.abstained.reason.tolist() == ["not_in_gazetteer"]


def postal_codes():
    places = [
        ("BE", "1000", "Oster", 50.8, 4.3),
        ("CH", "1000", "Wester", 46.5, 6.6),
        ("FR", "01000", "Upper", 46.0, 5.0),
        ("FR", "01000", "Lower", 46.2, 5.4),
        ("FR", "75001", 'The "Middle', 48.9, 2.3),
    ]
    line = "{}\t{}\t{}\tRegion\t01\t\t\t\t\t{}\t{}\t4\n"
    Path("codes.txt").write_text("".join(line.format(*place) for place in places))
    return "codes.txt"


def test_a_postal_code_is_the_mean_of_its_places_in_the_rows_country():
    codes = ["1000", "1000", "1000", "75001", "75001"]
    result = pins(codes, postal_codes(), locale=["BE", "de-CH", "fr", "Paris", "DE"])
    assert result.placed.resolved_lat.tolist() == pytest.approx([50.8, 46.5, 46.1, 48.9])
    assert result.placed.resolved_lon.tolist() == pytest.approx([4.3, 6.6, 5.2, 2.3])
    assert result.abstained.locale.tolist() == ["DE"]


def test_a_postal_code_of_several_countries_needs_a_locale():
    with pytest.raises(geoconf.GeoconfError, match="1000 in several countries"):
        pins(["1000"], postal_codes())


def test_withdrawn_ids_are_reported():
    places = pd.DataFrame({"id": [1, 2, 3], "lat": 51, "lon": 4})
    places = places.assign(is_deprecated=[1, 0, -1], is_superseded=[0, 1, 0])
    said = " ".join(pins([1, 2, 2, 3], places).summary["notices"])
    assert "3 rows as deprecated or superseded: 1, 2." in said


def test_a_table_that_starts_with_a_country_is_no_postal_file():
    rows = pd.DataFrame({"cc": "FR", "point": ["46.5,2.5"] * 3})
    rows.assign(**dict.fromkeys("abcdfghijk", 1)).to_csv("rows.tsv", sep="\t", index=False)
    assert len(geoconf.read("rows.tsv", columns={"resolved_point": "point"})) == 3


def test_an_unreadable_centroid_is_no_abstention():
    places = pd.DataFrame({"id": [1, 2], "lat": "51", "lon": ["4", "0.9-"]})
    (reason,) = pins([1, 2], places).invalid.reason
    assert reason.startswith('in the gazetteer, lon "0.9-"')
    with pytest.raises(geoconf.GeoconfError, match="look like metres"):
        pins([1, 2], places.assign(lat=1_200_000, lon=2_600_000))
