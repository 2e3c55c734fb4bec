"""Polygon layers in every container and CRS, and with every fault."""

import json
import pickle
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from shapely import Polygon, box

from geoconf import GeoconfError
from geoconf.options import Reading
from geoconf.reading.read import read_polygons

RING = box(2, 46, 3, 47).difference(box(2.4, 46.4, 2.6, 46.6))
ISLANDS = box(3, 46, 4, 47).union(box(5, 46, 5.5, 46.5))
LAYER = gpd.GeoDataFrame(
    {"name": ["Ré", "Ré", "Inner"], "code": ["01", "02", "03"]},
    geometry=[RING, ISLANDS, box(3.2, 46.2, 3.4, 46.4)],
    crs=4326,
)


def layer_of(*shapes, crs=4326, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def names_at(layer, *points):
    lon, lat = np.array(points, float).T
    return [[*layer.names, None][index] for index in layer.locate(lat, lon)]


def write(frame, name):
    if name == "native.parquet":
        frame.to_parquet(name, geometry_encoding="geoarrow")
    elif name.endswith("parquet"):
        frame.to_parquet(name)
    elif name == "hex.csv":
        frame.to_wkb(hex=True).to_csv(name, index=False)
    elif name.endswith("csv"):
        frame.to_csv(name, index=False)
    elif name.endswith("kml"):
        frame.to_file(name, driver="KML")
    elif name.endswith("zip"):
        Path("parts").mkdir()
        frame.to_file("parts/a.shp")
        shutil.make_archive("a", "zip", "parts")
    else:
        frame.to_file(name)
    assert Path(name).is_file()
    return name


@pytest.mark.parametrize(
    "name",
    [
        "a.gpkg",
        "a.shp",
        "a.zip",
        "a.geojson",
        "a.geojsonl",
        "a.parquet",
        "native.parquet",
        "a.fgb",
        "a.kml",
        "a.gml",
        "a.csv",
        "hex.csv",
    ],
)
def test_every_format_gives_the_same_layer(name):
    layer = read_polygons(write(LAYER[::-1], name))
    points = [(2.1, 46.1), (2.5, 46.5), (5.2, 46.2), (3.3, 46.3), (np.nan, np.nan)]
    assert names_at(layer, *points) == ["01", None, "02", "03", None]
    assert layer.digest == read_polygons(LAYER).digest
    assert "3 zones named by code" in layer.description
    assert read_polygons(name, named=False).digest == read_polygons(LAYER, named=False).digest


@pytest.mark.parametrize(
    ("crs", "bounds"),
    [
        (2154, (2e5, 6.2e6, 11e5, 7e6)),
        (3413, (-1e6, -1e6, 1e6, 2e6)),
        (3413, (0, 0, 1e6, 1e6)),
        (3413, (-1e6, 0, 1e6, 1e6)),
        (3031, (-2e6, -1e6, 1e6, 1e6)),
        (3832, (2e6, -2e6, 5e6, 1e6)),
        (3857, (-20037508.342789244, -1e6, 20037508.342789244, 8e6)),
        (32631, (2e5, -9e5, 8e5, 9e5)),
    ],
)
def test_long_edges_stay_straight_in_their_own_crs(crs, bounds):
    outer = box(*bounds)
    shape = outer.difference(outer.centroid.buffer(1e5, quad_segs=1))
    rng = np.random.default_rng(0)
    on_edges = shapely.line_interpolate_point(shape.boundary, rng.random(3000), normalized=True)
    near = shapely.get_coordinates(on_edges) + rng.normal(0, 20, (3000, 2))
    x, y = np.vstack([near, rng.uniform(bounds[:2], bounds[2:], (1000, 2))]).T
    is_clear = (shapely.distance(shape.boundary, shapely.points(x, y)) > 0.5) & (abs(x) < 2e7)
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    layer = read_polygons(layer_of(shape, crs=crs))
    is_inside = layer.locate(lat, lon) == 0
    assert shapely.is_valid(layer.shapes).all()
    assert (is_inside == shapely.intersects_xy(shape, x, y))[is_clear].all()


@pytest.mark.parametrize(
    "shape",
    [
        Polygon([(170, 0), (-170, 0), (-170, 10), (170, 10)], [box(-175, 4, -173, 6).exterior]),
        box(170, 0, 190, 10).difference(box(185, 4, 187, 6)),
        box(-190, 0, -170, 10).difference(box(-175, 4, -173, 6)),
        box(170, 0, 180, 10).union(box(-180, 0, -170, 10)).difference(box(-175, 4, -173, 6)),
        Polygon(
            [(170, 0), (180, 0), (-180, 0), (-170, 0), (-170, 10), (170, 10)],
            [box(-175, 4, -173, 6).exterior],
        ),
    ],
)
def test_the_antimeridian_is_crossed_however_it_is_written(shape):
    layer = read_polygons(layer_of(shape))
    assert shapely.area(layer.shapes[0]) == 196
    assert names_at(layer, (175, 5), (-178, 5), (-174, 5), (0, 5)) == ["1", "1", None, None]


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (Polygon([(0, 80), (120, 80), (-120, 80)]), 3600),
        (Polygon([(-180, -80), (-60, -80), (60, -80), (180, -80)]), 3600),
        (Polygon([(-180, -80), (0, -80), (180, -80), (180, -90), (-180, -90)]), 3600),
        (box(170, 80, -170, 90), 200),
        (box(-180, 60, 180, 70), 3600),
        (box(-180, 0, 20, 10), 2000),
        (box(-180, -90, 180, 90), 64800),
    ],
)
def test_caps_and_bands_cover_their_ground(shape, area):
    (read,) = read_polygons(layer_of(shape)).shapes
    assert read.area == pytest.approx(area)


