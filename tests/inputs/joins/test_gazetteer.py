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
