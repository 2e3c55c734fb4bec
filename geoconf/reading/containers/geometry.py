"""Convert geometries and projected coordinates to latitude and longitude.

pyproj is imported only where it is used, since most inputs are in degrees and it is slow to load.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Bools, Floats, Geometries
from geoconf.errors import GeoconfError

if TYPE_CHECKING:
    import pyproj

# PostGIS writes the EPSG code ahead of WKT.
SRID = r"(?i)^SRID=(\d+);"
DEGREES = ("EPSG:4326", "OGC:CRS84")
# No-data values. Scripts write a pair of these, or 0,0 or -1,-1, for a row with no point.
NO_DATA = (
    99.0, 999.0, 9999.0, 99999.0, 999999.0, 99.99, 999.9, 999.99, 9999.9, 9999.99,
    -99.0, -999.0, -9999.0, -99999.0, -999999.0, -99.99, -999.9, -999.99, -9999.9, -9999.99,
    -32768.0, -2147483648.0,
)  # fmt: skip
# Grids are used a little beyond their stated area, and some countries stretch one UTM zone over all their land.
MARGIN_DEGREES = 2
UTM_MARGIN_DEGREES = 12


def parse_crs(given: Any) -> "pyproj.CRS":
    """Return the `pyproj.CRS` for a code, WKT or PROJJSON, or raise a `GeoconfError`."""
    import pyproj

    try:
        return pyproj.CRS.from_user_input(given)
    except pyproj.exceptions.CRSError as error:
        shown = str(given)[:80]
        raise GeoconfError(
            f"{shown} is not a known coordinate system. Name one like EPSG:2056."
        ) from error


def crs_name(given: Any) -> str | None:
    """Return a CRS's code, or else its full definition. A missing or undefined CRS gives None."""
    if not given:
        return None
    crs = parse_crs(given)
    if crs.is_engineering or crs.name.lower().startswith("undefined"):
        return None
    return crs.to_string()


@lru_cache
def transformer(crs: str, target: str = DEGREES[0]) -> "pyproj.Transformer":
    """Return a cached transformer between two CRSs. It takes and returns x before y."""
    import pyproj

    try:
        return pyproj.Transformer.from_crs(parse_crs(crs), parse_crs(target), always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise GeoconfError(
            f"{crs[:80]} cannot be turned into degrees. Name a CRS like EPSG:2056."
        ) from error


def to_degrees(y: Floats, x: Floats, crs: str | None) -> tuple[Floats, Floats]:
    """Transform coordinates in `crs` to WGS 84, and return latitude and longitude.

    Two kinds of row are left unchanged: no-data values such as 0,0, which later count as
    abstentions, and rows that are already in degrees although `crs` is projected.
    """
    if crs is None or crs in DEGREES:
        return y, x
    lon, lat = transformer(crs).transform(x.copy(), y.copy())
    unchanged = np.isnan(x) | np.isnan(y) | _is_no_data_point(y, x)
    could_be_degrees = (np.abs(y) <= 90) & (np.abs(x) <= 180)
    if could_be_degrees.any() and parse_crs(crs).is_projected:
        # A few grids have their origin inside their own area.
        is_near_origin = in_area_of_use(lat, lon, crs) & ~in_area_of_use(y, x, crs)
        unchanged |= could_be_degrees & ~is_near_origin
    lat = np.where(unchanged, y, lat)
    lon = np.where(unchanged, x, lon)
    return lat, lon


def in_area_of_use(lat: Floats, lon: Floats, crs: str) -> Bools:
    """Return whether each point is in the CRS's area of use, widened by a few degrees."""
    system = parse_crs(crs)
    is_finite = np.isfinite(lat) & np.isfinite(lon)
    if system.area_of_use is None:
        return is_finite
    west, south, east, north = system.area_of_use.bounds
    if east < west:
        east += 360
    margin = UTM_MARGIN_DEGREES if system.utm_zone else MARGIN_DEGREES
    eastward = (np.where(is_finite, lon, 0) - west + margin) % 360
    fits_lon = eastward <= east - west + 2 * margin
    fits_lat = (lat >= south - MARGIN_DEGREES) & (lat <= north + MARGIN_DEGREES)
    return is_finite & fits_lat & fits_lon


def _is_no_data_point(y: Floats, x: Floats) -> Bools:
    is_no_data = np.isin(y, NO_DATA) & np.isin(x, NO_DATA)
    is_zero_or_minus_one = (x == y) & np.isin(x, (0, -1))
    marks: Bools = is_no_data | is_zero_or_minus_one
    return marks


def inner_points(geometries: Geometries) -> tuple[Floats, Floats]:
    """Return the y and x of each geometry, with NaN where it is empty or missing.

    A line or polygon is represented by a point that lies on it (`shapely.point_on_surface`).
    """
    points = geometries.copy()
    points[shapely.is_empty(points)] = None
    is_shape = shapely.get_type_id(points) > shapely.GeometryType.POINT
    points[is_shape] = shapely.point_on_surface(points[is_shape])
    return shapely.get_y(points), shapely.get_x(points)


def holds_shapes(geometries: Geometries) -> bool:
    """Return whether any geometry is a line or a polygon."""
    return bool(np.any(shapely.get_dimensions(geometries) > 0))


def point_columns(name: str, y: Floats, x: Floats, crs: str | None) -> list[pl.Series]:
    """Transform points in `crs` to degrees, and return the columns NAME_lat and NAME_lon."""
    lat, lon = to_degrees(y, x, crs)
    return [
        pl.Series(f"{name}_lat", lat, nan_to_null=True),
        pl.Series(f"{name}_lon", lon, nan_to_null=True),
    ]


def from_wkb(wkb: Any) -> Geometries:
    """Parse an Arrow array of WKB into shapely geometries, with None for any that cannot be read."""
    return np.asarray(shapely.from_wkb(wkb.to_numpy(zero_copy_only=False), on_invalid="fix"))
