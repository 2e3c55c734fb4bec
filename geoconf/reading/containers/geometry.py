"""Convert geometries and projected coordinates to latitude and longitude.

pyproj is imported only where it is used, since most inputs are in degrees and it is slow to load.
"""

from contextlib import suppress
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
# Its hexadecimal EWKB has a byte order, a type with flags, and then any SRID.
HEX_WKB = r"(?i)^(?:010[1-6]0000[02468ace]0|00[02468ace]000000[1-6])[0-9a-f]{8,}$"
HEX_SRID = r"(?i)^(?:01..0000[26ae]0|00[26ae]00000..)([0-9a-f]{8})"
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
# The semi-axes of WGS 84 in metres. Those of GRS 80 differ by 0.1 mm.
WGS84_AXES = (6_378_137.0, 6_356_752.314)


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
    """Return a cached transformer between two CRSs. It takes and returns x before y.

    Every point and layer is transformed by one of these. Where PROJ knows no shift between two
    datums, its "ballpark" transform applies none, which can be wrong by hundreds of metres. That is
    refused, unless both datums are on the ellipsoid of WGS 84 or GRS 80.
    """
    import pyproj

    systems = parse_crs(crs), parse_crs(target)
    old = [system for system in systems if not _has_axes(system, WGS84_AXES)]
    try:
        return pyproj.Transformer.from_crs(*systems, always_xy=True, allow_ballpark=not old)
    except pyproj.exceptions.ProjError as error:
        if old and old[0].datum and old[0].ellipsoid:
            major, minor = _axes(old[0])
            raise GeoconfError(
                f'PROJ knows no shift to WGS 84 from the datum "{old[0].datum.name}" (ellipsoid '
                f"{old[0].ellipsoid.name}), so points could land hundreds of metres off. Give --crs "
                "any projected system with the right datum: its EPSG code, or a PROJ string like "
                f"'+proj=tmerc +a={major:.3f} +b={minor:.3f} +towgs84=X,Y,Z'. Or convert the file to "
                "WGS 84 in a GIS."
            ) from error
        raise GeoconfError(
            f"{crs[:80]} cannot be turned into degrees. Name a CRS like EPSG:2056."
        ) from error


def with_datum(stated: str | None, asked: str | None, source: str) -> str | None:
    """Return a file's CRS, with the datum of `--crs` if its own cannot be converted.

    The file keeps its projection. A `--crs` on another ellipsoid must be meant for another file. A
    geographic one is refused, since it would also shift every column of degrees in the run.
    """
    if stated is None or stated in DEGREES:
        return stated
    try:
        transformer(stated)
    except GeoconfError as error:
        own, given = parse_crs(stated), parse_crs(asked or DEGREES[0])
        if asked is None:
            raise GeoconfError(f"{source}: {error}") from error
        base = given.geodetic_crs
        if base is None or not (given.is_projected and _has_axes(own, _axes(given))):
            raise GeoconfError(
                f"{source}: --crs {asked[:80]} is not a projected system on this file's ellipsoid. {error}"
            ) from error
        definition = own.to_json_dict()
        definition.pop("id", None)
        if given.is_bound:
            definition = given.to_json_dict() | {"source_crs": definition}
        elif own.is_projected:
            definition["base_crs"] = base.to_json_dict()
        else:
            definition = base.to_json_dict()
        return parse_crs(definition).to_wkt()
    return stated


def datum_error_m(crs: str | None, lat: float, lon: float) -> float:
    """Return the accuracy that PROJ states for its transform from `crs` at a place, or 0 for none."""
    if crs is None or crs in DEGREES:
        return 0.0
    import pyproj

    operation = transformer(crs)
    if operation.accuracy < 0:
        # PROJ chooses among several transforms by where the point is.
        operation.transform(*operation.transform(lon, lat, direction="INVERSE"))
        with suppress(pyproj.exceptions.ProjError):
            operation = operation.get_last_used_operation()
    return max(operation.accuracy, 0.0)


def _axes(system: "pyproj.CRS") -> tuple[float, float]:
    shape = system.ellipsoid
    return (shape.semi_major_metre, shape.semi_minor_metre) if shape else (np.nan, np.nan)


def _has_axes(system: "pyproj.CRS", axes: tuple[float, float]) -> bool:
    return bool(np.allclose(_axes(system), axes, rtol=0, atol=0.01))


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


def stated_srids(cells: pl.Series) -> set[int]:
    """Return the SRIDs that cells of WKT or hexadecimal EWKB state. PostGIS writes 0 for none."""
    headers = pl.DataFrame({"order": cells.str.head(2), "code": cells.str.extract(HEX_SRID)})
    in_hex = {
        int.from_bytes(bytes.fromhex(code), "little" if order == "01" else "big")
        for order, code in headers.drop_nulls().unique().iter_rows()
    }
    in_wkt = cells.str.extract(SRID).cast(pl.Int64, strict=False).drop_nulls().unique()
    return in_hex.union(in_wkt) - {0}
