"""QGIS draws what a GeoPackage's spatial index finds, so a damaged index hides rows."""

import sqlite3
from contextlib import closing

import pytest
from samples import sample

import geoconf

DAMAGE = {
    "a lost entry": ("placed", "DELETE FROM {index} WHERE id = 7", "1 feature"),
    "no entry": ("abstained", "DELETE FROM {index}", "would hide"),
    "a box too far west": ("circles", "UPDATE {index} SET maxx = minx WHERE id = 1", "1 feature"),
    "a box too far east": ("circles", "UPDATE {index} SET minx = maxx WHERE id = 1", "1 feature"),
    "a box too far south": ("misses", "UPDATE {index} SET maxy = miny WHERE id = 1", "1 feature"),
    "a box too far north": ("misses", "UPDATE {index} SET miny = maxy WHERE id = 1", "1 feature"),
    "a lost parent": ("truth", "DELETE FROM {index}_parent WHERE nodeno = 2", "is damaged"),
    "a lost leaf": ("placed", "DELETE FROM {index}_node WHERE nodeno = 2", "is damaged"),
}


@pytest.fixture(scope="module")
def result():
    return geoconf.audit(sample())


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_fails(result, damage):
    layer, statement, words = DAMAGE[damage]
    out = result.export("out", formats="gpkg")
    with closing(sqlite3.connect(out / "geoconf.gpkg")) as database, database:
        database.execute(statement.format(index=f"rtree_{layer}_geom"))
    (failure,) = geoconf.verify(out).failures
    assert failure.startswith(f"GeoPackage: the spatial index of {layer}")
    assert words in failure


def test_a_feature_without_geometry_needs_no_entry():
    rows = sample()
    rows.loc[::2, ["true_lat", "true_lon"]] = None
    result = geoconf.audit(rows)
    assert result.abstained.geometry.isna().any()
    assert geoconf.verify(result.export("out", formats="gpkg")).failures == []
