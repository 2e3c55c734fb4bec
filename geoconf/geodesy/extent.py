"""The bounding box of a set of points, for a map's first view."""

import numpy as np

from geoconf.arrays import Floats

Box = tuple[float, float, float, float]


def box_around(lat: Floats, lon: Floats, trim: float = 0.0) -> Box | None:
    """West, south, east, north. East passes 180 where that halves the width, as it does for Fiji.

    >>> box_around(np.array([-17.0, -16.0]), np.array([178.0, -179.0]))
    (178.0, -17.0, 181.0, -16.0)
    """
    is_known = ~np.isnan(lat)
    if not is_known.any():
        return None
    south, north = _ends(lat[is_known], trim)
    west, east = _ends(lon[is_known], trim)
    turned_west, turned_east = _ends(lon[is_known] % 360, trim)
    turned_width = turned_east - turned_west
    if 2 * turned_width < east - west:
        return turned_west, south, turned_east, north
    return west, south, east, north


def _ends(values: Floats, trim: float) -> tuple[float, float]:
    """Return the least and greatest value, after the share `trim` is dropped from each end."""
    low, high = np.quantile(values, [trim, 1 - trim], method="nearest")
    return float(low), float(high)
