"""The direction from one point to another, as a vector and in words."""

import math

import numpy as np

from geoconf.arrays import Floats

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def directions(lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> tuple[Floats, Floats]:
    """Return the east and north parts of the unit vector along which each great circle sets out.

    Both are 0 between a point and itself.
    """
    here, there, apart = np.radians(lat1), np.radians(lat2), np.radians(lon2 - lon1)
    width = np.cos(there)
    east = np.sin(apart) * width
    north = np.cos(here) * np.sin(there) - np.sin(here) * width * np.cos(apart)
    length = np.sqrt(east * east + north * north)
    length[length == 0] = 1
    return east / length, north / length


def compass_point(east: float, north: float) -> str:
    """Return the nearest of the eight points of the compass.

    >>> compass_point(-3, 4), compass_point(0, -1)
    ('north-west', 'south')
    """
    return COMPASS[round(math.degrees(math.atan2(east, north)) / 45) % len(COMPASS)]
