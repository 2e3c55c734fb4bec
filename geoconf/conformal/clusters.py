"""Rows of one town rise and fall together, so a town is one piece of evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoconf.arrays import Bools, Floats, Ints

# From a neighbourhood to a city. Each grid nests in the next.
CELLS_PER_DEGREE = (64, 16, 4)
# Clusters merge when neighbours agree by this many standard deviations more than chance.
AGREEMENT = 2.0
# A locale is one city if all but a few of its pins lie this near their middle.
CITY_DEGREES = 0.3
STRAY_SHARE = 0.05
# Keeps round coordinates off the grid's lines.
GRID_OFFSET = 180.113
# No grid has this many rows or columns.
GRID_SIDE = 2**16
# What sums may leave over where no two clusters share a cell.
ROUNDING = 1e-6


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
        sizes, residuals = self._residuals(changes)
        clusters = np.arange(len(sizes))
        is_merged = False
        for cells in self._grids:
            if _neighbours_agree(residuals, clusters, cells):
                clusters = cells
                is_merged = True

        # Fine cells cut a town into pieces too few to be seen to agree, so only a lone city keeps them.
        takes_coarsest = (is_merged | (sizes <= 1)) & ~self._is_in_lone_city
        coarsest = len(sizes) + self._grids[-1]
        return np.where(takes_coarsest, coarsest, clusters)[self.of_row]

    def _residuals(self, changes: Floats) -> tuple[Floats | Ints, Floats]:
        """For each cluster, its rows that have a say, and how far their total is from its locale's rate."""
        has_a_say = ~np.isnan(changes)
        sizes = np.bincount(self.of_row, has_a_say)
        totals = np.bincount(self.of_row, np.where(has_a_say, changes, 0))
        return sizes, totals - sizes * self._locale_mean(totals, sizes)

    def _locale_mean(self, totals: Floats | Ints, sizes: Floats | Ints | None = None) -> Floats:
        """For each cluster, its locale's total over its locale's size. A size is 1 unless given."""
        locale_totals = np.bincount(self.locale, totals)
        locale_sizes = np.bincount(self.locale, sizes)
        means: Floats = locale_totals / np.maximum(1, locale_sizes)
        return means[self.locale]

    @cached_property
    def _is_in_lone_city(self) -> Bools:
        north = np.abs(self.lat - self._locale_mean(self.lat))
        east = np.abs(self.lon - self._locale_mean(self.lon))
        is_stray = np.maximum(north, east) > CITY_DEGREES
        n_strays = np.bincount(self.locale, is_stray)
        is_lone_city: Bools = n_strays <= STRAY_SHARE * np.bincount(self.locale)
        return is_lone_city[self.locale]

    @cached_property
    def _grids(self) -> list[Ints]:
        return [self._cells(per_degree) for per_degree in CELLS_PER_DEGREE]

    def _cells(self, per_degree: int) -> Ints:
        """Each cluster's cell, numbered without gaps. No cell spans two locales."""
        row = _grid_line(self.lat, per_degree)
        column = _grid_line(self.lon, per_degree)
        keys = (self.locale * GRID_SIDE + row) * GRID_SIDE + column
        _, cells = np.unique(keys, return_inverse=True)
        return cells


def _grid_line(degrees: Floats, per_degree: int) -> Ints:
    return ((degrees + GRID_OFFSET) * per_degree).astype(np.int64)


def agreement(residuals: Floats, clusters: Ints, cells: Ints, part: Ints) -> Floats:
    """In each part, by how many standard deviations clusters that share a cell agree beyond chance.

    The four arrays are alike in length. Clusters nest in cells, and cells in parts.
    """
    totals = np.bincount(clusters, residuals).astype(float)
    cell_of = _containing(clusters, cells)
    part_of = _containing(cells, part)
    products = np.bincount(part_of, _sums_over_pairs(totals, cell_of))
    variance = np.bincount(part_of, _sums_over_pairs(totals**2, cell_of))
    by_chance: Floats = np.sqrt(variance.clip(0)) + ROUNDING
    return products / by_chance


def _neighbours_agree(residuals: Floats, clusters: Ints, cells: Ints) -> bool:
    """Over all the locales together."""
    (overall,) = agreement(residuals, clusters, cells, np.zeros_like(cells))
    return bool(overall > AGREEMENT)


def _containing(inner: Ints, outer: Ints) -> Ints:
    """For each number of `inner`, the one of `outer` that holds it."""
    outer_of = np.zeros(inner.max() + 1, np.int64)
    outer_of[inner] = outer
    return outer_of


def _sums_over_pairs(values: Floats, cells: Ints) -> Floats:
    """For each cell, the sum of the products of every two of its values."""
    sums = np.bincount(cells, values)
    squares = np.bincount(cells, values**2)
    return np.asarray((sums**2 - squares) / 2, float)
