"""Read Parquet and GeoParquet: one file, or a folder of files as Spark and Hive write them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.reading.containers import table
from geoconf.reading.containers.arrow import BINARIES, field_column
from geoconf.reading.containers.geometry import crs_name, inner_points, point_columns, with_datum
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Part, Table
from geoconf.reading.containers.wkb import from_wkb

PART_ROWS = 1_000_000

SUFFIXES = (".parquet", ".pq")

Types = dict[str, pl.DataType]

FEWEST_BATCH_ROWS = 1_000
# The GeoParquet encodings that become points. Any other geometry stays an ordinary column.
ENCODINGS = ("wkb", "point")
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class ParquetFile:
    """One Parquet file of a table. It can be pickled, and read on another machine."""

    name: str
    path: Path
    schema: pa.Schema
    # The number of rows in each row group.
    group_sizes: list[int]
    # The cells that folders named `column=value` give every row.
    partitions: list[tuple[str, str | None]]
    # From `--crs`: it supplies the datum of a geometry whose own cannot be converted.
    asked_crs: str | None

    @classmethod
    def at(cls, path: Path, source: Source, asked_crs: str | None) -> Self:
        """Describe the file at `path`, which is the source or lies in it. Only the footer is read."""
        name = source.name if path == source.path else str(path)
        with _opened(path.absolute(), name) as file:
            schema = file.schema_arrow
            footer = file.metadata
        sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
        folders = path.relative_to(source.path).parent.parts
        return cls(name, path.absolute(), schema, sizes, list(_partitions(folders)), asked_crs)

    def shaped(self) -> list[str]:
        """Return the geometry columns whose GeoParquet metadata declares lines or polygons."""
        shaped = []
        for name, about in self._geo_columns().items():
            kinds = about.get("geometry_types", [])
            if any("Point" not in kind for kind in kinds):
                shaped.append(name)
        return shaped

    def geometries(self) -> dict[str, str | None]:
        """Return the CRS of each geometry column that is read as points, or None where it has none."""
        geometries = {}
        for name, about in self._geo_columns().items():
            if about.get("encoding", "WKB").lower() in ENCODINGS:
                stated = crs_name(about.get("crs", "OGC:CRS84"))
                geometries[name] = with_datum(stated, self.asked_crs, self.name)
        if not geometries and _has_bare_wkb(self.schema):
            return {"geometry": None}
        return geometries

    def empty_batch(self) -> pl.DataFrame:
        """Return a frame with the columns of this file's batches, and no rows."""
        return self._frame(self.schema.empty_table(), self.geometries())

    def batches(self, row_groups: list[int]) -> Iterator[pl.DataFrame]:
        """Yield the rows of these row groups in batches. An empty file yields one empty batch."""
        if not any(self.group_sizes):
            yield self.empty_batch()
            return
        geometries = self.geometries()
        with _opened(self.path, self.name) as file:
            for batch in file.iter_batches(_batch_rows(self.schema), row_groups):
                yield self._frame(batch, geometries)

    def originals(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Yield the rows with the types of `schema`, which has the partitions' columns too."""
        if not any(self.group_sizes):
            yield pa.RecordBatch.from_pylist([], schema)
        with _opened(self.path, self.name) as file:
            for batch in file.iter_batches(_batch_rows(schema)):
                for name, cell in self.partitions:
                    if name not in batch.schema.names:
                        cells = pa.repeat(pa.scalar(cell, pa.string()), batch.num_rows)
                        batch = batch.append_column(name, cells)
                if batch.schema.names != schema.names:
                    batch = batch.select(schema.names)
                yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)

    def _geo_columns(self) -> dict[str, Any]:
        metadata = self.schema.metadata or {}
        geo = json.loads(metadata.get(b"geo", b"{}"))
        return dict(geo.get("columns", {}))

    def _frame(self, batch: pa.RecordBatch, geometries: dict[str, str | None]) -> pl.DataFrame:
        """Convert an Arrow batch: geometries become coordinates, and partition values become
        columns.
        """
        names = batch.schema.names
        columns = []
        for field, values in zip(batch.schema, batch.columns, strict=True):
            name = field.name
            if name in geometries:
                columns += _geometry_columns(name, values, geometries[name], self.name)
            else:
                columns.append(field_column(field, values))
        for name, cell in self.partitions:
            if name not in names:
                cells = pl.repeat(cell, batch.num_rows, dtype=pl.String, eager=True)
                columns.append(cells.alias(name))
        return table.frame_of(columns, self.name)


