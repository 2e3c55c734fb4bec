"""Cutting a GeoJSON FeatureCollection of any layout into batches of features, without parsing them.

Braces outside strings tell where each object inside the collection starts and ends. Objects with only commas between
them make a run. What is left when each run becomes `{}` is the collection's outline, which is small enough to parse.
"""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_BYTES = 4_000_000
# GDAL's own limit.
LARGEST_FEATURE_MB = 200
COMMA = r"^[ \t\r\n]*,[ \t\r\n]*$"
QUOTE, OPEN, CLOSE = b'"{}'


class Batch(NamedTuple):
    """The texts of some features, and the collection's outline up to its first feature."""

    opening: bytes
    texts: pa.LargeBinaryArray


def parsed(text: bytes) -> Any:
    """Strict JSON, which has no NaN or Infinity."""
    return json.loads(text.decode("utf-8-sig"), parse_constant=_refuse)


def batches(path: Path) -> Iterator[Batch]:
    """Raises ValueError, perhaps after the last batch, unless all that surrounds the features is valid."""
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
            yield Batch(opening, texts)
        elif len(texts):
            parsed(b"[%s]" % b",".join(texts.to_pylist()))
    if not _is_collection(parsed(outline), n_arrays):
        raise ValueError(f"{path.name} is not a GeoJSON FeatureCollection")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _opens_features(outline: bytes) -> bool:
    try:
        members = parsed(outline + b"null]}")
    except ValueError:
        return False
    return bool(members.popitem() == ("features", [None]))


def _is_collection(outline: Any, n_arrays: int) -> bool:
    if not isinstance(outline, dict) or outline.get("type") != "FeatureCollection":
        return False
    return n_arrays <= 1 and outline.get("features") == [{}] * n_arrays


def _runs(path: Path) -> Iterator[tuple[bytes | None, pa.LargeBinaryArray]]:
    """Each run with the text before it, or None where a run goes on. Last comes the file's end, with no object."""
    rest = b""
    depth = 0
    with path.open("rb") as file:
        while block := file.read(max(BLOCK_BYTES, len(rest))):
            text = rest + block
            edges = _edges(text, depth)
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


def _edges(text: bytes, depth: int) -> np.ndarray:
    """Zero, then the start and the end of each whole object inside the collection. The text starts at `depth`."""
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
