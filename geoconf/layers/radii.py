"""The radii table: a line for each locale, group and level."""

import math
from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, UNCERTAINTY_TYPES, Fitted
from geoconf.calibration.gross import gross_limit
from geoconf.calibration.splitting import HALF, fewest_rows_to_halve
from geoconf.conformal import intervals, ranks
from geoconf.layers.tally import Tally
from geoconf.table.fields import POOL

NEVER_CALIBRATED = "none: never calibrated"
STARVED = "none: too few calibration rows"


def radii_table(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """With working columns that `RADII_FIELDS` leaves out, such as `level_no`, `n_covered` and `rank`.

    The radius is score number `rank` of `n_calibration`. For a pooled locale that counts the whole pool, and
    `n_own_calibration` its own rows.
    """
    labelled = pl.sum_horizontal("n_training", "n_calibration", "n_test")
    saved = fitted.groups.select(
        "n_training",
        "median_scale",
        *UNCERTAINTY_TYPES,
        n_labelled=labelled,
        n_calibration=fitted.n_ranked,
        n_own_calibration="n_calibration",
    ).with_row_index("group_no")
    locales = fitted.groups.group_by("locale").agg(n_locale_labelled=labelled.sum(), n_locale_test=pl.sum("n_test"))
    groups = tally.groups.drop("n_training", "n_calibration").join(saved, "group_no", "left")
    groups = groups.join(locales, "locale", "left").join(tally.invalid, GROUP_KEY, "left")
    groups = groups.with_columns(pl.col("^n_.*$").fill_null(0))
    lines = pl.concat(_at_level(groups, fitted, level) for level in range(len(fitted.method.levels)))
    is_promised = ~pl.col("locale").is_in(list(fitted.withdrawn))
    lines = lines.with_columns(pl.when(is_promised).then(pl.col("true_coverage_low", "true_coverage_high")))
    return lines.drop("threshold_lows", "threshold_highs").sort("locale", "group_no", "group_name", "level_no")


RADII_FIELDS = [
    *GROUP_KEY, "coverage", "radius_m", "n_rows", "n_abstained", "n_calibration", "n_test", "realized",
    "realized_low", "realized_high", "end_to_end", "true_coverage_low", "true_coverage_high", "rows_needed",
    "guarantee", "model_version", "radius_low_m", "radius_high_m", "median_m", "gross_share", "n_invalid",
]  # fmt: skip
ADAPTIVE_FIELDS = ["n_training", "max_radius_m", "mean_area_km2"]


def public(radii: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    radii = radii.with_columns(n_calibration="n_own_calibration")
    return radii.select(RADII_FIELDS + ADAPTIVE_FIELDS * bool(fitted.scale))


def is_set_by_gross_errors() -> pl.Expr:
    """For lines of the radii table."""
    return (pl.col("radius_m") > gross_limit(pl.col("median_m"))) & pl.col("median_m").is_not_null()


def _at_level(groups: pl.DataFrame, fitted: Fitted, level: int) -> pl.DataFrame:
    method = fitted.method
    n, covered, tested = (groups[name].to_numpy() for name in ("n_calibration", f"n_covered_{level}", "n_test"))
    rank = ranks.ranks(n, method.levels[level], method.confidence)
    threshold = pl.Series(fitted.thresholds[groups["group_no"].to_numpy(), level], nan_to_null=True)
    measured = {
        "realized": covered / np.where(tested > 0, tested, np.nan),
        **dict(zip(("realized_low", "realized_high"), intervals.proportion_interval(covered, tested), strict=True)),
        **dict(
            zip(
                ("true_coverage_low", "true_coverage_high"),
                intervals.true_coverage_range(rank, n),
                strict=True,
            )
        ),
    }
    bounded = threshold.is_not_null()
    n_placed = pl.col("n_rows") - pl.col("n_abstained")
    lines = groups.with_columns(
        pl.when(bounded).then(pl.Series(values, nan_to_null=True)).alias(name) for name, values in measured.items()
    )
    return lines.with_columns(
        level_no=level + 1,
        coverage=float(method.levels[level]),
        rank=rank,
        n_covered=covered,
        radius_m=threshold * pl.col("median_scale"),
        radius_low_m=pl.col("threshold_lows").list.get(level, null_on_oob=True) * pl.col("median_scale"),
        radius_high_m=pl.col("threshold_highs").list.get(level, null_on_oob=True) * pl.col("median_scale"),
        max_radius_m=threshold * pl.col("max_scale"),
        mean_area_km2=(math.pi * (threshold / 1000) ** 2 * pl.col("n_scale_squared") / n_placed).fill_nan(None),
        end_to_end=pl.when(bounded).then(pl.col("realized") * n_placed / pl.col("n_rows")).otherwise(0.0),
        rows_needed=pl.when(bounded)
        .then(0)
        .otherwise(labelled_rows_lacking(ranks.fewest_rows(method.levels[level], method.confidence), fitted)),
        guarantee=pl.when(bounded)
        .then(fitted.guarantee())
        .when(pl.col("group_no") == len(fitted.groups))
        .then(pl.lit(NEVER_CALIBRATED))
        .otherwise(pl.lit(STARVED)),
        model_version=pl.lit(fitted.model_version, pl.String),
    )


def labelled_rows_lacking(calibration_rows: int, fitted: Fitted) -> pl.Expr:
    """How many more placed rows with a true point bring a group up to this many calibration rows.

    Exact for a locale that geoconf split. A group's share of the split is random, so there it is the
    expected number.
    """
    method = fitted.method
    fraction = method.calibration_fraction or HALF
    fraction = max(fraction.limit_denominator(10**6), Fraction(1, 10**6))

    def labelled(calibrating: pl.Expr) -> pl.Expr:
        return (calibrating * fraction.denominator + fraction.numerator - 1) // fraction.numerator

    lacking = calibration_rows - pl.col("n_calibration")
    taken = pl.col("n_own_calibration") + pl.col("n_training")
    to_split_anew = labelled(taken + lacking) - pl.col("n_labelled")
    if method.grouped:
        needed = labelled(lacking)
    else:
        pooled = pl.col("group_name") == POOL
        dealt = pl.col("n_labelled") * fraction.numerator // fraction.denominator == taken
        # Whoever gave the split can let every new row calibrate.
        needed = pl.when(pooled).then(labelled(lacking)).when(dealt).then(to_split_anew).otherwise(lacking)
    if method.calibration_fraction is None:
        whole = pl.col("n_locale_test") == 0
        stays_whole = pl.col("n_locale_labelled") + lacking < fewest_rows_to_halve(method)
        needed = pl.when(whole & stays_whole).then(lacking).when(whole).then(to_split_anew).otherwise(needed)
    return needed.clip(0)
