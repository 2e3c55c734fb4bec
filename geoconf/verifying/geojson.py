"""Parsing GeoJSON features in bulk."""

import json
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import shapely

from geoconf.verifying import collection, second_reader
from geoconf.verifying.features import Features, Types, fields_of

PARSERS = 2
# How many arrays enclose a number in `coordinates`.
NESTING = {"Point": 1, "MultiPolygon": 4}


def batches(path: Path, types: Types, kind: str | None) -> Iterator[Features]:
    """These fields, and with a `kind` the shapes. Raises ValueError or KeyError if the file is at fault."""
    seen: set[str] = set()
    for batch, features in _parsed_ahead(path, types, kind):
        seen.update(_properties(collection.parsed(batch.texts[0].as_py())))
        seen.update(column.name for column in features.fields if column.count())
        second_reader.check_geojson(path, batch, features)
        yield features
    missing = [name for name in types if name not in seen]
    if seen and missing:
        raise KeyError(missing[0])


def _parsed_ahead(
    path: Path, types: Types, kind: str | None
) -> Iterator[tuple[collection.Batch, Features]]:
    """Threads parse the next few batches while the caller checks this one."""
    waiting: deque[Future[tuple[collection.Batch, Features]]] = deque()
    with ThreadPoolExecutor(PARSERS) as parsers:
        for batch in collection.batches(path):
            waiting.append(parsers.submit(_parsed, batch, types, kind))
            if len(waiting) > PARSERS:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()


def _parsed(
    batch: collection.Batch, types: Types, kind: str | None
) -> tuple[collection.Batch, Features]:
    try:
        return batch, _all_at_once(batch.texts, types, kind)
    except (ValueError, shapely.errors.GEOSException):
        # Arrow takes only features of one form and under a megabyte. Others may still be valid.
        return batch, _one_by_one(batch.texts, types, kind)


def _all_at_once(texts: pa.LargeBinaryArray, types: Types, kind: str | None) -> Features:
    # The cast checks for UTF-8, which the JSON reader does not.
    text = pa.concat_arrays([texts.cast(pa.large_string())]).buffers()[2]
    table = pyarrow.json.read_json(
        pa.BufferReader(text),
        pyarrow.json.ReadOptions(use_threads=False, block_size=text.size + 1),
        pyarrow.json.ParseOptions(_schema(types, kind), unexpected_field_behavior="ignore"),
    )
    _require_all(table["type"], "Feature")
    fields = pl.Series(table["properties"]).struct.unnest()
    if kind is None:
        return Features(fields, np.empty(0, object))
    return Features(fields, _shapes(table["geometry"].combine_chunks(), kind))


def _schema(types: Types, kind: str | None) -> pa.Schema:
    properties = pl.DataFrame(schema=types).to_arrow().schema
    members = {"type": pa.string(), "properties": pa.struct(properties)}
    if kind:
        coordinates = pa.float64()
        for _ in range(NESTING[kind]):
            coordinates = pa.list_(coordinates)
        members["geometry"] = pa.struct({"type": pa.string(), "coordinates": coordinates})
    return pa.schema(members)


def _require_all(values: pa.Array, expected: str | int) -> None:
    if not pc.all(pc.equal(values, expected), skip_nulls=False, min_count=0).as_py():
        raise ValueError(f"not all are {expected}")


def _shapes(geometries: pa.StructArray, kind: str) -> np.ndarray:
    is_there = geometries.is_valid()
    kinds, lists = geometries.filter(is_there).flatten()
    _require_all(kinds, kind)
    offsets: list[np.ndarray] = []
    for _ in range(NESTING[kind] - 1):
        _require_all(pc.greater(lists.value_lengths(), 0), True)
        offsets.insert(0, lists.offsets.to_numpy())
        lists = lists.flatten()
    _require_all(lists.value_lengths(), 2)
    positions = lists.flatten().to_numpy().reshape(-1, 2)
    built = shapely.from_ragged_array(
        shapely.GeometryType[kind.upper()], positions, offsets or None
    )
    if shapely.get_num_coordinates(built).sum() != len(positions):
        raise ValueError("shapely has closed an open ring")
    shapes = np.full(len(geometries), None)
    shapes[is_there.to_numpy(zero_copy_only=False)] = built
    return shapes


def _one_by_one(texts: pa.LargeBinaryArray, types: Types, kind: str | None) -> Features:
    features = [collection.parsed(text) for text in texts.to_pylist()]
    fields = fields_of([_properties(each) for each in features], types)
    geometries = [json.dumps(each["geometry"]) for each in features if kind]
    return Features(fields, shapely.from_geojson(np.array(geometries, object), on_invalid="ignore"))


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature.get("properties")
    if feature.get("type") != "Feature" or not isinstance(properties, dict):
        raise ValueError("one of the features is not a Feature with properties")
    return properties
