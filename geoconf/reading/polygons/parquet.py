"""Polygons in GeoParquet, or in plain Parquet with a column of WKB or WKT."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

from geoconf.errors import GeoconfError
from geoconf.reading.containers.arrow import BINARIES, field_column
from geoconf.reading.containers.geometry import crs_name
from geoconf.reading.containers.parquet import files_of, read_parquet
from geoconf.reading.containers.source import Source
from geoconf.reading.polygons import tables
from geoconf.reading.polygons.features import Features


def read(source: Source) -> Features:
    """The features of a file, or of a folder of parts."""
    paths, _ = files_of(source)
    try:
        return replace(_read(source, paths), paths=tuple(paths))
    except (pa.ArrowException, OSError, KeyError, json.JSONDecodeError) as error:
        raise GeoconfError(
            f"{source.name} is truncated or is not GeoParquet ({error}). Copy or export it again."
        ) from error


def _read(source: Source, paths: list[Path]) -> Features:
    parts = [pq.ParquetFile(path).read() for path in paths]
    whole = pa.concat_tables(parts)
    metadata = whole.schema.metadata or {}
    if b"geo" in metadata:
        geo = json.loads(metadata[b"geo"])
        name = geo["primary_column"]
        about = geo["columns"][name]
    else:
        name = next((field.name for field in whole.schema if field.type in BINARIES), None)
        about = {"crs": None}
    if name is None:
        return tables.of_table(read_parquet(source))
    shapes = _shapes(whole[name], about.get("encoding", "WKB"))
    crs = _crs(about.get("crs", "OGC:CRS84"))
    return Features(source.name, "GeoParquet", shapes, _attributes(whole.drop_columns(name)), crs)


def _crs(stated: object) -> str | None:
    """Plain degrees are known by their code, which saves loading PROJ."""
    match stated:
        case {"id": {"authority": "EPSG", "code": 4326} | {"code": "CRS84"}} | "OGC:CRS84":
            return "EPSG:4326"
    return crs_name(stated)


def _shapes(cells: pa.ChunkedArray, encoding: str) -> np.ndarray:
    if encoding.upper() == "WKB":
        return np.asarray(shapely.from_wkb(cells.to_numpy(), on_invalid="fix"))
    import geopandas as gpd

    field = pa.field("shape", cells.type, metadata={"ARROW:extension:name": f"geoarrow.{encoding}"})
    shapes = pa.table([cells], schema=pa.schema([field]))
    return np.asarray(gpd.GeoDataFrame.from_arrow(shapes).geometry)


def _attributes(table: pa.Table) -> list[pl.Series]:
    columns = []
    for field, cells in zip(table.schema, table.columns, strict=True):
        is_bulk = field.type in BINARIES or pa.types.is_nested(field.type)
        if not is_bulk and not field.name.startswith("__index_level_"):
            columns.append(field_column(field, cells))
    return columns
