"""From labelled rows to fitted radii: score, split, group, scale, and rank."""

from dataclasses import replace

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import ROUNDING_GUARD, Floats
from geoconf.calibration import error_figures
from geoconf.calibration.boundaries.savings import with_savings
from geoconf.calibration.boundaries.weights import chosen_cut, for_scale_model
from geoconf.calibration.covariate_shift.profile import Profile
from geoconf.calibration.fitted import (
    Fitted,
    sample_numbers,
    with_group_numbers,
)
from geoconf.calibration.grouping import Grouping
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.scale import ScaleModel, with_scales
from geoconf.calibration.splitting import (
    fewest_calibration_rows,
    with_choosing,
    with_split,
    with_training,
)
from geoconf.conformal.ranks import OrderedScores
from geoconf.options import Method
from geoconf.regions.cut import Cut
from geoconf.regions.kinds import region_for
from geoconf.table.fields import GROUP_KEY, Split
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import is_abstained, is_placed, is_readable


def fit(
    rows: pl.DataFrame,
    columns: InputColumns,
    method: Method,
    model_version: str | None,
    overlays: Overlays | None = None,
) -> tuple[Fitted, pl.DataFrame]:
    """The radii, and the rows judged by them."""
    progress.report("Calibrating")
    overlays = overlays or Overlays()
    for flag, name in method.named_columns:
        columns.refuse_truth([name], flag)
    region = region_for(method)
    rows = with_split(region.scored(rows), method)

    grouping = _grouping(rows, columns, method)
    rows = grouping.grouped(rows, columns)
    if method.adaptive:
        rows = with_training(rows, method)
    if overlays.boundaries is not None:
        first_split = rows["split"]
        rows = with_choosing(rows, method)
        region = chosen_cut(rows, region, overlays.boundaries, method)
        rows = region.scored_in_groups(rows)
        scale = _scale_model(for_scale_model(rows, first_split), columns, method)
    else:
        scale = _scale_model(rows, columns, method)
    rows = with_scales(rows.drop("draw"), columns, scale)

    groups = _counted_groups(rows, grouping)
    rows = with_group_numbers(rows, groups)
    groups = _with_thresholds(groups, rows, method)
    groups = groups.join(error_figures.of_groups(rows), GROUP_KEY, "left", maintain_order="left")
    locale_errors = error_figures.of_locales(groups, rows, method)

    fitted = Fitted(
        method, region, model_version, groups, grouping, scale, locale_errors, overlays=overlays
    )
    if isinstance(region, Cut):
        plain = _with_thresholds(groups, rows.with_columns(score="error_m", scale=1.0), method)
        measured = with_savings(region, rows, fitted, replace(fitted, groups=plain))
        fitted = replace(fitted, region=measured)
    rows = fitted.with_status(rows)
    profile = Profile.of(rows, columns, method)
    return replace(fitted, profile=profile), rows


def row_counts() -> dict[str, pl.Expr]:
    """How the readable rows of a group divide."""
    split = pl.col("split")
    counts = {
        "n_rows": pl.len(),
        "n_abstained": is_abstained.sum(),
        "n_training": split.eq(Split.TRAINING).sum(),
        "n_calibration": split.eq(Split.CALIBRATION).sum(),
        "n_test": split.eq(Split.TEST).sum(),
    }
    return {name: count.cast(pl.Int64) for name, count in counts.items()}


def _scale_model(rows: pl.DataFrame, columns: InputColumns, method: Method) -> ScaleModel | None:
    return ScaleModel.fit(rows, columns, method) if method.adaptive else None


def _grouping(rows: pl.DataFrame, columns: InputColumns, method: Method) -> Grouping:
    grouping = Grouping.learn(rows, columns, method)
    if not method.pool_small:
        return grouping
    grouped = grouping.grouped(rows, columns)
    return grouping.pooling(grouped, fewest_calibration_rows(method))


def _counted_groups(rows: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    """A line for each group, in the order that users see."""
    typical = pl.when(is_placed).then("scale").median().fill_null(1.0)
    by_group = rows.lazy().filter(is_readable).group_by(GROUP_KEY)
    groups = by_group.agg(**row_counts(), median_scale=typical).collect()
    keys = [grouping.sort_key(*key) for key in groups.select(GROUP_KEY).iter_rows()]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return groups[order]


def _with_thresholds(groups: pl.DataFrame, rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Each level's order statistic of the calibration rows' scaled scores, and its interval."""
    scaled = rows.select("group_no", "split", pl.col("score") / pl.col("scale"))
    calibrating = scaled.filter(pl.col("split") == Split.CALIBRATION)
    samples = sample_numbers(groups, method)
    sample_of_row = samples[calibrating["group_no"].to_numpy()]
    scores = OrderedScores.of(calibrating["score"].to_numpy(), sample_of_row, len(groups) + 1)

    thresholds = scores.thresholds(method.levels, method.confidence)
    if method.adaptive:
        thresholds = thresholds * ROUNDING_GUARD
    low, high = scores.intervals(method.levels)
    # A threshold that `confidence` has raised must still lie in its interval.
    low = np.where(np.isfinite(thresholds), np.minimum(low, thresholds), np.inf)
    high = np.maximum(high, thresholds)
    return groups.with_columns(
        thresholds=_finite_lists(thresholds[samples]),
        threshold_lows=_finite_lists(low[samples]),
        threshold_highs=_finite_lists(high[samples]),
    )


def _finite_lists(table: Floats) -> pl.Series:
    """A list for each line, with null for infinity."""
    value = pl.element()
    lists = pl.Series(table).arr.to_list()
    return lists.list.eval(pl.when(value.is_finite()).then(value))
