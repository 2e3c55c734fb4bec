"""The threshold rule: how many distinct points stand behind each locale and group.

Points are counted and not rows, because a home that was visited eight times is still one home. Each
visit may have its own GPS fix, so the points in one site, a square of about 200 m, count once.
"""

from collections.abc import Iterable

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE
from geoconf.model.observations import SITE_DEGREES, is_readable

# A shared file shows nothing that stands for fewer points than this.
FEWEST = 5

# A row's point is its true point, or else its pin.
_lat = pl.coalesce(TRUE.lat, RESOLVED.lat)
_lon = pl.coalesce(TRUE.lon, RESOLVED.lon)
point_hash = _lat.hash(1) ^ _lon.hash(2)


def distinct_points(rows: pl.DataFrame, fitted: Fitted | None = None) -> pl.DataFrame:
    """Return up to five sites of true points and five of pins for each locale and group, as hashes.

    Five are enough to apply the rule, so the table stays small. The tables of several batches are
    combined with `merged`. To save time, groups that already pass by the calibration rows of `fitted`
    are skipped.
    """
    located = rows.lazy().filter(is_readable, _lat.is_not_null())
    if fitted is not None:
        passed = fitted.groups.select(_passes(fitted, "group_name")).to_series().arg_true()
        located = located.filter(~pl.col("group_no").is_in(passed.to_list()))
    # Polars rounds a quotient differently in short and long batches, but not a product.
    per_degree = 1 / SITE_DEGREES
    site = (_lat * per_degree).floor().hash(1) ^ (_lon * per_degree).floor().hash(2)
    return _first_few(located.select(*GROUP_KEY, is_pin=pl.col(TRUE.lat).is_null(), site=site))


def merged(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Combine tables from `distinct_points` into the table of all their rows."""
    return _first_few(pl.concat(tables).lazy())


def common_names(points: pl.DataFrame, field: str, fitted: Fitted | None = None) -> frozenset[str]:
    """Return the values of `locale` or `group_name` whose true points, or whose pins, are at five sites.

    They may be in `points`, from `distinct_points`, or pass by the calibration rows of `fitted`.
    """
    names = points.filter(pl.col("site").n_unique().over(field, "is_pin") >= FEWEST)[field]
    if fitted is None:
        return frozenset(names)
    return frozenset(names).union(fitted.groups.filter(_passes(fitted, field))[field])


def _passes(fitted: Fitted, field: str) -> pl.Expr:
    """Whether the calibration rows alone allow a group's `field` to be named.

    A calibration counts true points and not sites. That is enough for a locale or a tier, but any
    other column could hold an address.
    """
    is_no_address = field == "locale" or set(fitted.method.by) <= {"tier"}
    # `n_effective` is at most the count of distinct true points, but a pool's is of all its members.
    return (pl.col("n_effective") >= FEWEST) & ~fitted.grouping.is_pool() & is_no_address


def _first_few(points: pl.LazyFrame) -> pl.DataFrame:
    few = points.group_by(*GROUP_KEY, "is_pin").agg(pl.col("site").unique().head(FEWEST))
    return few.explode("site").collect()
