"""Flatten nested JSON objects to columns that are named by their paths, like `address.city`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from geoconf import limits
from geoconf.arrays import Floats
from geoconf.errors import GeoconfError
from geoconf.model.cells import column_of, valid_text
from geoconf.reading.containers import table
from geoconf.reading.containers.geometry import point_columns
from geoconf.reading.containers.json.objects import (
    CRS_KEYS,
    ESRI_KEYS,
    Objects,
    Systems,
    are_shapes,
    each_to_degrees,
    esri_points,
    field_of,
    keys_of,
    objects_among,
    points_of,
    positions_of,
    stated_crs,
)
from geoconf.reading.containers.json.replies import are_results
from geoconf.reading.containers.table import RESULT

# Keys that add nothing to the names of the fields under them.
TRANSPARENT_KEYS = ("properties", "attributes")
# Amazon Location writes a point as [longitude, latitude] under these.
POSITION_PATHS = {"result.Position", "result.Place.Geometry.Point"}
# Tiers that come as a list of words.
WORD_LIST_PATHS = {"result.place_type", "result.Place.Categories"}
# A result lies in a list, in a record.
RESULT_DEPTH = 3


@dataclass(frozen=True)
class Results:
    """The geocoder's results in each record, which are flattened apart from the other fields."""

    of_each_record: list[Any]
    systems: Systems
    # The keys that lead to them.
    path: tuple[str, ...]
    # The start of the names of the fields beside them.
    prefix: str


@dataclass(frozen=True)
class Level:
    """A position in the nested objects: its keys, column prefix and depth, and each object's CRS."""

    path: tuple[str, ...]
    prefix: str
    depth: int
    systems: Systems

    def inside(self, key: str) -> "Level":
        """Return the level of the objects under `key`."""
        prefix = self.prefix
        if key not in TRANSPARENT_KEYS:
            prefix += valid_text(key) + "."
        return Level((*self.path, key), prefix, self.depth + 1, self.systems)

    def with_crs_of(self, objects: Objects, keys: list[str]) -> "Level":
        """Return this level with the CRS that each of the objects states, if any does."""
        if CRS_KEYS.isdisjoint(keys):
            return self
        return replace(self, systems=list(map(stated_crs, objects, self.systems)))


class Flat:
    """The columns, geometries and results collected by a depth-first walk of nested objects."""

    def __init__(self, source: str, seeks_results: bool) -> None:
        self.source = source
        self.seeks_results = seeks_results
        self.n_keys = 0
        self.columns: list[pl.Series] = []
        self.geometries: dict[str, str | None] = {}
        self.results: Results | None = None
        self.shaped: list[str] = []

    def add_objects(self, objects: Objects, level: Level) -> None:
        """Add a column for each key of these objects, and descend into nested objects."""
        if level.depth > limits.JSON_DEPTH:
            raise too_deep(self.source)
        keys = keys_of(objects)
        self._check_size(objects, len(keys))
        level = level.with_crs_of(objects, keys)
        if {*ESRI_KEYS, "spatialReference"}.issubset(keys):
            self._add_points(level.prefix + "geometry", esri_points(objects), level)
            keys = [key for key in keys if key not in ESRI_KEYS]
        for key in _in_reading_order(keys):
            self._add_field(field_of(objects, key), key, level)

    def _check_size(self, objects: Objects, n_keys: int) -> None:
        self.n_keys += n_keys
        if self.n_keys > limits.COLUMNS:
            raise table.too_many_columns(self.source)
        n_given = sum(map(len, objects))
        table.check_padding(n_keys * len(objects) - n_given, self.source)

    def _add_field(self, values: list[Any], key: str, level: Level) -> None:
        """Add one key's values: set results aside, descend into objects, and make the rest a
        column.
        """
        name = level.prefix + valid_text(key)
        if name in POSITION_PATHS:
            self._add_points(name, positions_of(values), level)
            return
        if name in WORD_LIST_PATHS:
            values = list(map(_joined, values))
        inner = level.inside(key)
        kinds = set(map(type, values))
        taken: set[type] = set()
        if list in kinds and self.seeks_results and _are_results(values, inner.path):
            self.results = Results(values, level.systems, inner.path, level.prefix)
            self.seeks_results = False
            taken.add(list)
        if dict in kinds:
            self._add_nested(objects_among(values), name, inner)
            taken.add(dict)
        remaining = kinds - taken - {NoneType}
        if taken and not remaining:
            return
        if taken:
            values = [value if type(value) in remaining else None for value in values]
        if list in remaining:
            self._check_depth(values, level.depth)
        self.columns.append(column_of(name, values))

    def _add_nested(self, objects: Objects, name: str, level: Level) -> None:
        points = points_of(objects)
        if points is None:
            self.add_objects(objects, level)
        else:
            self._add_points(name, points, level.with_crs_of(objects, keys_of(objects)))
            if are_shapes(objects):
                self.shaped.append(name)

    def _add_points(self, name: str, points: tuple[Floats, Floats], level: Level) -> None:
        lat, lon = each_to_degrees(*points, level.systems)
        self.columns += point_columns(name, lat, lon, None)
        self.geometries[name] = next(filter(None, level.systems), None)

    def _check_depth(self, values: list[Any], depth: int) -> None:
        """Apply the nesting limit to lists, which are kept as text and so are not walked."""
        nested = _nested_among(values)
        while nested:
            depth += 1
            if depth > limits.JSON_DEPTH:
                raise too_deep(self.source)
            members = chain.from_iterable(map(_members, nested))
            nested = _nested_among(members)


def flatten_records(records: Objects, source: str, systems: Systems) -> Flat:
    """Flatten records. The first list of results is set aside, and other lists become text."""
    flat = Flat(source, seeks_results=True)
    flat.add_objects(records, Level((), "", 1, systems))
    return flat


def flatten_results(results: list[Any], source: str, systems: Systems) -> Flat:
    """Flatten a geocoder's results to columns whose names start with `RESULT`."""
    flat = Flat(source, seeks_results=False)
    flat.add_objects(objects_among(results), Level((), RESULT, RESULT_DEPTH, systems))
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


def _are_results(values: list[Any], path: tuple[str, ...]) -> bool:
    """Return whether any of these lists holds results. The first may be a list of errors."""
    return any(are_results(value, path) for value in values if _lists_objects(value))


def _joined(words: Any) -> Any:
    return ", ".join(map(str, words)) if isinstance(words, list) else words


def _lists_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _nested_among(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, list | dict)]


def _members(nested: list[Any] | dict[str, Any]) -> Iterable[Any]:
    return nested.values() if isinstance(nested, dict) else nested
