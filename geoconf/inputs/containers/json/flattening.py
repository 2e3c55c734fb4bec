"""Nested JSON objects as flat columns, named by their paths."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from geoconf import limits
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import point_columns
from geoconf.inputs.containers.json.objects import (
    Objects,
    are_shapes,
    field_of,
    objects_among,
    points_of,
)
from geoconf.inputs.containers.json.parsing import too_deep
from geoconf.inputs.containers.table import RESULT
from geoconf.table.cells import column_of, valid_text

# Keys that add nothing to the names of the fields under them.
TRANSPARENT_KEYS = ("properties", "attributes")
# A list of objects with one of these keys is a geocoder's results.
RESULT_MARKS = {"lat", "geometry", "location"}
# A result lies in a list, in a record.
RESULT_DEPTH = 3


@dataclass(frozen=True)
class Results:
    """A geocoder's results: a list for each record that has any."""

    of_each_record: list[Any]
    # The path of the object that holds them.
    prefix: str


@dataclass(frozen=True)
class Flat:
    """Objects as columns, with the CRS of each geometry among them."""

    columns: list[pl.Series]
    geometries: dict[str, str | None]
    results: Results | None
    shaped: list[str]


def flatten_records(records: Objects, source: str, crs: str | None) -> Flat:
    """A column for each path. The first list of results is set apart, and any other list becomes text."""
    walk = _Walk(source, crs, seeks_results=True)
    walk.add_objects(records, prefix="", depth=1)
    return Flat(walk.columns, walk.geometries, walk.results, walk.shaped)


def flatten_results(results: list[Any], source: str, crs: str | None) -> Flat:
    """A column for each path, under the prefix `RESULT`."""
    walk = _Walk(source, crs, seeks_results=False)
    walk.add_objects(objects_among(results), RESULT, RESULT_DEPTH)
    return Flat(walk.columns, walk.geometries, None, walk.shaped)


class _Walk:
    """What one pass down the nested objects has gathered."""

    def __init__(self, source: str, crs: str | None, seeks_results: bool) -> None:
        self.source = source
        self.crs = crs
        self.seeks_results = seeks_results
        self.n_keys = 0
        self.columns: list[pl.Series] = []
        self.geometries: dict[str, str | None] = {}
        self.results: Results | None = None
        self.shaped: list[str] = []

    def add_objects(self, objects: Objects, prefix: str, depth: int) -> None:
        if depth > limits.JSON_DEPTH:
            raise too_deep(self.source)
        keys = list(dict.fromkeys(chain.from_iterable(objects)))
        self._check_size(objects, len(keys))
        for key in _in_reading_order(keys):
            self._add_field(field_of(objects, key), key, prefix, depth)

    def _check_size(self, objects: Objects, n_keys: int) -> None:
        self.n_keys += n_keys
        if self.n_keys > limits.COLUMNS:
            raise table.too_many_columns(self.source)
        n_given = sum(map(len, objects))
        table.check_padding(n_keys * len(objects) - n_given, self.source)

    def _add_field(self, values: list[Any], key: str, prefix: str, depth: int) -> None:
        """Results and objects are taken out of a field. Any values that remain are a column."""
        name = prefix + valid_text(key)
        kinds = set(map(type, values))
        taken: set[type] = set()
        if list in kinds and self.seeks_results and _are_results(values):
            self.results = Results(values, prefix)
            self.seeks_results = False
            taken.add(list)
        if dict in kinds:
            inner_prefix = prefix if key in TRANSPARENT_KEYS else name + "."
            self._add_nested(objects_among(values), name, inner_prefix, depth + 1)
            taken.add(dict)
        remaining = kinds - taken - {NoneType}
        if taken and not remaining:
            return
        if taken:
            values = [value if type(value) in remaining else None for value in values]
        if list in remaining:
            self._check_depth(values, depth)
        self.columns.append(column_of(name, values))

    def _add_nested(self, objects: Objects, name: str, prefix: str, depth: int) -> None:
        points = points_of(objects)
        if points is None:
            self.add_objects(objects, prefix, depth)
        else:
            self.columns += point_columns(name, *points, self.crs)
            self.geometries[name] = self.crs
            if are_shapes(objects):
                self.shaped.append(name)

    def _check_depth(self, values: list[Any], depth: int) -> None:
        """For lists that are kept as text, and so are not walked."""
        nested = _nested_among(values)
        while nested:
            depth += 1
            if depth > limits.JSON_DEPTH:
                raise too_deep(self.source)
            members = chain.from_iterable(map(_members, nested))
            nested = _nested_among(members)


def _in_reading_order(keys: list[str]) -> list[str]:
    """A feature's properties come first, so that an `id` among them outranks the feature's own."""
    is_feature = "properties" in keys and "geometry" in keys
    if not is_feature:
        return keys
    others = [key for key in keys if key not in ("properties", "type", "bbox")]
    return ["properties", *others]


def _are_results(values: list[Any]) -> bool:
    for value in values:
        if isinstance(value, list) and value:
            first = value[0]
            return isinstance(first, dict) and not RESULT_MARKS.isdisjoint(first)
    return False


def _nested_among(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, list | dict)]


def _members(nested: list[Any] | dict[str, Any]) -> Iterable[Any]:
    return nested.values() if isinstance(nested, dict) else nested
