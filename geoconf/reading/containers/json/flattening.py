"""Flatten nested JSON objects to columns that are named by their paths, like `address.city`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.model.cells import column_of, valid_text
from geoconf.reading.containers import table
from geoconf.reading.containers.json.objects import (
    CRS_KEYS,
    ESRI_KEYS,
    Axes,
    Objects,
    Systems,
    are_shapes,
    degree_columns,
    field_of,
    keys_of,
    objects_among,
    points_of,
    positions_of,
    stated_crs,
)
from geoconf.reading.containers.table import RESULT
from geoconf.reading.dialects import DIALECTS

# Keys that add nothing to the names of the fields under them.
TRANSPARENT_KEYS = ("properties", "attributes")
POSITION_PATHS = {RESULT + path for each in DIALECTS for path in each.positions}
WORD_LIST_PATHS = {RESULT + path for each in DIALECTS for path in each.word_lists}
# The key of each point that has its latitude first, with the key beside it that marks its geocoder.
LATITUDE_FIRST = {
    each.latitude_first: each.signature[0] for each in DIALECTS if each.latitude_first
}
# A result lies in a list, in a record.
RESULT_DEPTH = 3

CrsFor = Callable[[str | None], str | None]


@dataclass(frozen=True)
class Level:
    """A position in the nested objects: its column prefix and depth, and each object's CRS."""

    prefix: str
    depth: int
    systems: Systems

    def inside(self, key: str) -> "Level":
        """Return the level of the objects under `key`."""
        prefix = self.prefix
        if key not in TRANSPARENT_KEYS:
            prefix += valid_text(key) + "."
        return Level(prefix, self.depth + 1, self.systems)

    def with_crs_of(self, objects: Objects, keys: list[str]) -> "Level":
        """Return this level with the CRS that each of the objects states, if any does."""
        if CRS_KEYS.isdisjoint(keys):
            return self
        return replace(self, systems=list(map(stated_crs, objects, self.systems)))


class Flat:
    """The columns and geometries collected by a depth-first walk of nested objects.

    `crs_for` gives the CRS from which to convert a point, given the one that it states.
    """

    def __init__(self, source: str, crs_for: CrsFor) -> None:
        self.source = source
        self.crs_for = crs_for
        self.n_keys = 0
        self.columns: list[pl.Series] = []
        self.geometries: dict[str, str | None] = {}
        self.shaped: list[str] = []

    def add_objects(self, objects: Objects, level: Level) -> None:
        """Add a column for each key of these objects, and descend into nested objects."""
        if level.depth > limits.JSON_DEPTH:
            raise too_deep(self.source)
        keys = keys_of(objects)
        self._check_size(objects, len(keys))
        level = level.with_crs_of(objects, keys)
        if {*ESRI_KEYS, "spatialReference"}.issubset(keys):
            points = field_of(objects, "y"), field_of(objects, "x")
            self._add_points(level.prefix + "geometry", points, level)
            keys = [key for key in keys if key not in ESRI_KEYS]
        for key in _in_reading_order(keys):
            values = field_of(objects, key)
            if LATITUDE_FIRST.get(key) in keys:
                values = list(map(_with_named_axes, values))
            self._add_field(values, key, level)

    def _check_size(self, objects: Objects, n_keys: int) -> None:
        self.n_keys += n_keys
        if self.n_keys > limits.COLUMNS:
            raise table.too_many_columns(self.source)
        n_given = sum(map(len, objects))
        table.check_padding(n_keys * len(objects) - n_given, self.source)

    def _add_field(self, values: list[Any], key: str, level: Level) -> None:
        """Add one key's values: descend into objects, and make the rest a column."""
        name = level.prefix + valid_text(key)
        if name in POSITION_PATHS:
            self._add_points(name, positions_of(values), level)
            return
        if name in WORD_LIST_PATHS:
            values = list(map(_joined, values))
        kinds = set(map(type, values))
        if dict in kinds:
            self._add_nested(values, name, level.inside(key))
            if kinds <= {dict, NoneType}:
                return
            values = [None if isinstance(value, dict) else value for value in values]
        if list in kinds:
            self._check_depth(values, level.depth)
        self.columns.append(column_of(name, values))

    def _add_nested(self, values: list[Any], name: str, level: Level) -> None:
        objects = objects_among(values)
        points = points_of(values)
        if points is None:
            self.add_objects(objects, level)
        else:
            self._add_points(name, points, level.with_crs_of(objects, keys_of(objects)))
            if are_shapes(objects):
                self.shaped.append(name)

    def _add_points(self, name: str, points: Axes, level: Level) -> None:
        used = {stated: self.crs_for(stated) for stated in set(level.systems)}
        systems = list(map(used.get, level.systems))
        self.columns += degree_columns(name, points, systems)
        self.geometries[name] = next(filter(None, systems), None)

    def _check_depth(self, values: list[Any], depth: int) -> None:
        """Apply the nesting limit to lists, which are kept as text and so are not walked."""
        nested = _nested_among(values)
        while nested:
            depth += 1
            if depth > limits.JSON_DEPTH:
                raise too_deep(self.source)
            members = chain.from_iterable(map(_members, nested))
            nested = _nested_among(members)


def flatten_records(records: Objects, source: str, systems: Systems, crs_for: CrsFor) -> Flat:
    """Flatten records. Their lists become text."""
    flat = Flat(source, crs_for)
    flat.add_objects(records, Level("", 1, systems))
    return flat


def flatten_results(results: list[Any], source: str, systems: Systems, crs_for: CrsFor) -> Flat:
    """Flatten a geocoder's results to columns whose names start with `RESULT`."""
    flat = Flat(source, crs_for)
    flat.add_objects(objects_among(results), Level(RESULT, RESULT_DEPTH, systems))
    return flat


def too_deep(name: str) -> GeoconfError:
    """Return the error for JSON that is nested deeper than `limits.JSON_DEPTH`."""
    return GeoconfError(
        f"{name} nests JSON more than {limits.JSON_DEPTH} deep, the limit. Flatten it."
    )


def _in_reading_order(keys: list[str]) -> list[str]:
    """Put a GeoJSON feature's properties first, so that their `id` gets that column name."""
    is_feature = "properties" in keys and "geometry" in keys
    if not is_feature:
        return keys
    others = [key for key in keys if key not in ("properties", "type", "bbox")]
    return ["properties", *others]


def _with_named_axes(point: Any) -> Any:
    match point:
        case {"coordinates": [lat, lon]}:
            return {"lat": lat, "lon": lon}
    return point


def _joined(words: Any) -> Any:
    return ", ".join(map(str, words)) if isinstance(words, list) else words


def _nested_among(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, list | dict)]


def _members(nested: list[Any] | dict[str, Any]) -> Iterable[Any]:
    return nested.values() if isinstance(nested, dict) else nested
