"""Convert Arrow columns of any type to Polars columns of text, numbers and booleans."""

import json
import zoneinfo
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from geoconf.model.cells import plain_columns
from geoconf.reading.containers.table import EXTENSION, EXTENSION_ABOUT

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
PERIOD = "pandas.period"
TEXTS = (pa.string(), pa.large_string(), pa.string_view())
BINARIES = (pa.binary(), pa.large_binary())


def arrow_column(name: str, values: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Convert an Arrow array to a Polars series.

    Lists and structs keep their nesting. Every value that is not a number or a boolean becomes
    text.
    """
    if isinstance(values, pa.Array):
        return pl.Series(name, _simple(values))
    chunks = values.chunks or [values.combine_chunks()]
    pieces = [arrow_column(name, chunk) for chunk in chunks]
    return pl.concat(pieces)


def field_column(field: pa.Field, values: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Convert like `arrow_column`, and write pandas periods as text such as `2024-03`.

    Arrow stores a period as a bare integer, and only the field says what it stands for.
    """
    frequency = _period_frequency(field)
    if frequency is None:
        return arrow_column(field.name, values)
    import pandas as pd

    ordinals = values.cast(pa.int64()).fill_null(pd.NaT.value)
    periods = pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=frequency)
    printed = periods.astype(str).to_numpy(object)
    texts = pa.array(printed, pa.large_string(), mask=periods.isna())
    return pl.Series(field.name, texts)


def _period_frequency(field: pa.Field) -> str | None:
    """Return the frequency of a pandas period column, or None for any other column.

    Arrow knows the extension type only once pandas has registered it. Until then it is in the
    field's metadata.
    """
    if getattr(field.type, "extension_name", None) == PERIOD:
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(EXTENSION) != PERIOD.encode():
        return None
    about = json.loads(metadata[EXTENSION_ABOUT])
    return str(about["freq"])


def _simple(values: pa.Array) -> pa.Array:
    """Convert an array, recursively, to types that Polars can hold and every format can write."""
    values = _decoded(values)
    kind = values.type
    if kind in TEXTS:
        return _valid_texts(values)
    if types.is_boolean(kind) or types.is_integer(kind):
        return values
    if types.is_floating(kind):
        return values.cast(pa.float64())
    if types.is_struct(kind):
        return _simple_struct(values)
    if isinstance(kind, LISTS):
        return _simple_list(values)
    if types.is_union(kind) or types.is_interval(kind):
        return _printed(values)
    if types.is_decimal(kind) and not _fits_polars(kind):
        return values.cast(pa.large_string())
    values = _in_a_known_zone(values)
    column = pl.Series(values)
    (texts,) = plain_columns(column)
    return texts.to_arrow(compat_level=pl.CompatLevel.oldest())


def _decoded(values: pa.Array) -> pa.Array:
    """Undo extension types, dictionary and run-end encoding, and turn maps into lists of pairs."""
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        return _decoded(values.storage)
    if types.is_dictionary(kind):
        choices = _simple(values.dictionary)
        if types.is_string_view(choices.type):  # `take` does not support string views
            choices = choices.cast(pa.large_string())
        return choices.take(values.indices)
    if types.is_run_end_encoded(kind):
        return _decoded(pc.run_end_decode(values))
    if types.is_map(kind):
        entry = pa.struct([kind.key_field, kind.item_field])
        return values.cast(pa.list_(entry))
    return values


def _valid_texts(values: pa.Array) -> pa.Array:
    """Replace each byte that is not UTF-8 with a backslash escape.

    Parquet does not validate its text, and Polars assumes that it is valid.
    """
    try:
        values.validate(full=True)
    except pa.ArrowInvalid:
        cells = values.cast(pa.large_binary()).to_pylist()
        return pa.array(map(_escaped, cells), pa.large_string())
    return values


def _escaped(cell: bytes | None) -> str | None:
    if cell is None:
        return None
    return cell.decode(errors="backslashreplace")


def _simple_struct(values: pa.StructArray) -> pa.Array:
    fields: dict[str, pa.Array] = {}
    for field, cells in zip(values.type, values.flatten(), strict=True):
        name = field.name
        while name in fields:
            name += "_"
        fields[name] = _simple(cells)
    if not fields:
        return _printed(values)
    return pa.StructArray.from_arrays(fields.values(), list(fields), mask=values.is_null())


def _simple_list(values: pa.Array) -> pa.Array:
    lengths = values.value_lengths().fill_null(0)
    ends = np.cumsum(lengths, dtype=np.int64)
    offsets = np.insert(ends, 0, 0)
    items = _simple(values.flatten())
    return pa.LargeListArray.from_arrays(offsets, items, mask=values.is_null())


def _printed(values: pa.Array) -> pa.Array:
    """Convert each value with `str`. This is slow, and serves only rare types such as unions."""
    texts = [None if cell is None else str(cell) for cell in values.to_pylist()]
    return pa.array(texts, pa.large_string())


def _fits_polars(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.Decimal128Type) and kind.scale in range(kind.precision + 1)


def _in_a_known_zone(values: pa.Array) -> pa.Array:
    """Convert timestamps to UTC unless their time zone has a name that Polars knows."""
    zone = getattr(values.type, "tz", None)
    if zone in (None, "UTC") or zone in _named_zones():
        return values
    return values.cast(pa.timestamp(values.type.unit, "UTC"))


@cache
def _named_zones() -> set[str]:
    return {name for name in zoneinfo.available_timezones() if "/" in name}
