"""Luck that neighbours share makes no verdict at any scale, and a real lead does. The rows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from contests import contest

import geoconf


def villages(rng, side, scatter, n_villages=20, n_rows=600):
    """Each row's position and village, in a square of this side in degrees."""
    village = rng.integers(n_villages, size=n_rows)
    middles = rng.uniform(45, 45 + side, (2, n_villages))
    return middles[:, village] + rng.normal(0, scatter, (2, n_rows)), village


def lucky(rng, position, village, lead=0.0, **columns):
    """Street-level pins with luck by village. The errors of b are larger by `lead`, in logarithms."""
    luck = rng.normal(0, 1, (2, village.max() + 1))[:, village]
    errors = rng.lognormal(4 + luck + [[0], [lead]], 0.5)
    return contest({"a": errors[0], "b": errors[1]}, *position, **columns)


@pytest.mark.parametrize(
    ("side", "scatter"), [(0.04, 0.002), (0.18, 0.002), (0.18, 0.008), (1.8, 0.08)]
)
def test_crowded_villages_seldom_tell_equal_geocoders_apart(side, scatter):
    rng = np.random.default_rng(3)
    cards = [geoconf.scorecard(lucky(rng, *villages(rng, side, scatter))) for _ in range(20)]
    assert sum(len(card.best) < 2 for card in cards) <= 1


def test_a_few_villages_that_stand_alone_in_one_cell_are_too_few():
    rng = np.random.default_rng(0)
    middles = np.repeat([[45, 45.1, 45, 45.1], [2, 2, 2.1, 2.1]], 50, axis=1)
    lat, lon = middles + rng.normal(0, 0.001, (2, 200))
    card = geoconf.scorecard(contest({"a": np.full(200, 10), "b": np.full(200, 900)}, lat, lon))
    assert "too few towns" in card.verdict


def test_a_real_lead_is_found_among_crowded_villages():
    rng = np.random.default_rng(4)
    cards = [geoconf.scorecard(lucky(rng, *villages(rng, 0.18, 0.008), lead=2)) for _ in range(10)]
    assert sum(card.best == ["a"] for card in cards) >= 8


def test_a_lead_all_over_a_city_is_found_among_many_however_its_size_varies():
    rng = np.random.default_rng(5)
    lat, lon = rng.normal(45, 0.04, (2, 1500))
    hit_rates = np.where(lat > 45, 0.98, 0.6)
    errors = {name: np.where(rng.random(1500) < 0.1, 10, 900) for name in "bcdef"}
    errors["a"] = np.where(rng.random(1500) < hit_rates, 10, 900)
    card = geoconf.scorecard(contest(errors, lat, lon), within=100)
    assert card.verdict == "a is the best."


def test_compare_gives_no_verdict_in_many_locales_of_crowded_villages():
    rng = np.random.default_rng(6)
    locales = [lucky(rng, *villages(rng, 0.18, 0.008), locale=f"L{at}") for at in range(12)]
    rows = pd.concat(locales)
    rows["id"] = rows.locale + "-" + rows.id.astype(str)
    for name, own in rows.groupby("geocoder"):
        geoconf.audit(own.drop(columns="geocoder")).export(name, formats="parquet")
    assert set(geoconf.compare("a", "b").table.verdict) == {"no clear change"}
