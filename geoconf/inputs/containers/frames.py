"""DataFrames and GeoDataFrames."""

from typing import Any

import polars as pl
import pyarrow as pa

from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import crs_name, inner_points, point_columns
from geoconf.inputs.containers.table import Table
from geoconf.table.cells import column_of

FORM = "a table"


def read_frame(data: Any) -> Table:
    """A pandas frame, or any object that offers an Arrow stream."""
    kind = type(data).__name__
    name = f"the {kind}"
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _read_pandas(data, name)
    if hasattr(data, "__arrow_c_stream__"):
        columns = pl.DataFrame(data).get_columns()
        return Table(name, FORM, table.frame_of(columns, name))
    raise GeoconfError(f"geoconf reads paths and DataFrames, not {kind} objects.")


def _read_pandas(data: Any, source: str) -> Table:
    if _index_is_data(data):
        data = data.reset_index()
    columns = []
    geometries = {}
    for label, values in data.items():
        name = str(label)
        if values.dtype.name == "geometry":
            crs = crs_name(values.array.crs)
            y, x = inner_points(values.to_numpy())
            columns += point_columns(name, y, x, crs)
            geometries[name] = crs
        else:
            columns.append(_column(name, values))
    frame = table.frame_of(columns, source)
    return Table(source, FORM, frame, geometries=geometries)


def _index_is_data(data: Any) -> bool:
    names = [name for name in data.index.names if name is not None]
    return any(name not in data.columns for name in names)


def _column(name: str, values: Any) -> pl.Series:
    if values.dtype == object:
        cells = values.where(values.notna(), None)
        return column_of(name, cells.tolist())
    return pl.Series(name, pa.array(values))
