"""Cells of any type, as the few types that geoconf works with."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl


def plain_columns(column: pl.Series) -> list[pl.Series]:
    """As text, whole numbers, floats or booleans, which every format holds. A struct gives several."""
    kind = column.dtype
    if kind == pl.Struct:
        inner = column.struct.unnest()
        return [each for part in inner for each in plain_columns(part.alias(f"{column.name}.{part.name}"))]
    if kind in (pl.String, pl.Boolean):
        return [column]
    if kind.is_float():
        return [column.cast(pl.Float64).fill_nan(None)]
    if kind.is_integer() and kind not in (pl.UInt64, pl.Int128, pl.UInt128):
        return [column.cast(pl.Int64)]
    if kind == pl.Binary:
        return [column.bin.encode("hex")]
    if kind.is_nested():
        text = column.alias("v").to_frame().to_struct().struct.json_encode().str.slice(5).str.head(-1)
        return [text.set(column.is_null(), None).alias(column.name)]
    return [column.dt.to_string() if kind.is_temporal() else column.cast(pl.String)]


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as one column. Mixed ones become text, so no digit and no word is lost."""
    kinds = set(map(type, values)) - {type(None)}
    for kind, dtype in ((str, pl.String), (float, pl.Float64), (bool, pl.Boolean), (int, pl.Int64)):
        if kinds <= {kind}:
            try:
                return pl.Series(name, values, dtype)
            except (OverflowError, TypeError, UnicodeError):
                break
    return pl.Series(name, list(map(_text_of, values)), pl.String)


def _text_of(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    return text.encode(errors="replace").decode()


def as_text(column: pl.Series) -> pl.Series:
    """Trimmed text, null where blank. A whole float reads as a whole number."""
    if column.dtype.is_float():
        whole = column.cast(pl.Int64, strict=False)
        return whole.cast(pl.String).zip_with((whole == column).fill_null(False), column.cast(pl.String))
    if column.dtype != pl.String:
        return column.cast(pl.String)
    text = pl.first().str.strip_chars()
    return column.to_frame().select(pl.when(text != "").then(text)).to_series()


def as_key(column: pl.Series) -> pl.Series:
    """Text to join on: an id that went through a float still finds its partner."""
    return as_text(column).str.replace(r"^(\d+)\.0$", "$1") if column.dtype == pl.String else as_text(column)


def repeated(ids: pl.Series) -> pl.Series:
    """Each id that occurs more than once."""
    return ids.filter(ids.is_duplicated()).unique(maintain_order=True)
