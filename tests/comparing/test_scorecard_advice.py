"""A shift that geocoders share, and the winner's best second opinion, on synthetic geocoders."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from contests import METRES_PER_DEGREE

import geoconf
from geoconf.comparing.second_opinions import median_radius

N = 600
NORTH_WEST = np.array([-40, 40])


def noise(seed, metres, spread=0.0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, metres, (N, 2)) * rng.lognormal(0, spread, (N, 1))


def notes(releases=False, **errors):
    """The notes on geocoders with these errors east and north, near the equator."""
    lon, lat = np.random.default_rng(0).uniform(1, 2, (2, N))
    truth = pd.DataFrame({"id": range(N), "true_lat": lat, "true_lon": lon})
    rows = pd.concat(
        truth.assign(
            geocoder=name,
            resolved_lon=lon + own[:, 0] / METRES_PER_DEGREE,
            resolved_lat=lat + own[:, 1] / METRES_PER_DEGREE,
        )
        for name, own in errors.items()
    )
    return " ".join(geoconf.scorecard(rows, releases=releases).summary["notices"])


def test_a_shared_shift_puts_the_truth_in_doubt():
    said = notes(a=noise(1, 3) + NORTH_WEST, b=noise(2, 5) + NORTH_WEST, c=noise(3, 5))
    assert "Suspect the true points: the pins of a and b all lie about 56" in said
    assert "north-west" in said


def test_one_witness_does_not():
    shifted = noise(1, 3) + NORTH_WEST
    assert "Suspect" not in notes(a=shifted, copy=shifted, b=noise(2, 3))
    assert "Suspect" not in notes(a=shifted, b=noise(2, 3) - NORTH_WEST)
    assert "Suspect" not in notes(True, v1=shifted, v2=noise(2, 3) + NORTH_WEST)


def winner():
    errors = noise(1, 3)
    errors[::7] *= 100
    return errors


def test_the_geocoder_that_errs_elsewhere_is_the_best_second_opinion():
    said = notes(best=winner(), echo=winner() * 1.5, other=noise(2, 20), wild=noise(3, 1e5, 1))
    assert "The best second opinion for best is other." in said


@pytest.mark.parametrize("second", [winner() + noise(2, 2), noise(3, 1e5, 1), np.nan * winner()])
def test_nothing_is_said_if_none_helps(second):
    assert "second opinion" not in notes(best=winner(), second=second)


def test_the_median_radius_has_its_known_value():
    errors, weights, level = np.arange(1.0, 100), np.ones(99), Fraction("0.9")
    assert median_radius(errors, errors, weights, level) == 50
    assert median_radius(errors, np.full(99, np.nan), weights, level) == 90
