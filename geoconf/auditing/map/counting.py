"""Rows counted on a grid, for a map that may not or cannot show them singly."""

import math
from collections.abc import Iterable

import polars as pl

from geoconf.geodesy.extent import Box
from geoconf.model.fields import TRUE
from geoconf.sharing import FEWEST

LARGEST_CELL_DEGREES = 8
# An optional column: a list of hashes of the distinct points behind a count. Five are enough to keep.
POINTS = "points"


def aggregated(
    batches: Iterable[pl.DataFrame], size: float, most: int
) -> tuple[pl.DataFrame, float]:
    """Count equal rows in each grid cell, doubling `size` until at most `most` counts remain.

    Returns the counts and the final size of a cell, in degrees.
    """
    counts = None
    for batch in batches:
        marks = batch.with_columns(n_rows=pl.lit(1, pl.Int64))
        if counts is not None:
            marks = pl.concat([counts, marks])
        counts = _counted(marks, size)
        while counts[TRUE.lat].count() > most and size < LARGEST_CELL_DEGREES:
            size *= 2
            counts = _counted(counts, size)
    assert counts is not None
    # Sorted, so that the order tells nothing of the input's.
    return counts.sort(counts.columns), size


def cell_middle(degrees: pl.Expr, size: float | pl.Expr) -> pl.Expr:
    """The middle of the cell that holds a latitude or a longitude."""
    cell = (degrees / size).floor()
    return (cell + 0.5) * size


def widened_to_cells(box: Box, size: float) -> Box:
    """The box, out to the edges of the cells that it touches.

    >>> widened_to_cells((-0.1, 0.3, 0.1, 0.6), 0.5)
    (-0.5, 0.0, 0.5, 1.0)
    """
    west, south = (math.floor(degrees / size) * size for degrees in box[:2])
    east, north = (math.ceil(degrees / size) * size for degrees in box[2:])
    return west, south, east, north


def _counted(marks: pl.DataFrame, size: float) -> pl.DataFrame:
    snapped = marks.with_columns(cell_middle(pl.col(TRUE), size))
    few_points = pl.col(f"^{POINTS}$").explode().unique().head(FEWEST)
    return snapped.group_by(pl.exclude("n_rows", POINTS)).agg(few_points, pl.sum("n_rows"))
