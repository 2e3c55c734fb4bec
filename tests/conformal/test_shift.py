"""Shifts between labelled and unlabelled rows, against known answers and SciPy."""

import numpy as np
import pytest
from scipy import stats

from geoconf.conformal.association import association
from geoconf.conformal.shift import Strata


def strata(labelled, missed, unlabelled):
    return Strata(np.array(labelled, float), np.array(missed, float), np.array(unlabelled, float))


def test_with_endless_labels_the_shortfall_is_the_reweighted_miss_rate():
    shifted = strata([8e8, 2e8], [4e7, 6e7], [1, 1])
    assert shifted.plausible_shortfall(0.1) == pytest.approx((0.05 + 0.3) / 2 - 0.1, abs=1e-4)


def test_few_labels_add_the_standard_error_of_the_reweighting():
    shifted = strata([1600, 400], [80, 120], [1, 1])
    error = 0.3 * np.sqrt(0.05 * 0.95 / 1600 + 0.3 * 0.7 / 400)
    assert shifted.plausible_shortfall(0.1) == pytest.approx(
        0.075 + stats.norm.ppf(0.9) * error, abs=5e-4
    )


def test_the_same_mix_costs_nothing():
    assert strata([30, 70], [9, 1], [300, 700]).plausible_shortfall(0.1) == pytest.approx(0)


def test_one_labelled_town_says_little_of_another():
    other_town = strata([1000, 0], [100, 0], [0, 50])
    assert other_town.plausible_shortfall(0.1) == pytest.approx(1.28 * np.sqrt(2 * 0.5 * 0.09))


def test_values_beyond_the_labels_take_after_the_nearest_band():
    counts = [0, 1e6, 1e6, 0], [0, 0, 2e5, 0]
    assert strata(*counts, [1, 0, 0, 0]).plausible_shortfall(0.1, ordered=True) == pytest.approx(
        -0.1, abs=0.002
    )
    assert strata(*counts, [0, 0, 0, 1]).plausible_shortfall(0.1, ordered=True) > 0.1


def test_a_new_kind_is_more_doubtful_than_a_new_area_among_like_ones():
    alike = strata([500] * 20 + [0], [50] * 20 + [0], [0] * 20 + [1])
    assert alike.plausible_shortfall(0.1) < 0.03
    assert alike.plausible_shortfall(0.1, of_kinds=True) > 0.25


def test_the_test_of_shares_is_close_to_fishers_and_never_beats_it():
    rng = np.random.default_rng(0)
    for labelled, unlabelled in zip(
        rng.integers(1, 30, (100, 2)), rng.integers(1, 3000, (100, 2)), strict=True
    ):
        table = [labelled, unlabelled]
        exact = min(
            stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater")
        )
        bound = strata(labelled, [0, 0], unlabelled).share_p_value(rows_per_draw=1) / 4
        assert bound >= exact * (1 - 1e-9)
        assert exact > 0.01 or bound <= 2 * exact**0.8


def test_rows_that_arrive_together_count_as_one_draw():
    by_town = strata([300, 100], [0, 0], [100, 300]).share_p_value(rows_per_draw=10)
    assert by_town == pytest.approx(
        strata([30, 10], [0, 0], [10, 30]).share_p_value(rows_per_draw=1)
    )


def test_empty_strata_are_expected_as_often_as_labels_stand_alone():
    labelled = [1] * 100 + [100, 0]
    assert strata(labelled, [0] * 102, [0] * 100 + [500, 500]).unseen_p_value() == 1
    assert 1e-12 < strata(labelled, [0] * 102, [0] * 100 + [200, 800]).unseen_p_value() < 1e-6


def test_a_feature_of_towns_is_tested_on_towns_and_any_other_on_rows():
    rng = np.random.default_rng(1)
    town = np.repeat(np.arange(40), 100)
    own = rng.normal(size=len(town))
    error = 50 + rng.normal(size=40)[town] + 0.3 * own
    by_chance = [association(rng.normal(9, size=40)[town], error, town) for _ in range(300)]
    assert 0.02 < np.mean(np.array(by_chance) > 1.96) < 0.08
    assert association(own + rng.normal(size=len(town)), error, town) > 10


def test_the_spread_between_labelled_areas_sets_the_doubt_about_a_new_one():
    missed = [5] * 10 + [15] * 10
    shifted = strata([100] * 20 + [0], [*missed, 0], [0] * 20 + [7])
    spread = stats.chi2_contingency([missed, 100 - np.array(missed)]).statistic
    correlation = (spread / stats.chi2.ppf(0.2, 19) - 1) / 99
    assert shifted.unseen_share == 1
    assert shifted.plausible_shortfall(0.1) == pytest.approx(
        1.28 * np.sqrt(correlation * 0.09 * (1 + 1 / 20))
    )
