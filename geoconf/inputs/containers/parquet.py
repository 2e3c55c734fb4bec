"""Parquet and GeoParquet: one file, or a folder of parts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import crs_name, point_columns, wkb_columns
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Part, Table

PART_ROWS = 1_000_000
FEWEST_BATCH_ROWS = 1_000


def read_parquet(source: Source) -> Table:
    paths = [source.path]
    if source.path.is_dir():
        found = (path for path in source.path.rglob("*") if path.suffix.lower() in (".parquet", ".pq"))
        paths = sorted(path for path in found if not path.name.startswith((".", "_")))
        if not paths:
            raise GeoconfError(f"{source.name} is a folder with no Parquet files. Name the files in it.")
    files = [_File(source.name, source.path.resolve(), path.resolve()) for path in paths]
    parts = [part for file in files for part in file.parts()]

    def batches(source: Source = source) -> Iterator[pl.DataFrame]:
        for part in parts:
            yield from part.batches()

    geometries = files[0].geometries()
    form = "GeoParquet" if geometries else "Parquet"
    form += f" ({len(paths)} files)" if len(paths) > 1 else ""
    streams = len(parts) > 1 or parts[0].n_rows > FEWEST_BATCH_ROWS
    return Table(source.name, form, batches, streams, geometries, paths=paths, parts=parts)


@dataclass(frozen=True)
class _File:
    name: str
    root: Path
    path: Path

    def open(self) -> pq.ParquetFile:
        try:
            return pq.ParquetFile(self.path, pre_buffer=False, buffer_size=2**20)
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> GeoconfError:
        name = self.name if self.path == self.root else self.path
        return GeoconfError(f"{name} is truncated or is not Parquet ({error}). Copy or export it again.")

    def geometries(self) -> dict[str, str | None]:
        with self.open() as file:
            described = json.loads((file.schema_arrow.metadata or {}).get(b"geo", b"{}")).get("columns", {})
            found = {name: crs_name(about.get("crs", "OGC:CRS84")) for name, about in described.items()}
            if not found and "geometry" in file.schema_arrow.names:
                kind = file.schema_arrow.field("geometry").type
                return {"geometry": None} if kind in (pa.binary(), pa.large_binary()) else {}
            return found

    def parts(self) -> Iterator[Part]:
        with self.open() as file:
            sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        start = 0
        for end in range(min(1, len(sizes)), len(sizes) + 1):
            if end == len(sizes) or sum(sizes[start:end]) >= PART_ROWS:
                yield Part(sum(sizes[start:end]), partial(self.batches, list(range(start, end))))
                start = end

    def batches(self, row_groups: list[int]) -> Iterator[pl.DataFrame]:
        geometries = self.geometries()
        with self.open() as file:
            size = max(FEWEST_BATCH_ROWS, table.BATCH_CELLS // max(10, len(file.schema_arrow)))
            try:
                batch = None
                for batch in file.iter_batches(size, row_groups):
                    yield self._frame(batch, geometries)
                if batch is None:
                    yield self._frame(file.schema_arrow.empty_table(), geometries)
            except (pa.ArrowException, OSError) as error:
                raise self._damaged(error) from error

    def _frame(self, batch: pa.RecordBatch, geometries: dict[str, str | None]) -> pl.DataFrame:
        columns = []
        for name, values in zip(batch.schema.names, batch.columns, strict=True):
            if name not in geometries:
                columns.append(pl.Series(name, values))
            elif pa.types.is_struct(values.type):
                y, x = (pl.Series(values).struct.field(axis).to_numpy() for axis in "yx")
                columns += point_columns(name, y, x, geometries[name])
            else:
                columns += wkb_columns(name, values, geometries[name])
        for folder in self.path.relative_to(self.root).parts[:-1]:
            key, is_partition, value = map(unquote, folder.partition("="))
            if is_partition and key not in batch.schema.names:
                cell = None if value == "__HIVE_DEFAULT_PARTITION__" else value
                columns.append(pl.repeat(cell, batch.num_rows, dtype=pl.String, eager=True).alias(key))
        return table.frame_of(columns, self.name)