@pytest.mark.parametrize("crs", [4326, 2154, 5513])
def test_shells_run_anticlockwise_however_they_were_written(crs):
    """GeoJSON asks for it. The axes of EPSG:5513 mirror the ground."""
    shapes = [box(14, 49, 15, 50, ccw=True), box(16, 49, 17, 50, ccw=False)]
    layer = read_polygons(layer_of(*shapes).to_crs(crs))
    assert shapely.is_ccw(shapely.get_rings(shapely.get_parts(layer.shapes))).tolist() == [True] * 2


def test_both_names_of_the_antimeridian_are_one_line():
    assert names_at(read_polygons(layer_of(box(170, 0, 180, 10))), (-180, 5)) == ["1"]


def test_faulty_features_are_repaired_or_counted():
    bow_tie = Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    overlapping = shapely.MultiPolygon([box(4, 0, 6, 2), box(5, 0, 7, 2)])
    mixed = shapely.GeometryCollection([shapely.force_3d(box(8, 0, 9, 1)), shapely.Point(0, 0, 0)])
    flat = Polygon([(0, 0), (1, 1), (2, 2)])
    layer = read_polygons(layer_of(bow_tie, None, overlapping, shapely.Point(1, 1), mixed, flat))
    assert shapely.area(layer.shapes).tolist() == [2, 6, 1]
    assert "left out 3 features" in str(layer.notices[0])
    assert "repaired 2 invalid" in str(layer.notices[1])
    assert [notice.code for notice in layer.notices] == ["features_left_out", "polygons_repaired"]


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.csv", "a.parquet", "a.kml"])
def test_a_layer_of_points_is_refused(name):
    with pytest.raises(GeoconfError, match="holds no polygons"):
        read_polygons(write(layer_of(shapely.Point(1, 2), name=["a"]), name))


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.parquet", "a.shp", "a.zip"])
def test_a_truncated_layer_is_refused(name):
    file = Path(write(LAYER, name))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(GeoconfError, match=name):
        read_polygons(name)


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"OBJECTID": [1, 2, 3], "NAME": ["a", "b", "a"]}, ("a", "b")),
        ({"name": ["a", "a", "a"], "GEOID20": ["07", "08", "09"]}, ("07", "08", "09")),
        ({"name": ["a", "a", "a"], "code": [7.0, 7.0, 8.0]}, ("7", "8")),
        ({"state_code": ["x", "x", "x"], "name": ["a", "b", None]}, ("a", "b", "feature 3")),
        ({"id": [1, 2, 3], "zone": ["AE", "X", "X"]}, ("AE", "X")),
        ({"OBJECTID": [1, 2, 3], "DIST2021": [10, 2, 7]}, ("10", "2", "7")),
        ({"id": [3, 1, 2], "ward": ["x", "y", "z"]}, ("x", "y", "z")),
        ({"key": [f"{{{n}{'a' * 31}}}" for n in "123"], "ward": [4, 5, 6]}, ("4", "5", "6")),
        ({"area": [0.5, 0.25, 0.1]}, ("1", "2", "3")),
    ],
)
def test_a_name_is_guessed(columns, names):
    assert read_polygons(layer_of(*LAYER.geometry, **columns)).names == names


