"""The radii table: a line for each locale, group and level."""

from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.arrays import Floats, Ints
from geoconf.calibration.fitted import UNCERTAINTY_TYPES, Fitted
from geoconf.calibration.gross import gross_limit
from geoconf.calibration.splitting import fewest_rows_to_halve
from geoconf.conformal import intervals, ranks
from geoconf.conformal.split import HALF
from geoconf.layers.tally import Tally
from geoconf.regions.cut import Cut
from geoconf.table.fields import GROUP_KEY, POOL

NEVER_CALIBRATED = "none: never calibrated"
STARVED = "none: too few calibration rows"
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
]
ADAPTIVE_FIELDS = ["n_training", "max_radius_m", "mean_area_km2"]
CUT_FIELDS = ["n_training", "mean_area_km2", "outside_weight", "area_saved"]
# Keeps the arithmetic on a calibration fraction within 64 bits.
LARGEST_DENOMINATOR = 10**6

is_bounded = pl.col("threshold").is_not_null()
n_placed = pl.col("n_rows") - pl.col("n_abstained")


def radii_table(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """With working columns that `RADII_FIELDS` leaves out, such as `level_no`, `n_covered` and `rank`.

    The radius is score number `rank` of `n_calibration`. For a pooled locale that counts the whole pool, and
    `n_own_calibration` its own rows.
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
    """The table as users see it."""
    fields = list(RADII_FIELDS)
    if fitted.scale:
        fields += ADAPTIVE_FIELDS
    if isinstance(fitted.region, Cut):
        fields += [name for name in CUT_FIELDS if name not in fields]
    return radii.with_columns(n_calibration="n_own_calibration").select(fields)


def is_set_by_gross_errors() -> pl.Expr:
    """For lines of the radii table."""
    median = pl.col("median_m")
    # A cut region's radius may be set by a true point outside its polygon, at only this distance.
    distance = pl.col("radius_m") / pl.col("outside_weight")
    is_gross = distance > gross_limit(median)
    return is_gross & median.is_not_null()


def labelled_rows_lacking(calibration_rows: int, fitted: Fitted) -> pl.Expr:
    """How many more placed rows with a true point bring a group up to this many calibration rows.

    Exact for a locale that geoconf split. A group's share of the split is random, so there it is the
    expected number.
    """
    method = fitted.method
    fraction = method.calibration_fraction or HALF
    fraction = fraction.limit_denominator(LARGEST_DENOMINATOR)
    fraction = max(fraction, Fraction(1, LARGEST_DENOMINATOR))

    n_labelled = pl.col("n_labelled")
    lacking = calibration_rows - pl.col("n_calibration")
    taken = pl.col("n_own_calibration") + pl.col("n_training")
    on_average = _rows_to_deal(lacking, fraction)
    to_split_anew = _rows_to_deal(taken + lacking, fraction) - n_labelled

    needed = on_average
    if not method.grouped:
        is_pooled = pl.col("group_name") == POOL
        was_dealt = n_labelled * fraction.numerator // fraction.denominator == taken
        # Whoever gave the split can let every new row calibrate.
        alone = pl.when(was_dealt).then(to_split_anew).otherwise(lacking)
        needed = pl.when(is_pooled).then(on_average).otherwise(alone)
    if method.calibration_fraction is None:
        is_unsplit = pl.col("n_locale_test") == 0
        stays_unsplit = pl.col("n_locale_labelled") + lacking < fewest_rows_to_halve(method)
        if_unsplit = pl.when(stays_unsplit).then(lacking).otherwise(to_split_anew)
        needed = pl.when(is_unsplit).then(if_unsplit).otherwise(needed)
    return needed.clip(0)


def _rows_to_deal(calibrating: pl.Expr, fraction: Fraction) -> pl.Expr:
    """The fewest labelled rows of which this many calibrate: a division, rounded up."""
    return (calibrating * fraction.denominator + fraction.numerator - 1) // fraction.numerator


def _groups(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """This run's groups, each with what the calibration knows of it and of its locale."""
    n_labelled = pl.sum_horizontal("n_training", "n_calibration", "n_test")
    saved = fitted.groups.select(
        "n_training",
        "median_scale",
        *UNCERTAINTY_TYPES,
        n_labelled=n_labelled,
        n_calibration=fitted.n_ranked,
        n_own_calibration="n_calibration",
    )
    locales = fitted.groups.group_by("locale").agg(
        n_locale_labelled=n_labelled.sum(),
        n_locale_test=pl.sum("n_test"),
    )
    return (
        tally.groups.drop("n_training", "n_calibration")
        .join(saved.with_row_index("group_no"), "group_no", "left")
        .join(locales, "locale", "left")
        .join(tally.invalid, GROUP_KEY, "left")
        .with_columns(pl.col("^n_.*$").fill_null(0))
    )


def _at_level(groups: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    coverage = fitted.method.levels[level]
    confidence = fitted.method.confidence
    lines = groups.with_columns(
        level_no=level + 1,
        coverage=float(coverage),
        threshold=fitted.threshold(level),
        rank=ranks.ranks(groups["n_calibration"].to_numpy(), coverage, confidence),
        n_covered=f"n_covered_{level}",
    )
    lines = _with_coverage(lines)
    lines = _with_sizes(lines, fitted, level)
    lines = _with_cuts(lines, fitted, level)

    end_to_end = pl.col("realized") * n_placed / pl.col("n_rows")
    lacking = labelled_rows_lacking(ranks.fewest_rows(coverage, confidence), fitted)
    is_unseen = pl.col("group_no") == len(fitted.groups)
    why_unbounded = pl.when(is_unseen).then(pl.lit(NEVER_CALIBRATED)).otherwise(pl.lit(STARVED))
    return lines.with_columns(
        end_to_end=pl.when(is_bounded).then(end_to_end).otherwise(0.0),
        rows_needed=pl.when(is_bounded).then(0).otherwise(lacking),
        guarantee=pl.when(is_bounded).then(fitted.guarantee()).otherwise(why_unbounded),
        model_version=pl.lit(fitted.model_version, pl.String),
    )


def _with_cuts(lines: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    """The weight of each group's cut, and the areas that the audit measured."""
    if not isinstance(fitted.region, Cut):
        return lines.with_columns(outside_weight=1.0)
    cuts = fitted.region.groups.select(
        *GROUP_KEY,
        "outside_weight",
        mean_area_km2=pl.col("mean_areas_km2").list.get(level, null_on_oob=True),
        area_saved=pl.col("areas_saved").list.get(level, null_on_oob=True),
    )
    return lines.drop("mean_area_km2").join(cuts, GROUP_KEY, "left", maintain_order="left")


def _with_coverage(lines: pl.DataFrame) -> pl.DataFrame:
    """The coverage that test rows show, and the range that the rank allows."""
    covered: Ints = lines["n_covered"].to_numpy()
    tested: Ints = lines["n_test"].to_numpy()
    rank = lines["rank"].to_numpy()
    n_ranked = lines["n_calibration"].to_numpy()
    realized = covered / np.where(tested > 0, tested, np.nan)
    realized_low, realized_high = intervals.proportion_interval(covered, tested)
    true_low, true_high = intervals.true_coverage_range(rank, n_ranked)
    return lines.with_columns(
        realized=_where_bounded(realized),
        realized_low=_where_bounded(realized_low),
        realized_high=_where_bounded(realized_high),
        true_coverage_low=_where_bounded(true_low),
        true_coverage_high=_where_bounded(true_high),
    )


def _where_bounded(values: Floats) -> pl.Expr:
    return pl.when(is_bounded).then(pl.Series(values, nan_to_null=True))


def _with_sizes(lines: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    """The typical radius with its interval, the largest radius, and the mean area."""
    threshold = pl.col("threshold")
    typical = pl.col("median_scale")
    low = pl.col("threshold_lows").list.get(level, null_on_oob=True)
    high = pl.col("threshold_highs").list.get(level, null_on_oob=True)
    total_area = fitted.region.area_km2(threshold) * pl.col("sum_of_squared_scales")
    return lines.with_columns(
        radius_m=threshold * typical,
        radius_low_m=low * typical,
        radius_high_m=high * typical,
        max_radius_m=threshold * pl.col("max_scale"),
        mean_area_km2=(total_area / n_placed).fill_nan(None),
    )
