"""The radii table: a line for each locale, group and level."""

from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import Floats, Ints
from geoconf.calibration import guarantees
from geoconf.calibration.fitted import UNCERTAINTY_TYPES, Fitted
from geoconf.calibration.splitting import split_rule
from geoconf.calibration.tally import Tally
from geoconf.model.fields import GROUP_KEY
from geoconf.model.observations import gross_limit
from geoconf.stats import intervals, ranks

RadiiLine = dict[str, Any]

RADII_FIELDS = [
    *GROUP_KEY,
    "coverage",
    "radius_m",
    "n_rows",
    "n_abstained",
    "n_calibration",
    "n_test",
    "realized",
    "realized_low",
    "realized_high",
    "end_to_end",
    "true_coverage_low",
    "true_coverage_high",
    "rows_needed",
    "guarantee",
    "model_version",
    "radius_low_m",
    "radius_high_m",
    "median_m",
    "gross_share",
    "n_invalid",
    "n_skipped",
]
ADAPTIVE_FIELDS = ["n_training", "max_radius_m", "mean_area_km2"]

is_bounded = pl.col("threshold").is_not_null()
is_primary = pl.col("level_no") == 1
n_placed = pl.col("n_placed")


def radii_table(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """Return the radii table, with working columns such as `level_no` and `n_placed` that `public` leaves out.

    For intervals and tests, weighted and repeated rows count as a smaller random sample: the radius
    is then score number `rank` of `n_effective`, and covers `n_covered` of `n_tested`.
    """
    groups = _groups(tally, fitted)
    levels = range(len(fitted.method.levels))
    lines = pl.concat(_at_level(groups, fitted, level) for level in levels)
    is_withdrawn = pl.col("locale").is_in(list(fitted.withdrawn))
    true_coverage = pl.col("true_coverage_low", "true_coverage_high")
    lines = lines.with_columns(pl.when(~is_withdrawn).then(true_coverage))
    lines = lines.drop("threshold", "threshold_lows", "threshold_highs")
    return lines.sort("locale", "group_no", "group_name", "level_no")


def public(radii: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    """Return only the fields of the radii table that users see."""
    fields = list(RADII_FIELDS)
    if fitted.scale:
        fields += ADAPTIVE_FIELDS
    if fitted.region.needs_training:
        fields.append("n_training")
    fields += fitted.region.table_fields
    return radii.select(list(dict.fromkeys(fields)))


def is_set_by_gross_errors() -> pl.Expr:
    """Return whether a line of the radii table has a radius that only gross errors can exceed."""
    median = pl.col("median_m")
    is_gross = pl.col("nearest_miss_m") > gross_limit(median)
    return is_gross & median.is_not_null()


def labelled_rows_lacking(lines: pl.DataFrame, n_effective: int, fitted: Fitted) -> pl.Expr:
    """Return how many more labelled rows each line needs to have `n_effective` calibration rows."""
    rule = split_rule(fitted.method)
    lacking = (n_effective - lines["n_effective"]).clip(0)
    taken = lines["n_calibration"] + lines["n_training"]
    labelled = lines["n_labelled"]
    in_all = pl.Series([rule.labels_for(count) for count in taken + lacking], dtype=pl.Int64)
    was_dealt = taken == pl.Series(rule.calibrating(labelled.to_numpy()))
    # Whoever gave the split can let every new row calibrate.
    return pl.when(was_dealt).then(in_all - labelled).otherwise(lacking).clip(0)


def _groups(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """Return this run's counts for each group, joined with the calibration's figures for it."""
    from_the_audit = ["n_training", "n_calibration", "n_skipped"]
    saved = fitted.groups.select(
        *from_the_audit,
        "n_effective",
        "highest_level",
        "median_scale",
        *UNCERTAINTY_TYPES,
        n_labelled=pl.sum_horizontal("n_training", "n_calibration", "n_test"),
    )
    n_weighted = (pl.col("sum_of_test_weights") / pl.col("max_test_weight")).round(6)
    return (
        tally.groups.drop(from_the_audit)
        .join(saved.with_row_index("group_no"), "group_no", "left")
        .join(tally.invalid, GROUP_KEY, "left")
        .with_columns(n_tested=pl.min_horizontal(n_weighted.cast(pl.Int64), "n_test_points"))
        .with_columns(pl.col("^n_.*$").fill_null(0))
        .with_columns(n_placed=pl.col("n_rows") - pl.col("n_abstained"))
    )


def _at_level(groups: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    coverage = fitted.method.levels[level]
    confidence = fitted.method.confidence
    lines = groups.with_columns(
        level_no=level + 1,
        coverage=float(coverage),
        threshold=fitted.threshold(level),
        rank=ranks.ranks(groups["n_effective"].to_numpy(), coverage, confidence),
        realized=pl.col(f"sum_of_covered_weights_{level}") / pl.col("sum_of_test_weights"),
    )
    lines = _with_coverage(lines)
    lines = _with_sizes(lines, fitted, level)
    lines = fitted.region.with_table_columns(lines, level)

    end_to_end = pl.col("realized") * n_placed / pl.col("n_rows")
    lacking = labelled_rows_lacking(lines, ranks.fewest_rows(coverage, confidence), fitted)
    is_skipped = fitted.guarantee_at(level) == guarantees.SKIPPED
    lacking = pl.when(is_skipped).then(pl.max_horizontal(lacking, "n_skipped")).otherwise(lacking)
    return lines.with_columns(
        end_to_end=pl.when(is_bounded).then(end_to_end).otherwise(0.0),
        rows_needed=pl.when(is_bounded).then(0).otherwise(lacking.clip(1)),
        guarantee=fitted.guarantee_at(level),
        model_version=pl.lit(fitted.model_version, pl.String),
    )


def _with_coverage(lines: pl.DataFrame) -> pl.DataFrame:
    """Add the coverage of the test rows with its interval, and the likely range of the true coverage."""
    realized = lines["realized"].to_numpy()
    tested: Ints = lines["n_tested"].to_numpy()
    covered = np.nan_to_num(realized * tested).round().astype(np.int64)
    realized_low, realized_high = intervals.proportion_interval(covered, tested)
    true_low, true_high = intervals.true_coverage_range(
        *lines.select("rank", "n_effective").to_numpy().T
    )
    return lines.with_columns(
        n_covered=covered,
        realized=_where_bounded(realized),
        realized_low=_where_bounded(realized_low),
        realized_high=_where_bounded(realized_high),
        true_coverage_low=_where_bounded(true_low),
        true_coverage_high=_where_bounded(true_high),
    )


def _where_bounded(values: Floats) -> pl.Expr:
    return pl.when(is_bounded).then(pl.Series(values, nan_to_null=True))


def _with_sizes(lines: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    """Add the median radius with its interval, the largest and the mean radius, and the mean area."""
    threshold = pl.col("threshold")
    typical = pl.col("median_scale")
    low = pl.col("threshold_lows").list.get(level, null_on_oob=True)
    high = pl.col("threshold_highs").list.get(level, null_on_oob=True)
    allowances = pl.col("sum_of_allowances")
    total_radius = threshold * pl.col("sum_of_scales") + allowances
    # A row with an allowance has a scale of 1.
    total_squares = (
        threshold**2 * pl.col("sum_of_squared_scales")
        + 2 * threshold * allowances
        + pl.col("sum_of_squared_allowances")
    )
    total_area = np.pi * (total_squares.sqrt() / 1000) ** 2
    return lines.with_columns(
        radius_m=threshold * typical,
        radius_low_m=low * typical,
        radius_high_m=high * typical,
        max_radius_m=threshold * pl.col("max_scale") + pl.col("max_allowance"),
        mean_radius_m=(total_radius / n_placed).fill_nan(None),
        mean_area_km2=(total_area / n_placed).fill_nan(None),
    )
