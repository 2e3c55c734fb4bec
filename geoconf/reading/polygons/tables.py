"""Polygons in a GeoDataFrame, or in any table's column of WKT, WKB or GeoJSON."""

from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.options import Reading
from geoconf.reading.containers.geometry import SRID, crs_name
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import Table
from geoconf.reading.polygons.features import Features, no_polygons

WKT = r"(?i)^(SRID=\d+;)?\s*((MULTI)?POLYGON|GEOMETRYCOLLECTION)[\sZM]*\("
HEX_WKB = r"(?i)^(010[36]0000|00.00000(03|06))[0-9a-f]{100}"
GEOJSON = r'(?s)^\{.*"type"\s*:\s*"(Multi)?Polygon"'


def of_frame(frame: Any) -> Features:
    """The active geometry of a GeoDataFrame or GeoSeries, or else a column of text."""
    geometry = getattr(frame, "geometry", None)
    geometry = getattr(geometry, "array", None)
    if not hasattr(geometry, "crs"):
        return of_table(open_table(frame, Reading()))
    assert geometry is not None
    columns = []
    if hasattr(frame, "columns"):
        plain = frame.select_dtypes(exclude="geometry")
        columns = _columns(open_table(plain, Reading()))
    # A copy, so that a later edit of the frame changes nothing.
    shapes = np.array(geometry, dtype=object)
    return Features(
        f"the {type(frame).__name__}", "a table", shapes, columns, crs_name(geometry.crs)
    )


def of_table(table: Table) -> Features:
    """The first column that holds polygons."""
    columns = _columns(table)
    for column in columns:
        shapes = _shapes(as_text(column))
        if shapes is not None:
            others = [other for other in columns if other is not column]
            form = f"{table.form}, shapes from {column.name}"
            return Features(table.name, form, shapes, others, _crs(column, shapes, table.name))
    raise no_polygons(table.name)


def _columns(table: Table) -> list[pl.Series]:
    cells = pl.concat(table.every_batch())
    return [cells[INPUT + name].alias(name) for name in table.columns]


def _shapes(cells: pl.Series) -> Geometries | None:
    if cells.str.contains(WKT).any():
        texts = cells.str.replace(SRID, "").to_numpy()
        return np.asarray(shapely.from_wkt(texts, on_invalid="fix"))
    if cells.str.contains(HEX_WKB).any():
        return np.asarray(shapely.from_wkb(cells.to_numpy(), on_invalid="fix"))
    if cells.str.contains(GEOJSON).any():
        return np.asarray(shapely.from_geojson(cells.to_numpy(), on_invalid="ignore"))
    return None


def _crs(cells: pl.Series, shapes: Geometries, source: str) -> str | None:
    """From the code that each cell of WKT or WKB may state."""
    in_text = cells.str.extract(SRID).cast(pl.Int64, strict=False).drop_nulls()
    codes = {*in_text.unique(), *np.unique(shapely.get_srid(shapes)).tolist()} - {0, -1}
    if len(codes) > 1:
        raise GeoconfError(
            f"{source} mixes the coordinate systems {listed(sorted(codes))}. Export it in one."
        )
    return crs_name(f"EPSG:{codes.pop()}") if codes else None
