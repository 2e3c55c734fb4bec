"""`apply` takes the polygon layers that were audited, and no others."""

from pathlib import Path

import geopandas as gpd
import pytest
from pandas.testing import assert_frame_equal
from samples import sample
from shapely import box

import geoconf

ROWS = sample(locales=("FR",))
HALVES = [box(1, 46, 2, 48), box(2, 46, 3, 48)]
LAYER = gpd.GeoDataFrame({"code": ["w", "e"], "half": ["a", "b"]}, geometry=HALVES, crs=4326)
each_kind = pytest.mark.parametrize("kind", ["boundaries", "zones"])


def saved(**layers):
    geoconf.audit(ROWS, **layers).calibration.save("saved.json")
    return geoconf.Calibration.load("saved.json")


@each_kind
@pytest.mark.parametrize(("audited", "applied"), [(4326, 2154), (2154, 4326), (2154, 3857)])
def test_a_reprojected_copy_is_the_same_layer(kind, audited, applied):
    layer = LAYER.to_crs(audited)
    calibration = saved(**{kind: layer})
    layer.to_crs(applied)[::-1].to_file("copy.shp")
    expected = calibration.apply(ROWS, **{kind: layer}).placed
    placed = calibration.apply(ROWS, **{kind: "copy.shp"}).placed
    assert_frame_equal(placed, expected, rtol=0, atol=0.01)


@each_kind
def test_another_layer_or_none_is_refused(kind):
    calibration = saved(**{kind: LAYER})
    moved = LAYER.set_geometry([HALVES[0], box(2, 46, 3.00003, 48)], crs=4326)
    with pytest.raises(geoconf.GeoconfError, match="another layer"):
        calibration.apply(ROWS, **{kind: moved})
    with pytest.raises(geoconf.GeoconfError, match=f"Give the same layer with --{kind}"):
        calibration.apply(ROWS)
    with pytest.raises(geoconf.GeoconfError, match=f"without --{kind}"):
        saved().apply(ROWS, **{kind: LAYER})


def test_the_command_reads_the_layer_as_it_is_told(cli, rows_csv):
    LAYER.to_crs(2154).to_csv("zones.csv", index=False)
    LAYER.to_file("zones.gpkg")
    common = ["--column", "zone=half", "--formats", "csv"]
    audit = cli("audit", rows_csv, "--zones", "zones.csv", "--crs", "EPSG:2154", *common)
    assert "2 polygons in EPSG:2154, as 2 zones named by half" in audit.said
    applied = cli("apply", "geoconf-out", rows_csv, "--zones", "zones.gpkg", "--out", "b", *common)
    assert applied.code == 0


@each_kind
def test_a_layer_is_never_written_over(kind):
    Path("out").mkdir()
    LAYER.to_file("out/circles.geojson")
    before = Path("out/circles.geojson").read_bytes()
    result = geoconf.audit(ROWS, **{kind: "out/circles.geojson"})
    with pytest.raises(geoconf.GeoconfError, match=r"circles\.geojson"):
        result.export("out", formats=["geojson"], overwrite=True)
    assert Path("out/circles.geojson").read_bytes() == before
