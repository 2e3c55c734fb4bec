"""Rows counted on a grid, for a map that may not or cannot show them singly."""

from collections.abc import Iterable

import polars as pl

from geoconf.table.fields import TRUE

LARGEST_CELL_DEGREES = 8


def aggregated(batches: Iterable[pl.DataFrame], size: float, most: int) -> tuple[pl.DataFrame, float]:
    """Counts of like marks, and the grid's size in degrees, which doubles until the cells are few enough."""
    counts: list[pl.DataFrame] = []

    def counted(frame: pl.DataFrame) -> pl.DataFrame:
        snapped = frame.with_columns(((pl.col(TRUE) / size).floor() + 0.5) * size)
        return snapped.group_by(pl.exclude("n_rows")).sum()

    for batch in batches:
        counts = [counted(pl.concat([*counts, batch.with_columns(n_rows=pl.lit(1, pl.Int64))]))]
        while counts[0][TRUE.lat].count() > most and size < LARGEST_CELL_DEGREES:
            size *= 2
            counts = [counted(counts[0])]
    # Sorted, so that the order tells nothing of the input's.
    return counts[0].sort(counts[0].columns), size
