"""Parquet and GeoParquet: one file, or a folder of parts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers import table
from geoconf.inputs.containers.arrow import field_column
from geoconf.inputs.containers.geometry import crs_name, point_columns, wkb_columns
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Part, Table

PART_ROWS = 1_000_000
FEWEST_BATCH_ROWS = 1_000
SUFFIXES = (".parquet", ".pq")
# A geometry in any other is carried as a list of coordinates.
ENCODINGS = ("wkb", "point")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(source: Source) -> Table:
    """The table in a file or folder. Of a large one, only the first batch is read now."""
    paths, passed_over = files_of(source)
    root = source.path.absolute()
    files = [_File(source.name, root, path.absolute()) for path in paths]
    parts: list[Part] = []
    for file in files:
        parts += file.parts()
    geometries = files[0].geometries()
    form = "GeoParquet" if geometries else "Parquet"
    if len(paths) > 1:
        form += f" ({len(paths)} files)"
    if passed_over:
        form += f" (passed over as unfinished or hidden: {listed(passed_over, 3)})"
    batches = _Batches(source, tuple(parts))
    streams = len(parts) > 1 or parts[0].n_rows > FEWEST_BATCH_ROWS
    return Table(
        name=source.name,
        form=form,
        first=next(batches()) if streams else pl.concat(batches()),
        stream=batches if streams else None,
        geometries=geometries,
        shaped=files[0].shaped(),
        paths=tuple(paths),
        parts=batches.parts,
    )


def files_of(source: Source) -> tuple[list[Path], list[str]]:
    """The table's files, and the names of the folders and files that hold other Parquet."""
    if not source.path.is_dir():
        return [source.path], []
    _refuse_history(source)
    paths = []
    passed_over = set()
    for path in sorted(filter(_is_parquet, source.path.rglob("*"))):
        names = path.relative_to(source.path).parts
        hidden = next(filter(_is_hidden, names), None)
        if hidden:
            passed_over.add(hidden)
        else:
            paths.append(path)
    if not paths:
        but = f" but unfinished or hidden ones ({listed(sorted(passed_over))})"
        raise GeoconfError(
            f"{source.name} is a folder with no Parquet files{but if passed_over else ''}. "
            "Name the files in it."
        )
    return paths, sorted(passed_over)


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def _is_hidden(name: str) -> bool:
    """As Spark and Hive have it: `_temporary` and `.staging` are, and a partition `_day=1` is not."""
    if name.startswith("_"):
        return "=" not in name
    return name.startswith(".")


def _refuse_history(source: Source) -> None:
    """A Delta table keeps the files of rows that were since changed or deleted."""
    for log in source.path.glob("_delta_log/*.json"):
        if b'{"remove":' in log.read_bytes():
            raise GeoconfError(
                f"{source.name} is a Delta table, whose files also hold replaced and deleted rows. "
                "Export it as plain Parquet."
            )


@dataclass(frozen=True)
class _Batches:
    # Held, because an unpacked file lasts only as long as its source.
    source: Source
    parts: tuple[Part, ...]

    def __call__(self) -> Iterator[pl.DataFrame]:
        for part in self.parts:
            yield from part.batches()


@dataclass(frozen=True)
class _File:
    """One file of the table at `root`. It can be pickled, and read on another machine."""

    name: str
    root: Path
    path: Path

    def shaped(self) -> list[str]:
        """The geometry columns that are declared to hold lines or polygons."""
        shaped = []
        for name, about in self._geo_columns().items():
            kinds = about.get("geometry_types", [])
            if any("Point" not in kind for kind in kinds):
                shaped.append(name)
        return shaped

    def _geo_columns(self) -> dict[str, Any]:
        with self._opened() as file:
            metadata = file.schema_arrow.metadata or {}
        geo = json.loads(metadata.get(b"geo", b"{}"))
        return dict(geo.get("columns", {}))

    def geometries(self) -> dict[str, str | None]:
        """The CRS of each geometry column."""
        with self._opened() as file:
            schema = file.schema_arrow
        geometries = {}
        for name, about in self._geo_columns().items():
            if about.get("encoding", "WKB").lower() in ENCODINGS:
                geometries[name] = crs_name(about.get("crs", "OGC:CRS84"))
        if not geometries and _has_bare_wkb(schema):
            return {"geometry": None}
        return geometries

    def parts(self) -> Iterator[Part]:
        """Runs of row groups, of about `PART_ROWS` rows. An empty file has one too."""
        with self._opened() as file:
            metadata = file.metadata
        groups: list[int] = []
        n_rows = 0
        for group in range(metadata.num_row_groups):
            if n_rows >= PART_ROWS:
                yield Part(n_rows, partial(self.batches, groups))
                groups = []
                n_rows = 0
            groups.append(group)
            n_rows += metadata.row_group(group).num_rows
        yield Part(n_rows, partial(self.batches, groups))

    def batches(self, row_groups: list[int]) -> Iterator[pl.DataFrame]:
        """At least one batch, so that the columns are known."""
        geometries = self.geometries()
        with self._opened() as file:
            schema = file.schema_arrow
            width = max(10, len(schema))
            size = max(FEWEST_BATCH_ROWS, table.BATCH_CELLS // width)
            is_empty = True
            for batch in file.iter_batches(size, row_groups):
                is_empty = False
                yield self._frame(batch, geometries)
            if is_empty:
                yield self._frame(schema.empty_table(), geometries)

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self.path, pre_buffer=False, buffer_size=2**20) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            name = self.name if self.path == self.root else self.path
            raise GeoconfError(
                f"{name} is truncated or is not Parquet ({error}). Copy or export it again."
            ) from error

    def _frame(self, batch: pa.RecordBatch, geometries: dict[str, str | None]) -> pl.DataFrame:
        names = batch.schema.names
        columns = []
        for field, values in zip(batch.schema, batch.columns, strict=True):
            name = field.name
            if name in geometries:
                columns += _geometry_columns(name, values, geometries[name])
            else:
                columns.append(field_column(field, values))
        for name, cell in self._partitions():
            if name not in names:
                cells = pl.repeat(cell, batch.num_rows, dtype=pl.String, eager=True)
                columns.append(cells.alias(name))
        return table.frame_of(columns, self.name)

    def _partitions(self) -> Iterator[tuple[str, str | None]]:
        """The cells that folders named `column=value` give every row of the file."""
        folders = self.path.relative_to(self.root).parent.parts
        for folder in folders:
            name, equals, value = map(unquote, folder.partition("="))
            if equals:
                yield name, None if value == HIVE_NULL else value


def _has_bare_wkb(schema: pa.Schema) -> bool:
    if "geometry" not in schema.names:
        return False
    return schema.field("geometry").type in (pa.binary(), pa.large_binary())


def _geometry_columns(name: str, values: pa.Array, crs: str | None) -> list[pl.Series]:
    if not pa.types.is_struct(values.type):
        return wkb_columns(name, values, crs)
    points = pl.Series(values).struct
    y = points.field("y").to_numpy()
    x = points.field("x").to_numpy()
    return point_columns(name, y, x, crs)
