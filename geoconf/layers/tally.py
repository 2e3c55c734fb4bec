"""Counts over judged rows that add up across batches and machines."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted, row_counts
from geoconf.calibration.likeness.profile import STRATUM_KEY
from geoconf.table.fields import RESOLVED, Split
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import is_invalid, is_readable

BINS_PER_DECADE = 10
TOTALS = [pl.col("^n_.*$").sum(), pl.col("max_scale").max()]


@dataclass(frozen=True)
class Tally:
    groups: pl.DataFrame
    # Rows by locale and tenth of a decade of error, from 1 m up.
    errors: pl.DataFrame
    # `n_invalid` by locale and group, which for such rows may be any text.
    invalid: pl.DataFrame
    # Rows with a radius and no true point, as `Profile.count_unlabelled` counts them.
    unlabelled: pl.DataFrame

    @classmethod
    def of(cls, rows: pl.DataFrame, fitted: Fitted, columns: InputColumns) -> Self:
        readable = rows.lazy().filter(is_readable)
        tested, placed = pl.col("split") == Split.TEST, pl.col(RESOLVED.lat).is_not_null()
        covered = {
            f"n_covered_{level}": (tested & (pl.col("score") <= fitted.radius(level))).cast(pl.Int64)
            for level in range(len(fitted.method.levels))
        }
        scale = pl.when(placed).then("scale")
        groups = (
            readable.with_columns(**covered, scale=scale)
            .group_by(*GROUP_KEY, "group_no")
            .agg(
                pl.col(list(covered)).sum(),
                **row_counts(),
                n_copies=(pl.col("split") == Split.COPY).sum().cast(pl.Int64),
                max_scale=pl.col("scale").max(),
                n_scale_squared=pl.col("scale").pow(2).sum(),
            )
        )
        step = (pl.col("error_m").clip(1).log10() * BINS_PER_DECADE).ceil().cast(pl.Int64)
        errors = readable.drop_nulls("error_m").group_by("locale", step=step).agg(n=pl.len().cast(pl.Int64))
        unreadable = rows.lazy().filter(is_invalid)
        invalid = unreadable.group_by(GROUP_KEY).agg(n_invalid=pl.len().cast(pl.Int64))
        by_group, by_error, by_invalid = pl.collect_all([groups, errors, invalid])
        return cls(by_group, by_error, by_invalid, fitted.profile.count_unlabelled(rows, columns))

    def __add__(self, other: "Tally") -> "Tally":
        groups = pl.concat([self.groups, other.groups], how="diagonal")
        return Tally(
            groups.group_by(*GROUP_KEY, "group_no").agg(TOTALS),
            pl.concat([self.errors, other.errors]).group_by("locale", "step").sum(),
            pl.concat([self.invalid, other.invalid]).group_by(GROUP_KEY).sum(),
            pl.concat([self.unlabelled, other.unlabelled]).group_by(STRATUM_KEY).sum(),
        )

    @property
    def n_invalid(self) -> int:
        return int(self.invalid["n_invalid"].sum())

    @property
    def locales(self) -> pl.DataFrame:
        return self.groups.group_by("locale").agg(TOTALS).sort("locale")

    @property
    def counts(self) -> dict[str, int]:
        total = self.groups.select(TOTALS).row(0, named=True)
        return {
            "rows": total["n_rows"] + self.n_invalid,
            "placed": total["n_rows"] - total["n_abstained"],
            "abstained": total["n_abstained"],
            "invalid": self.n_invalid,
            "checked": total["n_training"] + total["n_calibration"] + total["n_test"] + total["n_copies"],
        }
