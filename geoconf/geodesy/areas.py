"""The area of polygons whose edges are straight in longitude and latitude."""

import numpy as np
import shapely

from geoconf.arrays import Floats, Geometries
from geoconf.geodesy.earth import Earth

# On the equal-area map, an edge this short is still as good as straight.
LONGEST_EDGE_DEGREES = 0.5
WIDE_DEGREES = 2.0


def areas_km2(earth: Earth, shapes: Geometries) -> Floats:
    """Each shape's area on this earth."""
    _, south, _, north = shapely.bounds(shapes).T
    is_wide = north - south > WIDE_DEGREES
    shapes = shapes.copy()
    shapes[is_wide] = shapely.segmentize(shapes[is_wide], LONGEST_EDGE_DEGREES)

    def to_equal_area(points: Floats) -> Floats:
        lon, lat = np.radians(points).T
        return np.column_stack([lon, _height(earth, lat)])

    on_unit_earth = shapely.area(shapely.transform(shapes, to_equal_area))
    return np.asarray(on_unit_earth * (earth.equatorial_radius / 1000) ** 2)


def _height(earth: Earth, lat: Floats) -> Floats:
    """The northing of the cylindrical equal-area projection, for latitudes in radians."""
    sine = np.sin(lat)
    if not earth.flattening:
        return sine
    squared = earth.flattening * (2 - earth.flattening)
    eccentricity = np.sqrt(squared)
    terms = sine / (1 - squared * sine**2) + np.arctanh(eccentricity * sine) / eccentricity
    return np.asarray(terms * (1 - squared) / 2)
