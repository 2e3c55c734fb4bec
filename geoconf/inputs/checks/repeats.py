"""Rows that repeat another, and so are less evidence than they seem."""

import polars as pl

from geoconf.table.fields import COORDINATES, Split
from geoconf.table.schema import is_placed
from geoconf.units import counted

FEWEST_REPEATS = 10
# Repeats matter from one row in this many, or once one pair of points occurs this often.
NOTABLE = 20


def repeat_notices(rows: pl.DataFrame) -> list[str]:
    """Notices on the copies among split rows, and on other rows that share both their points."""
    is_copy = pl.col("split").eq_missing(Split.COPY)
    placed = rows.lazy().filter(is_placed, ~is_copy)
    notices = _shared_point_notices(placed.select(COORDINATES).drop_nulls().collect())
    copies = rows.select(is_copy.sum()).item()
    if copies:
        notices.append(
            f"Copies of another row, identical in every column: {counted(copies, 'labelled row')}. Each set of copies "
            "counted once, so the radii are for distinct rows. If real queries repeat like this, give each an id."
        )
    return notices


def _shared_point_notices(points: pl.DataFrame) -> list[str]:
    hashes = points.hash_rows()
    repeats = len(points) - hashes.n_unique()
    if repeats < FEWEST_REPEATS:
        return []
    most = int(hashes.unique_counts().to_numpy().max())
    if repeats * NOTABLE < len(points) and most < NOTABLE:
        return []
    return [
        f"{repeats:,} of {counted(len(points))} repeat another row's true and resolved points (one occurs {most} "
        "times). Repeats are not independent evidence, so the radii are less sure than they look. "
        "Remove duplicates, unless real queries repeat like this."
    ]
