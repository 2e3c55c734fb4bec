"""The threshold rule: how many distinct points stand behind each locale and group.

Points are counted and not rows, because a home that was visited eight times is still one home.
"""

from collections.abc import Iterable

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE
from geoconf.model.observations import is_readable

# A shared file shows nothing that stands for fewer points than this.
FEWEST = 5

# A row's point is its true point, or else its pin.
_lat = pl.coalesce(TRUE.lat, RESOLVED.lat)
_lon = pl.coalesce(TRUE.lon, RESOLVED.lon)
point_hash = _lat.hash(1) ^ _lon.hash(2)


def distinct_points(rows: pl.DataFrame, fitted: Fitted | None = None) -> pl.DataFrame:
    """Return up to five distinct points for each locale and group, as hashes in the column `point`.

    Five are enough to apply the rule, so the table stays small. The tables of several batches are
    combined with `merged`. To save time, groups that already pass by the calibration rows of `fitted`
    are skipped.
    """
    located = rows.lazy().filter(is_readable, _lat.is_not_null())
    if fitted is not None:
        passed = fitted.groups.select(_passes(fitted)).to_series().arg_true()
        located = located.filter(~pl.col("group_no").is_in(passed.to_list()))
    return _first_few(located.select(*GROUP_KEY, point=point_hash))


def merged(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Combine tables from `distinct_points` into the table of all their rows."""
    return _first_few(pl.concat(tables).lazy())


def common_names(points: pl.DataFrame, field: str, fitted: Fitted | None = None) -> frozenset[str]:
    """Return the values of `locale` or `group_name` that have at least five distinct points.

    They may be in `points`, from `distinct_points`, or among the calibration rows of `fitted`.
    """
    names = points.filter(pl.col("point").n_unique().over(field) >= FEWEST)[field]
    if fitted is None:
        return frozenset(names)
    return frozenset(names).union(fitted.groups.filter(_passes(fitted))[field])


def _passes(fitted: Fitted) -> pl.Expr:
    # `n_effective` is at most the count of distinct true points, but a pool's is of all its members.
    return (pl.col("n_effective") >= FEWEST) & ~fitted.grouping.is_pool()


def _first_few(points: pl.LazyFrame) -> pl.DataFrame:
    few = points.group_by(GROUP_KEY).agg(pl.col("point").unique().head(FEWEST))
    return few.explode("point").collect()
