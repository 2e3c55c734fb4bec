"""The page's columns for polygons. Only those in use are packed."""

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Floats, Geometries
from geoconf.writing.web.map.content import ShownZones
from geoconf.writing.web.map.outlines import Outlines

UNITS_A_DEGREE = 1e7


def outline_columns(shapes: Geometries, prefix: str) -> dict[str, pl.Series]:
    """Return the columns that polygon.js reads: counts of rings and vertices, and the coordinates."""
    outlines = Outlines.of(shapes)
    return {
        f"{prefix}Rings": pl.Series(outlines.rings_a_polygon),
        f"{prefix}Vertices": pl.Series(outlines.vertices_a_ring),
        f"{prefix}LatStep": _steps(outlines.points.imag),
        f"{prefix}LonStep": _steps(outlines.points.real),
    }


def zone_columns(zones: ShownZones) -> dict[str, pl.Series]:
    """Each zone's outline and name, and where the name is written."""
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(zones.shapes)).T
    names = {"zoneName": zones.names, "zoneNameLat": pl.Series(lat), "zoneNameLon": pl.Series(lon)}
    return names | outline_columns(zones.shapes, "zone")


def _steps(degrees: Floats) -> pl.Series:
    """Encode degrees to compress well: as differences, zigzag-encoded, with their bytes shuffled."""
    units = np.rint(degrees * UNITS_A_DEGREE).astype(np.int32)
    steps = np.diff(units, prepend=np.int32(0))
    zigzag = (steps << 1) ^ (steps >> 31)
    planes = zigzag.astype("<i4").view(np.uint8).reshape(-1, 4).T
    return pl.Series(planes.ravel())
