"""Points on the earth as vectors from its centre, where poles and the antimeridian are nothing special."""

import numpy as np

from geoconf.arrays import Floats
from geoconf.geodesy.earth import Earth


def vectors(earth: Earth, positions: Floats) -> Floats:
    """Metres in three dimensions, for an array of (longitude, latitude)."""
    lon, lat = np.radians(positions).T
    sin_lat = np.sin(lat)
    normal = earth.equatorial_radius / np.sqrt(1 - earth.eccentricity_squared * sin_lat**2)
    from_axis = normal * np.cos(lat)
    height = normal * (1 - earth.eccentricity_squared) * sin_lat
    return np.column_stack([from_axis * np.cos(lon), from_axis * np.sin(lon), height])


def arcs(earth: Earth, chords: Floats) -> Floats:
    """The way over the ground, for straight lines through it. On the ellipsoid it is approximate."""
    diameter = 2 * earth.equatorial_radius
    return np.asarray(diameter * np.arcsin(np.minimum(chords / diameter, 1)))


def dot(one: Floats, other: Floats) -> Floats:
    """The dot products along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", one, other))
