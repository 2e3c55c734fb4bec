"""The threshold rule: how many distinct points stand behind each locale and group.

Points are counted and not rows, because a home that was visited eight times is still one home. Each
visit may have its own GPS fix, so the points in one site, a square of about 200 m, count once.
"""

from collections.abc import Iterable

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import GROUP_KEY, RESOLVED, TRUE
from geoconf.model.observations import is_readable, n_sites

# A shared file shows nothing that stands for fewer points than this.
FEWEST = 5
# The spread of a locale or a group is judged from a sample of this many points.
MOST_KEPT = 200

# A row's point is its true point, or else its pin.
_lat = pl.coalesce(TRUE.lat, RESOLVED.lat)
_lon = pl.coalesce(TRUE.lon, RESOLVED.lon)
point_hash = _lat.hash(1) ^ _lon.hash(2)


def distinct_points(rows: pl.DataFrame, fitted: Fitted | None = None) -> pl.DataFrame:
    """Return a sample of the distinct points of each locale and group: true points, or else pins.

    A sample is enough to apply the rule, so the table stays small. The tables of several batches are
    combined with `merged`. To save time, groups that already pass by the calibration rows of `fitted`
    are skipped.
    """
    located = rows.lazy().filter(is_readable, _lat.is_not_null())
    if fitted is not None:
        passed = fitted.groups.select(_passes(fitted, "group_name")).to_series().arg_true()
        located = located.filter(~pl.col("group_no").is_in(passed.to_list()))
    pin_if_unlabelled = pl.when(pl.col(TRUE.lat).is_null()).then(pl.col(*RESOLVED))
    return _sampled(located.select(*GROUP_KEY, *TRUE, pin_if_unlabelled, point=point_hash))


def merged(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Combine tables from `distinct_points` into the table of all their rows."""
    return _sampled(pl.concat(tables).lazy())


def common_names(points: pl.DataFrame, field: str, fitted: Fitted | None = None) -> frozenset[str]:
    """Return the values of `locale` or `group_name` whose true points, or whose pins, are at five sites.

    They may be in `points`, from `distinct_points`, or pass by the calibration rows of `fitted`.
    """
    spread = points.filter(_is_in_sample(field)).group_by(field).agg(n_sites=n_sites())
    names = spread.filter(pl.col("n_sites") >= FEWEST)[field]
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


def _sampled(points: pl.LazyFrame) -> pl.DataFrame:
    kept = points.filter(pl.any_horizontal(map(_is_in_sample, GROUP_KEY)))
    return kept.unique([*GROUP_KEY, "point"]).collect()


def _is_in_sample(field: str) -> pl.Expr:
    """Whether a point has one of the lowest hashes under its name, which the order of rows cannot change."""
    return pl.col("point") <= pl.col("point").unique().bottom_k(MOST_KEPT).max().over(field)