def _batch_rows(schema: pa.Schema) -> int:
    return max(FEWEST_BATCH_ROWS, table.BATCH_CELLS // max(10, len(schema)))


def read_parquet(source: Source, asked_crs: str | None) -> Table:
    """Read a Parquet file or folder as a `Table`.

    Only the first batch is read now. Any others are streamed on demand.
    """
    paths, passed_over = files_of(source)
    files = [ParquetFile.at(path, source, asked_crs) for path in paths]
    # Spark's first file is often empty, and roles are found from the first batch.
    files = [file for file in files if any(file.group_sizes)] or files[:1]
    types = common_types(files)
    parts: list[Part] = []
    for file in files:
        parts += _parts(file, types)
    batches = partial(_all_batches, source, parts)
    first = next(batches())
    streams = len(first) < sum(part.n_rows for part in parts)

    geometries = files[0].geometries()
    form = "GeoParquet" if geometries else "Parquet"
    if len(paths) > 1:
        form += f" ({len(paths)} files)"
    if passed_over:
        form += f" (passed over as unfinished or hidden: {listed(passed_over, 3)})"
    return Table(
        name=source.name,
        form=form,
        first=first,
        stream=batches if streams else None,
        geometries=geometries,
        shaped=files[0].shaped(),
        paths=tuple(paths),
        parts=tuple(parts),
        originals=partial(_originals, source, files),
    )


def _originals(source: Source, files: list[ParquetFile]) -> Iterator[pa.RecordBatch]:
    """Yield every batch with its own types. A column on whose type the files disagree is text."""
    first, *others = _one_per_schema(files)
    fields = list(first.schema)
    for other in others:
        fields = [_common_field(field, other.schema) for field in fields]
    partitions = dict(first.partitions)
    fields += [pa.field(name, pa.string()) for name in partitions if name not in first.schema.names]
    metadata = dict(first.schema.metadata or {})
    if b"geo" in metadata and len(files) > 1:
        # One file's extent and kinds of shape are not those of all.
        geo = json.loads(metadata[b"geo"])
        for about in geo["columns"].values():
            about.pop("bbox", None)
            about["geometry_types"] = []
        metadata[b"geo"] = json.dumps(geo)
    for file in files:
        yield from file.originals(pa.schema(fields, metadata))


def _common_field(field: pa.Field, other: pa.Schema) -> pa.Field:
    if field.name not in other.names:
        return field
    both = [pa.schema([field]), pa.schema([other.field(field.name)])]
    try:
        return pa.unify_schemas(both, promote_options="permissive").field(0)
    except pa.ArrowException:
        return pa.field(field.name, pa.string())


def _parts(file: ParquetFile, types: Types) -> Iterator[Part]:
    """Group a file's row groups into parts of about `PART_ROWS` rows. An empty file gives one."""
    groups: list[int] = []
    n_rows = 0
    for group, size in enumerate(file.group_sizes):
        if n_rows >= PART_ROWS and size:
            yield Part(n_rows, partial(_batches_of, file, groups, types))
            groups = []
            n_rows = 0
        groups.append(group)
        n_rows += size
    yield Part(n_rows, partial(_batches_of, file, groups, types))


def _batches_of(file: ParquetFile, groups: list[int], types: Types) -> Iterator[pl.DataFrame]:
    """Yield the batches of these row groups, cast to the column types of the whole table."""
    for batch in file.batches(groups):
        yield pl.DataFrame([_cast(batch[name], kind) for name, kind in types.items()])


def _all_batches(source: Source, parts: list[Part]) -> Iterator[pl.DataFrame]:
    """Yield every batch. `source` is passed only to keep an unpacked file from being deleted."""
    for part in parts:
        yield from part.batches()


def files_of(source: Source) -> tuple[list[Path], list[str]]:
    """Return the Parquet files of a source, and the names of the hidden ones that were skipped."""
    if not source.path.is_dir():
        return [source.path], []
    _refuse_delta_table(source)
    paths = []
    passed_over = set()
    for path in sorted(source.path.rglob("*")):
        if path.suffix.lower() not in SUFFIXES or path.is_dir():
            continue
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


def _is_hidden(name: str) -> bool:
    """Apply Spark's rule: `_temporary` and `.staging` are hidden, and the partition `_day=1` is
    not.
    """
    if name.startswith("_"):
        return "=" not in name
    return name.startswith(".")


def _refuse_delta_table(source: Source) -> None:
    """Raise an error for a Delta table whose log shows that its files hold outdated rows."""
    for log in source.path.glob("_delta_log/*.json"):
        if b'{"remove":' in log.read_bytes():
            raise GeoconfError(
                f"{source.name} is a Delta table, whose files also hold replaced and deleted rows. "
                "Export it as plain Parquet."
            )


def common_types(files: list[ParquetFile]) -> Types:
    """Return one type for each column across all files: text where the files disagree.

    Raise an error if the files do not all have the same columns.
    """
    first, *others = _one_per_schema(files)
    types = _types(first)
    for file in others:
        own = _types(file)
        _refuse_unshared(types.keys() ^ own.keys(), first, file)
        types = {name: _common(kind, own[name]) for name, kind in types.items()}
    return {name: pl.String() if kind == pl.Null else kind for name, kind in types.items()}


def _one_per_schema(files: list[ParquetFile]) -> list[ParquetFile]:
    """Return one file for each distinct schema, since a folder may hold thousands of like files."""
    by_schema: dict[tuple[bytes | str, ...], ParquetFile] = {}
    for file in files:
        fields = file.schema.remove_metadata().serialize().to_pybytes()
        partitions = [name for name, _ in file.partitions]
        by_schema.setdefault((fields, *partitions), file)
    return list(by_schema.values())


def _types(file: ParquetFile) -> Types:
    """Return a file's column types, with Null for an untyped column (pandas writes a blank one so)."""
    untyped = {INPUT + field.name for field in file.schema if field.type == pa.null()}
    types = file.empty_batch().schema
    return {name: pl.Null() if name in untyped else kind for name, kind in types.items()}


def _common(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    if one == pl.Null:
        return other
    return one if other in (one, pl.Null) else pl.String()


def _refuse_unshared(columns: set[str], one: ParquetFile, other: ParquetFile) -> None:
    if columns:
        names = sorted(name.removeprefix(INPUT) for name in columns)
        raise GeoconfError(
            f"The parts differ: only one of {one.name} and {other.name} has the column {listed(names)}. "
            "Give every part the same columns."
        )


def _cast(cells: pl.Series, kind: pl.DataType) -> pl.Series:
    if cells.dtype == kind:
        return cells
    if kind == pl.String:
        return as_text(cells)
    # Only a column with no type of its own is given any other.
    return pl.Series(cells.name, dtype=kind).clear(len(cells))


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
    """Yield the column and value of each Hive partition folder, which is named `column=value`."""
    for folder in folders:
        name, equals, value = map(unquote, folder.partition("="))
        if equals:
            yield name, None if value == HIVE_NULL else value


def _has_bare_wkb(schema: pa.Schema) -> bool:
    if "geometry" not in schema.names:
        return False
    return schema.field("geometry").type in BINARIES


def _geometry_columns(name: str, values: pa.Array, crs: str | None, source: str) -> list[pl.Series]:
    if not pa.types.is_struct(values.type):
        return point_columns(name, *inner_points(from_wkb(values, source)), crs)
    points = pl.Series(values).struct
    y = points.field("y").to_numpy()
    x = points.field("x").to_numpy()
    return point_columns(name, y, x, crs)
