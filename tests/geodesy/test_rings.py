"""Rings as flat arrays, and areas from them, against shapely and pyproj."""

import numpy as np
import pytest
import shapely

from geoconf.geodesy.areas import areas_km2
from geoconf.geodesy.earth import WGS84
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.rings import Rings

AWKWARD = shapely.from_wkt(
    [
        "POLYGON ((0 0, 1 0, 1 1, 0 0))",
        "POLYGON ((0 0, 0 0, 1 0, 1 1, 0 0, 0 0))",
        "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (0 0, 1 2, 2 1, 0 0))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), ((0 0, -1 0, -1 -1, 0 0)))",
        "MULTIPOLYGON (((5 5, 9 5, 9 9, 5 9, 5 5), (6 6, 6 7, 7 7, 6 6)), ((0 0, 1 0, 1 1, 0 0)))",
        "GEOMETRYCOLLECTION (POINT (3 3), MULTIPOLYGON (((0 0, 0 1, 1 1, 0 0))))",
    ]
)


@pytest.mark.parametrize("n_shapes", [1, 7, 4500])
def test_rings_are_those_that_shapely_counts(n_shapes):
    shapes = multipolygons(np.random.default_rng(n_shapes).choice(AWKWARD, n_shapes))
    _, positions, offsets = shapely.to_ragged_array(shapes)
    rings = Rings.of(shapes)
    assert np.array_equal(rings.positions, positions)
    assert [level.tolist() for level in rings.offsets()] == [level.tolist() for level in offsets]


def test_no_shapes_have_no_rings_and_no_areas():
    assert [level.tolist() for level in Rings.of(AWKWARD[:0]).offsets()] == [[0], [0], [0]]
    assert areas_km2(WGS84, AWKWARD[:0]).tolist() == []


@pytest.mark.parametrize("degrees", [1e-5, 1e-2])
def test_areas_are_those_of_pyproj_across_threads(degrees):
    shapes = multipolygons(shapely.transform(AWKWARD, lambda points: points * degrees + (170, 60)))
    expected = [WGS84.geod.geometry_area_perimeter(shape)[0] / 1e6 for shape in shapes]
    found = areas_km2(WGS84, np.tile(shapes, 1000))
    assert found == pytest.approx(np.tile(expected, 1000), rel=2e-3)


def test_strays_are_dropped_and_shells_run_anticlockwise():
    line, mixed = multipolygons(np.array([shapely.LineString([(0, 0), (1, 1)]), AWKWARD[-1]]))
    assert line is None
    assert mixed.wkt == "MULTIPOLYGON (((0 0, 1 1, 0 1, 0 0)))"
