"""The logic that the page must repeat gives Python's answers."""

import json
from itertools import product

import numpy as np
import pyproj
import pytest
from browsing import mapped
from samples import GLOBE, sample

from geoconf.units import counted, distance_text, share_text


@pytest.fixture
def call(visit):
    """Calls a function of one of the page's modules on each list of arguments."""
    mapped(sample())
    page = visit("out/map.html")
    program = """async ([path, name, calls]) => {
        const module = await import(`geoconf/${path}`);
        return JSON.stringify(JSON.parse(calls).map((values) => module[name](...values)));
    }"""
    return lambda path, name, calls: json.loads(
        page.evaluate(program, [path, name, json.dumps(calls)])
    )


def test_figures_read_as_in_python(call):
    spread = 10 ** np.random.default_rng(0).uniform(-3, 7.5, 3000)
    ties = np.outer(np.arange(1005, 10_000, 10), [0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000])
    edges = [
        None,
        0,
        0.005,
        0.125,
        999.494,
        999.499,
        999.5,
        999_499.9,
        999_500,
        1_000_500,
        1_001_500,
    ]
    distances = [*edges, *spread, *ties.flat]
    distances = [None if metres is None else float(metres) for metres in distances]
    written = call("format.js", "distanceText", [[metres] for metres in distances])
    assert written == [distance_text(metres) for metres in distances]

    shares = [None, *(part / 4000 for part in range(4001))]
    assert call("format.js", "shareText", [[share] for share in shares]) == [
        share_text(share) for share in shares
    ]

    counts = [0, 1, 2, 999, 1000, 1_234_567]
    assert call("format.js", "rowsText", [[count] for count in counts]) == [
        counted(count) for count in counts
    ]


@pytest.mark.parametrize("geod", [GLOBE, pyproj.Geod(ellps="WGS84")], ids=["sphere", "wgs84"])
def test_a_circles_edge_is_within_a_centimetre_of_the_true_geodesics(call, geod):
    earth = {"radius": geod.a, "flattening": geod.f}
    bearings = np.linspace(0, 180, 13)
    circles = list(
        product([-89.9, -60, -16.8, 0, 1, 45, 70, 89.9], [0, 5, 8000, 50e3, 3e6, 12e6, 19.5e6])
    )
    edges = call(
        "map/js/geo/geodesic.js",
        "easternEdge",
        [[earth, lat, metres, 12] for lat, metres in circles],
    )
    for (lat, metres), edge in zip(circles, edges, strict=True):
        true_lons, true_lats, _ = geod.fwd(*np.broadcast_arrays(0.0, lat, bearings, metres))
        lats, lons = np.transpose(edge)
        _, _, gaps = geod.inv(lons, lats, true_lons, true_lats)
        assert gaps.max() < 0.01, (lat, metres)
