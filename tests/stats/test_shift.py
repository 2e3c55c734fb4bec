"""The tests for covariate shift, on synthetic towns whose sizes and miss rates are known."""

import numpy as np
import pytest
from scipy import stats

from geoconf.stats.shift import Strata

RUNS = 1000


def town_shares(rng, towns):
    sizes = rng.lognormal(0, 1.2, towns)
    return sizes / sizes.sum()


def counts(labelled, unlabelled, missed=None):
    missed = np.zeros(len(labelled)) if missed is None else missed
    return Strata(*(np.asarray(each, float) for each in (labelled, missed, unlabelled)))


@pytest.mark.parametrize("towns", [5, 100, 2000])
@pytest.mark.parametrize(("n_labels", "n_rows"), [(20, 5000), (600, 5000), (600, 10)])
def test_random_labels_are_rarely_found_to_differ(towns, n_labels, n_rows):
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(RUNS // 2):
        shares = town_shares(rng, towns)
        drawn = np.array([rng.multinomial(n, shares) for n in (n_labels, n_rows)])
        strata = counts(*drawn[:, drawn.any(axis=0)])
        p_values.append((strata.unseen_p_value(), strata.share_p_value()))
    assert (np.mean(np.array(p_values) < 0.05, axis=0) <= 0.05).all()


def test_a_batch_from_one_town_does_not_make_random_labels_narrow():
    rng = np.random.default_rng(1)
    alarms, unseen = [], []
    for _ in range(RUNS):
        shares = town_shares(rng, 500)
        strata = counts(rng.multinomial(400, shares), 500 * rng.multinomial(1, shares))
        alarms.append(strata.unseen_p_value() < 0.05)
        unseen.append(strata.unseen_share)
        assert strata.share_not_reached() > 0.5
    assert np.mean(unseen) > 0.15
    assert np.mean(alarms) <= 0.01


def test_labels_in_whole_towns_are_narrow_even_for_one_other_town():
    labelled = np.repeat([20, 0], [30, 270])
    assert counts(labelled, 20 - labelled).unseen_p_value() < 1e-20
    one_town = 500 * (np.arange(300) == 299)
    assert counts(labelled, one_town).unseen_p_value() == pytest.approx(1 / 301)


@pytest.mark.parametrize("n_rows", [30, 300, 30_000])
def test_a_small_random_batch_is_not_narrow(n_rows):
    rng = np.random.default_rng(2)
    shares = town_shares(rng, 500)
    batches = [counts(*(rng.multinomial(n, shares) for n in (400, n_rows))) for _ in range(200)]
    assert abs(np.mean([batch.share_not_reached() for batch in batches])) < 0.02


@pytest.mark.parametrize("labelled", [[95, 5], [85, 15], [40, 60]])
def test_the_share_test_is_a_close_bound_on_fishers(labelled):
    unlabelled = [7000, 3000]
    exact = stats.fisher_exact([labelled, unlabelled]).pvalue
    assert exact <= counts(labelled, unlabelled).share_p_value() <= 20 * exact


def test_the_bound_holds_about_nine_times_in_ten_for_a_shift_between_bands():
    rng = np.random.default_rng(3)
    labelled, unlabelled = np.array([300, 200, 100]), np.array([2000, 3000, 5000])
    rates = np.array([0.05, 0.1, 0.25])
    real = (unlabelled / unlabelled.sum() - labelled / labelled.sum()) @ rates
    bounds = [
        counts(labelled, unlabelled, rng.binomial(labelled, rates)).shortfall_bound(0.1)
        for _ in range(2 * RUNS)
    ]
    assert 0.84 <= np.mean(np.array(bounds) >= real) <= 0.93


@pytest.mark.parametrize("n_labelled", [30, 300])
def test_the_bound_holds_about_nine_times_in_ten_for_other_towns(n_labelled):
    """Three quarters of the variance of the scores lies between towns, so misses correlate at a half."""
    rng = np.random.default_rng(4)
    labelled = np.repeat([20, 0], [n_labelled, 1000])
    holds = []
    for _ in range(RUNS // 2):
        scores = rng.normal(0, 3**0.5, (len(labelled), 1)) + rng.normal(size=(len(labelled), 20))
        misses = (scores > np.quantile(scores[:n_labelled], 0.9)).mean(axis=1)
        strata = counts(labelled, 20 - labelled, labelled * misses)
        holds.append(strata.shortfall_bound(0.1) >= misses[n_labelled:].mean() - 0.1)
    assert 0.8 <= np.mean(holds) <= 0.95
