"""The statistics, against known answers, SciPy and simulation."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from geoconf.stats import bins, intervals, paired, ranks, split

NINETY = Fraction("0.9")
DRAWS = {
    "heavy tails": lambda rng, size: rng.pareto(0.7, size),
    "ties": lambda rng, size: rng.integers(0, 6, size).astype(float),
}


@pytest.mark.parametrize(
    ("n", "level", "expected"),
    [(24, "0.56", 14), (9, "0.9", 9), (19, "0.95", 19), (18, "0.95", 19), (99, "0.07", 7)],
)
def test_the_rank_is_exact(n, level, expected):
    assert ranks.rank(n, Fraction(level)) == expected


def test_thresholds_are_each_groups_order_statistic():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), rng.integers(0, 40, 300))
    rng.shuffle(groups)
    scores = rng.random(len(groups))
    found = ranks.thresholds(scores, groups, 301, (NINETY,))[:, 0]
    for group, threshold in enumerate(found):
        own = [*sorted(scores[groups == group]), np.inf]
        assert threshold == own[-(-9 * len(own) // 10) - 1]


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("n", [9, 14, 57])
def test_mean_coverage_lies_within_its_bounds(kind, n):
    rng, trials = np.random.default_rng(n), 40_000
    radii = ranks.thresholds(
        DRAWS[kind](rng, n * trials), np.arange(n * trials) % trials, trials, (NINETY,)
    )
    coverage = np.mean(DRAWS[kind](rng, trials) <= radii[:, 0])
    assert 0.9 - 0.005 <= coverage <= (1 if kind == "ties" else 0.9 + 1 / (n + 1) + 0.005)


@pytest.mark.parametrize("n", [29, 46, 61, 400])
def test_confidence_fails_no_more_often_than_it_says(n):
    rng, trials, confidence = np.random.default_rng(n), 8000, Fraction("0.95")
    # A uniform score's threshold is its own true coverage.
    coverage = ranks.thresholds(
        rng.random(n * trials), np.arange(n * trials) % trials, trials, (NINETY,), confidence
    )
    assert np.mean(coverage < 0.9) <= 0.05 + 0.008
    k = ranks.rank(n, NINETY, confidence)
    assert stats.beta.sf(0.9, k, n + 1 - k) >= 0.95 > stats.beta.sf(0.9, k - 1, n + 2 - k)


def test_confidence_is_unbounded_with_too_few_rows_and_exact_at_a_tie():
    assert ranks.fewest_rows(NINETY, Fraction("0.95")) == 29
    assert ranks.rank(28, NINETY, Fraction("0.95")) == 29
    assert ranks.rank(2, NINETY, Fraction("0.19")) == 2
    assert ranks.fewest_rows(NINETY, Fraction("0.19")) == 2


def test_every_row_is_equally_likely_to_calibrate():
    chosen = np.array(
        [
            split.random_order(np.arange(7, dtype=np.uint64), seed).argsort().argsort() < 3
            for seed in range(4000)
        ]
    )
    assert chosen.sum(axis=1).tolist() == [3] * 4000
    assert stats.chisquare(np.unique(chosen, axis=0, return_counts=True)[1]).pvalue > 0.001
    assert len(np.unique(chosen, axis=0)) == 35


@pytest.mark.parametrize(("hits", "trials"), [(0, 5), (5, 5), (45, 50), (893, 1000)])
def test_the_interval_for_realized_coverage_is_exact(hits, trials):
    found = intervals.proportion_interval(np.array([hits]), np.array([trials]))
    assert np.ravel(found) == pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci()))


def test_the_drift_test_counts_interleavings():
    n, checked, rank, covered = 6, 5, 5, 2
    below = [old[rank - 1] - (rank - 1) for old in combinations(range(n + checked), n)]
    found = intervals.shortfall_p_value(*np.array([[covered], [checked], [rank], [n]]))
    assert found[0] == pytest.approx(np.mean(np.array(below) <= covered))


def test_the_concentration_test_never_beats_fishers():
    rng = np.random.default_rng(1)
    size, all_hits = rng.integers(5, 300, (2, 2000))
    hits = rng.integers(1, np.minimum(size, all_hits) + 1)
    bound = intervals.excess_p_value(hits, size, all_hits, np.full(2000, 400))
    assert (bound >= stats.hypergeom.sf(hits - 1, 400, all_hits, size) * (1 - 1e-9)).all()


def test_the_concentration_test_has_its_known_value():
    assert intervals.excess_p_value(4, 4, 50, 100) == pytest.approx(0.5**4)


def test_p_values_combine_by_fishers_method():
    p_values = np.array([0.2, 0.04, 0.5])
    assert intervals.combined_p_value(p_values) == pytest.approx(
        stats.combine_pvalues(p_values).pvalue
    )


def test_an_interval_end_that_few_scores_cannot_give_is_zero_or_infinite():
    scores = ranks.OrderedScores.of_sorted(np.array([7.0, 1, 2, 3]), np.array([1, 3]))
    low, high = scores.intervals((Fraction("0.5"),))
    assert low.ravel().tolist() == [0, 0]
    assert high.ravel().tolist() == [np.inf, np.inf]


def test_no_bin_lies_below_the_smallest_value():
    assert bins.inner_edges(np.array([1.0, 1, 1, 1, 5, 6]), 3, quantile=True).tolist() == [5]


def test_paired_intervals_hold_the_true_change():
    rng, holds = np.random.default_rng(2), []
    for _ in range(150):
        old = rng.lognormal(0, 1, 500)
        scores = np.where(rng.random((500, 2)) < 0.5, np.column_stack([old, old * 0.8]), np.nan)
        each_alone = np.arange(500)
        before, after = (paired.WeightedErrors.of(own, np.ones(500)) for own in scores.T)
        radius = paired.radius_difference(before, after, each_alone, NINETY, None)
        share = paired.share_difference(
            rng.random(500) < 0.7, rng.random(500) < 0.8, np.ones(500), each_alone
        )
        holds.append(
            [
                radius.low <= -0.2 * stats.lognorm.ppf(0.9, 1) <= radius.high,
                share.low <= 0.1 <= share.high,
            ]
        )
    assert (np.mean(holds, axis=0) >= 0.91).all()


def test_equal_width_bins_span_the_whole_range_of_floats():
    most = np.finfo(float).max
    edges = bins.inner_edges(np.array([-most, 0, most]), 4, quantile=False)
    assert edges.tolist() == pytest.approx([-most / 2, 0, most / 2])
