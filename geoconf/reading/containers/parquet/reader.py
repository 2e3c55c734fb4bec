"""A Parquet file or folder as one table, in parts that can be read by themselves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from geoconf.errors import listed
from geoconf.reading.containers.parquet.agreement import Types, common_types, conformed
from geoconf.reading.containers.parquet.file import File
from geoconf.reading.containers.parquet.folder import files_of
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Part, Table

PART_ROWS = 1_000_000


def read_parquet(source: Source) -> Table:
    """The table in a file or folder. Of a large one, only the first batch is read now."""
    paths, passed_over = files_of(source)
    files = [File.at(path, source) for path in paths]
    # Spark's first file is often empty, and roles are found from the first batch.
    files = [file for file in files if any(file.group_sizes)] or files[:1]
    types = common_types(files)
    parts: list[Part] = []
    for file in files:
        parts += _parts(file, types)
    batches = _Batches(source, tuple(parts))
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
        parts=batches.parts,
    )


def _parts(file: File, types: Types) -> Iterator[Part]:
    """Runs of row groups, of about `PART_ROWS` rows. An empty file has one too."""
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


def _batches_of(file: File, groups: list[int], types: Types) -> Iterator[pl.DataFrame]:
    for batch in file.batches(groups):
        yield conformed(batch, types)


@dataclass(frozen=True)
class _Batches:
    # Held, because an unpacked file lasts only as long as its source.
    source: Source
    parts: tuple[Part, ...]

    def __call__(self) -> Iterator[pl.DataFrame]:
        for part in self.parts:
            yield from part.batches()
