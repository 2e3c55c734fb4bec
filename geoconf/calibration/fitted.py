"""Fitted radii. One formula covers every method: radius = threshold[group] × scale(row) + allowance(row)."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats, Ints
from geoconf.calibration import guarantees
from geoconf.calibration.covariate_shift.profile import Profile
from geoconf.calibration.grouping import Grouping
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.scale import ScaleModel, with_scales
from geoconf.model.fields import GROUP_KEY, POOL, Split, Status
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import (
    is_placed,
    is_scored,
    only_copies,
    split_named,
    with_skipped_as_misses,
    with_weights,
)
from geoconf.options import Method
from geoconf.regions.region import Region
from geoconf.zones.trust import Trust

GROUP_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    "n_rows": pl.Int64,
    "n_abstained": pl.Int64,
    "n_training": pl.Int64,
    "n_calibration": pl.Int64,
    "n_test": pl.Int64,
    "median_scale": pl.Float64,
    # One for each level; null where unbounded.
    "thresholds": pl.List(pl.Float64),
}
ERROR_TYPES: dict[str, Any] = {"median_m": pl.Float64, "gross_share": pl.Float64}
# What the labels leave uncertain. Null in a calibration that was made in format 1.
UNCERTAINTY_TYPES: dict[str, Any] = {
    # For each level, the ends of the threshold's 95% interval; null where unbounded.
    "threshold_lows": pl.List(pl.Float64),
    "threshold_highs": pl.List(pl.Float64),
    **ERROR_TYPES,
}
SAMPLE_TYPES: dict[str, Any] = {
    # The random sample of distinct rows that its calibration rows are worth; for a pooled locale, the pool's.
    "n_effective": pl.Int64,
    # Drawn rows that nobody labelled. Unless they were deleted from the sheet, they train, calibrate or test.
    "n_skipped": pl.Int64,
    # The highest whole percentage that has a radius. Null unless `sample` drew the labels.
    "highest_level": pl.Float64,
}

FORMAT_VERSION = 3


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    """A fitted calibration: all that is needed to give any row its region.

    In its methods, a `level` is a position in `method.levels`.
    """

    method: Method
    region: Region
    model_version: str | None
    # A line for each group, with the three sets of types above. A row's `group_no` is its line.
    groups: pl.DataFrame
    grouping: Grouping
    scale: ScaleModel | None
    # Each locale's `median_m` and `gross_share`.
    locale_errors: pl.DataFrame
    # The format that the radii were first saved in. Those of format 1 rest on a split that was not random.
    stored_version: int = FORMAT_VERSION
    profile: Profile = field(default_factory=Profile)
    # The locales whose radii promise nothing, each with the cause.
    withdrawn: dict[str, str] = field(default_factory=dict)
    overlays: Overlays = field(default_factory=Overlays)
    zone_trust: Trust | None = None
    # The locales where a run's labelled rows contradict `zone_trust`.
    contradicted: tuple[str, ...] = ()

    def with_overlays(self, overlays: Overlays) -> Self:
        """Return the same radii with the polygon layers, which a saved calibration does not hold."""
        region = self.region.with_boundaries(overlays.boundaries)
        return replace(self, overlays=overlays, region=region)

    def judge(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """Return new rows with their group, radius and status. The labelled ones become test rows."""
        rows = with_weights(self.region.scored(rows))
        rows = self.grouping.grouped(rows, columns)
        rows = with_skipped_as_misses(self.region.scored_in_groups(rows))
        rows = with_scales(rows, columns, self.scale)
        rows = with_group_numbers(rows, self.groups)
        split = pl.when(is_scored()).then(split_named(Split.TEST)).otherwise(only_copies())
        return self.with_status(rows.with_columns(split=split))

    def with_status(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `radius_m` and `status`, at the primary level."""
        radius = pl.when(is_placed).then(self.radius(0))
        return rows.with_columns(**self.region.radii(radius), status=self.status(0))

    @property
    def doubted_locales(self) -> set[str]:
        """The locales in which no row's zone is trusted, because a check has failed there."""
        return {*self.withdrawn, *self.contradicted}

    def is_pool_of_groups(self) -> pl.Expr:
        """Return whether a row is in a pool of small groups. Its zone is never trusted there."""
        return self.grouping.is_pool() & self.method.grouped

    @property
    def has_pool(self) -> bool:
        """Whether any groups or locales had too few labelled rows, and were pooled to share a radius."""
        return bool(self.grouping.pooled)

    @cached_property
    def thresholds(self) -> Floats:
        """The conformal thresholds by group and level; NaN if unbounded. An extra last line is all NaN."""
        n_levels = len(self.method.levels)
        known = self.groups["thresholds"].explode().to_numpy()
        return np.vstack([known.reshape(-1, n_levels), np.full(n_levels, np.nan)])

    def threshold(self, level: int) -> pl.Expr:
        """Return each row's threshold, looked up by `group_no`; null where it is unbounded."""
        by_group = pl.Series(self.thresholds[:, level], nan_to_null=True)
        return pl.lit(by_group).gather(pl.col("group_no"))

    def radius(self, level: int) -> pl.Expr:
        """Return each row's threshold times its `scale`, from which the region's radii follow; null if unbounded."""
        return self.threshold(level) * pl.col("scale")

    def covers(self, level: int) -> pl.Expr:
        """Whether a row's region holds its true point; null without a true point or a finite radius."""
        return self.region.contains(self.radius(level))

    def status(self, level: int) -> pl.Expr:
        """A row's `Status`; null unless it is placed."""
        return (
            pl.when(~is_placed)
            .then(None)
            .when(self.radius(level).is_null())
            .then(_named(Status.UNBOUNDED))
            .when(pl.col("error_m").is_null())
            .then(_named(Status.UNCHECKED))
            .when(self.covers(level))
            .then(_named(Status.COVERED))
            .otherwise(_named(Status.MISSED))
        )

    def guarantee(self) -> pl.Expr:
        """Return the text of each row's guarantee, from its `locale` and `group_name`."""
        is_withdrawn = pl.col("locale").is_in(list(self.withdrawn))
        return (
            pl.when(is_withdrawn)
            .then(pl.lit(guarantees.WITHDRAWN))
            .when(self.grouping.is_pool())
            .then(pl.lit(self.guarantee_text(pooled=True)))
            .otherwise(pl.lit(self.guarantee_text()))
        )

    def guarantee_at(self, level: int) -> pl.Expr:
        """Return the text of each row's guarantee at this level, or the reason why it has no radius."""
        highest = pl.col("highest_level")
        is_skipped = (pl.col("n_skipped") > 0) & (highest < float(self.method.levels[level]))
        texts = self.groups.select(
            pl.when(pl.col("thresholds").list.get(level).is_not_null())
            .then(self.guarantee())
            .when(is_skipped)
            .then(pl.lit(guarantees.SKIPPED))
            .otherwise(pl.lit(guarantees.STARVED))
        )
        by_group = pl.Series([*texts.to_series(), guarantees.NEVER_CALIBRATED])
        return pl.lit(by_group).gather(pl.col("group_no"))

    def guarantee_text(self, pooled: bool = False) -> str:
        """Return the text of the guarantee, for a group with its own radius or for a `pooled` one."""
        return guarantees.promise(self.method, self.region, pooled)


def with_group_numbers(rows: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """Adds `group_no`: a line of `groups`, or one past the last for a group that is not there."""
    numbered = groups.select(GROUP_KEY).with_row_index("group_no")
    found = rows.select(GROUP_KEY).join(numbered, GROUP_KEY, "left", maintain_order="left")
    return rows.with_columns(found["group_no"].fill_null(len(groups)))


def sample_numbers(groups: pl.DataFrame, method: Method) -> Ints:
    """Number each group's calibration sample. Pooled locales share a number, and others have their own."""
    numbers = np.arange(len(groups))
    if not method.grouped:
        is_pooled = groups["group_name"] == POOL
        numbers[is_pooled.to_numpy()] = len(groups)
    return numbers


def _named(status: Status) -> pl.Expr:
    return pl.lit(status.value, pl.Enum(Status))
