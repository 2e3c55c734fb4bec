"""Several geocoders' answers to the same rows."""

from dataclasses import dataclass, replace

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal.ground import Ground, Units

# Two errors are the same to within this share, and this many metres.
SAME_SHARE = 0.1
SAME_M = 1.0
# The share of rows that may depart from a pure loss of answers.
EXCEPTIONS = 0.05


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
