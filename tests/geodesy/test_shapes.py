"""The encodings of shapes, against shapely's own."""

import json

import numpy as np
import pytest
import shapely

from geoconf.geodesy.circles import circles
from geoconf.geodesy.earth import SPHERE
from geoconf.geodesy.lines import geodesics
from geoconf.geodesy.shapes import points

# The middle row is cut at the antimeridian, so it is not plain.
LAT = np.array([10.0, -17.0, 48.0])
LON = np.array([20.0, 179.99, 2.0])
CIRCLES = circles(SPHERE, LAT, LON, np.full(3, 5000.0))
LINES = geodesics(SPHERE, LAT, LON, LAT + 0.1, np.array([20.1, -179.9, 2.1]))


@pytest.mark.parametrize("shapes", [CIRCLES, LINES], ids=["circles", "lines"])
def test_every_encoding_holds_the_same_shapes_in_order(shapes):
    geometries = shapes.geometries()
    expected = [json.loads(text)["coordinates"] for text in shapely.to_geojson(geometries)]
    assert shapely.intersects_xy(geometries, LON, LAT).all()
    assert shapely.get_num_geometries(geometries).tolist() == [1, 2, 1]
    assert shapes.wkb().to_pylist() == shapely.to_wkb(geometries, byte_order=1).tolist()
    assert shapes.coordinates().to_pylist() == expected
    assert shapes.bounds().tolist() == shapely.bounds(geometries).tolist()


def test_a_missing_point_has_no_geometry():
    shapes = points(np.array([np.nan, 2.0]), np.array([0.0, 1.0]))
    assert shapes.geometries().tolist() == [None, shapely.Point(1, 2)]
    assert shapes.coordinates().to_pylist() == [None, [1.0, 2.0]]
