"""The area of polygons whose edges are straight in longitude and latitude."""

from functools import partial

import numpy as np
import shapely

from geoconf.arrays import Floats, Geometries
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.rings import Rings
from geoconf.threads import in_parts

# On the equal-area map, an edge this short is still as good as straight.
LONGEST_EDGE_DEGREES = 0.5
WIDE_DEGREES = 2.0


def areas_km2(earth: Earth, shapes: Geometries) -> Floats:
    """Return each shape's area in km², measured in the cylindrical equal-area projection."""
    on_unit_earth = in_parts(partial(_on_unit_earth, earth), shapes)
    return on_unit_earth * (earth.equatorial_radius / 1000) ** 2


def _on_unit_earth(earth: Earth, shapes: Geometries) -> Floats:
    _, south, _, north = shapely.bounds(shapes).T
    is_wide = north - south > WIDE_DEGREES
    shapes = shapes.copy()
    shapes[is_wide] = shapely.segmentize(shapes[is_wide], LONGEST_EDGE_DEGREES)

    rings = Rings.of(shapes)
    lon, lat = rings.positions.T
    height = _height(earth, np.radians(lat))
    # Between each edge and the equator.
    trapezia = np.empty(len(lon))
    trapezia[:-1] = np.diff(lon) * (height[:-1] + height[1:])
    trapezia[rings.lasts] = 0
    enclosed = np.radians(np.abs(np.add.reduceat(trapezia, rings.firsts))) / 2
    signed = np.where(rings.is_shell, enclosed, -enclosed)
    return np.bincount(rings.shape_of_ring, signed).astype(float)


def _height(earth: Earth, lat: Floats) -> Floats:
    """The northing of the cylindrical equal-area projection, for latitudes in radians."""
    sine = np.sin(lat)
    if not earth.flattening:
        return sine
    squared = earth.eccentricity_squared
    eccentricity = np.sqrt(squared)
    terms = sine / (1 - squared * sine**2) + np.arctanh(eccentricity * sine) / eccentricity
    return np.asarray(terms * (1 - squared) / 2)
