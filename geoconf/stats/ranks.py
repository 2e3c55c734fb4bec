"""Which calibration score becomes the radius."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Self

import numpy as np

from geoconf.arrays import Bools, Floats, Ints, owners_of, starts_of

# Below this many rows, a binomial tail can equal a typed confidence exactly, which floats would misjudge.
EXACT_TAILS_UP_TO = 60
# The chance that a quantile lies beyond either end of its 95% interval.
TAIL = Fraction(1, 40)
# Sums of weights are floats, and must not miss a target that they reach exactly.
WEIGHT_TOLERANCE = 1e-7


def rank(n: int, level: Fraction, confidence: Fraction | None = None) -> int:
    """The rank, from 1, among `n` scores. Above `n`, no finite radius carries the guarantee.

    >>> rank(24, Fraction("0.56")), rank(9, Fraction("0.9")), rank(8, Fraction("0.9"))
    (14, 9, 9)
    >>> rank(59, Fraction("0.95"), confidence=Fraction("0.95"))
    59
    """
    if confidence is None:
        return math.ceil(level * (n + 1))

    def is_sure_enough(n_below: int) -> bool:
        return _binomial_cdf(n_below, n, level) >= confidence

    return 1 + bisect_left(range(n), True, key=is_sure_enough)


def _binomial_cdf(most: int, n: int, p: Fraction) -> Fraction | float:
    if n <= EXACT_TAILS_UP_TO:
        hit, miss = p.numerator, p.denominator - p.numerator
        ways = sum(math.comb(n, k) * hit**k * miss ** (n - k) for k in range(most + 1))
        return Fraction(ways, p.denominator**n)
    from scipy.special import betainc

    return float(betainc(n - most, most + 1, float(1 - p)))


def ranks(sizes: Ints, level: Fraction, confidence: Fraction | None = None) -> Ints:
    """`rank` for each of these sizes."""
    distinct, which = np.unique(sizes, return_inverse=True)
    return np.array([rank(n, level, confidence) for n in distinct.tolist()], dtype=np.int64)[which]


@cache
def fewest_rows(level: Fraction, confidence: Fraction | None = None) -> int:
    """The smallest calibration set that gives a finite radius.

    >>> fewest_rows(Fraction("0.9")), fewest_rows(Fraction("0.95")), fewest_rows(*[Fraction("0.95")] * 2)
    (9, 19, 59)
    """
    if confidence is None:
        return math.ceil(level / (1 - level))

    def largest_suffices(n: int) -> bool:
        return _binomial_cdf(n - 1, n, level) >= confidence

    return bisect_left(range(2**62), True, lo=1, key=largest_suffices)


def thresholds(
    scores: Floats,
    groups: Ints,
    n_groups: int,
    levels: tuple[Fraction, ...],
    confidence: Fraction | None = None,
) -> Floats:
    """Each group's conformal threshold at each level, shaped (groups, levels); infinite where starved."""
    return OrderedScores.of(scores, groups, n_groups).thresholds(levels, confidence)


@dataclass(frozen=True)
class Strata:
    """How each of some scores was drawn."""

    # Numbered from 0.
    number: Ints
    # The rows that it stands for.
    weight: Floats
    # The share of its stratum's draws that are at hand. The others count as infinite scores.
    present: Floats

    def at(self, chosen: Bools | Ints) -> "Strata":
        """Of these scores only."""
        return Strata(self.number[chosen], self.weight[chosen], self.present[chosen])


