"""DataFrames and GeoDataFrames."""

from typing import Any

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import crs_name, inner_points, point_columns
from geoconf.inputs.containers.table import Table
from geoconf.table.cells import column_of


def read_frame(data: Any) -> Table:
    name = f"the {type(data).__name__}"
    geometries: dict[str, str | None] = {}
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        columns = _pandas_columns(data, geometries)
    elif hasattr(data, "__arrow_c_stream__"):
        columns = pl.DataFrame(data).get_columns()
    else:
        raise GeoconfError(f"geoconf reads paths and DataFrames, not {type(data).__name__} objects.")
    frame = table.frame_of(columns, name)
    return Table(name, "a table", table.held(frame), geometries=geometries)


def _pandas_columns(data: Any, geometries: dict[str, str | None]) -> list[pl.Series]:
    import pyarrow as pa

    if any(name is not None and name not in data.columns for name in data.index.names):
        data = data.reset_index()
    columns = []
    for label, values in data.items():
        name = str(label)
        if values.dtype.name == "geometry":
            geometries[name] = crs_name(values.array.crs)
            columns += point_columns(name, *inner_points(values.to_numpy()), geometries[name])
        elif values.dtype == object:
            columns.append(column_of(name, values.where(values.notna(), None).tolist()))
        else:
            columns.append(pl.Series(name, pa.array(values)))
    return columns
