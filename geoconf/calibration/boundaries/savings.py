"""The area that cut regions cover, against plain circles calibrated on the same rows."""

from dataclasses import replace

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY, RESOLVED
from geoconf.model.schema import is_placed
from geoconf.regions.cut import CUT_TYPES, WEIGHTS, Cut
from geoconf.regions.region import Region

MEASURED_ROWS = 1000
FEWEST_IN_A_GROUP = 100


def with_savings(cut: Cut, rows: pl.DataFrame, fitted: Fitted, plain: Fitted) -> Cut:
    """The region with a line for every group, and its areas. `plain` has the thresholds of plain circles."""
    sample = _spread_sample(rows, max(FEWEST_IN_A_GROUP, MEASURED_ROWS // len(fitted.groups)))
    groups = fitted.groups.select(GROUP_KEY)
    areas, savings = [], []
    for level in range(len(fitted.method.levels)):
        area = _mean_areas(groups, sample, cut, fitted.radius(level))
        plain_area = _mean_areas(groups, sample, cut.whole, plain.threshold(level))
        areas.append(area)
        savings.append((1 - area / plain_area).round(4))
    groups = groups.join(cut.groups, GROUP_KEY, "left", maintain_order="left").with_columns(
        pl.col(WEIGHTS).fill_null(1.0),
        pl.col("n_choosing").fill_null(0),
        mean_areas_km2=pl.concat_list(areas),
        areas_saved=pl.concat_list(savings),
    )
    return replace(cut, groups=groups.select(list(CUT_TYPES)))


def _spread_sample(rows: pl.DataFrame, size: int) -> pl.DataFrame:
    """About this many placed rows of each group, evenly from south to north."""
    keys = rows.with_row_index().filter(is_placed).select("index", "group_no", "scale", *RESOLVED)
    ordered = keys.sort(pl.col(RESOLVED).round(6), "scale")
    is_taken = pl.int_range(pl.len()) % (pl.len() // size).clip(1) == 0
    return rows[ordered.filter(is_taken.over("group_no"))["index"]]


def _mean_areas(
    groups: pl.DataFrame, rows: pl.DataFrame, region: Region, radius: pl.Expr
) -> pl.Series:
    circles = rows.with_columns(**region.radii(radius)).drop_nulls("radius_m")
    areas = region.shapes(circles).areas_km2(region.earth)
    means = circles.with_columns(area=areas).group_by(GROUP_KEY).agg(pl.mean("area"))
    return groups.join(means, GROUP_KEY, "left", maintain_order="left")["area"]