def test_zones_that_share_a_name_are_one_but_boundaries_are_not():
    reading = Reading(columns={"zone": "name"})
    zones = read_polygons(LAYER, reading)
    assert zones.shapes[zones.names.index("Ré")].equals(RING.union(ISLANDS))
    assert len(read_polygons(LAYER, reading, named=False)) == 3


def test_a_crs_that_is_not_stated_is_asked_for():
    name = write(LAYER.to_crs(2154), "a.csv")
    with pytest.raises(GeoconfError, match="--crs"):
        read_polygons(name)
    with pytest.raises(GeoconfError, match="does not lie in the area"):
        read_polygons(name, Reading(crs="EPSG:2056"))
    assert names_at(read_polygons(name, Reading(crs="EPSG:2154")), (2.1, 46.1)) == ["01"]


def test_a_layer_is_chosen_among_several():
    LAYER.to_file("a.gpkg", layer="all")
    layer_of(shapely.Point(1, 2)).to_file("a.gpkg", layer="pins")
    assert len(read_polygons("a.gpkg", Reading(layer="pins"))) == 3
    with pytest.raises(GeoconfError, match="no layer one"):
        read_polygons("a.gpkg|layername=one")
    LAYER[:1].to_file("a.gpkg", layer="one")
    with pytest.raises(GeoconfError, match="all, one"):
        read_polygons("a.gpkg")
    assert len(read_polygons("a.gpkg", Reading(layer="one"))) == 1
    assert len(read_polygons("a.gpkg|layername=all", Reading(layer="one"))) == 3


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_long_wkt_does_not_hide_the_separator(separator):
    discs = shapely.buffer(shapely.points([2, 5, 8], 46), 1, quad_segs=300)
    layer_of(*discs, code=[1, 2, 3]).to_csv("a.csv", sep=separator, index=False)
    assert names_at(read_polygons("a.csv"), (2, 46), (8, 46)) == ["1", "3"]


def test_esri_rings_keep_their_holes():
    rings = [list(ring.coords) for ring in shapely.get_rings(RING)]
    feature = {"attributes": {"name": "a"}, "geometry": {"rings": rings}}
    Path("a.json").write_text(json.dumps({"features": [feature]}))
    assert read_polygons("a.json").shapes[0].equals(RING)