@dataclass(frozen=True)
class OrderedScores:
    """Calibration scores, sorted within each group, from which split-conformal thresholds are read.

    A stratum that holds the share q of a group's rows, and has n scores, puts the weight q / (n + 1)
    on each score and on infinity. The threshold at level c is the c-quantile of all those weights
    (Wieczorek, 2023, on design-based conformal prediction). Weights are scaled so that a group's
    largest is 1. With one stratum all are 1, and the threshold is exactly score number `rank`.
    """

    ordered: Floats
    sizes: Ints
    weights: Floats
    # Each group's whole weight, that on infinity included.
    totals: Floats

    @classmethod
    def of(cls, scores: Floats, groups: Ints, n_groups: int) -> Self:
        """For a simple random sample of each group. `groups` holds each score's, numbered from 0."""
        sizes = np.bincount(groups, minlength=n_groups)
        return cls.of_sorted(scores[_order(scores, groups, n_groups)], sizes)

    @classmethod
    def of_sorted(cls, ordered: Floats, sizes: Ints) -> Self:
        """As `of`, for scores that are already in order, group after group."""
        return cls(ordered, sizes, np.ones(len(ordered)), sizes.astype(np.float64) + 1)

    @classmethod
    def stratified(
        cls, scores: Floats, groups: Ints, calibrates: Bools, strata: Strata, undrawn: Floats
    ) -> Self:
        """For a stratified sample. `undrawn` has, for each group, its rows in strata with no score.

        All the drawn rows are given, since their weights tell how much of a group each stratum holds.
        Here 3 scores stand for 90 rows and 3 for 30, so the median is not the fourth of the six.

        >>> strata = Strata(np.repeat([0, 1], 3), np.repeat([30.0, 10], 3), np.ones(6))
        >>> everything = np.zeros(6, int), np.ones(6, bool)
        >>> scores = OrderedScores.stratified(np.arange(1.0, 7), *everything, strata, np.zeros(1))
        >>> scores.thresholds((Fraction("0.5"),), None).item()
        3.0
        """
        n_groups = len(undrawn)
        _, cell = np.unique(strata.number * n_groups + groups, return_inverse=True)
        n_rows = np.bincount(cell, strata.weight)[cell]
        n_draws = np.bincount(cell, calibrates / strata.present)[cell]
        weights = (n_rows / (n_draws + 1))[calibrates]
        totals = np.bincount(groups, strata.weight, n_groups) + undrawn

        scores, groups = scores[calibrates], groups[calibrates]
        largest = np.zeros(n_groups)
        np.maximum.at(largest, groups, weights)
        totals = np.divide(totals, largest, out=np.ones(n_groups), where=largest > 0).round(9)
        weights = weights / largest[groups]
        order = _order(scores, groups, n_groups)
        return cls(scores[order], np.bincount(groups, minlength=n_groups), weights[order], totals)

    @property
    def effective_sizes(self) -> Ints:
        """The size of a simple random sample whose scores each weigh as much as the group's heaviest.

        Intervals and `confidence` go by it. It is exact for one stratum. For several it is a cautious
        heuristic, which tests/stats/test_stratified.py simulates.
        """
        return np.floor(self.totals - 1).astype(np.int64)

    def less_one(self) -> Self:
        """For judging a calibration score by the others: it is covered if within these thresholds."""
        return replace(self, totals=np.maximum(self.totals - 1, 1))

    def thresholds(self, levels: tuple[Fraction, ...], confidence: Fraction | None) -> Floats:
        """Shaped (groups, levels); infinite where too much weight lies on infinity."""
        if confidence is not None:
            return self._at_ranks(self._ranks(levels, confidence))
        totals, which = np.unique(self.totals, return_inverse=True)
        targets = [[float(Fraction(total) * level) for level in levels] for total in totals]
        return self._reaching(np.array(targets)[which])

    def intervals(self, levels: tuple[Fraction, ...]) -> tuple[Floats, Floats]:
        """The 95% interval for each level's true quantile, whatever the scores' distribution.

        Its ends are order statistics. An end that the sample cannot give is 0 or infinite.

        >>> scores = OrderedScores.of_sorted(np.arange(1.0, 101), np.array([100]))
        >>> [end.item() for end in scores.intervals((Fraction("0.5"),))]
        [40.0, 61.0]
        """
        low = self._ranks(levels, TAIL) - 1
        high = self._ranks(levels, 1 - TAIL)
        # The weight on infinity can only raise a quantile, so the lower end leaves it out, and rounds down.
        on_scores = np.bincount(owners_of(self.sizes), self.weights, len(self.sizes))
        targets = low * (on_scores / np.maximum(self.effective_sizes, 1))[:, None]
        return np.where(
            low > 0, self._reaching(targets - 1 + 2 * WEIGHT_TOLERANCE), 0.0
        ), self._at_ranks(high)

    def _ranks(self, levels: tuple[Fraction, ...], confidence: Fraction) -> Ints:
        sizes = self.effective_sizes
        return np.column_stack([ranks(sizes, level, confidence) for level in levels])

    def _at_ranks(self, chosen: Ints) -> Floats:
        weight_of_a_rank = self.totals / (self.effective_sizes + 1)
        return self._reaching(chosen * weight_of_a_rank[:, None])

    def _reaching(self, targets: Floats) -> Floats:
        """For each group and target, the first score at which the weights add up to it."""
        reached = np.append(0.0, np.cumsum(self.weights))
        starts = starts_of(self.sizes)[:, None]
        places = np.searchsorted(reached, reached[starts] + targets - WEIGHT_TOLERANCE) - 1
        places = np.maximum(places, starts)
        places[places >= starts + self.sizes[:, None]] = len(self.ordered)
        found: Floats = np.append(self.ordered, np.inf)[places]
        return found


def _order(scores: Floats, groups: Ints, n_groups: int) -> Ints:
    """By group, and then by score."""
    by_score = np.argsort(scores)
    # NumPy sorts narrow integers by radix, in one pass.
    narrow = groups[by_score].astype(np.min_scalar_type(n_groups))
    return by_score[np.argsort(narrow, kind="stable")]
