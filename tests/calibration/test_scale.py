"""What the adaptive model learns from a rare kind of row with large errors."""

import numpy as np
import pytest
from zoned import DEGREE_M, rows_at

import geoconf

pytest.importorskip("lightgbm")


def radii_by_kind(usual_m, rare_m):
    """One synthetic row in 20 is of the rare kind."""
    random = np.random.default_rng(0)
    is_rare = np.arange(4000) % 20 == 0
    pins = random.uniform(1, 2, (4000, 2))
    spread = np.where(is_rare, rare_m, usual_m)[:, None] / DEGREE_M
    rows = rows_at(pins, pins + random.normal(0, spread, pins.shape)).assign(kind=is_rare * 1)
    result = geoconf.audit(rows, adaptive="kind", coverage=0.9, calibration_fraction=0.9)
    return result.placed.radius_m.groupby(is_rare).max()


def test_a_kind_that_is_all_namesakes_gets_no_vast_circle():
    assert radii_by_kind(usual_m=1000, rare_m=300_000).max() < 50_000


def test_a_rare_coarse_tier_still_gets_its_own_radius():
    radii = radii_by_kind(usual_m=20, rare_m=2000)
    assert radii[True] > 20 * radii[False]
