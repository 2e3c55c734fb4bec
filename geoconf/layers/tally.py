"""Counts over judged rows that add up across batches and machines."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted, row_counts
from geoconf.fields import Outcome, Split

BINS_PER_DECADE = 10
TOTALS = [pl.col("^n_.*$").sum(), pl.col("max_scale").max()]


@dataclass(frozen=True)
class Tally:
    groups: pl.DataFrame
    # Rows by locale and tenth of a decade of error, from 1 m up.
    errors: pl.DataFrame
    n_invalid: int

    @classmethod
    def of(cls, rows: pl.DataFrame, fitted: Fitted) -> Self:
        readable = rows.lazy().filter(pl.col("outcome") != Outcome.INVALID)
        tested, placed = pl.col("split") == Split.TEST, pl.col("resolved_lat").is_not_null()
        covered = {
            f"n_covered_{level}": (tested & (pl.col("error_m") <= fitted.radius(level))).cast(pl.Int64)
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
        by_group, by_error = pl.collect_all([groups, errors])
        return cls(by_group, by_error, len(rows) - int(by_group["n_rows"].sum()))

    def __add__(self, other: "Tally") -> "Tally":
        groups = pl.concat([self.groups, other.groups], how="diagonal")
        return Tally(
            groups.group_by(*GROUP_KEY, "group_no").agg(TOTALS),
            pl.concat([self.errors, other.errors]).group_by("locale", "step").sum(),
            self.n_invalid + other.n_invalid,
        )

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
