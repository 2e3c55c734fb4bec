"""Several geocoders' answers to the same rows, and which rows count as one piece of evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import islands
from geoconf.conformal.clusters import CELLS_PER_DEGREE, STRAY_SHARE, Towns

NO_PIN = -1
# A locale that reaches no further than this from its middle fits in one town's cell.
ONE_TOWN_DEGREES = 0.5 / CELLS_PER_DEGREE[-1]
# A smaller locale is stretched to this reach, or it would hold too few cells for any verdict.
LEAST_REACH_DEGREES = 6 * ONE_TOWN_DEGREES
# Villages are found as towns are, on a map this many times larger.
VILLAGE_SCALE = 8
# Two errors are the same to within this share, and this many metres.
SAME_SHARE = 0.1
SAME_M = 1.0
# The share of rows that may depart from a pure loss of answers.
EXCEPTIONS = 0.05


@dataclass(frozen=True)
class Units:
    """The pieces of evidence for one pair of geocoders."""

    towns: Towns
    # The same clusters, placed for a locale that fits in one cell, and the rows of such locales.
    villages: Towns
    is_in_one_cell: Bools
    # Rows that count singly.
    is_single: Bools

    def of_rows(self, gains: Floats) -> Ints:
        """Each row's unit, for a test of these gains. NaN rows have no say."""
        gains = np.where(self.is_single, np.nan, gains)
        units = self.towns.merged(np.where(self.is_in_one_cell, np.nan, gains))
        if self.is_in_one_cell.any():
            blocks = self.villages.in_blocks(np.where(self.is_in_one_cell, gains, np.nan))
            units = np.where(self.is_in_one_cell, -1 - blocks, units)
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
            villages=Towns(of_row, self.locale[members], *self._villages[:, members]),
            is_in_one_cell=self._reach <= ONE_TOWN_DEGREES,
            is_single=np.zeros(n_rows, np.bool_),
        )

    @cached_property
    def _villages(self) -> Floats:
        """Each row's offset, with a village that stands alone drawn into one point."""
        enlarged = (self._offsets * VILLAGE_SCALE).clip(-180, 180)
        return islands.gathered(enlarged, self.locale) / VILLAGE_SCALE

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
        reach = np.clip(self._reach, ONE_TOWN_DEGREES, LEAST_REACH_DEGREES)
        outwards = self._offsets * (LEAST_REACH_DEGREES / reach - 1)
        stretched = np.array([self.lat, self.lon]) + outwards
        return islands.gathered(stretched.clip(-180, 180), self.locale)

    def _quantile(self, values: Floats, level: float) -> Floats:
        """For each row, that of its locale."""
        ends = np.cumsum(np.bincount(self.locale))[:-1]
        by_locale = np.split(values[np.argsort(self.locale)], ends)
        quantiles = [np.quantile(local, level) for local in by_locale]
        return np.asarray(np.array(quantiles)[self.locale])


@dataclass(frozen=True)
class Answers:
    """Every geocoder's answer to every row. `errors` and `pins` have a line for each geocoder."""

    # Infinite where there is no answer, so that abstaining is the worst one.
    errors: Floats
    # The position of the first row in the locale that has the same pin, or `NO_PIN`.
    pins: Ints
    ground: Ground

    def units(self, first: int, second: int) -> Units:
        """Towns, except where the luck of towns cannot explain a difference between these two."""
        units = self.ground.units(self.pins[first], self.pins[second])
        return replace(units, is_single=_purely_lost(self.errors[first], self.errors[second]))


def _with_borrowed(pins: Ints, by: Ints) -> Ints:
    """A row without a pin takes that of a row which shares its pin in `by`."""
    has_both = (pins != NO_PIN) & (by != NO_PIN)
    # The last entry is never filled, and serves the rows that have neither pin.
    lent = np.full(len(pins) + 1, NO_PIN)
    np.maximum.at(lent, by[has_both], pins[has_both])
    return np.where(pins == NO_PIN, lent[by], pins)


def _purely_lost(one: Floats, other: Floats) -> Bools:
    """The rows that only one answers, if one geocoder is just the other less some answers. Else no row."""
    in_one, in_other = np.isfinite(one), np.isfinite(other)
    in_both = in_one & in_other
    is_lost: Bools = in_one != in_other
    gap = np.abs(one[in_both] - other[in_both])
    larger = np.maximum(one, other)[in_both]
    has_moved = gap > np.maximum(SAME_SHARE * larger, SAME_M)
    is_steady = has_moved.sum() <= EXCEPTIONS * in_both.sum()
    n_against = min(in_one[is_lost].sum(), in_other[is_lost].sum())
    is_one_way = n_against <= EXCEPTIONS * is_lost.sum()
    return is_lost if is_steady and is_one_way else np.zeros_like(is_lost)
