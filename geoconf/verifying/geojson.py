"""A strict, streaming GeoJSON reader for `verify`.

The file is first cut into the texts of its features, without parsing them: braces outside strings
show where each object inside the collection starts and ends. Objects with only commas between them
make a run. Replacing each run by `{}` leaves the collection's outline, which is small enough to
parse and check. The features' texts are then parsed in batches by Arrow.
"""

import json
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import shapely

from geoconf.verifying import second_reader
from geoconf.verifying.features import Features, Types, fields_of

PARSERS = 2
# How many arrays enclose a number in `coordinates`.
NESTING = {"Point": 1, "MultiPolygon": 4}

BLOCK_BYTES = 4_000_000
# GDAL's own limit.
LARGEST_FEATURE_MB = 200
COMMA = r"^[ \t\r\n]*,[ \t\r\n]*$"
QUOTE, OPEN, CLOSE = b'"{}'


class FeatureTexts(NamedTuple):
    """The texts of some features, and the collection's outline up to its first feature."""

    opening: bytes
    texts: pa.LargeBinaryArray


def batches(path: Path, types: Types, kind: str | None) -> Iterator[Features]:
    """Yield these fields in batches, and the shapes if `kind` names their type. Raises `ValueError`
    or `KeyError` if the file is faulty.
    """
    seen: set[str] = set()
    for batch, features in _parsed_ahead(path, types, kind):
        seen.update(_properties(_strict_json(batch.texts[0].as_py())))
        seen.update(column.name for column in features.fields if column.count())
        second_reader.check_geojson(path, batch.opening, batch.texts, features)
        yield features
    missing = [name for name in types if name not in seen]
    if seen and missing:
        raise KeyError(missing[0])


def _parsed_ahead(
    path: Path, types: Types, kind: str | None
) -> Iterator[tuple[FeatureTexts, Features]]:
    """Threads parse the next few batches while the caller checks this one."""
    waiting: deque[Future[tuple[FeatureTexts, Features]]] = deque()
    with ThreadPoolExecutor(PARSERS) as parsers:
        for batch in split_features(path):
            waiting.append(parsers.submit(_parsed, batch, types, kind))
            if len(waiting) > PARSERS:
                yield waiting.popleft().result()
        for future in waiting:
            yield future.result()


def _parsed(batch: FeatureTexts, types: Types, kind: str | None) -> tuple[FeatureTexts, Features]:
    try:
        return batch, _parse_with_arrow(batch.texts, types, kind)
    except (ValueError, shapely.errors.GEOSException):
        # Arrow takes only features of one form and under a megabyte. Others may still be valid.
        return batch, _parse_each(batch.texts, types, kind)


def _parse_with_arrow(texts: pa.LargeBinaryArray, types: Types, kind: str | None) -> Features:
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


def _parse_each(texts: pa.LargeBinaryArray, types: Types, kind: str | None) -> Features:
    features = [_strict_json(text) for text in texts.to_pylist()]
    fields = fields_of([_properties(each) for each in features], types)
    geometries = [json.dumps(each["geometry"]) for each in features if kind]
    return Features(fields, shapely.from_geojson(np.array(geometries, object), on_invalid="ignore"))


def _properties(feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature.get("properties")
    if feature.get("type") != "Feature" or not isinstance(properties, dict):
        raise ValueError("one of the features is not a Feature with properties")
    return properties


def _strict_json(text: bytes) -> Any:
    """Parse JSON, and refuse NaN and Infinity, which Python would accept."""
    return json.loads(text.decode("utf-8-sig"), parse_constant=_refuse)


def split_features(path: Path) -> Iterator[FeatureTexts]:
    """Yield the unparsed texts of a FeatureCollection's features in batches.

    Raises `ValueError`, perhaps after the last batch, if the JSON around the features is not valid.
    """
    outline = b""
    opening = None
    n_arrays = 0
    for gap, texts in _runs(path):
        if gap is not None:
            if opening and not gap.lstrip().startswith(b"]"):
                raise ValueError(f"{path.name} has more or less than a comma after a feature")
            outline += gap
            opening = outline if _opens_features(outline) else None
            n_arrays += opening is not None
            outline += b"{}" if len(texts) else b""
        if opening and len(texts):
            yield FeatureTexts(opening, texts)
        elif len(texts):
            _strict_json(b"[%s]" % b",".join(texts.to_pylist()))
    if not _is_collection(_strict_json(outline), n_arrays):
        raise ValueError(f"{path.name} is not a GeoJSON FeatureCollection")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _opens_features(outline: bytes) -> bool:
    try:
        members = _strict_json(outline + b"null]}")
    except ValueError:
        return False
    return bool(members.popitem() == ("features", [None]))


def _is_collection(outline: Any, n_arrays: int) -> bool:
    if not isinstance(outline, dict) or outline.get("type") != "FeatureCollection":
        return False
    return n_arrays <= 1 and outline.get("features") == [{}] * n_arrays


def _runs(path: Path) -> Iterator[tuple[bytes | None, pa.LargeBinaryArray]]:
    """Yield each run of objects with the text before it, which is None if it continues the last
    run.

    The last item is the end of the file, with no objects.
    """
    rest = b""
    depth = 0
    with path.open("rb") as file:
        while block := file.read(max(BLOCK_BYTES, len(rest))):
            text = rest + block
            edges = _object_bounds(text, depth)
            rest = text[edges[-1] :]
            if len(rest) > LARGEST_FEATURE_MB * 1e6:
                raise ValueError(f"{path.name} has no feature's end in {LARGEST_FEATURE_MB} MB")
            if len(edges) > 1:
                depth = 1
                yield from _runs_between(text, edges)
    yield rest, pa.array([], pa.large_binary())


def _runs_between(
    text: bytes, edges: np.ndarray
) -> Iterator[tuple[bytes | None, pa.LargeBinaryArray]]:
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(text)]
    pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    gaps = pieces[0::2]
    objects = pieces[1::2]
    goes_on = pl.Series(pc.match_substring_regex(gaps, COMMA)).to_numpy()
    starts = np.union1d([0], np.flatnonzero(~goes_on))
    for start, end in pairwise([*starts, len(objects)]):
        gap = None if goes_on[start] else gaps[start].as_py()
        yield gap, objects[start:end]


def _object_bounds(text: bytes, depth: int) -> np.ndarray:
    """Return zero, followed by the start and end offsets of each complete object directly inside
    the collection.

    `depth` is the number of braces that are open where the text starts.
    """
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(text, np.uint8)
    # Few bytes are as high as a brace, so one comparison finds both kinds.
    places = np.flatnonzero((codes == QUOTE) | (codes >= OPEN))
    marks = codes[places]
    is_quoted = np.logical_xor.accumulate(marks == QUOTE)
    is_brace = ((marks == OPEN) | (marks == CLOSE)) & ~is_quoted
    places = places[is_brace]
    opens = marks[is_brace] == OPEN
    depths = depth + np.cumsum(np.where(opens, 1, -1))
    starts = places[opens & (depths == 2)]
    ends = places[~opens & (depths == 1)] + 1
    spans = np.column_stack([starts[: len(ends)], ends])
    return np.append(0, spans).astype(np.int64)
