"""Convert cells of any type to the four that geoconf uses: text, integer, float and boolean."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import polars as pl

PLAIN_TYPES = {str: pl.String, float: pl.Float64, bool: pl.Boolean, int: pl.Int64}
WIDER_THAN_INT64 = (pl.UInt64, pl.Int128, pl.UInt128)
# Polars panics on printing a date some 260,000 years away. Databases store `infinity` as one.
FURTHEST_DAY = 90_000_000
TICKS_A_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def plain_columns(column: pl.Series) -> list[pl.Series]:
    """Convert a column to one of the four plain types. A struct gives a column for each field."""
    if column.dtype != pl.Struct:
        return [_plain(column)]
    columns = []
    for field in column.struct.unnest():
        path = f"{column.name}.{field.name}"
        columns += plain_columns(field.alias(path))
    return columns


def _plain(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind in (pl.String, pl.Boolean):
        return column
    if kind.is_float():
        return column.cast(pl.Float64).fill_nan(None)
    if kind.is_integer() and kind not in WIDER_THAN_INT64:
        return column.cast(pl.Int64)
    if kind == pl.Binary:
        return column.bin.encode("hex")
    if kind.is_nested():
        return as_json(column)
    if kind in (pl.Date, pl.Datetime):
        return _date_texts(column)
    if kind.is_temporal():
        return column.dt.to_string()
    return column.cast(pl.String)


def _date_texts(column: pl.Series) -> pl.Series:
    """Format dates as text. One too far off to format is given as its stored number."""
    stored = column.to_physical()
    days = stored.cast(pl.Float64)
    if isinstance(column.dtype, pl.Datetime):
        days /= TICKS_A_DAY[column.dtype.time_unit]
    is_beyond = days.abs() > FURTHEST_DAY
    if not is_beyond.any():
        return column.dt.to_string()
    dates = column.to_frame().select(pl.when(~is_beyond).then(pl.first()))
    texts = dates.to_series().dt.to_string()
    return texts.fill_null(stored.cast(pl.String))


def as_json(column: pl.Series) -> pl.Series:
    """Encode each cell as JSON. Polars encodes only structs, so cells are wrapped and unwrapped."""
    wrapped = column.to_frame("cell").to_struct(column.name)
    text = wrapped.struct.json_encode()
    text = text.str.strip_prefix('{"cell":').str.strip_suffix("}")
    return text.set(column.is_null(), None)


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Make a column of Python values. Mixed types become text, so that nothing is lost."""
    kinds = set(map(type, values)) - {NoneType}
    for kind, dtype in PLAIN_TYPES.items():
        if kinds <= {kind}:
            try:
                return pl.Series(name, values, dtype)
            except (OverflowError, TypeError, UnicodeError):
                break
    texts = list(map(_text_of, values))
    return pl.Series(name, texts, pl.String)


def _text_of(value: Any) -> str | None:
    if isinstance(value, str):
        return valid_text(value)
    if value is None:
        return None
    if isinstance(value, float):
        return None if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, np.ndarray):
        return _text_of(value.tolist())
    if isinstance(value, dict | list):
        # JSON has no tuple as a key, and no list that holds itself.
        with suppress(TypeError, ValueError):
            return valid_text(json.dumps(value, ensure_ascii=False, default=_text_of))
    return valid_text(str(value))


def valid_text(text: str) -> str:
    """Replace each unpaired surrogate with `?`, since JSON can hold one and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def as_text(column: pl.Series) -> pl.Series:
    """Convert cells to trimmed text, null where blank. A whole float such as 7.0 becomes "7"."""
    if column.dtype.is_float():
        whole = column.cast(pl.Int64, strict=False)
        is_whole = (whole == column).fill_null(False)
        return whole.cast(pl.String).zip_with(is_whole, column.cast(pl.String))
    if column.dtype != pl.String:
        return column.cast(pl.String)
    trimmed = pl.first().str.strip_chars()
    unless_blank = pl.when(trimmed != "").then(trimmed)
    return column.to_frame().select(unless_blank).to_series()


def as_key(column: pl.Series) -> pl.Series:
    """Convert ids to text for a join, less what a trip through a float or our own CSV has added.

    >>> as_key(pl.Series(["7.0", "'-a7", "'t Zand"])).to_list()
    ['7', '-a7', "'t Zand"]
    """
    text = as_text(column)
    if column.dtype != pl.String:
        return text
    return replaced(text, r"^(?:(\d+)\.0$|'+([=+\-@]))", "${1}${2}")


def replaced(text: pl.Series, pattern: str, replacement: str) -> pl.Series:
    """`str.replace` for a pattern that few columns have. Searching alone takes a fifth of the time."""
    return text.str.replace(pattern, replacement) if text.str.contains(pattern).any() else text


def repeated(ids: pl.Series) -> pl.Series:
    """Return each id that occurs more than once, in order of appearance."""
    duplicates = ids.filter(ids.is_duplicated())
    return duplicates.unique(maintain_order=True)


def quoted(name: str) -> str:
    """Quote any name as an identifier, for SQL or a QGIS expression."""
    return '"' + name.replace('"', '""') + '"'
