"""The CRS that JSON states, for a whole file, a page, a line or one point. The innermost holds."""

from functools import lru_cache
from typing import Any

import numpy as np

from geoconf.arrays import Floats
from geoconf.reading.containers.geometry import crs_name, to_degrees

# One for each object, or None where none is stated.
Systems = list[str | None]

CRS_KEYS = {"spatialReference", "crs"}
FIRST_ESRI_CODE = 50_000

_crs_name = lru_cache(crs_name)


def stated_crs(holder: Any, outer: str | None = None) -> str | None:
    """The CRS that an object states, or else that of the object round it."""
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
    """Latitude and longitude, of points that each have their own CRS."""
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
