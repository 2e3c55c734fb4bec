"""How many rows each stratum gets, and what they will buy."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from geoconf.calibration.splitting import split_rule
from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.sampling.allocation import Rule, allocate
from geoconf.units import Share, level_text, parse_share

MOST_ROWS = 1_000_000
MARGINS = (Fraction(1, 200), Fraction(1, 4))


@dataclass(frozen=True)
class Goal:
    """A budget of rows, or else a margin of true coverage."""

    n_rows: int | None
    margin: Fraction | None

    @classmethod
    def parse(cls, n_rows: int | None, margin: Share | None) -> Self:
        """From the keywords of `sample`."""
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

    def most_in_a_stratum(self, rule: Rule) -> int:
        """No stratum gets more rows than this."""
        if self.margin is not None:
            return rule.labels_for_margin(self.margin)
        return int(self.n_rows or 0)


def rule_of(method: Method) -> Rule:
    """What labels buy in an audit with this method."""
    return Rule(method.levels, method.confidence, split_rule(method))


def planned(strata: pl.DataFrame, goal: Goal, rule: Rule) -> pl.DataFrame:
    """The strata of a census, each with `n_drawn` and what that buys."""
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
