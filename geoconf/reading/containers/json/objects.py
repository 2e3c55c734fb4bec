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
from geoconf.model.numbers import decimals, is_failure_word
from geoconf.reading.containers.geometry import crs_name, inner_points, point_columns, to_degrees

Objects = list[dict[str, Any]]
# The y and the x of each point, as the file has them.
Axes = tuple[list[Any], list[Any]]

GEOMETRY_KEYS = {"type", "coordinates"}
POINT_TYPES = ("Point", "MultiPoint")
SHAPE_TYPES = ("Polygon", "MultiPolygon", "LineString", "MultiLineString", "GeometryCollection")
ESRI_KEYS = {"x", "y"}
ESRI_OPTIONAL_KEYS = {"z", "m", "spatialReference"}
# One object stands in for every missing one, to spare memory. Nothing writes to it.
NO_OBJECT: dict[str, Any] = {}
UNREADABLE_SHAPE = ("a broken geometry", "a broken geometry")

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


def points_of(values: list[Any]) -> Axes | None:
    """Return the y and x of GeoJSON geometries or Esri points, or None for any other objects."""
    objects = objects_among(values)
    keys = set(next(filter(None, objects), NO_OBJECT))
    kinds = field_of(objects, "type")
    # A geocoder's own `type` is a word like `rooftop`.
    is_geojson = any(kind in kinds for kind in POINT_TYPES + SHAPE_TYPES) or not any(kinds)
    if keys >= GEOMETRY_KEYS and is_geojson:
        y, x = positions_of(field_of(objects, "coordinates"))
        if kinds.count("Point") + kinds.count(None) < len(kinds):
            _reduce_shapes(objects, y, x)
    elif keys - ESRI_OPTIONAL_KEYS == ESRI_KEYS:
        y, x = field_of(objects, "y"), field_of(objects, "x")
    else:
        return None
    if str in set(map(type, values)):
        for at, value in enumerate(values):
            if isinstance(value, str):
                y[at], x[at] = _position(value)
    return y, x


def are_shapes(objects: Objects) -> bool:
    """Whether any of these geometries is a line or a polygon."""
    kinds = field_of(objects, "type")
    return any(kind in kinds for kind in SHAPE_TYPES)


def _reduce_shapes(objects: Objects, y: list[Any], x: list[Any]) -> None:
    """Give each geometry that is not a point the y and x of a point on it."""
    others = [at for at, each in enumerate(objects) if each.get("type") not in ("Point", None)]
    shapes = shapely.from_geojson([json.dumps(objects[at]) for at in others], on_invalid="ignore")
    for at, shape, north, east in zip(others, shapes, *inner_points(shapes), strict=True):
        y[at], x[at] = (float(north), float(east)) if shape is not None else UNREADABLE_SHAPE


def positions_of(given: list[Any]) -> Axes:
    """Return the y and x of `[x, y]` positions."""
    positions = [at if isinstance(at, list) and len(at) > 1 else _position(at) for at in given]
    return [position[1] for position in positions], [position[0] for position in positions]


def _position(given: Any) -> tuple[Any, Any]:
    """What is not a pair stands for both halves, in brackets so that it never reads as a number."""
    if not given:
        return None, None
    is_word = isinstance(given, str) and not any(map(str.isdigit, given))
    text = given if is_word else json.dumps([given])
    return text, text


def degree_columns(name: str, points: Axes, systems: Systems) -> list[pl.Series]:
    """Return the columns NAME_lat and NAME_lon. Unreadable text stays, so that its row is invalid."""
    given = [column_of("", axis) for axis in points]
    y, x = (decimals(axis) if axis.dtype == pl.String else axis for axis in given)
    lat, lon = _each_to_degrees(
        y.cast(pl.Float64).to_numpy(), x.cast(pl.Float64).to_numpy(), systems
    )
    columns = point_columns(name, lat, lon, None)
    for at, cells in enumerate(given):
        if cells.dtype == pl.String:
            is_unread = columns[at].is_null() & (cells != "") & ~is_failure_word(cells)
            if is_unread.any():
                text = cells.zip_with(is_unread.fill_null(False), columns[at].cast(pl.String))
                columns[at] = text.alias(columns[at].name)
    return columns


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


def _each_to_degrees(y: Floats, x: Floats, systems: Systems) -> tuple[Floats, Floats]:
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
