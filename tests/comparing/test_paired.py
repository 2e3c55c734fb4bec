"""The paired statistics and the ranks, on arrays: against SciPy, exact counts and simulation."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

from geoconf.comparing import distances, standings
from geoconf.stats import ranks
from geoconf.stats.paired import WeightedErrors, holm, mcnemar

NINETY = Fraction("0.9")
RUNS = 4000


def told(first, second, weights, clusters=None):
    """The share of runs in which each geocoder is found ahead. The runs are passed as measures."""
    return (mcnemar(first, second, weights, clusters) <= 0.05).mean(axis=1)


@pytest.mark.parametrize("weight", [1, 37.5])
def test_equal_weights_give_the_exact_binomial_test(weight):
    for wins, losses in product([1, 2, 6, 11, 40, 900], [0, 1, 5, 30, 820]):
        first = np.repeat([True, False, True], [wins, losses, 7])[None]
        second = np.repeat([False, True, True], [wins, losses, 7])[None]
        found = mcnemar(first, second, np.full(first.size, weight, float)).ravel()
        exact = stats.binomtest(wins, wins + losses).pvalue
        assert found.min() == pytest.approx(exact)
        assert found[int(wins > losses)] == 1


@pytest.mark.parametrize("n_rows", [20, 100, 600])
def test_weighted_strata_with_opposite_leads_are_a_tie(n_rows):
    # A loss of 3 points on 90% of the rows cancels a gain of 27 on the rest.
    is_heavy = np.arange(n_rows) < n_rows // 2
    luck = np.random.default_rng(0).random((RUNS, n_rows))
    first, second = luck < 0.9, luck < np.where(is_heavy, 0.93, 0.63)
    assert told(first, second, np.where(is_heavy, 9.0, 1)).sum() <= 0.05
    assert told(first, second, np.ones(n_rows))[0] > 0.05 or n_rows == 20


def test_the_weighted_test_has_nearly_the_power_of_the_normal_one():
    weights = np.repeat([3.0, 1], 300)
    luck = np.random.default_rng(1).random((2, RUNS, 600))
    first, second = luck[0] < 0.86, luck[1] < 0.79
    net = (first.astype(int) - second) * weights
    normal = (net.sum(axis=1) > 1.96 * np.linalg.norm(net, axis=1)).mean()
    assert 0.7 < normal - 0.05 < told(first, second, weights)[0]


@pytest.mark.parametrize("n_towns", [6, 15, 60])
def test_clusters_keep_the_level_when_whole_towns_are_labelled(n_towns):
    rng = np.random.default_rng(2)
    town = np.sort((n_towns * rng.random(600) ** 1.5).astype(int))
    rates = rng.beta(3, 1, (2, 1500, n_towns))[:, :, town]
    first, second = rng.random(rates.shape) < rates
    assert told(first, second, np.ones(600), town).sum() <= 0.05
    assert told(first, second, np.ones(600)).sum() > 0.2
    worse = rng.random(second.shape) < 0.5 * rates[1]
    assert told(first, worse, np.ones(600), town)[0] > 0.8 or n_towns == 6


def test_a_lead_must_survive_the_unseen_rows():
    first, second = np.ones((1, 100), bool), np.arange(100)[None] >= 30
    assert mcnemar(first, second, np.ones(100), unseen=(30, 0))[0] < 1e-6
    assert mcnemar(first, second, np.ones(100), unseen=(0, 30)).min() == 1


def test_holm_steps_down_and_stops():
    p_values = np.array([0.024, 0.012, 0.016, 0.051])
    assert holm(p_values, 0.05).tolist() == [True, True, True, False]
    assert not holm(np.array([0.026, 0.03]), 0.05).any()


def standing(errors, within="100m", level=standings.FALSE_VERDICTS):
    ones = np.ones(errors.shape[1])
    nothing = np.zeros(len(errors))
    evidence = standings.Evidence(errors, np.isfinite(errors), ones, ones, None, 0, nothing)
    return standings._standing(slice(None), evidence, distances.parsed(within), level, False)


def test_the_bar_is_the_exact_tests_at_five_percent():
    for wins, losses in product(range(25), range(10)):
        errors = np.repeat([[1.0, 900, 1], [900, 1, 1]], [wins, losses, 1], axis=1)
        is_clear = wins > losses and stats.binomtest(wins, wins + losses).pvalue <= 0.05
        assert standing(errors).ahead[0, 0, 1] == is_clear


def test_a_table_of_equal_geocoders_has_few_false_verdicts():
    rng = np.random.default_rng(3)
    tables = (standing(rng.lognormal(4, 1, (4, 500)), "20,50,200") for _ in range(1000))
    assert 0.015 < np.mean([table.ahead.any() for table in tables]) <= 0.05


def test_ranks_never_contradict_the_shares_or_the_best():
    rng = np.random.default_rng(4)
    for _ in range(200):
        found = standing(rng.lognormal(*rng.uniform(1, 1.6, (2, 6, 1)), (6, 300)), "2,5,30")
        for shares, at_distance in zip(found.shares, found.ranks_at, strict=True):
            assert (np.diff(at_distance[np.argsort(-shares)]) >= 0).all()
        is_never_lower = (found.shares[:, :, None] >= found.shares[:, None]).all(axis=0)
        assert not (is_never_lower & (found.ranks[:, None] > found.ranks)).any()
        shaded = np.flatnonzero((found.ranks_at == 1).all(axis=0))
        assert sorted(found.best) == shaded.tolist()
        assert not found.best or set(found.best) == set(np.flatnonzero(found.ranks == 1))


@pytest.mark.parametrize("n_rows", [0, 8, 9, 10, 19, 100, 333])
def test_equal_weights_give_the_audits_radius(n_rows):
    scores = np.random.default_rng(5).lognormal(0, 1, n_rows)
    errors = WeightedErrors.of(scores, np.full(n_rows, 0.7))

    def radius(of):
        return np.append(np.sort(of), np.inf)[min(ranks.rank(len(of), NINETY) - 1, len(of))]

    assert errors.radius(NINETY) == radius(scores)
    without = [radius(np.delete(scores, at)) for at in errors.positions]
    assert errors.radii_without_each(NINETY, None).tolist() == without


def test_uneven_weights_give_the_stratified_radius():
    # Each of the 9 labels of 90 rows carries 9%, and each of the 19 labels of 10 rows 0.5%.
    errors = WeightedErrors.of(np.arange(1.0, 29), np.repeat([10, 10 / 19], [9, 19]))
    assert errors.radius(Fraction("0.8")) == 9
    assert errors.radius(NINETY) == 27
    assert errors.radius(Fraction("0.91")) == np.inf
