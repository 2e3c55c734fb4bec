"""Arrow columns of any type, as columns that Polars can hold and print."""

import zoneinfo
from functools import cache

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from geoconf.table.cells import plain_columns

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
TEXTS = (pa.string(), pa.large_string(), pa.string_view())


def arrow_column(name: str, values: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Lists and structs keep their shape; each value in them is text, a number or a boolean."""
    if isinstance(values, pa.Array):
        return pl.Series(name, _simple(values))
    chunks = values.chunks or [values.combine_chunks()]
    return pl.concat([arrow_column(name, chunk) for chunk in chunks])


def _simple(values: pa.Array) -> pa.Array:
    values = _decoded(values)
    kind = values.type
    if kind in TEXTS or types.is_boolean(kind) or types.is_integer(kind):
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
    (texts,) = plain_columns(pl.Series(_in_a_known_zone(values)))
    return texts.to_arrow(compat_level=pl.CompatLevel.oldest())


def _decoded(values: pa.Array) -> pa.Array:
    """The values themselves, however they are packed or labelled."""
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        return _decoded(values.storage)
    if types.is_dictionary(kind):
        return _takable(_simple(values.dictionary)).take(values.indices)
    if types.is_run_end_encoded(kind):
        return _decoded(pc.run_end_decode(values))
    if types.is_map(kind):
        entry = pa.struct([kind.key_field, kind.item_field])
        return values.cast(pa.list_(entry))
    return values


def _takable(values: pa.Array) -> pa.Array:
    if types.is_string_view(values.type):
        return values.cast(pa.large_string())
    return values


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
    """Slow, and only for the rare types that no library turns into text."""
    texts = [None if cell is None else str(cell) for cell in values.to_pylist()]
    return pa.array(texts, pa.large_string())


def _fits_polars(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.Decimal128Type) and kind.scale in range(kind.precision + 1)


def _in_a_known_zone(values: pa.Array) -> pa.Array:
    """Polars knows zones only by name. A time in any other becomes the same instant in UTC."""
    zone = getattr(values.type, "tz", None)
    if zone in (None, "UTC") or zone in _named_zones():
        return values
    return values.cast(pa.timestamp(values.type.unit, "UTC"))


@cache
def _named_zones() -> set[str]:
    return {name for name in zoneinfo.available_timezones() if "/" in name}
