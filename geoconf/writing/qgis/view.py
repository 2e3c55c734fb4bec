"""What a QGIS project shows when it opens."""

import math

from geoconf.geodesy.extent import Box

MERCATOR = 3857
DEGREES = 4326
MERCATOR_RADIUS_M = 6_378_137
MERCATOR_LAST_LATITUDE = 85
MARGIN_SHARE = 0.05
# Even a single point gets the margin of a box this wide.
NARROWEST_DEGREES = 0.2


def view_of(box: Box) -> tuple[int, Box]:
    """An EPSG code, and the box with a margin in that system.

    It is Web Mercator, where circles are round, unless the data lies too near a pole for it.

    >>> view_of((0, 80, 20, 88))
    (4326, (-1.0, 79.0, 21.0, 89.0))
    """
    west, south, east, north = _with_margin(_larger_side(box))
    _, lowest, _, highest = box
    if lowest < -MERCATOR_LAST_LATITUDE or highest > MERCATOR_LAST_LATITUDE:
        return DEGREES, (west, south, east, north)
    return MERCATOR, (_metres(west), _northing(south), _metres(east), _northing(north))


def _larger_side(box: Box) -> Box:
    """Of a box that crosses the antimeridian, since QGIS does not wrap the world round."""
    west, south, east, north = box
    if east <= 180:
        return box
    if 180 - west > east - 180:
        return west, south, 180, north
    return -180, south, east - 360, north


def _with_margin(box: Box) -> Box:
    west, south, east, north = box
    size = max(east - west, north - south, NARROWEST_DEGREES)
    margin = MARGIN_SHARE * size
    west = max(west - margin, -180)
    east = min(east + margin, 180)
    return west, south - margin, east, north + margin


def _metres(degrees: float) -> float:
    return MERCATOR_RADIUS_M * math.radians(degrees)


def _northing(latitude: float) -> float:
    latitude = max(-MERCATOR_LAST_LATITUDE, min(MERCATOR_LAST_LATITUDE, latitude))
    stretched = math.asinh(math.tan(math.radians(latitude)))
    return _metres(math.degrees(stretched))
