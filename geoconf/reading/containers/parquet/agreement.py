"""One set of columns for files that were written one by one, each with the types that its own rows suggested."""

import polars as pl
import pyarrow as pa

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text
from geoconf.model.fields import INPUT
from geoconf.reading.containers.parquet.file import File

Types = dict[str, pl.DataType]


def common_types(files: list[File]) -> Types:
    """A column is text where the files disagree on its type. Files with other columns are refused."""
    first, *others = _one_of_each_layout(files)
    types = _types(first)
    for file in others:
        own = _types(file)
        _refuse_unshared(types.keys() ^ own.keys(), first, file)
        types = {name: _common(kind, own[name]) for name, kind in types.items()}
    return {name: pl.String() if kind == pl.Null else kind for name, kind in types.items()}


def conformed(batch: pl.DataFrame, types: Types) -> pl.DataFrame:
    """The batch with those columns, in that order."""
    return pl.DataFrame([_cast(batch[name], kind) for name, kind in types.items()])


def _one_of_each_layout(files: list[File]) -> list[File]:
    """A folder may hold thousands of files, and nearly always one layout."""
    by_layout: dict[tuple[bytes | str, ...], File] = {}
    for file in files:
        fields = file.schema.remove_metadata().serialize().to_pybytes()
        partitions = [name for name, _ in file.partitions]
        by_layout.setdefault((fields, *partitions), file)
    return list(by_layout.values())


def _types(file: File) -> Types:
    """Null for a column that was written with no type, as pandas writes a blank one."""
    untyped = {INPUT + field.name for field in file.schema if field.type == pa.null()}
    types = file.empty_batch().schema
    return {name: pl.Null() if name in untyped else kind for name, kind in types.items()}


def _common(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    if one == pl.Null:
        return other
    return one if other in (one, pl.Null) else pl.String()


def _refuse_unshared(columns: set[str], one: File, other: File) -> None:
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
