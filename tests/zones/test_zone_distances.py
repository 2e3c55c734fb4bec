"""The trusted distances, simulated on arrays: seldom too near, and found where they plainly exist."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from geoconf.zones.trust import DISTANCES, Trust, trusted_distances, upper_bound

LIMIT = 0.1


def distances_of(edge_m, is_wrong, weight):
    steps = np.searchsorted(DISTANCES, edge_m, side="right") - 1
    used, step = np.unique(steps, return_inverse=True)
    terms = [np.ones(len(step)), weight, weight * is_wrong]
    sums = np.column_stack([np.bincount(step, term) for term in terms])
    return trusted_distances(DISTANCES[used], sums, LIMIT)


def simulate(chance_wrong, n, n_runs=1000):
    """Both distances in each run, from `n` labels up to 1 km from an edge."""
    random = np.random.default_rng(0)
    edge_m = random.uniform(0, 1000, (n_runs, n))
    is_wrong = random.random(edge_m.shape) < chance_wrong(edge_m)
    return np.array(
        [distances_of(*run, np.ones(n)) for run in zip(edge_m, is_wrong, strict=True)]
    ).T


@pytest.mark.parametrize("n", [29, 100, 300, 2000])
def test_pins_just_over_the_limit_are_trusted_in_one_audit_of_twenty_at_most(n):
    clear_from, any_from = simulate(lambda edge_m: 0.101, n)
    assert np.isfinite(clear_from).mean() < 0.06
    assert (any_from >= clear_from).all()


@pytest.mark.parametrize("n", [100, 300, 2000])
def test_good_far_pins_do_not_carry_those_at_the_edge(n):
    _, any_from = simulate(lambda edge_m: np.where(edge_m < 400, 0.101, 0), n)
    assert (any_from < 400).mean() < 0.06


def test_pins_that_are_plainly_right_are_trusted():
    clear_from, any_from = simulate(lambda edge_m: np.where(edge_m < 50, 0.4, 0.02), 1000, 200)
    assert (clear_from <= 50).mean() > 0.95
    assert (any_from <= 400).mean() > 0.95


def test_a_band_that_is_plainly_wrong_is_not_trusted_even_if_clear():
    clear_from, _ = simulate(lambda edge_m: np.where(edge_m < 200, 0.3, 0), 2000, 200)
    assert (clear_from > 100).mean() > 0.95


def test_bad_far_pins_end_all_trust():
    clear_from, _ = simulate(lambda edge_m: np.where(edge_m > 800, 0.3, 0), 1000, 200)
    assert np.isinf(clear_from).all()


@pytest.mark.parametrize(("n_wrong", "n"), [(0, 29), (4, 100), (31, 310)])
def test_the_bound_of_equal_weights_is_exact(n_wrong, n):
    exact = stats.binomtest(n_wrong, n, alternative="less").proportion_ci().high
    assert upper_bound(np.array([[n, n, n_wrong]])) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("thin_wrong", "dense_wrong", "least", "most"), [(0.202, 0, 0, 0.06), (0, 0.04, 0.9, 1)]
)
def test_strata_count_by_their_rows_and_not_their_labels(thin_wrong, dense_wrong, least, most):
    """Two strata of equal size, one drawn a quarter as often as the other."""
    random = np.random.default_rng(0)
    weight = np.repeat([1.0, 0.25], [200, 800])
    chance = np.where(weight == 1, thin_wrong, dense_wrong)
    runs = [
        distances_of(random.uniform(0, 1000, 1000), random.random(1000) < chance, weight)
        for _ in range(1000)
    ]
    assert least <= np.isfinite(runs)[:, 0].mean() <= most


def statuses(is_wrong, weight=1.0):
    """Of labels that are all 1 km from an edge. None is a skipped row."""
    rows = pl.DataFrame({"is_wrong_zone": is_wrong, "weight": weight})
    is_skipped = pl.col("is_wrong_zone").is_null()
    rows = rows.with_columns(
        **dict.fromkeys(["locale", "group_name", "zone_tier"], pl.lit("all")),
        **dict.fromkeys(["true_lat", "true_lon"], pl.when(~is_skipped).then(pl.row_index())),
        in_zone=True,
        edge_m=1000.0,
        radius_m=10.0,
        is_skipped=is_skipped,
    )
    return set(Trust.measure(rows, LIMIT).classes["zone_status"])


def test_skipped_rows_count_as_wrong():
    assert statuses([False] * 100 + [None]) != {"doubtful"}
    assert statuses([False] * 100 + [None] * 8) == {"doubtful"}


def test_a_wrong_label_counts_for_the_rows_that_it_stands_for():
    assert statuses([False] * 100 + [True] * 2) != {"doubtful"}
    assert statuses([False] * 100 + [True] * 2, [1.0] * 100 + [5.0] * 2) == {"doubtful"}
