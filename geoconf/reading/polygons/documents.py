"""Polygons in GeoJSON, in its form of one feature a line, and in Esri's JSON."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import shapely
from shapely.geometry import shape

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import column_of
from geoconf.reading.containers.json.objects import stated_crs
from geoconf.reading.containers.json.reader import no_garbage_collection, parse_values
from geoconf.reading.containers.opening import is_json
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.text import encoding_of, open_text
from geoconf.reading.polygons.features import Features

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError)


def read(source: Source) -> Features | None:
    """None unless the file is JSON with geometries in it."""
    encoding = encoding_of(source.path, source.name)
    if not is_json(source, encoding):
        return None
    with no_garbage_collection():
        with open_text(source.path, source.name, encoding) as file:
            values = parse_values(file.read(), source.name)
        found = list(_features_in(values, None))
        shapes = [_shape(feature["geometry"]) for feature, _ in found]
    if not any(shapes):
        return None
    systems = {crs for _, crs in found}
    if len(systems) > 1:
        raise GeoconfError(
            f"{source.name} mixes the coordinate systems {listed(sorted(map(str, systems)))}. Export it in one."
        )
    columns = _columns([_attributes(feature) for feature, _ in found])
    return Features(source.name, "GeoJSON", np.array(shapes, object), columns, systems.pop())


def _features_in(value: Any, crs: str | None) -> Iterator[tuple[dict[str, Any], str | None]]:
    crs = stated_crs(value, crs)
    match value:
        case list(members) | {"features": list(members)}:
            for member in members:
                yield from _features_in(member, crs)
        case {"geometry": geometry}:
            yield value, stated_crs(geometry, crs)
        case {"coordinates": _} | {"geometries": _}:
            yield {"geometry": value}, crs


def _shape(geometry: Any) -> shapely.Geometry | None:
    try:
        if "rings" not in geometry:
            return shape(geometry)
        rings = shapely.MultiLineString(geometry["rings"])
        return shapely.build_area(shapely.node(rings))
    except MALFORMED:
        return None


def _attributes(feature: dict[str, Any]) -> dict[str, Any]:
    match feature:
        case {"properties": dict(attributes)} | {"attributes": dict(attributes)}:
            # Many writers number the features, so the file's own key is the last choice of a name.
            return attributes | {"feature_id": feature.get("id")}
    return {name: cell for name, cell in feature.items() if name not in ("type", "geometry")}


def _columns(records: list[dict[str, Any]]) -> list[pl.Series]:
    names: dict[str, None] = {}
    for record in records:
        plain = [name for name, cell in record.items() if isinstance(cell, str | int | float)]
        names |= dict.fromkeys(plain)
    return [column_of(name, [record.get(name) for record in records]) for name in names]
