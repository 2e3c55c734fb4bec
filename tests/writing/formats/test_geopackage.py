"""A GeoPackage holds, finds and takes edits to its features just as one that GDAL wrote alone."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyogrio
import pytest
import shapely

from geoconf.geodesy.circles import circles
from geoconf.geodesy.earth import SPHERE
from geoconf.geodesy.lines import geodesics
from geoconf.model.layer import Geometry, Layer, point_at
from geoconf.writing.formats import geopackage

INDEX = "rtree_things_geom"
SEARCH = f"SELECT id FROM {INDEX} WHERE maxx >= ? AND maxy >= ? AND minx <= ? AND miny <= ?"


def discs(rows):
    return circles(SPHERE, rows["a_lat"].to_numpy(), rows["a_lon"].to_numpy(), rows["m"].to_numpy())


def lines(rows):
    lat, lon = rows["a_lat"].to_numpy(), rows["a_lon"].to_numpy()
    return geodesics(SPHERE, lat, lon, lat * 0.99, lon * 0.99)


GEOMETRIES = {
    "Point": point_at("a"),
    "MultiPolygon": Geometry("MultiPolygon", discs),
    "MultiLineString": Geometry("MultiLineString", lines),
}


def things(n, kind):
    """In three parts. Places repeat, some lie on the antimeridian, and some points are missing."""
    rng = np.random.default_rng(n)
    places = rng.uniform((-80, -200), (80, 200), (1 + n // 3, 2)).clip(-180, 180)
    lat, lon = rng.choice(places, n).T
    if kind == "Point":
        lat[4::9] = np.nan
    rows = pl.DataFrame({"a_lat": lat, "a_lon": lon, "m": 10 ** rng.uniform(0, 5, n)}).fill_nan(
        None
    )
    parts = [rows[: n // 2].lazy(), rows.clear().lazy(), rows[n // 2 :].lazy()]
    return Layer("things", partial(iter, parts), GEOMETRIES[kind])


def write_both(layer):
    geopackage.write([layer], lambda _: "", {}, Path("ours.gpkg"))
    kind = layer.geometry.kind
    pyogrio.write_dataframe(layer.to_pandas(), "gdal.gpkg", "things", geometry_type=kind)


def ask(file, query, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(query, values).fetchall()


def is_sound(file):
    checks = ask(file, "PRAGMA integrity_check") + ask(file, f"SELECT rtreecheck('{INDEX}')")
    return checks == [("ok",), ("ok",)]


# A node holds 51 entries, so these lie on both sides of each new level.
@pytest.mark.parametrize("n", [0, 1, 51, 52, 58, 2601, 2602, 3000])
@pytest.mark.parametrize("kind", GEOMETRIES)
def test_features_counts_and_searches_are_those_of_gdal(kind, n):
    write_both(things(n, kind))
    assert is_sound("ours.gpkg")
    for query in (
        "SELECT * FROM things",
        f"SELECT id FROM {INDEX} ORDER BY id",
        "SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = 'things'",
    ):
        assert ask("ours.gpkg", query) == ask("gdal.gpkg", query)
    extent = "SELECT min_x, min_y, max_x, max_y FROM gpkg_contents WHERE table_name = 'things'"
    assert ask("ours.gpkg", extent)[0] == pytest.approx(ask("gdal.gpkg", extent)[0], abs=1e-12)

    rng = np.random.default_rng(0)
    for corner in rng.uniform((-190, -90), (180, 80), (25, 2)):
        box = [*corner, *(corner + 10 ** rng.uniform(0, 2))]
        assert set(ask("ours.gpkg", SEARCH, *box)) == set(ask("gdal.gpkg", SEARCH, *box))


def test_every_point_of_a_deep_index_is_found_at_its_own_position():
    layer = things(160_000, "Point")
    geopackage.write([layer], lambda _: "", {}, Path("ours.gpkg"))
    found = f"""SELECT count(*) FROM things CROSS JOIN {INDEX}
    WHERE minx <= a_lon AND maxx >= a_lon AND miny <= a_lat AND maxy >= a_lat AND id + 0 = fid"""
    assert ask("ours.gpkg", f"SELECT rtreedepth(data) FROM {INDEX}_node WHERE nodeno = 1") == [(3,)]
    assert ask("ours.gpkg", found) == ask("ours.gpkg", "SELECT count(a_lat) FROM things")
    assert is_sound("ours.gpkg")


def test_the_index_follows_later_edits():
    write_both(things(2602, "Point"))
    new = pyogrio.read_dataframe("gdal.gpkg", max_features=300)
    for file in ("ours.gpkg", "gdal.gpkg"):
        ask(file, "DELETE FROM things WHERE a_lon > 0 OR fid % 3 = 0")
        pyogrio.write_dataframe(new, file, "things", append=True)
    ours, gdal = (
        pyogrio.read_dataframe(file, "things", bbox=(-90, -40, 90, 40), fid_as_index=True)
        for file in ("ours.gpkg", "gdal.gpkg")
    )
    assert is_sound("ours.gpkg")
    assert len(ours) > 100
    assert ours.sort_index().equals(gdal.sort_index())
    assert pyogrio.read_info("ours.gpkg", "things")["features"] == len(
        pyogrio.read_dataframe("gdal.gpkg")
    )


def test_any_name_and_any_cell_is_kept():
    columns = {
        'a"); DROP TABLE things; -- ?': ["", ""],
        "flag": [True, None],
        "whole": [-(2**63), 2**63 - 1],
        "text": ["'?' 中\n", None],
        "a_lat": [0.0, None],
        "a_lon": [float("1e-300"), None],
    }
    layer = Layer("things", partial(iter, [pl.LazyFrame(columns)]), point_at("a"))
    geopackage.write([layer], lambda _: "", {}, Path("ours.gpkg"))
    _, table = pyogrio.read_arrow("ours.gpkg", "things")
    assert table.drop_columns("geom").to_pydict() == columns
    assert shapely.from_wkb(table["geom"]).tolist() == [shapely.Point(1e-300, 0), None]


def test_a_file_that_is_cut_off_anywhere_is_reported():
    resource = pytest.importorskip("resource")
    layer = things(3000, "Point")
    geopackage.write([layer], lambda _: "", {}, Path("whole.gpkg"))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for n_bytes in range(2**14, Path("whole.gpkg").stat().st_size, 2**14):
        resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, usual[1]))
        try:
            with pytest.raises(OSError, match=r"could not be written|File too large"):
                geopackage.write([layer], lambda _: "", {}, Path(f"{n_bytes}.gpkg"))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
