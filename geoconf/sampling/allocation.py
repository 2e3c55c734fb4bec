"""How many rows to draw from each stratum, and what an audit will be able to say with their labels.

Each stratum first gets the labels that a finite radius needs. The rest of the budget follows the
strata's sizes to the power 2/3, which is a power allocation (Bankier, 1988).
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats, Ints
from geoconf.calibration.splitting import split_rule
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.stats import ranks
from geoconf.stats.intervals import true_coverage_range
from geoconf.stats.split import SplitRule
from geoconf.units import Share, level_text, parse_share

# Beyond the fewest rows, so that a few skipped labels starve nothing.
SPARE = 1.25
# Coverage is known to within 1/√n, and this power of their sizes minimises its mean over all rows.
SIZE_POWER = 2 / 3
LONGEST_PERIOD = 100
MOST_ROWS = 1_000_000
MARGINS = (Fraction(1, 200), Fraction(1, 4))


@dataclass(frozen=True)
class CalibrationRule:
    """How an audit will turn a stratum's labels into calibration rows."""

    levels: tuple[Fraction, ...]
    confidence: Fraction | None
    split: SplitRule

    def labels_to_bound(self, level: Fraction) -> int:
        """The fewest labels that give a finite radius at this level."""
        return self.split.labels_for(ranks.fewest_rows(level, self.confidence))

    def labels_for_margin(self, margin: Fraction) -> int:
        """Return the fewest labels that put true coverage within `margin` of the primary level, 9 times in 10."""
        level = self.levels[0]
        # The rank is rounded up, so precision dips periodically as n grows. A whole period must suffice.
        period = np.arange(min(math.ceil(1 / (1 - level)), LONGEST_PERIOD))

        def suffices(n: int) -> bool:
            low, high = self.true_coverage(n + period)
            return bool(low.min() >= level - margin and high.max() <= level + margin)

        fewest = ranks.fewest_rows(max(self.levels), self.confidence)
        return self.split.labels_for(bisect_left(range(10**7), True, lo=fewest, key=suffices))

    def true_coverage(self, n_calibration: Ints) -> tuple[Floats, Floats]:
        """The 5th and 95th percentiles of what the primary radius covers; NaN if it is unbounded."""
        rank = ranks.ranks(n_calibration, self.levels[0], self.confidence)
        low, high = true_coverage_range(rank, n_calibration)
        is_starved = rank > n_calibration
        return np.where(is_starved, np.nan, low), np.where(is_starved, np.nan, high)


def allocate(budget: int, sizes: Ints, labelled: Ints, free: Ints, rule: CalibrationRule) -> Ints:
    """Share a budget of new labels among strata, and return how many each one gets.

    `sizes` are the strata's rows, `labelled` the labels that they have, and `free` the rows left to draw.

    >>> rule = CalibrationRule((Fraction("0.95"),), None, SplitRule(19))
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


@dataclass(frozen=True)
class Goal:
    """How much to label: either a number of rows, or a margin for the radius's true coverage."""

    n_rows: int | None
    margin: Fraction | None

    @classmethod
    def parse(cls, n_rows: int | None, margin: Share | None) -> Self:
        """Check the keywords of `sample`, of which exactly one must be given."""
        if (n_rows is None) == (margin is None):
            raise GeoconfError(
                "Say how much to label with one of --rows N (n_rows in Python) and --margin 3%."
            )
        if margin is None:
            if n_rows not in range(1, MOST_ROWS + 1):
                raise GeoconfError(
                    f"--rows {n_rows} must be a whole number from 1 to {MOST_ROWS:,}."
                )
            return cls(n_rows, None)
        share = parse_share(margin, "--margin")
        least, most = MARGINS
        if not least <= share <= most:
            raise GeoconfError(
                f"--margin {margin} must lie from {level_text(least)} to {level_text(most)}, like 3%."
            )
        return cls(None, share)

    def most_in_a_stratum(self, rule: CalibrationRule) -> int:
        """Return the most rows that any one stratum can be given."""
        if self.margin is not None:
            return rule.labels_for_margin(self.margin)
        return int(self.n_rows or 0)


def rule_of(method: Method) -> CalibrationRule:
    """Return the rule by which an audit with this method will calibrate."""
    return CalibrationRule(method.levels, method.confidence, split_rule(method))


def planned(strata: pl.DataFrame, goal: Goal, rule: CalibrationRule) -> pl.DataFrame:
    """Add to each stratum the rows to draw, and the levels and true coverage that their labels will give."""
    labelled = strata["n_labelled"].to_numpy()
    free = strata["n_free"].to_numpy()
    most = goal.most_in_a_stratum(rule)
    if goal.margin is None:
        drawn = allocate(most, strata["n_placed"].to_numpy(), labelled, free, rule)
    else:
        drawn = np.clip(most - labelled, 0, free)

    labels = labelled + drawn
    n_calibration = rule.split.calibrating(labels)
    low, high = rule.true_coverage(n_calibration)
    needs = {float(level): rule.labels_to_bound(level) for level in rule.levels}
    bounded = [_levels_within(count, needs) for count in labels]
    return strata.drop("n_free").with_columns(
        n_drawn=drawn,
        n_calibration=n_calibration,
        bounded_levels=pl.Series(bounded, dtype=pl.List(pl.Float64)),
        coverage_low=pl.Series(low, nan_to_null=True),
        coverage_high=pl.Series(high, nan_to_null=True),
    )


def _levels_within(labels: int, needs: dict[float, int]) -> list[float]:
    return [level for level, need in needs.items() if labels >= need]
