"""A town that stands alone is kept whole, where a grid's lines would cut it into several."""

import numpy as np

from geoconf.arrays import Floats, Ints
from geoconf.conformal.clusters import GRID_OFFSET, GRID_SIDE

# Points in touching cells of this grid are one island.
CELLS_PER_DEGREE = 16
# An island whose points lie further than this from their middle, in root mean square, is no single town.
TOWN_DEGREES = 0.2
# To the cell in the east, and to the three in the north.
STEPS = (1, GRID_SIDE - 1, GRID_SIDE, GRID_SIDE + 1)


def gathered(points: Floats, locale: Ints) -> Floats:
    """A line of latitudes and one of longitudes, with the points of each small island moved to its middle.

    >>> gathered(np.array([[0, 0.02, 5], [1, 1, 1]]), np.zeros(3, int))[0].tolist()
    [0.01, 0.01, 5.0]
    """
    island = _islands(points, locale)
    middles = np.array([_mean_over(island, axis) for axis in points])
    squares = ((points - middles) ** 2).sum(axis=0)
    is_town = _mean_over(island, squares) <= TOWN_DEGREES**2
    return np.where(is_town, middles, points)


def _mean_over(island: Ints, values: Floats) -> Floats:
    means: Floats = np.bincount(island, values) / np.bincount(island)
    return means[island]


def _islands(points: Floats, locale: Ints) -> Ints:
    from scipy.sparse import coo_array, csgraph

    row, column = ((points + GRID_OFFSET) * CELLS_PER_DEGREE).astype(np.int64)
    keys = (locale * GRID_SIDE + row) * GRID_SIDE + column
    cells, cell_of = np.unique(keys, return_inverse=True)
    neighbours = cells[:, None] + STEPS
    is_occupied = np.isin(neighbours, cells)
    starts, _ = np.nonzero(is_occupied)
    ends = np.searchsorted(cells, neighbours[is_occupied])
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(cells), len(cells)))
    _, island_of = csgraph.connected_components(links, directed=False)
    return np.asarray(island_of[cell_of], np.int64)
