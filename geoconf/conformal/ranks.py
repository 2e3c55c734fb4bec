"""Which calibration score becomes the radius."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Self

import numpy as np

from geoconf.arrays import Floats, Ints, starts_of

# Below this many rows, a binomial tail can equal a typed confidence exactly, which floats would misjudge.
EXACT_TAILS_UP_TO = 60
# The chance that a quantile lies beyond either end of its 95% interval.
TAIL = Fraction(1, 40)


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
class OrderedScores:
    """Calibration scores, sorted within each group."""

    ordered: Floats
    sizes: Ints

    @classmethod
    def of(cls, scores: Floats, groups: Ints, n_groups: int) -> Self:
        """`groups` holds each score's group, numbered from 0."""
        by_score = np.argsort(scores)
        # NumPy sorts narrow integers by radix, in one pass.
        narrow = groups[by_score].astype(np.min_scalar_type(n_groups))
        order = by_score[np.argsort(narrow, kind="stable")]
        sizes = np.bincount(groups, minlength=n_groups)
        return cls(scores[order], sizes)

    def thresholds(self, levels: tuple[Fraction, ...], confidence: Fraction | None) -> Floats:
        """Shaped (groups, levels); infinite where starved."""
        return self._at(self._ranks(levels, confidence))

    def intervals(self, levels: tuple[Fraction, ...]) -> tuple[Floats, Floats]:
        """The exact 95% interval for each level's true quantile, whatever the scores' distribution.

        An end that the sample cannot give is 0 or infinite.

        >>> scores = OrderedScores(np.arange(1.0, 101), np.array([100]))
        >>> [end.item() for end in scores.intervals((Fraction("0.5"),))]
        [40.0, 61.0]
        """
        low = self._ranks(levels, TAIL) - 1
        high = self._ranks(levels, 1 - TAIL)
        return self._at(low), self._at(high)

    def _ranks(self, levels: tuple[Fraction, ...], confidence: Fraction | None) -> Ints:
        return np.column_stack([ranks(self.sizes, level, confidence) for level in levels])

    def _at(self, chosen: Ints) -> Floats:
        starts = starts_of(self.sizes)
        places = starts[:, None] + chosen - 1
        is_starved = chosen > self.sizes[:, None]
        places[is_starved] = len(self.ordered)
        scores = np.append(self.ordered, np.inf)[places]
        return np.where(chosen > 0, scores, 0.0)
