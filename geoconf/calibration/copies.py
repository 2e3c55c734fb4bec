"""Labelled rows that are identical in every column. They count once as evidence."""

import polars as pl

from geoconf.table.fields import COORDINATES, Split

# Where a row stands in the input is no part of what it says.
POSITION = ("row_no", "input_file")


def with_copies_marked(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with `error_m`, where each scored row that repeats an earlier one has the split `copy`."""
    numbered = rows.select(*COORDINATES, "error_m").with_row_index()
    scored = numbered.drop_nulls("error_m")
    # Whole rows are slow to compare, so only those that share both points are.
    points = scored.select(COORDINATES).hash_rows()
    if points.n_unique() == len(points):
        return rows
    suspects = scored["index"].filter(points.is_duplicated())
    contents = rows.drop(POSITION, strict=False)[suspects]
    is_first = contents.to_struct().is_first_distinct()
    copies = suspects.filter(~is_first)
    is_copy = pl.row_index().is_in(copies.implode())
    split = pl.when(is_copy).then(split_named(Split.COPY)).otherwise("split")
    return rows.with_columns(split=split)


def is_evidence() -> pl.Expr:
    """Whether a row has an error and is not a copy."""
    return pl.col("error_m").is_not_null() & pl.col("split").ne_missing(Split.COPY)


def only_copies() -> pl.Expr:
    """The `split` column, blank but for the copies."""
    return pl.when(pl.col("split") == Split.COPY).then("split")


def split_named(part: Split) -> pl.Expr:
    """A constant of the `split` column's type."""
    return pl.lit(part.value, pl.Enum(Split))
