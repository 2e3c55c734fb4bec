"""Fitted radii. One formula covers every method: radius = threshold[group] × scale(row)."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import Floats, Ints
from geoconf.calibration.copies import is_evidence, only_copies, split_named, with_copies_marked
from geoconf.calibration.disguises import refuse_disguised_errors
from geoconf.calibration.gross import gross_limit
from geoconf.calibration.grouping import Grouping
from geoconf.calibration.likeness.profile import Profile
from geoconf.calibration.scale import ScaleModel
from geoconf.calibration.splitting import fewest_calibration_rows, with_split, with_training
from geoconf.conformal.ranks import OrderedScores
from geoconf.options import Method
from geoconf.regions.kinds import region_for
from geoconf.regions.region import Region
from geoconf.table.fields import POOL, RESOLVED, Split, Status
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import is_readable
from geoconf.units import level_text

GROUP_KEY = ["locale", "group_name"]
GROUP_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    **dict.fromkeys(("n_rows", "n_abstained", "n_training", "n_calibration", "n_test"), pl.Int64),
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
FORMAT_VERSION = 2
WITHDRAWN = "withdrawn: these rows are unlike the labelled ones"
# Dividing by a scale and multiplying by it again can lose the last bit, and with it a tied row.
ROUNDING_GUARD = 1 + 2.0**-50


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    method: Method
    region: Region
    model_version: str | None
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

    @classmethod
    def fit(
        cls, rows: pl.DataFrame, columns: InputColumns, method: Method, model_version: str | None
    ) -> tuple[Self, pl.DataFrame]:
        """The radii, and the rows judged by them."""
        progress.report("Calibrating")
        for flag, name in method.named_columns:
            columns.refuse_truth([name], flag)
        region = region_for(method)
        rows = with_split(region.scored(rows), method)
        refuse_disguised_errors(rows, columns, method.named_columns)
        grouping = Grouping.learn(rows, columns, method)
        if method.pool_small:
            grouping = grouping.pooling(grouping.grouped(rows, columns), fewest_calibration_rows(method))
        rows = grouping.grouped(rows, columns)
        scale = None
        if method.adaptive:
            rows = with_training(rows, method)
            scale = ScaleModel.fit(rows, columns, method)
        rows = _with_scales(rows.drop("draw"), columns, scale)
        groups = _counted_groups(rows, grouping)
        rows = _with_group_numbers(rows, groups)
        groups = _with_thresholds(groups, rows, method)
        groups = groups.join(_error_figures(rows, GROUP_KEY), GROUP_KEY, "left", maintain_order="left")
        locale_errors = _error_figures(rows, ["locale"]) if method.grouped else groups.select("locale", *ERROR_TYPES)
        locale_errors = locale_errors.drop_nulls().sort("locale")
        fitted = cls(method, region, model_version, groups, grouping, scale, locale_errors)
        rows = fitted._with_status(rows)
        return replace(fitted, profile=Profile.of(rows, columns, method)), rows

    def judge(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """New rows with their group, radius and status. Those with a true point are test rows, or copies of one."""
        rows = with_copies_marked(self.region.scored(rows))
        rows = _with_scales(self.grouping.grouped(rows, columns), columns, self.scale)
        rows = rows.with_columns(split=pl.when(is_evidence()).then(split_named(Split.TEST)).otherwise(only_copies()))
        return self._with_status(_with_group_numbers(rows, self.groups))

    @property
    def has_pool(self) -> bool:
        """Whether starved groups, or starved locales, share a radius."""
        return bool(self.grouping.pooled)

    @property
    def n_ranked(self) -> pl.Series:
        """How many calibration scores each group's thresholds were chosen from: for a pooled locale, the pool's."""
        groups = self.groups.with_columns(sample=_sample_numbers(self.groups, self.method))
        return groups.select(pl.col("n_calibration").sum().over("sample")).to_series()

    @cached_property
    def thresholds(self) -> Floats:
        """(groups + 1, levels), NaN where unbounded. The last line is for groups that were never calibrated."""
        known = self.groups["thresholds"].explode().to_numpy().reshape(-1, len(self.method.levels))
        return np.vstack([known, np.full(len(self.method.levels), np.nan)])

    def radius(self, level: int) -> pl.Expr:
        """For rows with `group_no` and `scale`; null where unbounded."""
        thresholds = pl.Series(self.thresholds[:, level], nan_to_null=True)
        return pl.lit(thresholds).gather(pl.col("group_no")) * pl.col("scale")

    def status(self, level: int) -> pl.Expr:
        radius, error = self.radius(level), pl.col("score")
        named = {status: pl.lit(status.value, pl.Enum(Status)) for status in Status}
        return (
            pl.when(pl.col(RESOLVED.lat).is_null())
            .then(None)
            .when(radius.is_null())
            .then(named[Status.UNBOUNDED])
            .when(error.is_null())
            .then(named[Status.UNCHECKED])
            .when(error <= radius)
            .then(named[Status.COVERED])
            .otherwise(named[Status.MISSED])
        )

    def guarantee(self) -> pl.Expr:
        """In words, what a finite radius promises. For tables with `locale` and `group_name`."""
        pooled = (pl.col("group_name") == POOL) & pl.col("locale").is_in(list(self.grouping.pooled))
        return (
            pl.when(pl.col("locale").is_in(list(self.withdrawn)))
            .then(pl.lit(WITHDRAWN))
            .when(pooled)
            .then(pl.lit(self.guarantee_text(pooled=True)))
            .otherwise(pl.lit(self.guarantee_text()))
        )

    def guarantee_text(self, pooled: bool = False) -> str:
        method = self.method
        text = f"on average over the {'group' if method.grouped else 'locale'}"
        if pooled:
            text = "about the target, for the pool as a whole in the labelled mix only, not for any member"
        if method.confidence and not pooled:
            text += f", with {level_text(method.confidence)} confidence"
        if self.region.guarantee_clause:
            text += f", {self.region.guarantee_clause}"
        return text + ("; adaptive, with evenness only measured" if method.adaptive else "")

    def _with_status(self, rows: pl.DataFrame) -> pl.DataFrame:
        placed = pl.col(RESOLVED.lat).is_not_null()
        return rows.with_columns(radius_m=pl.when(placed).then(self.radius(0)), status=self.status(0))


def row_counts() -> dict[str, pl.Expr]:
    """How the readable rows of a group divide."""
    parts = (Split.TRAINING, Split.CALIBRATION, Split.TEST)
    in_split = {f"n_{part}": (pl.col("split") == part).sum() for part in parts}
    counts = {"n_rows": pl.len(), "n_abstained": pl.col(RESOLVED.lat).null_count(), **in_split}
    return {name: count.cast(pl.Int64) for name, count in counts.items()}


def _with_scales(rows: pl.DataFrame, columns: InputColumns, scale: ScaleModel | None) -> pl.DataFrame:
    return rows.with_columns(scale=scale.scales(rows, columns) if scale else 1.0)


def _sample_numbers(groups: pl.DataFrame, method: Method) -> Ints:
    """Which set of scores calibrates each group: its own, but pooled locales share one."""
    numbers = np.arange(len(groups))
    if not method.grouped:
        numbers[(groups["group_name"] == POOL).to_numpy()] = len(groups)
    return numbers


def _with_thresholds(groups: pl.DataFrame, rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    calibrating = rows.select("group_no", "split", score=pl.col("score") / pl.col("scale"))
    calibrating = calibrating.filter(pl.col("split") == Split.CALIBRATION)
    samples = _sample_numbers(groups, method)
    sample_of_row = samples[calibrating["group_no"].to_numpy()]
    scores = OrderedScores.of(calibrating["score"].to_numpy(), sample_of_row, len(groups) + 1)
    thresholds = scores.thresholds(method.levels, method.confidence) * (ROUNDING_GUARD if method.adaptive else 1)
    low, high = scores.intervals(method.levels)
    low = np.where(np.isfinite(thresholds), np.minimum(low, thresholds), np.inf)
    return groups.with_columns(
        thresholds=_finite_lists(thresholds[samples]),
        threshold_lows=_finite_lists(low[samples]),
        threshold_highs=_finite_lists(np.maximum(high, thresholds)[samples]),
    )


def _finite_lists(table: Floats) -> pl.Series:
    return pl.Series(table).arr.to_list().list.eval(pl.when(pl.element().is_finite()).then(pl.element()))


def _error_figures(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    error = pl.col("error_m")
    is_gross = error > gross_limit(error.median())
    evidence = rows.lazy().filter(is_evidence())
    return evidence.group_by(key).agg(median_m=error.median(), gross_share=is_gross.mean()).collect()


def _counted_groups(rows: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    typical = pl.when(pl.col(RESOLVED.lat).is_not_null()).then("scale").median().fill_null(1.0)
    groups = rows.lazy().filter(is_readable).group_by(GROUP_KEY).agg(**row_counts(), median_scale=typical).collect()
    keys = [grouping.sort_key(*key) for key in groups.select(GROUP_KEY).iter_rows()]
    return groups[sorted(range(len(keys)), key=keys.__getitem__)]


def _with_group_numbers(rows: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    numbered = groups.select(GROUP_KEY).with_row_index("group_no")
    found = rows.select(GROUP_KEY).join(numbered, GROUP_KEY, "left", maintain_order="left")
    return rows.with_columns(found["group_no"].fill_null(len(groups)))
