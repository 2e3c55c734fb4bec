"""Where pins lie, as cells of a grid. Each coarser grid joins four by four cells of the one before."""

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.table.fields import RESOLVED

FINEST_PER_DEGREE = 32
GRIDS = 5
# A cell's number is its row times this, plus its column.
ROW_LENGTH = 2**14
MOST_CELLS = 2_000
# The finest cells are 3.5 km wide, and are kept only where each holds several rows.
ROWS_PER_FINEST_CELL = 5


def pin_cell(grid: pl.Expr) -> pl.Expr:
    """The cell of a row's resolved point in this grid, where 0 is the finest."""
    per_degree = FINEST_PER_DEGREE / pl.lit(4.0).pow(grid)
    from_south = pl.col(RESOLVED.lat) + 90
    from_west = pl.col(RESOLVED.lon) + 180
    row = (from_south * per_degree).cast(pl.Int64)
    column = (from_west * per_degree).cast(pl.Int64)
    return row * ROW_LENGTH + column


def coarser(cells: Ints) -> Ints:
    """The cells of the next grid that hold these."""
    row, column = np.divmod(cells, ROW_LENGTH)
    return np.asarray(row // 4 * ROW_LENGTH + column // 4)


def grid_for(finest_cells: Ints, n_rows: int) -> int:
    """The finest grid whose counts are coarse enough to store, for rows that lie in these distinct cells."""
    cells = finest_cells
    for grid in range(GRIDS - 1):
        too_sparse = grid == 0 and len(cells) * ROWS_PER_FINEST_CELL > n_rows
        if len(cells) <= MOST_CELLS and not too_sparse:
            return grid
        cells = np.unique(coarser(cells))
    return GRIDS - 1
