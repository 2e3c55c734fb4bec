"""A layer answers alike for simple polygons, which it asks as they are, and intricate ones, which it indexes."""

import numpy as np
import pytest
import shapely

from geoconf.geodesy.earth import WGS84
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.polygons import NOWHERE, Polygons

SQUARES = shapely.box([0, 1, 2, 3], 0, [1, 2, 3, 4], 1)
SHAPES = multipolygons(shapely.segmentize(SQUARES, [1, 0.001, 1, 0.001]))
LAYER = Polygons(SHAPES, tuple("abcd"))


def test_points_and_boxes_get_the_answers_of_arithmetic():
    rng = np.random.default_rng(0)
    lon, lat = rng.uniform((-1, -0.2), (5, 1.2), (3000, 2)).T
    index = rng.integers(NOWHERE, 4, 3000)
    boxes = shapely.box(lon - 0.1, lat - 0.1, lon + 0.1, lat + 0.1)
    from_middle = np.maximum(np.abs(lon - index - 0.5), np.abs(lat - 0.5))
    from_middle[index == NOWHERE] = np.inf
    assert np.array_equal(LAYER.holds(index, lat, lon), from_middle <= 0.5)
    assert np.array_equal(LAYER.contain(index, boxes), from_middle < 0.4)
    assert np.array_equal(LAYER.meet(index, boxes), from_middle <= 0.6)


def test_a_reach_is_the_way_to_the_far_corner_whichever_polygons_were_asked_before():
    for index in (np.array([3]), np.array([0, 3, 3, 1])):
        lat, lon = np.full(len(index), 0.1), index + 0.2
        to_corner = WGS84.distance(lat, lon, np.ones(len(index)), index + 1.0)
        reach = LAYER.reach(WGS84, index, lat, lon)
        assert (reach >= to_corner).all()
        assert reach == pytest.approx(to_corner, rel=0.01)
