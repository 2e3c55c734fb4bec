"""One Parquet or GeoParquet file, as batches of plain columns."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.errors import GeoconfError
from geoconf.reading.containers import table
from geoconf.reading.containers.arrow import BINARIES, field_column
from geoconf.reading.containers.geometry import crs_name, point_columns, wkb_columns
from geoconf.reading.containers.source import Source

FEWEST_BATCH_ROWS = 1_000
# A geometry in any other is carried as a list of coordinates.
ENCODINGS = ("wkb", "point")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """One file of a table. It can be pickled, and read on another machine."""

    name: str
    path: Path
    schema: pa.Schema
    # The number of rows in each row group.
    group_sizes: list[int]
    # The cells that folders named `column=value` give every row.
    partitions: list[tuple[str, str | None]]

    @classmethod
    def at(cls, path: Path, source: Source) -> Self:
        """The source itself, or a file in its folder. Only the footer is read."""
        name = source.name if path == source.path else str(path)
        with _opened(path.absolute(), name) as file:
            schema = file.schema_arrow
            footer = file.metadata
        sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
        folders = path.relative_to(source.path).parent.parts
        return cls(name, path.absolute(), schema, sizes, list(_partitions(folders)))

    def shaped(self) -> list[str]:
        """The geometry columns that are declared to hold lines or polygons."""
        shaped = []
        for name, about in self._geo_columns().items():
            kinds = about.get("geometry_types", [])
            if any("Point" not in kind for kind in kinds):
                shaped.append(name)
        return shaped

    def geometries(self) -> dict[str, str | None]:
        """The CRS of each geometry column."""
        geometries = {}
        for name, about in self._geo_columns().items():
            if about.get("encoding", "WKB").lower() in ENCODINGS:
                geometries[name] = crs_name(about.get("crs", "OGC:CRS84"))
        if not geometries and _has_bare_wkb(self.schema):
            return {"geometry": None}
        return geometries

    def empty_batch(self) -> pl.DataFrame:
        """The columns of its batches, with no rows."""
        return self._frame(self.schema.empty_table(), self.geometries())

    def batches(self, row_groups: list[int]) -> Iterator[pl.DataFrame]:
        """At least one batch, so that the columns are known."""
        if not any(self.group_sizes):
            yield self.empty_batch()
            return
        geometries = self.geometries()
        width = max(10, len(self.schema))
        size = max(FEWEST_BATCH_ROWS, table.BATCH_CELLS // width)
        with _opened(self.path, self.name) as file:
            for batch in file.iter_batches(size, row_groups):
                yield self._frame(batch, geometries)

    def _geo_columns(self) -> dict[str, Any]:
        metadata = self.schema.metadata or {}
        geo = json.loads(metadata.get(b"geo", b"{}"))
        return dict(geo.get("columns", {}))

    def _frame(self, batch: pa.RecordBatch, geometries: dict[str, str | None]) -> pl.DataFrame:
        names = batch.schema.names
        columns = []
        for field, values in zip(batch.schema, batch.columns, strict=True):
            name = field.name
            if name in geometries:
                columns += _geometry_columns(name, values, geometries[name])
            else:
                columns.append(field_column(field, values))
        for name, cell in self.partitions:
            if name not in names:
                cells = pl.repeat(cell, batch.num_rows, dtype=pl.String, eager=True)
                columns.append(cells.alias(name))
        return table.frame_of(columns, self.name)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise GeoconfError(
            f"{name} is truncated or is not Parquet ({error}). Copy or export it again."
        ) from error


def _partitions(folders: tuple[str, ...]) -> Iterator[tuple[str, str | None]]:
    for folder in folders:
        name, equals, value = map(unquote, folder.partition("="))
        if equals:
            yield name, None if value == HIVE_NULL else value


def _has_bare_wkb(schema: pa.Schema) -> bool:
    if "geometry" not in schema.names:
        return False
    return schema.field("geometry").type in BINARIES


def _geometry_columns(name: str, values: pa.Array, crs: str | None) -> list[pl.Series]:
    if not pa.types.is_struct(values.type):
        return wkb_columns(name, values, crs)
    points = pl.Series(values).struct
    y = points.field("y").to_numpy()
    x = points.field("x").to_numpy()
    return point_columns(name, y, x, crs)
