"""Where the rows lie, and so which of them count as one piece of evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import islands
from geoconf.conformal.clusters import CELLS_PER_DEGREE, STRAY_SHARE, Towns
from geoconf.conformal.patches import Patches, rows_by_locale

NO_PIN = -1
# A locale that reaches no further than this from its middle fits in one town's cell.
ONE_TOWN_DEGREES = 0.5 / CELLS_PER_DEGREE[-1]
# A smaller locale is stretched to this reach, or it would hold too few cells for any verdict.
LEAST_REACH_DEGREES = 6 * ONE_TOWN_DEGREES
# A locale that is about one point is stretched no more than one of this reach, some 100 m.
POINT_DEGREES = 0.001
# In a locale that reaches further, a patch would be a region, and a lead in a region is no luck.
MOST_PATCHED_DEGREES = 1.5


@dataclass(frozen=True)
class Units:
    """The pieces of evidence for one pair of geocoders."""

    towns: Towns
    # The rows of locales that fit in one cell, which may be one city.
    is_in_one_cell: Bools
    # The rows of locales that are small enough for patches, and those patches.
    is_patched: Bools
    patches: Patches | None
    # Rows that count singly.
    is_single: Bools

    def of_rows(self, gains: Floats) -> Ints:
        """Each row's unit, for a test of these gains. NaN rows have no say."""
        gains = np.where(self.is_single, np.nan, gains)
        pins = self.towns.of_row
        towns = self.towns.merged(np.where(self.is_in_one_cell, np.nan, gains))
        units = np.where(self.is_in_one_cell, towns.max() + 1 + pins, towns)
        if self.patches:
            rows = self.is_patched
            units[rows] = -1 - self.patches.widened(pins[rows], units[rows], gains[rows])
        singles = np.abs(units).max() + 1 + np.arange(len(units))
        return np.where(self.is_single, singles, units)


@dataclass(frozen=True)
class Ground:
    """Where the rows lie: each one's locale number, from 0 without gaps, and its true point."""

    locale: Ints
    lat: Floats
    lon: Floats

    def units(self, pins: Ints, other_pins: Ints) -> Units:
        """Towns start from rows that share both pins. A row with one pin joins the others at that pin."""
        one = _with_borrowed(pins, by=other_pins)
        other = _with_borrowed(other_pins, by=one)
        n_rows = len(one)
        keys = (one + 1) * (n_rows + 1) + other + 1
        # A row that neither places stands alone.
        keys = np.where(keys == 0, -1 - np.arange(n_rows), keys)
        _, members, of_row = np.unique(keys, return_index=True, return_inverse=True)
        return Units(
            towns=Towns(of_row, self.locale[members], *self._positions[:, members]),
            is_in_one_cell=self._reach <= ONE_TOWN_DEGREES,
            is_patched=self._is_patched,
            patches=self._patches,
            is_single=np.zeros(n_rows, np.bool_),
        )

    @cached_property
    def _is_patched(self) -> Bools:
        return self._reach <= MOST_PATCHED_DEGREES

    @cached_property
    def _patches(self) -> Patches | None:
        rows = self._is_patched
        if not rows.any():
            return None
        return Patches.of(self._positions[:, rows], self.locale[rows])

    @cached_property
    def _offsets(self) -> Floats:
        """In degrees north and east of the locale's middle."""
        return np.array([each - self._quantile(each, 0.5) for each in (self.lat, self.lon)])

    @cached_property
    def _reach(self) -> Floats:
        """How far from its middle each row's locale reaches, but for a few strays."""
        return self._quantile(np.abs(self._offsets).max(axis=0), 1 - STRAY_SHARE)

    @cached_property
    def _positions(self) -> Floats:
        """Where each row lies on the grid of towns."""
        reach = np.clip(self._reach, POINT_DEGREES, LEAST_REACH_DEGREES)
        outwards = self._offsets * (LEAST_REACH_DEGREES / reach - 1)
        stretched = np.array([self.lat, self.lon]) + outwards
        return islands.gathered(stretched.clip(-180, 180), self.locale)

    def _quantile(self, values: Floats, level: float) -> Floats:
        """For each row, that of its locale."""
        quantiles = [np.quantile(values[rows], level) for rows in rows_by_locale(self.locale)]
        return np.asarray(np.array(quantiles)[self.locale])


def _with_borrowed(pins: Ints, by: Ints) -> Ints:
    """A row without a pin takes that of a row which shares its pin in `by`."""
    has_both = (pins != NO_PIN) & (by != NO_PIN)
    # The last entry is never filled, and serves the rows that have neither pin.
    lent = np.full(len(pins) + 1, NO_PIN)
    np.maximum.at(lent, by[has_both], pins[has_both])
    return np.where(pins == NO_PIN, lent[by], pins)
