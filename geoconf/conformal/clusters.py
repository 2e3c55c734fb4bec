"""Rows of one town rise and fall together, so a town is one piece of evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoconf.arrays import Floats, Ints

# From a neighbourhood to a city. Each grid nests in the next.
CELLS_PER_DEGREE = (64, 16, 4)
# Clusters merge when neighbours agree by this many standard deviations more than chance.
AGREEMENT = 2.0
# Keeps round coordinates off the grid's lines.
GRID_OFFSET = 180.113


@dataclass(frozen=True)
class Towns:
    """Each row's cluster, numbered from 0 without gaps; and each cluster's locale number and position."""

    of_row: Ints
    locale: Ints
    lat: Floats
    lon: Floats

    def merged(self, changes: Floats) -> Ints:
        """Each row's cluster, after joining neighbours whose `changes` go together. NaN rows have no say.

        This finds the towns of a resolver that gives each row its own pin.
        """
        known = ~np.isnan(changes)
        sizes = np.bincount(self.of_row, known)
        totals = np.bincount(self.of_row, np.where(known, changes, 0))
        means = np.bincount(self.locale, totals) / np.maximum(1, np.bincount(self.locale, sizes))
        residuals = totals - sizes * means[self.locale]
        clusters = np.arange(len(sizes))
        if not residuals.any():
            return self.of_row
        for per_degree in CELLS_PER_DEGREE:
            cells = self._cells[per_degree]
            if _neighbours_agree(residuals, clusters, cells):
                clusters = cells
        return clusters[self.of_row]

    @cached_property
    def _cells(self) -> dict[int, Ints]:
        cells = {}
        for per_degree in CELLS_PER_DEGREE:
            row, column = (((axis + GRID_OFFSET) * per_degree).astype(np.int64) for axis in (self.lat, self.lon))
            keys = (self.locale << 32) + (row << 16) + column
            cells[per_degree] = np.unique(keys, return_inverse=True)[1]
        return cells


def _neighbours_agree(residuals: Floats, clusters: Ints, cells: Ints) -> bool:
    """Whether the products of clusters that share a cell sum to more than random signs would give."""
    totals = np.bincount(clusters, residuals)
    cell_of = np.zeros(len(totals), np.int64)
    cell_of[clusters] = cells

    def sum_over_pairs(values: Floats) -> float:
        return float((np.bincount(cell_of, values) ** 2 - np.bincount(cell_of, values**2)).sum()) / 2

    return sum_over_pairs(totals) > AGREEMENT * max(0, sum_over_pairs(totals**2)) ** 0.5 + 1e-6