def test_whos_on_first_gives_its_current_localities():
    places = [(11, "a", "locality", 0), (2, "b", "locality", 1), (3, "c", "region", 0)]
    body = json.dumps({"geometry": RING.__geo_interface__})
    other = json.dumps({"geometry": ISLANDS.__geo_interface__})
    bodies = [(11, body, 0), (11, other, 1), (2, other, 0), (3, other, 0)]
    with closing(sqlite3.connect("wof.db")) as database, database:
        database.execute("CREATE TABLE spr (id, name, placetype, is_deprecated)")
        database.execute("CREATE TABLE geojson (id, body, is_alt)")
        database.executemany("INSERT INTO spr VALUES (?, ?, ?, ?)", places)
        database.executemany("INSERT INTO geojson VALUES (?, ?, ?)", bodies)
    assert names_at(read_polygons("wof.db"), (2.1, 46.1), (3.5, 46.5)) == ["11", None]
    assert read_polygons("wof.db", Reading(layer="region")).names == ("3",)


def test_a_pickled_layer_still_locates():
    layer = read_polygons(LAYER)
    assert names_at(layer, (3.3, 46.3)) == ["03"]
    assert names_at(pickle.loads(pickle.dumps(layer)), (3.3, 46.3)) == ["03"]


def test_the_user_is_asked_which_of_several_columns_names_the_zones():
    layer = layer_of(*LAYER.geometry, ward=[4, 5, 6], member=["x", "y", "z"])
    with pytest.raises(GeoconfError, match=r'ward \(4, 5\), member.*"zone=ward"'):
        read_polygons(layer)
    chosen = read_polygons(layer, Reading(columns={"zone": "member"}))
    assert read_polygons(layer, audited=(chosen.digest, 3)).names == ("x", "y", "z")


@pytest.mark.parametrize(("west", "codes"), [(1, []), (9, ["far_polygons_merged"])])
def test_namesakes_are_noted_only_if_far_apart(west, codes):
    layer = read_polygons(layer_of(box(0, 0, 1, 1), box(west, 0, west + 1, 1), name=["a", "a"]))
    assert [notice.code for notice in layer.notices] == codes


def test_topojson_is_read():
    shape = {"type": "Polygon", "arcs": [[0]], "properties": {"name": "a"}}
    topology = {
        "type": "Topology",
        "arcs": [[[0, 0], [1, 0], [0, 1], [0, 0]]],
        "objects": {"areas": {"type": "GeometryCollection", "geometries": [shape]}},
    }
    Path("a.json").write_text(json.dumps(topology))
    assert names_at(read_polygons("a.json"), (0.1, 0.1), (0.9, 0.9)) == ["a", None]


def test_a_kmz_with_an_icon_and_a_folder_for_each_zone_is_one_layer():
    folder = (
        "<Folder><name>{0}</name><Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>"
        "{1},0 {1},1 {1}.9,0 {1},0</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></Folder>"
    )
    folders = folder.format("West", 1) + folder.format("East", 2)
    with zipfile.ZipFile("a.kmz", "w") as archive:
        archive.writestr("doc.kml", f"<kml><Document>{folders}</Document></kml>")
        archive.writestr("files/icon.png", "")
    assert names_at(read_polygons("a.kmz"), (1.1, 0.1), (2.1, 0.1)) == ["West", "East"]


def test_curves_are_read_and_endless_nesting_is_left_out():
    deep = "GEOMETRYCOLLECTION(" * 100_000 + "POINT(1 1)" + ")" * 100_000
    curve = "CURVEPOLYGON(CIRCULARSTRING(0 0,1 1,2 0,1 -1,0 0))"
    layer = read_polygons(gpd.pd.DataFrame({"wkt": [deep, curve]}))
    assert shapely.area(layer.shapes) == pytest.approx([np.pi], rel=0.01)
    assert "left out 1 feature" in str(layer.notices[0])


