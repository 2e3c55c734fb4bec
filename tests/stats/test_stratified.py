"""The weighted quantile, against exact fractions and simulation."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from geoconf.stats.ranks import OrderedScores, Strata

NINETY = Fraction("0.9")
# Four tiers: their shares of the rows, and their usual log errors.
SHARES = np.array([0.7, 0.2, 0.07, 0.03])
USUAL = np.array([2.0, 3.5, 5.0, 7.0])


def stratified(scores, groups, strata, weights, undrawn, present=1.0):
    drawn = Strata(strata, weights, np.broadcast_to(present, len(scores)))
    return OrderedScores.stratified(scores, groups, np.ones(len(scores), bool), drawn, undrawn)


def trials_of(counts, trials, usual=USUAL, weighted=True):
    strata = np.tile(np.repeat(np.arange(4), counts), trials)
    scores = np.random.default_rng(sum(counts)).normal(usual[strata])
    groups = np.repeat(np.arange(trials), sum(counts))
    if not weighted:
        return OrderedScores.of(scores, groups, trials)
    return stratified(scores, groups, strata, (SHARES / counts)[strata], np.zeros(trials))


def true_coverage(radii, usual=USUAL):
    return stats.norm.cdf(radii - usual) @ SHARES


def by_fractions(scores, strata, sizes, level):
    weights = [
        Fraction(int(sizes[h]), int(sizes.sum() * ((strata == h).sum() + 1))) for h in strata
    ]
    reached = 0
    for score, weight in sorted(zip(scores, weights, strict=True)):
        reached += weight
        if reached >= level:
            return score
    return np.inf


def test_the_threshold_is_the_quantile_of_exact_weights():
    rng, n_finite = np.random.default_rng(0), 0
    for _ in range(600):
        sizes = rng.integers(1, 5, rng.integers(1, 4)) * 10
        counts = rng.choice([0, 4, 9, 19, 24], len(sizes), p=[0.1, 0.2, 0.3, 0.2, 0.2])
        strata = np.repeat(np.arange(len(sizes)), counts)
        scores = np.where(rng.random(len(strata)) < 0.05, np.inf, rng.random(len(strata)))
        level = Fraction(rng.choice(["0.5", "0.56", "0.8", "0.9"]))
        undrawn = np.array([sizes[counts == 0].sum()], float)
        found = stratified(scores, 0 * strata, strata, sizes[strata] / counts[strata], undrawn)
        expected = by_fractions(scores, strata, sizes, level)
        assert found.thresholds((level,), None).item() == expected
        n_finite += np.isfinite(expected)
    assert 200 < n_finite < 550


@pytest.mark.parametrize("confidence", [None, Fraction("0.95")])
def test_one_stratum_gives_the_plain_order_statistic(confidence):
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(200), np.arange(200))
    scores = rng.random(len(groups))
    plain = OrderedScores.of(scores, groups, 200)
    weighted = stratified(scores, groups, groups, rng.uniform(1, 1e4, 200)[groups], np.zeros(200))
    levels = (NINETY, Fraction("0.56"))
    assert (weighted.thresholds(levels, confidence) == plain.thresholds(levels, confidence)).all()
    assert np.array_equal(weighted.intervals(levels), plain.intervals(levels))


@pytest.mark.parametrize("counts", [(19, 19, 19, 19), (30, 9, 9, 9), (280, 10, 5, 5)])
def test_uneven_strata_are_covered_and_not_by_far(counts):
    radii = trials_of(counts, 3000).thresholds((NINETY,), None)
    assert 0.897 <= true_coverage(radii).mean() < 0.95


def test_without_weights_the_same_labels_miss_their_level():
    radii = trials_of((280, 10, 5, 5), 500, weighted=False).thresholds((NINETY,), None)
    assert true_coverage(radii).mean() < 0.8


@pytest.mark.parametrize("usual", [USUAL, USUAL[::-1], np.zeros(4)])
@pytest.mark.parametrize("counts", [(40, 20, 20, 20), (200, 15, 15, 15)])
def test_confidence_and_intervals_hold_for_strata(counts, usual):
    scores = trials_of(counts, 2000, usual)
    radii = scores.thresholds((NINETY,), Fraction("0.95"))
    low, high = (true_coverage(end, usual) for end in scores.intervals((NINETY,)))
    assert np.isfinite(radii).all()
    assert np.mean(true_coverage(radii, usual) < 0.9) <= 0.05
    assert np.mean((low > 0.9) | (high < 0.9)) <= 0.05


def test_draws_that_are_not_at_hand_count_as_infinite_scores():
    scores, zeros = np.arange(1.0, 37), np.zeros(36, int)
    found = stratified(scores, zeros, zeros, np.ones(36), np.zeros(1), present=36 / 39)
    assert found.thresholds((NINETY, Fraction("0.91")), None).tolist() == [[36, np.inf]]
