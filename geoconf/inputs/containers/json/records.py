"""Nested JSON records as flat columns, with a line for each result of a geocoder's response."""

import json
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import inner_points, point_columns
from geoconf.inputs.containers.table import PROBLEM, QUERY, RESPONSE, RESULT
from geoconf.table.cells import column_of
from geoconf.table.schema import RANK

TRANSPARENT_KEYS = ("properties", "attributes")
RESULT_MARKS = {"lat", "geometry", "location"}
NOTHING: dict[str, Any] = {}


def too_deep(name: str) -> GeoconfError:
    return GeoconfError(f"{name} nests JSON more than {limits.JSON_DEPTH} deep, the limit. Flatten it.")


class Unpacker:
    def __init__(self, name: str, crs: str | None) -> None:
        self.name = name
        self.crs = crs
        self.geometries: dict[str, str | None] = {}
        self._results: list[Any] | None = None
        self._response_prefix = ""
        self._width = 0

    def frame(self, records: list[Any]) -> pl.DataFrame:
        kinds = set(map(type, records))
        problems = pl.repeat(None, len(records), dtype=pl.String, eager=True)
        if kinds - {dict}:
            problems = pl.Series([_problem(record) for record in records], dtype=pl.String)
            records = [{"results": r} if isinstance(r, list) else r if isinstance(r, dict) else {} for r in records]
        columns = self._columns(records, "", 1, seek_results=True)
        if not columns and self._results is None:
            raise GeoconfError(f"{self.name} has no rows with any fields. Export it again.")
        if self._results is None:
            return table.frame_of(columns, self.name).with_columns(problems.alias(PROBLEM))
        return self._with_results(columns, self._results, problems)

    def _with_results(self, columns: list[pl.Series], results: list[Any], problems: pl.Series) -> pl.DataFrame:
        lines = [each if isinstance(each, list) and each else [None] for each in results]
        query = np.repeat(np.arange(len(lines)), list(map(len, lines)))
        prefix = self._response_prefix
        outer = [
            column.gather(query).alias(RESPONSE + column.name.removeprefix(prefix))
            if prefix and column.name.startswith(prefix)
            else column.gather(query)
            for column in columns
        ]
        inner = self._columns(_objects(list(chain.from_iterable(lines))), RESULT, 3, seek_results=False)
        return table.frame_of([*outer, *inner], self.name).with_columns(
            problems.gather(query).alias(PROBLEM),
            pl.Series(QUERY, query),
            pl.Series(RANK, np.arange(len(query)) - np.searchsorted(query, query) + 1),
        )

    def _columns(self, records: Sequence[Any], prefix: str, depth: int, seek_results: bool) -> list[pl.Series]:
        if depth > limits.JSON_DEPTH:
            raise too_deep(self.name)
        keys = dict.fromkeys(chain.from_iterable(records))
        self._width += len(keys)
        if self._width > limits.COLUMNS:
            raise table.too_many_columns(self.name)
        table.check_padding(len(keys) * len(records) - sum(map(len, records)), self.name)
        is_feature = "properties" in keys and "geometry" in keys
        columns: list[pl.Series] = []
        # A feature's properties come first, so that an `id` among them outranks the feature's own.
        for key in sorted(keys, key=lambda key: is_feature and key != "properties"):
            if is_feature and key in ("type", "bbox"):
                continue
            values = list(map(dict.get, records, repeat(key)))
            kinds = set(map(type, values))
            name = prefix + key.encode(errors="replace").decode()
            if list in kinds and seek_results and self._results is None and _are_results(values):
                self._results, self._response_prefix = values, prefix
                values = [None if isinstance(value, list) else value for value in values]
                kinds -= {list}
                if kinds <= {type(None)}:
                    continue
            if dict in kinds:
                inner = prefix if key in TRANSPARENT_KEYS else name + "."
                objects = _objects(values)
                columns += self._geometry(name, objects) or self._columns(objects, inner, depth + 1, seek_results)
                values = [None if isinstance(value, dict) else value for value in values]
                if kinds <= {dict, type(None)}:
                    continue
            if list in kinds:
                self._check_depth(values, depth)
            columns.append(column_of(name, values))
        return columns

    def _check_depth(self, values: list[Any], depth: int) -> None:
        while values := [value for value in values if isinstance(value, list | dict)]:
            depth += 1
            if depth > limits.JSON_DEPTH:
                raise too_deep(self.name)
            values = list(chain.from_iterable(v.values() if isinstance(v, dict) else v for v in values))

    def _geometry(self, name: str, objects: list[dict[str, Any]]) -> list[pl.Series]:
        """Columns for a GeoJSON geometry or an Esri point; none for any other object."""
        keys = next(filter(None, objects), NOTHING).keys()
        if "coordinates" in keys and "type" in keys:
            y, x = _geojson_points(objects)
        elif {"x", "y"} <= keys <= {"x", "y", "z", "spatialReference"}:
            y, x = (_numbers(list(map(dict.get, objects, repeat(axis)))) for axis in "yx")
        else:
            return []
        self.geometries[name] = self.crs
        return point_columns(name, y, x, self.crs)


def _problem(record: Any) -> str | None:
    return None if isinstance(record, dict | list) else f"not a JSON object: {json.dumps(record)[:200]}"


def _objects(values: list[Any]) -> list[dict[str, Any]]:
    return [value if isinstance(value, dict) else NOTHING for value in values]


def _are_results(values: list[Any]) -> bool:
    first = next((value[0] for value in values if isinstance(value, list) and value), None)
    return isinstance(first, dict) and bool(RESULT_MARKS & first.keys())


def _numbers(values: list[Any]) -> np.ndarray:
    return column_of("", values).cast(pl.Float64, strict=False).to_numpy()


def _geojson_points(objects: list[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    positions = list(map(dict.get, objects, repeat("coordinates")))
    if set(map(dict.get, objects, repeat("type"))) <= {"Point", None}:
        pairs = [at if isinstance(at, list) and len(at) > 1 else (None, None) for at in positions]
        return _numbers([at[1] for at in pairs]), _numbers([at[0] for at in pairs])
    return inner_points(shapely.from_geojson(list(map(json.dumps, objects)), on_invalid="ignore"))
