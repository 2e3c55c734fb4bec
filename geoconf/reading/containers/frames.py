"""Read a pandas, GeoPandas, Polars or Arrow table that is already in memory."""

from contextlib import suppress
from typing import Any

import pandas as pd
import polars as pl
import pyarrow as pa

from geoconf.errors import GeoconfError
from geoconf.model.cells import column_of, valid_text
from geoconf.reading.containers import table
from geoconf.reading.containers.arrow import arrow_column, field_column
from geoconf.reading.containers.geometry import (
    crs_name,
    holds_shapes,
    inner_points,
    point_columns,
    with_datum,
)
from geoconf.reading.containers.geopy import with_replies
from geoconf.reading.containers.table import Table

FORM = "a table"
# Arrow refuses these, or keeps only the numbers behind them.
PRINTED_TYPES = (pd.PeriodDtype, pd.IntervalDtype, pd.SparseDtype)


def read_frame(data: Any, crs: str | None = None) -> Table:
    """Read a pandas or GeoPandas frame, or any object with an Arrow stream, as a `Table`.

    `crs` supplies the datum of a geometry whose own cannot be converted.
    """
    kind = type(data).__name__
    name = f"the {kind}"
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _read_pandas(data, name, crs)
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series | pa.ChunkedArray):
        columns = _streamed_columns(data)
        return Table(name, FORM, table.frame_of(columns, name))
    raise GeoconfError(f"geoconf reads paths and DataFrames, not {kind} objects.")


def _streamed_columns(data: Any) -> list[pl.Series]:
    if isinstance(data, pl.DataFrame | pl.Series):
        return [_polars_column(column) for column in pl.DataFrame(data)]
    whole = pa.RecordBatchReader.from_stream(data).read_all()
    return list(map(field_column, whole.schema, whole.columns))


def _polars_column(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Object:
        return column_of(column.name, column.to_list())
    if column.dtype.is_nested():
        # Arrow has no integers of 128 bits, which need no help.
        with suppress(pa.ArrowInvalid):
            return arrow_column(column.name, column.to_arrow())
    return column


def _read_pandas(data: Any, source: str, asked: str | None) -> Table:
    """Convert a pandas frame. Each geometry column becomes NAME_lat and NAME_lon, in degrees."""
    # Arrow would share the caller's memory, and a later edit of the frame would move the rows.
    data = data.copy()
    columns = []
    geometries = {}
    shaped = []
    objects = {}
    for label, values in [*_index_columns(data), *data.items()]:
        name = _name_of(label)
        if values.dtype.name == "geometry":
            crs = with_datum(crs_name(values.array.crs), asked, source)
            y, x = inner_points(values.to_numpy())
            columns += point_columns(name, y, x, crs)
            geometries[name] = crs
            if holds_shapes(values.to_numpy()):
                shaped.append(name)
        else:
            columns.append(_column(name, values))
            if values.dtype == object and pd.api.types.infer_dtype(values).startswith("mixed"):
                objects[name] = values.tolist()
    frame = table.frame_of(columns, source)
    own = Table(source, FORM, frame, geometries=geometries, shaped=shaped)
    return with_replies(own, objects, asked)


def _index_columns(data: Any) -> list[tuple[Any, Any]]:
    """Return the levels of a named index as (name, values) pairs, to be read as columns.

    An index with no name is only row numbers, and gives none. A level that has a column's name is
    skipped.
    """
    taken = set(map(_name_of, data.columns))
    levels = []
    for position, label in enumerate(data.index.names):
        if label is None or _name_of(label) not in taken:
            values = pd.Series(data.index.get_level_values(position))
            levels.append((f"level_{position}" if label is None else label, values))
    is_data = any(values.name is not None for _, values in levels)
    return levels if is_data else []


def _name_of(label: Any) -> str:
    """Return a column's name as text. The levels of a MultiIndex are joined with dots."""
    levels = label if isinstance(label, tuple) else (label,)
    names = [str(level) for level in levels if str(level)]
    return valid_text(".".join(names))


def _column(name: str, values: Any) -> pl.Series:
    """Convert a pandas column through Arrow, or through Python objects if Arrow cannot hold it."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = _column(name, pd.Series(values.cat.categories))
        codes = pl.Series(values.cat.codes.to_numpy())
        return categories.gather(codes.replace(-1, None))
    if values.dtype != object and not isinstance(values.dtype, PRINTED_TYPES):
        with suppress(pa.ArrowException, TypeError, ValueError):
            return arrow_column(name, pa.array(values))
    cells = pd.Series(values.to_numpy(object), dtype=object)
    cells = cells.where(cells.notna(), None)
    return column_of(name, cells.tolist())
