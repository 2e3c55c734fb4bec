"""Layers that GDAL reads."""

import shutil
import struct
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely
from saved_rows import ROWS, assert_refused, assert_same, layer

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table

OPTIONS = ("OGR_FLATGEOBUF_STREAM_BASE_IMPL", "GML_DOWNLOAD_SCHEMA")
KML = """<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Placemark><name>Marché</name><Point><coordinates>2.35,48.85,0</coordinates></Point></Placemark>
<Placemark><name>Harbour</name><Point><coordinates>-70.5,-33.25</coordinates></Point></Placemark>
</Document></kml>
"""
GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="synthetic" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="48.85" lon="2.35"><name>Marché</name></wpt>
<wpt lat="-33.25" lon="-70.5"><name>Harbour</name></wpt>
</gpx>
"""


@pytest.mark.parametrize(
    ("name", "text", "chosen"),
    [("pins.kml", KML, None), ("pins.gpx", GPX, "waypoints")],
    ids=["KML", "GPX"],
)
def test_pins_keep_their_names_and_places(name, text, chosen):
    Path(name).write_text(text, "utf-8")
    cells = open_table(name, Reading(layer=chosen)).first.rename(str.lower)
    pins = cells.select("in:name", "in:geometry_lat", "in:geometry_lon")
    assert pins.rows() == [("Marché", 48.85, 2.35), ("Harbour", -33.25, -70.5)]


@pytest.mark.parametrize("name", ["rows.tab", "rows.mif"])
def test_mapinfo(name):
    rows = layer().dropna().astype({"population": float})
    rows.to_file(name, driver="MapInfo File", encoding="utf-8")
    placed = geoconf.audit(name).placed
    assert placed.id.tolist() == rows.id.tolist()
    assert placed.address.tolist() == rows.address.tolist()
    # MapInfo keeps millionths of a degree.
    assert placed.resolved_lat.tolist() == pytest.approx(rows.geometry.y.tolist(), abs=2e-6)
    assert placed.resolved_lon.tolist() == pytest.approx(rows.geometry.x.tolist(), abs=2e-6)


@pytest.mark.parametrize("name", ["packed/rows.gdb", "rows.zip"])
def test_a_file_geodatabase_is_one_input_zipped_or_not(name):
    rows = layer().dropna().drop(columns="population")
    Path("packed").mkdir()
    rows.to_file("packed/rows.gdb", driver="OpenFileGDB")
    shutil.make_archive("rows", "zip", "packed")
    placed = geoconf.audit(name).placed
    assert placed.resolved_lat.tolist() == pytest.approx(rows.geometry.y.tolist())


@pytest.fixture(params=[None, "NO", "YES"])
def users_option(request):
    pyogrio.set_gdal_config_options(dict.fromkeys(OPTIONS, request.param))
    yield request.param
    pyogrio.set_gdal_config_options(dict.fromkeys(OPTIONS))


def test_gdal_options_are_left_as_they_were_found(users_option):
    layer().to_file("rows.gpkg")
    geoconf.read("rows.gpkg")
    with pytest.raises(geoconf.GeoconfError, match="no layer other"):
        geoconf.read("rows.gpkg", layer="other")
    for option in OPTIONS:
        assert pyogrio.get_gdal_config_option(option) == users_option


def test_a_layer_is_chosen_by_name(cli):
    layer()[:9].to_file("two.gpkg", layer="old")
    layer().to_file("two.gpkg", layer="new")
    assert_refused(cli("audit", "two.gpkg"), "--layer", "old, new")
    assert_same(geoconf.read("two.gpkg", layer="NEW"))
    shown = cli("inspect", "two.gpkg", "--layer", "new").said
    for part in ("layers old, new", "geometry: EPSG:4326", "150 rows", "00001"):
        assert part in shown


@pytest.mark.parametrize("part", ["rows.shp", "rows.dbf"])
def test_a_cut_shapefile_is_refused(cli, part):
    layer().to_file("rows.shp")
    Path(part).write_bytes(Path(part).read_bytes()[:2000])
    assert f"{part} is shorter than its header says" in cli("audit", "rows.shp").err


def test_a_shapefile_that_does_not_name_its_encoding():
    layer().to_file("rows.shp", encoding="cp1252")
    Path("rows.cpg").unlink()
    assert_same(geoconf.read("rows.shp"))
    assert_same(geoconf.read("rows.shp", encoding="cp1252"))


def test_gml_is_read_and_nothing_is_left_beside_it():
    layer().dropna().to_file("rows.gml")
    Path("rows.xsd").unlink()
    assert geoconf.inspect("rows.gml").summary["outcomes"] == {"placed": ROWS.resolved_lat.count()}
    assert [path.name for path in Path().iterdir()] == ["rows.gml"]


def test_a_polygon_far_down_a_layer_of_points_is_noticed():
    shapes = [shapely.Point(2, 48)] * 6000 + [shapely.box(2, 48, 3, 49)]
    gpd.GeoDataFrame(geometry=shapes, crs=4326).to_file("mixed.gpkg")
    assert open_table("mixed.gpkg", Reading()).shaped == ["geometry"]


@pytest.mark.parametrize("name", ["arcs.gpkg", "arcs.parquet"])
def test_curves_are_refused(name):
    circular_string = struct.pack("<BII6d", 1, 8, 3, 2, 48, 2.1, 48.1, 2.2, 48)
    arcs = pa.table({"id": ["a"], "geometry": [circular_string]})
    pq.write_table(arcs, "arcs.parquet")
    pyogrio.write_arrow(
        arcs, "arcs.gpkg", geometry_name="geometry", geometry_type="Unknown", crs="EPSG:4326"
    )
    with pytest.raises(geoconf.GeoconfError, match=f"{name} holds curves"):
        geoconf.read(name)
