"""Extract fields, points and coordinate systems from many JSON objects at once."""

import json
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Floats
from geoconf.model.cells import column_of
from geoconf.model.numbers import decimals
from geoconf.reading.containers.geometry import crs_name, inner_points, to_degrees

Objects = list[dict[str, Any]]

GEOMETRY_KEYS = {"type", "coordinates"}
POINT_TYPES = ("Point", "MultiPoint")
SHAPE_TYPES = ("Polygon", "MultiPolygon", "LineString", "MultiLineString", "GeometryCollection")
ESRI_KEYS = {"x", "y"}
ESRI_OPTIONAL_KEYS = {"z", "m", "spatialReference"}
# One object stands in for every missing one, to spare memory. Nothing writes to it.
NO_OBJECT: dict[str, Any] = {}
NO_POSITION = (None, None)

# One for each object, or None where none is stated.
Systems = list[str | None]

CRS_KEYS = {"spatialReference", "crs"}
FIRST_ESRI_CODE = 50_000

_crs_name = lru_cache(crs_name)


def objects_among(values: list[Any]) -> Objects:
    """Return the values, with an empty object in place of each one that is not an object."""
    return [value if isinstance(value, dict) else NO_OBJECT for value in values]


def keys_of(objects: Objects) -> list[str]:
    """Every key that any of the objects has, in the order first met."""
    return list(dict.fromkeys(chain.from_iterable(objects)))


def field_of(objects: Objects, key: str) -> list[Any]:
    """Each object's value for a key, or None. `map` keeps the loop over rows out of Python."""
    return list(map(dict.get, objects, repeat(key)))


def points_of(objects: Objects) -> tuple[Floats, Floats] | None:
    """Return the y and x of GeoJSON geometries or Esri points, or None for any other objects."""
    first = next(filter(None, objects), NO_OBJECT)
    keys = set(first)
    if keys >= GEOMETRY_KEYS and _are_geojson(field_of(objects, "type")):
        return _geojson_points(objects)
    if keys - ESRI_OPTIONAL_KEYS == ESRI_KEYS:
        return esri_points(objects)
    return None


def are_shapes(objects: Objects) -> bool:
    """Whether any of these geometries is a line or a polygon."""
    return not _are_all(field_of(objects, "type"), (*POINT_TYPES, None))


def esri_points(objects: Objects) -> tuple[Floats, Floats]:
    """The fields `y` and `x`, as numbers."""
    y = _numbers(field_of(objects, "y"))
    x = _numbers(field_of(objects, "x"))
    return y, x


def _are_geojson(kinds: list[Any]) -> bool:
    """Return whether these values of `type` are GeoJSON's, and not a geocoder's like `rooftop`."""
    return any(kind in kinds for kind in POINT_TYPES + SHAPE_TYPES) or _are_all(kinds, (None,))


def _are_all(kinds: list[Any], allowed: tuple[str | None, ...]) -> bool:
    """Return whether every value is allowed. It uses no set, because a value may be a list."""
    return sum(map(kinds.count, allowed)) == len(kinds)


def _geojson_points(objects: Objects) -> tuple[Floats, Floats]:
    if not _are_all(field_of(objects, "type"), ("Point", None)):
        texts = list(map(json.dumps, objects))
        return inner_points(shapely.from_geojson(texts, on_invalid="ignore"))
    return positions_of(field_of(objects, "coordinates"))


def positions_of(given: list[Any]) -> tuple[Floats, Floats]:
    """Return the y and x of `[x, y]` positions, with NaN for anything else."""
    positions = [at if isinstance(at, list) and len(at) > 1 else NO_POSITION for at in given]
    y = _numbers([position[1] for position in positions])
    x = _numbers([position[0] for position in positions])
    return y, x


def _numbers(values: list[Any]) -> Floats:
    column = column_of("", values)
    if column.dtype == pl.String:
        return decimals(column).to_numpy()
    return column.cast(pl.Float64, strict=False).to_numpy()


def stated_crs(holder: Any, outer: str | None = None) -> str | None:
    """Return the CRS in an object's `spatialReference` (Esri) or `crs` (GeoJSON), or else `outer`.

    `outer` is the CRS of the enclosing object, so the innermost statement holds.
    """
    match holder:
        case {"spatialReference": {"latestWkid": int(code)} | {"wkid": int(code)} | int(code)}:
            return _esri_crs(code)
        case {"spatialReference": {"wkid": str(digits)}} if digits.isdecimal():
            return _esri_crs(int(digits))
        case {"spatialReference": {"wkt": str(name)}} | {
            "crs": {"properties": {"name": str(name)}}
        }:
            return _crs_name(name)
    return outer


def each_to_degrees(y: Floats, x: Floats, systems: Systems) -> tuple[Floats, Floats]:
    """Transform points that each have their own CRS, and return latitude and longitude."""
    distinct = set(systems)
    if len(distinct) == 1:
        return to_degrees(y, x, systems[0])
    lat = y.copy()
    lon = x.copy()
    of_each = np.array(systems, dtype=object)
    for crs in distinct:
        has_it = of_each == crs
        lat[has_it], lon[has_it] = to_degrees(y[has_it], x[has_it], crs)
    return lat, lon


def _esri_crs(code: int) -> str | None:
    authority = "EPSG" if code < FIRST_ESRI_CODE else "ESRI"
    return _crs_name(f"{authority}:{code}")
