"""The finding `shift`, on synthetic rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyproj
import pytest
from samples import GLOBE

import geoconf
from geoconf.findings.shifts import FALSE_ALARM, shift_of
from geoconf.geodesy.offsets import directions
from geoconf.stats.vectors import spatial_median

METRES_PER_DEGREE = 111_195


def shifted(lat, lon, bearing, metres, n=100, noise=30):
    rng = np.random.default_rng(0)
    start = np.full(n, lon), np.full(n, lat)
    lon, lat, _ = GLOBE.fwd(*start, rng.uniform(0, 360, n), rng.uniform(0, 3000, n))
    pin = GLOBE.fwd(lon, lat, np.full(n, bearing), np.full(n, metres))[:2]
    pin = GLOBE.fwd(*pin, rng.uniform(0, 360, n), rng.uniform(0, noise, n))
    return pd.DataFrame(
        {"true_lat": lat, "true_lon": lon, "resolved_lat": pin[1], "resolved_lon": pin[0]}
    )


def shifts_in(rows):
    return geoconf.audit(rows).findings.query("kind == 'shift'").sentence.tolist()


@pytest.mark.parametrize(("lat", "lon"), [(40, 116), (-17, 180), (89.9, 0), (-89.9, 179.9)])
def test_a_shift_is_measured_anywhere(lat, lon):
    (sentence,) = shifts_in(shifted(lat, lon, 45, 1500))
    assert "about 1.5 km north-east" in sentence
    assert "no guarantee" in sentence
    radius, unit = sentence.split("would be near ")[1].split()[:2]
    assert (float(radius), unit) == (pytest.approx(27, abs=3), "m")


def test_only_the_shifted_locale_is_named_in_the_terminal():
    rows = pd.concat(
        [shifted(40, 116, 270, 500).assign(locale="CN"), shifted(48, 2, 0, 0).assign(locale="FR")]
    )
    assert [sentence[:3] for sentence in shifts_in(rows)] == ["CN:"]
    assert "CN: the pins lie about" in str(geoconf.audit(rows))


@pytest.mark.parametrize(("metres", "noise"), [(3, 30), (0.9, 0.6)])
def test_a_shift_too_small_to_mend_is_left_out(metres, noise):
    assert not shifts_in(shifted(48, 2, 90, metres, n=3000, noise=noise))


def test_the_spatial_median_ignores_gross_errors():
    vectors = np.array([[9.0, 0], [11, 0], [10, 1], [10, -1], [1e6, 0]])
    assert spatial_median(vectors) == pytest.approx([10.58, 0], abs=0.02)


def simulated(rng, n_rows, n_towns, shift=0):
    """Rows near the equator. Towns differ in size, and each one's pin is off in its own way."""
    town = np.arange(n_rows)
    if n_towns:
        sizes = 1 / np.arange(1, n_towns + 1)
        town = rng.choice(n_towns, n_rows, p=sizes / sizes.sum())
    pins = rng.uniform(-1, 1, (n_rows, 2))[town]
    of_pin = rng.normal(0, 10, (n_rows, 2)) * rng.lognormal(0, 1, (n_rows, 1))
    errors = of_pin[town] + rng.normal(0, 5, (n_rows, 2)) + shift
    columns = np.c_[pins - errors / METRES_PER_DEGREE, pins, np.hypot(*errors.T), np.ones(n_rows)]
    names = ["true_lat", "true_lon", "resolved_lat", "resolved_lon", "error_m", "weight"]
    return pl.DataFrame(columns, names, orient="row")


@pytest.mark.parametrize(("n_rows", "n_towns"), [(15, 0), (100, 0), (300, 3), (300, 20)])
def test_false_reports_are_under_one_percent(n_rows, n_towns):
    rng = np.random.default_rng(0)
    found = [shift_of(simulated(rng, n_rows, n_towns), FALSE_ALARM) for _ in range(1000)]
    assert np.mean([shift is not None for shift in found]) <= 0.01


@pytest.mark.parametrize(("n_rows", "n_towns"), [(20, 0), (300, 20)])
def test_a_plain_shift_is_found_in_a_small_sample(n_rows, n_towns):
    rng = np.random.default_rng(0)
    found = [shift_of(simulated(rng, n_rows, n_towns, 50), FALSE_ALARM) for _ in range(100)]
    assert np.mean([shift is not None for shift in found]) >= 0.9


@pytest.mark.parametrize("metres", [0.01, 5, 3_000, 800_000, 9_000_000])
def test_directions_agree_with_pyproj_at_any_distance_and_by_the_poles_and_the_antimeridian(metres):
    rng = np.random.default_rng(0)
    lat = np.concatenate([rng.uniform(-89, 89, 900), rng.choice([-89.9999, 89.9999], 100)])
    lon = np.concatenate([rng.choice([-179.9999999, 180], 500), rng.uniform(-180, 180, 500)])
    bearing = rng.uniform(0, 360, 1000)
    to_lon, to_lat, _ = pyproj.Geod(a=6_371_000, f=0).fwd(lon, lat, bearing, np.full(1000, metres))
    east, north = directions(lat, lon, to_lat, to_lon)
    assert east == pytest.approx(np.sin(np.radians(bearing)), abs=1e-5)
    assert north == pytest.approx(np.cos(np.radians(bearing)), abs=1e-5)
