"""The direction from one point to another, as a vector and in words."""

import math

import numpy as np

from geoconf.arrays import Floats
from geoconf.geodesy.earth import wrapped

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def directions(lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> tuple[Floats, Floats]:
    """Return the east and north parts of the unit vector along which each great circle sets out.

    Both are 0 between a point and itself. They are good to about six digits.
    """
    # Sines are several times faster in single precision. Each angle is formed before it is rounded,
    # so that near points and points near a pole lose no digits.
    here, from_pole, up, apart = (
        np.radians(angle).astype(np.float32)
        for angle in (lat1, 90 - np.abs(lat2), lat2 - lat1, wrapped(lon2 - lon1))
    )
    width = np.sin(from_pole)
    east = (np.sin(apart) * width).astype(float)
    north = (np.sin(up) + 2 * np.sin(here) * width * np.sin(apart / 2) ** 2).astype(float)
    length = np.sqrt(east * east + north * north)
    length[length == 0] = 1
    return east / length, north / length


def compass_point(east: float, north: float) -> str:
    """Return the nearest of the eight points of the compass.

    >>> compass_point(-3, 4), compass_point(0, -1)
    ('north-west', 'south')
    """
    return COMPASS[round(math.degrees(math.atan2(east, north)) / 45) % len(COMPASS)]
