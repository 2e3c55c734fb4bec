"""The page's polygons are simplified only outwards."""

import numpy as np
import pytest
import shapely

from geoconf.writing.web.map.outlines import Outlines


def ragged(rng, size):
    angles = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    reach = size * (1 + 0.3 * np.sin(5 * angles) + rng.uniform(-0.03, 0.03, 400))
    return shapely.Polygon(np.column_stack([reach * np.cos(angles), reach * np.sin(angles)]))


def winding(outlines, points):
    turns = np.zeros(len(points))
    for ring in np.unique(outlines.ring):
        vertices = outlines.points[outlines.ring == ring]
        spokes = vertices - (points @ [1, 1j])[:, None]
        turns += np.angle(spokes[:, 1:] / spokes[:, :-1]).sum(axis=1)
    return np.rint(turns / (2 * np.pi))


@pytest.mark.parametrize("seed", range(4))
def test_simplified_outlines_lose_no_ground_and_gain_little(seed):
    rng = np.random.default_rng(seed)
    shape = ragged(rng, 1).difference(ragged(rng, 0.4)).union(ragged(rng, 0.1))
    outlines = Outlines.of(shapely.orient_polygons([shape]), most_vertices=0)
    points = rng.uniform(-1.4, 1.4, (6000, 2))
    was_inside = shapely.contains_xy(shape, points)
    is_inside = winding(outlines, points) > 0
    assert len(outlines.ring) < 300
    assert is_inside[was_inside].all()
    assert is_inside.sum() < 1.25 * was_inside.sum()


def test_a_few_polygons_are_left_as_they_are():
    outlines = Outlines.of(np.array([ragged(np.random.default_rng(0), 1)]))
    assert list(outlines.vertices_a_ring) == [401]
