"""Which rows are evidence: those with a true point, and those that were drawn and then skipped."""

import polars as pl

from geoconf.model.design import STRATUM
from geoconf.model.fields import RESOLVED, TRUE, Split
from geoconf.reading.read import PARTNER


def with_weights(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with `error_m`, now all with `stratum`, `weight` and `is_skipped`.

    A label reaches every repeat of its row, but counts only as often as the row was drawn. The other
    repeats get the split `copy`.
    """
    if "weight" not in rows.columns:
        return rows.with_columns(
            pl.lit(None, pl.String).alias(STRATUM), weight=1.0, is_skipped=False
        )
    rows = rows.with_columns(
        pl.col("is_skipped").fill_null(False) & pl.col(RESOLVED.lat).is_not_null()
    )
    repeat_no = pl.int_range(pl.len()).over(PARTNER, *RESOLVED)
    is_copy = (repeat_no >= pl.col("times_drawn")).fill_null(False)
    is_labelled = pl.col("error_m").is_not_null()
    return rows.with_columns(
        split=pl.when(is_copy & is_labelled).then(split_named(Split.COPY)).otherwise("split"),
        is_skipped=pl.col("is_skipped") & ~is_copy,
        weight=pl.when(~is_copy).then(pl.col("weight") / pl.col("times_drawn").fill_null(1)),
    )


def with_skipped_as_misses(rows: pl.DataFrame) -> pl.DataFrame:
    """A drawn row that nobody could label may lie anywhere, so it scores infinity."""
    return rows.with_columns(score=pl.when("is_skipped").then(float("inf")).otherwise("score"))


def is_evidence() -> pl.Expr:
    """Whether a row has an error, and is not a repeat that was never drawn."""
    return pl.col("error_m").is_not_null() & pl.col("split").ne_missing(Split.COPY)


def is_scored() -> pl.Expr:
    """Whether a row takes part in the split: as evidence, or as a skipped row."""
    return is_evidence() | pl.col("is_skipped")


def true_point_key() -> pl.Expr:
    """A number that rows share when they share their true point. Each skipped row has its own."""
    own = pl.when("is_skipped").then("row_no").otherwise(0)
    return pl.col(TRUE.lat).hash(1) ^ pl.col(TRUE.lon).hash(2) ^ own.cast(pl.UInt64)


def only_copies() -> pl.Expr:
    """The `split` column, blank but for the copies."""
    return pl.when(pl.col("split") == Split.COPY).then("split")


def split_named(part: Split) -> pl.Expr:
    """A constant of the `split` column's type."""
    return pl.lit(part.value, pl.Enum(Split))
