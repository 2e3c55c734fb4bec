"""What checking by hand buys: the share of large errors that lie among the rows with the widest gap.

The *gap* is the distance from a row's pin to the second opinion's. One distance serves twice: a row is
checked if its gap is wider, and an error is large if it is longer. That distance and the share to check
come from the gaps alone, before any true point is looked at. So every label is held out, whatever
its split, and a hundred labels can be enough.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.model.fields import GAP, GROUP_KEY, TRUE
from geoconf.model.notice import Count, Notice, Words
from geoconf.model.observations import is_placed
from geoconf.sharing import FEWEST
from geoconf.stats.intervals import proportion_interval
from geoconf.units import distance_text

# About this share of the gaps is checked.
WIDEST_SHARE = 0.1
# Two pins on one building can be this far apart.
SHORTEST_DISTANCE_M = 10.0


@dataclass(frozen=True, kw_only=True)
class Checking:
    """The result of checking every placed row whose gap is over `distance_m`."""

    distance_m: float
    share_checked: float
    # The recall: the share of the errors over `distance_m` that are checked, with its 95% interval.
    share_caught: float
    caught_low: float
    caught_high: float
    # The distinct true points with such an error.
    n_errors: int

    @property
    def notice(self) -> Notice:
        """The result in words."""
        return Notice(
            "checking",
            "Checking the {checked} of all answers with the widest gap to the second opinion "
            "(over {distance}) would catch about {caught:.0%} of the errors over {distance}. "
            "That rests on {errors} of that size in the labels, so it could be {low}% to {high}%.",
            checked=Words(f"{self.share_checked:.{0 if self.share_checked >= 0.01 else 2}%}"),
            distance=Words(distance_text(self.distance_m)),
            caught=self.share_caught,
            errors=Count(self.n_errors, "error"),
            low=math.floor(100 * self.caught_low),
            high=math.ceil(100 * self.caught_high),
        )


def measure_checking(rows: pl.DataFrame) -> Checking | None:
    """Measure what checking buys, on an audit's rows. Return None without gaps, or on too few errors.

    Shares are weighted as the rows were drawn, and post-stratified by group. A row with no second pin
    is not checked, so its error counts as not caught. The interval is a heuristic: Clopper and
    Pearson's, on an effective number of errors (Kish, Survey Sampling, 1965) in which rows at one true
    point count once.
    tests/auditing/test_checking.py simulates it.
    """
    if GAP not in rows.columns:
        return None
    weight = pl.col("weight")
    columns = [*GROUP_KEY, *TRUE, GAP, "error_m", "weight"]
    placed = rows.lazy().filter(is_placed, weight > 0).select(columns).collect()
    gaps = placed.select(GAP, "weight").drop_nulls()
    if gaps.is_empty():
        return None
    distance_m = _wide_gap(gaps)
    checked_weight = weight.filter(pl.col(GAP) > distance_m).sum()
    share_checked = placed.select(checked_weight / weight.sum()).item()

    labels = _post_stratified(placed)
    # Groups with no label could hide more large errors than all the checked rows hold.
    if placed.select(1 - labels["weight"].sum() / weight.sum()).item() > share_checked:
        return None
    large = labels.filter(pl.col("error_m") > distance_m)
    errors = large.group_by(*TRUE).agg(weight.sum(), caught=checked_weight)
    if errors.is_empty() or not share_checked:
        return None
    total, caught = errors.select("weight", "caught").sum().row(0)
    share_caught = caught / total
    # Uncaught errors may hide among heavy labels, even if none of those that were drawn has one.
    heavier = max(_mean_weight(errors), _mean_weight(labels))
    n_effective = int(round(total / heavier, 6))
    if n_effective < FEWEST:
        return None
    n_caught = round(share_caught * n_effective)
    low, high = proportion_interval(np.array([n_caught]), np.array([n_effective]))
    return Checking(
        distance_m=distance_m,
        share_checked=share_checked,
        share_caught=share_caught,
        caught_low=float(low[0]),
        caught_high=float(high[0]),
        n_errors=len(errors),
    )


def _post_stratified(placed: pl.DataFrame) -> pl.DataFrame:
    """The labelled rows, with weights that add up to their whole group's."""
    weight = pl.col("weight")
    labelled_weight = weight.filter(pl.col("error_m").is_not_null()).sum()
    rows_per_label = (weight.sum() / labelled_weight).over(GROUP_KEY)
    return placed.with_columns(weight * rows_per_label).drop_nulls("error_m")


def _mean_weight(rows: pl.DataFrame) -> float:
    """The weighted mean of the weights. Their sum divided by it is Kish's effective sample size."""
    weights = rows["weight"].to_numpy()
    return float(np.average(weights, weights=weights))


def _wide_gap(gaps: pl.DataFrame) -> float:
    """The gap that `WIDEST_SHARE` of the weight exceeds, rounded down to one significant figure."""
    ordered = gaps.sort(GAP)
    share_within = pl.col("weight").cum_sum() / pl.sum("weight")
    quantile = ordered.filter(share_within >= 1 - WIDEST_SHARE)[GAP][0]
    metres = max(quantile, SHORTEST_DISTANCE_M)
    unit = 10 ** math.floor(math.log10(metres))
    return float(metres // unit * unit)
