"""Split conformal calibration: from labelled rows to fitted radii."""

from dataclasses import replace

import polars as pl

from geoconf import progress
from geoconf.calibration import error_figures
from geoconf.calibration.covariate_shift.profile import Profile
from geoconf.calibration.fitted import Fitted, with_group_numbers
from geoconf.calibration.grouping import Grouping
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.scale import ScaleModel, with_scales
from geoconf.calibration.splitting import (
    FEWEST_CHOOSING_ROWS,
    fewest_calibration_rows,
    with_choosing,
    with_draws,
    with_split,
    with_training,
)
from geoconf.calibration.thresholds import with_thresholds
from geoconf.model.fields import GROUP_KEY, Split
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import (
    is_abstained,
    is_placed,
    is_readable,
    with_skipped_as_misses,
    with_weights,
)
from geoconf.model.sampling_design import SamplingDesign
from geoconf.options import Method
from geoconf.regions.kinds import region_for


def fit(
    rows: pl.DataFrame,
    columns: InputColumns,
    method: Method,
    model_version: str | None,
    overlays: Overlays | None = None,
    design: SamplingDesign | None = None,
) -> tuple[Fitted, pl.DataFrame]:
    """Calibrate radii on the labelled rows, and return them with every row's radius and status.

    This is split conformal prediction (Lei and others, JASA, 2018) within each group. The rows are scored,
    grouped and split. Only training rows fit the region and the adaptive scale, and only calibration rows
    set each group's threshold.
    """
    progress.report("Calibrating")
    overlays = overlays or Overlays()
    for flag, name in method.named_columns:
        columns.refuse_truth([name], flag)
    boundaries = overlays.boundaries
    region = region_for(method, boundaries is not None).with_boundaries(boundaries)
    grouping, rows = _grouped_and_split(with_weights(region.scored(rows)), columns, method)
    region = region.fit_without_labels(rows)
    if method.adaptive:
        rows = with_training(rows, method)
    first_split = rows["split"]
    if region.needs_training:
        rows = with_choosing(rows, method)
        training = rows.filter(pl.col("split") == Split.TRAINING, ~pl.col("is_skipped"))
        region = region.fit(training.sort(*GROUP_KEY, "draw"), method, FEWEST_CHOOSING_ROWS)
    rows = region.scored_in_groups(rows)
    scale = None
    if method.adaptive:
        scale = ScaleModel.fit(region.for_scale_model(rows, first_split), columns, method)
    rows = with_scales(with_skipped_as_misses(rows.drop("draw")), columns, scale)

    groups = _counted_groups(rows, grouping)
    rows = with_group_numbers(rows, groups)
    groups = with_thresholds(groups, rows, method, grouping, design)
    groups = groups.join(error_figures.of_groups(rows), GROUP_KEY, "left", maintain_order="left")
    locale_errors = error_figures.of_locales(groups, rows, method)

    fitted = Fitted(
        method, region, model_version, groups, grouping, scale, locale_errors, overlays=overlays
    )
    levels = range(len(method.levels))

    def plain_radii() -> list[pl.Expr]:
        by_error = rows.with_columns(score="error_m", scale=1.0)
        plain = replace(fitted, groups=with_thresholds(groups, by_error, method, grouping, design))
        return [plain.threshold(level) for level in levels]

    radii = [fitted.radius(level) for level in levels]
    fitted = replace(fitted, region=region.with_savings(rows, groups, radii, plain_radii))
    rows = fitted.with_status(rows)
    profile = Profile.of(rows, columns, method)
    return replace(fitted, profile=profile), rows


def row_counts() -> dict[str, pl.Expr]:
    """Return aggregations that count a group's rows: in all, abstained, in each split, and skipped."""
    split = pl.col("split")
    counts = {
        "n_rows": pl.len(),
        "n_abstained": is_abstained.sum(),
        "n_training": split.eq(Split.TRAINING).sum(),
        "n_calibration": split.eq(Split.CALIBRATION).sum(),
        "n_test": split.eq(Split.TEST).sum(),
        "n_skipped": pl.col("is_skipped").sum(),
    }
    return {name: count.cast(pl.Int64) for name, count in counts.items()}


def _grouped_and_split(
    rows: pl.DataFrame, columns: InputColumns, method: Method
) -> tuple[Grouping, pl.DataFrame]:
    """Group the rows and split each group. If small groups are pooled, the pool is split again as one."""
    grouping = Grouping.learn(rows, columns, method)
    rows = with_draws(rows, method.seed)
    dealt = with_split(grouping.grouped(rows, columns), method)
    if not method.pool_small:
        return grouping, dealt
    grouping = grouping.pooling(dealt, fewest_calibration_rows(method))
    return grouping, with_split(grouping.grouped(rows, columns), method)


def _counted_groups(rows: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    """Return each group's counts of rows and its median scale, in the order that users see."""
    typical = pl.when(is_placed).then("scale").median().fill_null(1.0)
    by_group = rows.lazy().filter(is_readable).group_by(GROUP_KEY)
    groups = by_group.agg(**row_counts(), median_scale=typical).collect()
    keys = [grouping.sort_key(*key) for key in groups.select(GROUP_KEY).iter_rows()]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return groups[order]
