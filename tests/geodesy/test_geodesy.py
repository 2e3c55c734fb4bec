"""Circles and lines, against pyproj."""

import numpy as np
import pyproj
import pytest
import shapely

from geoconf.geodesy.circles import circles, unions
from geoconf.geodesy.earth import BY_NAME
from geoconf.geodesy.lines import geodesics

ORACLES = {"sphere": pyproj.Geod(a=6_371_008.8, f=0), "wgs84": pyproj.Geod(ellps="WGS84")}
BEARINGS = np.arange(360) + 0.37

pytestmark = pytest.mark.parametrize("earth", ORACLES)


def assert_honest(earth, lat, lon, radius):
    lat, lon, radius = (np.ravel(a).astype(float) for a in np.broadcast_arrays(lat, lon, radius))
    oracle = ORACLES[earth]
    shapes = circles(BY_NAME[earth], lat, lon, radius).geometries()
    cases = np.column_stack([lat, lon, radius])

    def holds(truths):
        assert truths.all(), cases[~truths][:5].tolist()

    holds(
        shapely.is_valid(shapes)
        & (shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOLYGON)
    )
    holds((np.abs(shapely.bounds(shapes)) <= [180, 90, 180, 90]).all(axis=1))
    assert shapely.is_ccw(shapely.get_exterior_ring(shapely.get_parts(shapes))).all()
    shapely.prepare(shapes)
    for part in (1, 0.5, 0):
        x, y, _ = oracle.fwd(
            *np.broadcast_arrays(lon[:, None], lat[:, None], BEARINGS, radius[:, None] * part)
        )
        holds(shapely.intersects_xy(shapes[:, None], x, y).all(axis=1))

    # Along each edge as a GIS draws it, no point is too far, nor too near unless the edge is the map's.
    rings, ring_owner = shapely.get_rings(shapely.get_parts(shapes), return_index=True)
    ring_owner = shapely.get_parts(shapes, return_index=True)[1][ring_owner]
    vertices, ring = shapely.get_coordinates(rings, return_index=True)
    same = ring[1:] == ring[:-1]
    owner = ring_owner[ring[1:][same]]
    for along in (0, 0.13, 0.5, 0.62, 0.9):
        x, y = (vertices[:-1][same] + along * (vertices[1:][same] - vertices[:-1][same])).T
        metres = oracle.inv(lon[owner], lat[owner], x, y)[2]
        on_frame = (np.abs(x) == 180) | (np.abs(y) == 90)
        wrong = (metres > radius[owner] * 1.0025 + 0.05) | ((metres < radius[owner]) & ~on_frame)
        holds(np.bincount(owner[wrong], minlength=len(lat)) == 0)


def test_circles_anywhere_of_any_size(earth):
    rng = np.random.default_rng(1)
    assert_honest(
        earth,
        rng.uniform(-90, 90, 900),
        rng.uniform(-180, 180, 900),
        10 ** rng.uniform(-2, 7.3, 900),
    )


def test_circles_of_continental_size(earth):
    rng = np.random.default_rng(2)
    assert_honest(
        earth, rng.uniform(-90, 90, 300), rng.uniform(-180, 180, 300), rng.uniform(3e5, 2e7, 300)
    )


def test_circles_on_the_antimeridian(earth):
    rng = np.random.default_rng(3)
    radius = 10 ** rng.uniform(-2, 6, 400)
    lon = rng.choice([-1, 1], 400) * (180 - rng.uniform(0, 1.2, 400) * radius / 111_000)
    assert_honest(earth, rng.uniform(-85, 85, 400), lon, radius)


def test_circles_whose_edge_grazes_a_pole(earth):
    rng = np.random.default_rng(4)
    lat = rng.choice([-1, 1], 300) * (90 - 10 ** rng.uniform(-7, 2.2, 300))
    to_pole = ORACLES[earth].inv(np.zeros(300), lat, np.zeros(300), np.full(300, 90.0))[2]
    nudge = rng.choice([1, 1 / 1.00125, 0.999, 1.001, 0.9, 0.5], 300)
    assert_honest(earth, lat, rng.uniform(-180, 180, 300), np.minimum(to_pole * nudge, 1.99e7))


def test_circles_at_round_numbers(earth):
    radii = [0, 1, 10, 2000, 5e4, 1e6, 1e7, 1.9e7, 1.995e7, 1.996e7, 2e7, 2.0015e7]
    assert_honest(earth, *np.meshgrid([-90, -45, 0, 89.99, 90], [-180, 0, 90, 180], radii))


def test_small_circles_have_48_sides_and_large_ones_64_in_any_company(earth):
    for radii in ([5490.0, 5490.0, 80_000.0], [80_000.0, 5490.0, 80_000.0]):
        shapes = circles(BY_NAME[earth], np.full(3, 48.85), np.full(3, 2.35), np.array(radii))
        expected = [49 if radius < 50_000 else 65 for radius in radii]
        assert shapely.get_num_coordinates(shapes.geometries()).tolist() == expected


def test_a_union_holds_each_of_its_circles(earth):
    lat, lon = np.array([52.5, 44.5, 10, 0, 0.01]), np.array([13.4, -71.2, 180, 5, 5])
    shapes = unions(BY_NAME[earth], lat, lon, np.full(5, 5000.0), np.array([2, 1, 2])).geometries()
    assert shapely.get_num_geometries(shapes).tolist() == [2, 2, 1]
    assert shapely.intersects_xy(shapes[[0, 0, 1, 2, 2]], lon, lat).all()


def test_distances_match_pyproj_up_to_the_antipode(earth):
    rng = np.random.default_rng(5)
    lat, lon = rng.uniform(-90, 90, 2000), rng.uniform(-180, 180, 2000)
    metres = np.concatenate(
        [10 ** rng.uniform(-3, 7.3, 1000), 20_015_114 - 10 ** rng.uniform(-3, 6, 1000)]
    )
    lon2, lat2, _ = ORACLES[earth].fwd(lon, lat, rng.uniform(0, 360, 2000), metres)
    expected = ORACLES[earth].inv(lon, lat, lon2, lat2)[2]
    assert BY_NAME[earth].distance(lat, lon, lat2, lon2) == pytest.approx(expected, rel=0, abs=1e-5)


def test_lines_follow_the_geodesic_and_stop_at_the_antimeridian(earth):
    rng = np.random.default_rng(6)
    lat1, lat2 = rng.uniform(-89, 89, (2, 300))
    lon1, lon2 = rng.uniform(-180, 180, (2, 300))
    lon1[:20], lon2[10:30] = rng.choice([-180, 180], (2, 20))
    lat2[30:40], lon1[30:40], lon2[30:40] = lat1[30:40], 179.99, -179.99
    lines = geodesics(BY_NAME[earth], lat1, lon1, lat2, lon2).geometries()
    assert shapely.is_valid(lines).all()
    assert np.abs(shapely.bounds(lines)).max() <= 180
    drawn = [ORACLES[earth].geometry_length(line) for line in lines]
    assert drawn == pytest.approx(ORACLES[earth].inv(lon1, lat1, lon2, lat2)[2], rel=1e-4)
    assert shapely.get_num_geometries(lines[30:40]).tolist() == [2] * 10
