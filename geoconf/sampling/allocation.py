"""Sharing out a budget of labels among strata, by what each count buys."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoconf.arrays import Floats, Ints
from geoconf.stats import ranks
from geoconf.stats.intervals import true_coverage_range
from geoconf.stats.split import SplitRule

# Beyond the fewest rows, so that a few skipped labels starve nothing.
SPARE = 1.25
# Coverage is known to within 1/√n, and this power of their sizes minimises its mean over all rows.
SIZE_POWER = 2 / 3
LONGEST_TOOTH = 100


@dataclass(frozen=True)
class Rule:
    """How an audit will turn a stratum's labels into calibration rows."""

    levels: tuple[Fraction, ...]
    confidence: Fraction | None
    split: SplitRule

    def labels_to_bound(self, level: Fraction) -> int:
        """The fewest labels that give a finite radius at this level."""
        return self.split.labels_for(ranks.fewest_rows(level, self.confidence))

    def labels_for_margin(self, margin: Fraction) -> int:
        """The fewest labels from which on true coverage lies this near the primary level, 9 times in 10."""
        level = self.levels[0]
        # The rank is rounded up, so precision rises in a sawtooth.
        tooth = np.arange(min(math.ceil(1 / (1 - level)), LONGEST_TOOTH))

        def suffices(n: int) -> bool:
            low, high = self.true_coverage(n + tooth)
            return bool(low.min() >= level - margin and high.max() <= level + margin)

        fewest = ranks.fewest_rows(max(self.levels), self.confidence)
        return self.split.labels_for(bisect_left(range(10**7), True, lo=fewest, key=suffices))

    def true_coverage(self, n_calibration: Ints) -> tuple[Floats, Floats]:
        """The 5th and 95th percentiles of what the primary radius covers; NaN if it is unbounded."""
        rank = ranks.ranks(n_calibration, self.levels[0], self.confidence)
        low, high = true_coverage_range(rank, n_calibration)
        is_starved = rank > n_calibration
        return np.where(is_starved, np.nan, low), np.where(is_starved, np.nan, high)


def allocate(budget: int, sizes: Ints, labelled: Ints, free: Ints, rule: Rule) -> Ints:
    """How many of its `free` rows each stratum gets, on top of those `labelled`.

    >>> rule = Rule((Fraction("0.95"),), None, SplitRule(19))
    >>> sizes = np.array([90_000, 500, 20, 5])
    >>> allocate(300, sizes, np.zeros(4, int), sizes, rule).tolist()
    [256, 24, 20, 0]
    """
    most = labelled + free
    total = min(int(labelled.sum()) + budget, int(most.sum()))
    needs = sorted(map(rule.labels_to_bound, rule.levels), reverse=True)
    floors = labelled
    for need in needs:
        floors = _raised(floors, np.where(most >= need, need, 0), sizes, total)
    is_bounded = floors >= needs[0]
    with_spare = np.minimum(math.ceil(needs[0] * SPARE), most)
    floors = _raised(floors, np.where(is_bounded, with_spare, 0), sizes, total)

    caps = np.where(is_bounded, most, floors)
    if caps.sum() < total:
        return _spread(total, sizes, caps, most) - labelled
    return _spread(total, sizes, floors, caps) - labelled


def _raised(counts: Ints, targets: Ints, sizes: Ints, total: int) -> Ints:
    """Bring as many strata to their targets as the total allows: the cheapest first, then the largest."""
    costs = np.maximum(targets - counts, 0)
    order = np.lexsort((-sizes, costs))
    is_affordable = np.cumsum(costs[order]) <= total - counts.sum()
    chosen = order[is_affordable]
    raised = counts.copy()
    raised[chosen] += costs[chosen]
    return raised


def _spread(total: int, sizes: Ints, floors: Ints, caps: Ints) -> Ints:
    """Counts that sum to `total`, and follow the sizes as far as their floors and caps allow."""
    weights = sizes**SIZE_POWER
    low, high = 0.0, float(total)
    for _ in range(80):
        middle = (low + high) / 2
        if np.clip(middle * weights, floors, caps).sum() > total:
            high = middle
        else:
            low = middle
    shares = np.clip(low * weights, floors, caps)
    counts: Ints = shares.astype(np.int64)
    largest_remainder_first = np.argsort(counts - shares, kind="stable")
    counts[largest_remainder_first[: total - counts.sum()]] += 1
    return counts
