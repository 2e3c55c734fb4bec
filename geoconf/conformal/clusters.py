"""Rows of one town rise and fall together, so a town is one piece of evidence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoconf.arrays import Bools, Floats, Ints

# From a neighbourhood to a city. Each grid nests in the next.
CELLS_PER_DEGREE = (64, 16, 4)
# Clusters merge when neighbours agree by this many standard deviations more than chance.
AGREEMENT = 2.0
# A locale is one city if all but a few of its pins lie this near their middle.
CITY_DEGREES, STRAY_SHARE = 0.3, 0.05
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

        A pin with one row says nothing of its town, so such pins are always joined by position.
        """
        known = ~np.isnan(changes)
        sizes = np.bincount(self.of_row, known)
        totals = np.bincount(self.of_row, np.where(known, changes, 0))
        means = np.bincount(self.locale, totals) / np.maximum(1, np.bincount(self.locale, sizes))
        residuals = totals - sizes * means[self.locale]
        clusters, is_merged = np.arange(len(sizes)), False
        for cells in self._cells:
            if _neighbours_agree(residuals, clusters, cells):
                clusters, is_merged = cells, True
        # Fine cells cut a town into pieces too few to be seen to agree, so only a lone city keeps them.
        takes_coarsest = (is_merged | (sizes <= 1)) & ~self._is_in_lone_city
        return np.where(takes_coarsest, len(sizes) + self._cells[-1], clusters)[self.of_row]

    @cached_property
    def _is_in_lone_city(self) -> Bools:
        spreads = []
        for axis in (self.lat, self.lon):
            middles = np.bincount(self.locale, axis) / np.maximum(1, np.bincount(self.locale))
            spreads.append(np.abs(axis - middles[self.locale]))
        is_outside = np.maximum(*spreads) > CITY_DEGREES
        is_lone: Bools = np.bincount(self.locale, is_outside) <= STRAY_SHARE * np.bincount(self.locale)
        return is_lone[self.locale]

    @cached_property
    def _cells(self) -> list[Ints]:
        cells = []
        for per_degree in CELLS_PER_DEGREE:
            row, column = (((axis + GRID_OFFSET) * per_degree).astype(np.int64) for axis in (self.lat, self.lon))
            keys = (self.locale << 32) + (row << 16) + column
            cells.append(np.unique(keys, return_inverse=True)[1])
        return cells


def _neighbours_agree(residuals: Floats, clusters: Ints, cells: Ints) -> bool:
    """Whether the products of clusters that share a cell sum to more than random signs would give."""
    totals = np.bincount(clusters, residuals).astype(float)
    cell_of = np.zeros(len(totals), np.int64)
    cell_of[clusters] = cells

    def sum_over_pairs(values: Floats) -> float:
        return float((np.bincount(cell_of, values) ** 2 - np.bincount(cell_of, values**2)).sum()) / 2

    chance = math.sqrt(max(0, sum_over_pairs(totals**2)))
    # The last term is for rounding, where no two clusters share a cell.
    return sum_over_pairs(totals) > AGREEMENT * chance + 1e-6
