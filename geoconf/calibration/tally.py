"""Counts of a run's rows. They can be added across batches and machines, so memory stays flat."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from geoconf.calibration.covariate_shift.profile import UNLABELLED_KEY
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.fitting import row_counts
from geoconf.model.fields import GROUP_KEY, Split
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import is_invalid, is_placed, is_readable, true_point_key
from geoconf.writing.web.map.plots import BINS_PER_DECADE
from geoconf.zones.tally import ZoneTally

NUMBERED_GROUP = [*GROUP_KEY, "group_no"]
TOTALS = [
    pl.col("^n_.*$").sum(),
    pl.col("^sum_of_.*$").sum(),
    pl.col("^max_.*$").max(),
]
ROW_COUNT = pl.len().cast(pl.Int64)


@dataclass(frozen=True)
class Tally:
    """The counts from which the radii table and the checks are computed."""

    # Readable rows by locale and group: how they divide, and the weight of test rows that each level covers.
    groups: pl.DataFrame
    # Rows by locale and tenth of a decade of error, from 1 m up.
    errors: pl.DataFrame
    # `n_invalid` by locale and group, which for such rows may be any text.
    invalid: pl.DataFrame
    # The placed rows that the labels stand for, as `Profile.count_unlabelled` counts them.
    unlabelled: pl.DataFrame
    zones: ZoneTally | None = None

    @classmethod
    def of(cls, rows: pl.DataFrame, fitted: Fitted, columns: InputColumns) -> Self:
        """Count one batch of rows that `fitted` has given their radius and status."""
        readable = rows.lazy().filter(is_readable)
        unreadable = rows.lazy().filter(is_invalid)
        queries = [
            _by_group(readable, fitted),
            _by_error(readable),
            unreadable.group_by(GROUP_KEY).agg(n_invalid=ROW_COUNT),
        ]
        groups, errors, invalid = pl.collect_all(queries)
        unlabelled = fitted.profile.count_unlabelled(rows, columns)
        return cls(groups, errors, invalid, unlabelled, ZoneTally.of(rows, fitted.overlays.zones))

    def __add__(self, other: "Tally") -> "Tally":
        groups = pl.concat([self.groups, other.groups], how="diagonal")
        return Tally(
            groups.group_by(NUMBERED_GROUP).agg(TOTALS),
            _summed(self.errors, other.errors, ["locale", "step"]),
            _summed(self.invalid, other.invalid, GROUP_KEY),
            _summed(self.unlabelled, other.unlabelled, UNLABELLED_KEY),
            self.zones + other.zones if self.zones and other.zones else None,
        )

    @property
    def n_invalid(self) -> int:
        """How many rows could not be read."""
        return int(self.invalid["n_invalid"].sum())

    @property
    def locales(self) -> pl.DataFrame:
        """`groups`, added up by locale."""
        return self.groups.group_by("locale").agg(TOTALS).sort("locale")

    @property
    def counts(self) -> dict[str, int]:
        """The run's rows by outcome, and how many were `checked` against a true point."""
        total = self.groups.select(TOTALS).row(0, named=True)
        labelled = ("n_training", "n_calibration", "n_test", "n_copies")
        return {
            "rows": total["n_rows"] + self.n_invalid,
            "placed": total["n_rows"] - total["n_abstained"],
            "abstained": total["n_abstained"],
            "invalid": self.n_invalid,
            "checked": sum(total[name] for name in labelled) - total["n_skipped"],
        }


def _by_group(readable: pl.LazyFrame, fitted: Fitted) -> pl.LazyFrame:
    is_test = pl.col("split") == Split.TEST
    is_copy = pl.col("split") == Split.COPY
    # A pool is promised only for its labelled mix.
    weight = pl.when(fitted.grouping.is_pool()).then(1.0).otherwise("weight")
    weights = {"sum_of_test_weights": pl.when(is_test).then(weight)}
    for level in range(len(fitted.method.levels)):
        weights[f"sum_of_covered_weights_{level}"] = pl.when(is_test & fitted.covers(level)).then(
            weight
        )
    rows = readable.with_columns(
        **weights,
        scale=pl.when(is_placed).then("scale"),
        allowance=pl.when(is_placed).then(fitted.region.allowance),
        test_point=pl.when(is_test).then(true_point_key()),
    )
    return rows.group_by(NUMBERED_GROUP).agg(
        pl.col(list(weights)).sum(),
        max_test_weight=pl.max("sum_of_test_weights"),
        n_test_points=pl.col("test_point").drop_nulls().n_unique().cast(pl.Int64),
        **row_counts(),
        n_copies=is_copy.sum().cast(pl.Int64),
        max_scale=pl.col("scale").max(),
        max_allowance=pl.col("allowance").max(),
        sum_of_allowances=pl.col("allowance").sum(),
        sum_of_squared_allowances=pl.col("allowance").pow(2).sum(),
        sum_of_scales=pl.col("scale").sum(),
        sum_of_squared_scales=pl.col("scale").pow(2).sum(),
    )


def _by_error(readable: pl.LazyFrame) -> pl.LazyFrame:
    decades = pl.col("error_m").clip(1).log10()
    step = (decades * BINS_PER_DECADE).ceil().cast(pl.Int64)
    labelled = readable.drop_nulls("error_m")
    return labelled.group_by("locale", step=step).agg(n=ROW_COUNT)


def _summed(one: pl.DataFrame, other: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    return pl.concat([one, other], how="diagonal").group_by(key).sum()
