"""A layer's columns as PostgreSQL can hold them: their names, types and values."""

from collections.abc import Iterable
from itertools import count

import polars as pl

from geoconf.model.cells import as_json

LONGEST_NAME_BYTES = 63
SYSTEM_COLUMNS = frozenset({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"})
# PostgreSQL's text cannot hold NUL, so it becomes Unicode's replacement character.
NUL, REPLACEMENT = "\0", "\ufffd"

# Spelt as PostgreSQL's `format_type` spells them, so that they compare with an existing table's.
SQL_TYPES: dict[object, str] = {
    pl.Boolean: "boolean",
    pl.Int16: "smallint",
    pl.Int32: "integer",
    pl.Int64: "bigint",
    pl.Float32: "real",
    pl.Float64: "double precision",
    pl.Decimal: "numeric",
    pl.String: "text",
    pl.Binary: "bytea",
    pl.Date: "date",
    pl.Time: "time without time zone",
    pl.Datetime: "timestamp without time zone",
    pl.Duration: "interval",
}
# The nearest type that holds every value of one that PostgreSQL lacks.
WIDER: dict[object, pl.DataType] = {
    pl.Int8: pl.Int16(),
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.Decimal(38, 0),
    pl.Float16: pl.Float32(),
    pl.Null: pl.String(),
}


def legal_names(names: Iterable[str]) -> list[str]:
    """Return a distinct, legal column name for each name. One that is legal already is kept.

    Any other is cut to 63 bytes, and numbered if that name is taken.

    >>> legal_names(["xmin", "Town", "town", "xmin_2", "town"])
    ['xmin_3', 'Town', 'town', 'xmin_2', 'town_2']
    """
    wanted = list(names)
    taken = set(SYSTEM_COLUMNS)
    legal = {}
    must_change = [name in SYSTEM_COLUMNS or not is_legal(name) for name in wanted]
    for place in sorted(range(len(wanted)), key=must_change.__getitem__):
        choices = (_fitted(wanted[place], f"_{n}" if n > 1 else "") for n in count(1))
        legal[place] = next(name for name in choices if name not in taken)
        taken.add(legal[place])
    return [legal[place] for place in range(len(wanted))]


def is_legal(name: str) -> bool:
    """Return whether PostgreSQL would keep this name as it is."""
    return _fitted(name) == name


def _fitted(name: str, suffix: str = "") -> str:
    encoded = (name or "column").replace(NUL, REPLACEMENT).encode(errors="replace")
    return encoded[: LONGEST_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix


def sql_type(dtype: pl.DataType) -> str:
    """Return the PostgreSQL type that holds a column of this type, once it is `storable`."""
    if isinstance(dtype, pl.List | pl.Array) and _is_sql_array(dtype):
        return f"{SQL_TYPES[dtype.inner.base_type()]}[]"
    if dtype.is_nested():
        return "json"
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return "timestamp with time zone"
    return SQL_TYPES[WIDER.get(dtype.base_type(), dtype).base_type()]


def storable(column: pl.Series) -> pl.Series:
    """Return the column in the Arrow type that ADBC sends as its `sql_type`."""
    dtype = column.dtype
    if isinstance(dtype, pl.List | pl.Array) and _is_sql_array(dtype):
        lists = column.cast(pl.List(dtype.inner))
        if dtype.inner == pl.String:
            return lists.list.eval(pl.element().str.replace_all(NUL, REPLACEMENT, literal=True))
        return lists
    if dtype.is_nested():
        return as_json(column)
    if dtype == pl.String:
        return column.str.replace_all(NUL, REPLACEMENT, literal=True)
    return column.cast(WIDER.get(dtype.base_type(), dtype))


def _is_sql_array(dtype: pl.List | pl.Array) -> bool:
    return dtype.inner in (
        pl.Boolean,
        pl.Int16,
        pl.Int32,
        pl.Int64,
        pl.Float32,
        pl.Float64,
        pl.String,
    )