def test_gdal_never_sees_a_crs_that_is_a_link(monkeypatch):
    import pyogrio

    def look(dataset, **options):
        assert '"crs"' not in Path(dataset.partition(":")[2]).read_text().lower()
        raise GeoconfError("looked")

    monkeypatch.setattr(pyogrio.raw, "read", look)
    link = {"type": "link", "properties": {"href": "other.prj"}}
    for name, message in (("a.json", "looked"), ("a.kml", "holds JSON")):
        Path(name).write_text(json.dumps({"geometry": RING.__geo_interface__ | {"CRS": link}}))
        with pytest.raises(GeoconfError, match=message):
            read_polygons(name)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_the_encoding_reaches_json_only_if_it_is_not_utf8(encoding):
    text = layer_of(RING, name=["Тверь"]).to_json(ensure_ascii=False, drop_id=True)
    Path("a.geojson").write_text(text, encoding)
    assert read_polygons("a.geojson", Reading(encoding="cp1251")).names == ("Тверь",)


def test_the_encoding_reaches_a_shapefile_that_states_none():
    layer_of(RING, name=["서동"]).to_file("a.shp", encoding="cp949")
    Path("a.cpg").unlink()
    assert read_polygons("a.shp", Reading(encoding="cp949")).names == ("서동",)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("utf-8", "Île-d’Yeu"), ("cp1252", "Köln-Süd"), ("cp949", "서울특별시 강남구 역삼동")],
)
def test_a_shapefile_that_states_no_encoding_keeps_its_names(encoding, name):
    layer_of(RING, name=[name]).to_file("a.shp", encoding=encoding)
    Path("a.cpg").unlink()
    assert read_polygons("a.shp").names == (name,)


def test_a_mercator_layer_crosses_the_antimeridian():
    shape = Polygon([(179, -17), (-179, -17), (-179, -16), (179, -16)])
    layer = read_polygons(layer_of(shape).to_crs(3857))
    assert names_at(layer, (179.5, -16.5), (-179.5, -16.5), (0, -16.5)) == ["1", "1", None]


@pytest.mark.parametrize("crs", ["EPSG:5174", "EPSG:2097"])
def test_an_unknown_datum_is_refused_until_crs_states_it(crs):
    """The two codes share a datum. The file's own projection is that of the first."""
    grid = "+proj=tmerc +lat_0=38 +lon_0=127.002890277778 +x_0=200000 +y_0=500000 +ellps=bessel"
    right = layer_of(box(2e5, 45e4, 201e3, 451e3), crs=5174)
    right.to_file("a.shp")
    Path("a.prj").write_text(pyproj.CRS(grid).to_wkt("WKT1_ESRI"))
    for unrelated in (None, "EPSG:5179"):
        with pytest.raises(GeoconfError, match=r"a\.shp.*datum.*--crs"):
            read_polygons("a.shp", Reading(crs=unrelated))
    bounds = shapely.bounds(read_polygons("a.shp", Reading(crs=crs)).shapes)
    assert bounds == pytest.approx(shapely.bounds(read_polygons(right).shapes), abs=1e-7)


def test_an_unnamed_datum_on_grs_80_is_accepted():
    layer = read_polygons(LAYER.to_crs("+proj=utm +zone=31 +ellps=GRS80"))
    assert names_at(layer, (2.1, 46.1)) == ["01"]


def test_a_detailed_polygon_has_a_small_outline_that_covers_it():
    turn = np.linspace(0, 2 * np.pi, 30_000)[:-1]
    size = 1 + 0.002 * np.sin(3000 * turn)
    shape = Polygon(np.column_stack([size * np.cos(turn), size * np.sin(turn)]))
    (outline,) = read_polygons(layer_of(shape)).outlined.shapes
    assert shapely.get_num_coordinates(outline) <= 500
    assert outline.covers(shape)
    assert outline.area < 1.03 * shape.area


def test_tract_numbers_beside_a_row_number_are_asked_about():
    boxes = [shapely.box(x, 0, x + 1, 1) for x in range(2)]
    layer = gpd.GeoDataFrame(
        {"OBJECTID": [1, 2], "TRACT": [101.01, 101.02]}, geometry=boxes, crs=4326
    )
    with pytest.raises(GeoconfError, match="zone=TRACT"):
        read_polygons(layer)
