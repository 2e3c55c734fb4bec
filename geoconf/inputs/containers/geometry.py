"""Geometries and projected coordinates as latitude and longitude.

pyproj is imported only where it is used, since most inputs are in degrees and it is slow to load.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Floats, Geometries
from geoconf.errors import GeoconfError

if TYPE_CHECKING:
    import pyproj

DEGREES = ("EPSG:4326", "OGC:CRS84")
# Geocoders write 0,0 or -1,-1 for a row that they could not place.
FAILURE_MARKS = (0, -1)


def parse_crs(given: Any) -> "pyproj.CRS":
    """Anything that pyproj takes for a CRS, or a refusal."""
    import pyproj

    try:
        return pyproj.CRS.from_user_input(given)
    except pyproj.exceptions.CRSError as error:
        shown = str(given)[:80]
        raise GeoconfError(
            f"{shown} is not a known coordinate system. Name one like EPSG:2056."
        ) from error


def crs_name(given: Any) -> str | None:
    """A CRS's code or full definition; None where a file says that it has none."""
    if not given:
        return None
    crs = parse_crs(given)
    if crs.is_engineering or crs.name.lower().startswith("undefined"):
        return None
    return crs.to_string()


@lru_cache
def _transformer(crs: str) -> "pyproj.Transformer":
    import pyproj

    try:
        return pyproj.Transformer.from_crs(parse_crs(crs), 4326, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise GeoconfError(
            f"{crs[:80]} cannot be turned into degrees. Name a CRS like EPSG:2056."
        ) from error


def to_degrees(y: Floats, x: Floats, crs: str | None) -> tuple[Floats, Floats]:
    """Latitude and longitude. The failure marks 0,0 and -1,-1 stay what they are."""
    if crs is None or crs in DEGREES:
        return y, x
    lon, lat = _transformer(crs).transform(x.copy(), y.copy())
    is_missing = np.isnan(x) | np.isnan(y)
    is_mark = (x == y) & np.isin(x, FAILURE_MARKS)
    unchanged = is_missing | is_mark
    lat = np.where(unchanged, y, lat)
    lon = np.where(unchanged, x, lon)
    return lat, lon


def inner_points(geometries: Geometries) -> tuple[Floats, Floats]:
    """The y and x of each point, or of a point inside each other shape; NaN where empty."""
    points = geometries.copy()
    points[shapely.is_empty(points)] = None
    is_shape = shapely.get_type_id(points) > shapely.GeometryType.POINT
    points[is_shape] = shapely.point_on_surface(points[is_shape])
    return shapely.get_y(points), shapely.get_x(points)


def point_columns(name: str, y: Floats, x: Floats, crs: str | None) -> list[pl.Series]:
    """The columns NAME_lat and NAME_lon, in degrees."""
    lat, lon = to_degrees(y, x, crs)
    return [
        pl.Series(f"{name}_lat", lat, nan_to_null=True),
        pl.Series(f"{name}_lon", lon, nan_to_null=True),
    ]


def wkb_columns(name: str, wkb: Any, crs: str | None) -> list[pl.Series]:
    """The `point_columns` of an Arrow array of WKB."""
    cells = wkb.to_numpy(zero_copy_only=False)
    geometries = shapely.from_wkb(cells, on_invalid="fix")
    y, x = inner_points(geometries)
    return point_columns(name, y, x, crs)
