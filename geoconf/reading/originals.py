"""Each input as the user has it, kept so that it can be given back with its radii."""

import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import polars as pl
import pyarrow as pa
import shapely

from geoconf.errors import GeoconfError
from geoconf.model.fields import INPUT
from geoconf.model.observations import RANK
from geoconf.reading.batches import Input
from geoconf.reading.candidates import fold_candidates
from geoconf.reading.containers.arrow import BINARIES
from geoconf.reading.containers.table import (
    EXTENSION,
    EXTENSION_ABOUT,
    QUERY,
    Table,
    TextStyle,
    batches_of,
    wkb_field,
)

Stamps = list[tuple[int, int] | None]


@dataclass(frozen=True, eq=False)
class Original:
    """One input's own table, with one line for each line that was read, in the same order."""

    name: str
    # At least one. `crs_of_shapes` finds their geometry columns.
    batches: Callable[[], Iterator[pa.RecordBatch]]
    # The pandas frame, if the input was one.
    frame: Any
    # Set if the cells are those of a CSV file, as typed.
    text_style: TextStyle | None
    # Whether the pin was read from the table's only geometry.
    is_pin_geometry: bool
    # Where a row may have a line for each candidate: each line's `row`, from 0, and `rank`, from 1.
    ranks: Callable[[], pl.DataFrame] | None

    @classmethod
    def of(cls, given: Input) -> Self:
        """Describe an input. Nothing is read until the batches are asked for."""
        table, plan = given.table, given.plan
        latitudes = [f"{name}_lat" for name in table.geometries]
        pin = plan.resolved.columns if plan.resolved else ()
        return cls(
            name=table.name,
            batches=partial(_batches, table, _stamps(table.paths)),
            frame=table.frame,
            text_style=table.text_style,
            is_pin_geometry=len(latitudes) == 1 and not table.shaped and latitudes[0] in pin,
            ranks=partial(_ranks, given) if plan.is_ranked else None,
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the rows themselves, since it can outlive their file or server."""
        state = dict(vars(self))
        try:
            state["batches"] = partial(iter, list(self.batches()))
        except GeoconfError as error:
            state["batches"] = partial(_fail, str(error))
        if self.ranks:
            state["ranks"] = partial(pl.DataFrame, self.ranks())
        try:
            pickle.dumps(self.frame)
        except (pickle.PicklingError, AttributeError, TypeError):
            state["frame"] = None
        return state


def with_frame(table: Table, given: Any) -> Table:
    """Keep a snapshot of the frame that `table` was read from. Any other table is unchanged."""
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        frame = given.copy()
        return replace(table, frame=frame, originals=partial(_pandas_batches, frame))
    if isinstance(given, pl.DataFrame) and pl.Object not in given.dtypes:
        return replace(table, originals=partial(_polars_batches, given.clone()))
    if isinstance(given, pa.Table | pa.RecordBatch):
        return replace(table, originals=partial(batches_of, pa.table(given)))
    return table


def crs_of_shapes(schema: pa.Schema) -> dict[str, Any]:
    """Return the CRS of each column of Well-Known Binary, or None where it has none."""
    found = {}
    for field in schema:
        metadata = field.metadata or {}
        if metadata.get(EXTENSION) == b"geoarrow.wkb":
            found[field.name] = json.loads(metadata.get(EXTENSION_ABOUT) or "{}").get("crs")
    return found


def _batches(table: Table, stamps: Stamps) -> Iterator[pa.RecordBatch]:
    is_read_again = table.streams or bool(table.parts)
    if is_read_again and _stamps(table.paths) != stamps:
        _fail(f"{table.name} has changed since it was read, so it cannot be annotated. Run again.")
    batches = table.originals() if table.originals else _cells(table)
    for batch in batches:
        yield _with_shapes_marked(batch, table)


def _cells(table: Table) -> Iterator[pa.RecordBatch]:
    names = table.columns[:-1] if table.is_numbered else table.columns
    for cells in table.every_batch():
        own = pl.DataFrame({name: cells[INPUT + name] for name in names})
        yield from _polars_batches(own)


def _with_shapes_marked(batch: pa.RecordBatch, table: Table) -> pa.RecordBatch:
    fields = list(batch.schema)
    marked = crs_of_shapes(batch.schema)
    for at, field in enumerate(fields):
        is_binary = field.type in BINARIES
        if is_binary and field.name in table.geometries and not marked.get(field.name):
            fields[at] = wkb_field(field, table.geometries[field.name])
    schema = pa.schema(fields, batch.schema.metadata)
    return pa.RecordBatch.from_arrays(batch.columns, schema=schema)


def _polars_batches(frame: pl.DataFrame) -> Iterator[pa.RecordBatch]:
    return batches_of(frame.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()))


def _pandas_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    """Convert a frame for a file. A named index becomes columns, and objects that Arrow lacks become text."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    fields, arrays = [], []
    for label, values in frame.items():
        if values.dtype.name == "geometry":
            array = pa.array(shapely.to_wkb(values.to_numpy(), flavor="iso"), pa.binary())
            crs = values.array.crs
            field = wkb_field(pa.field(str(label), array.type), crs and crs.to_wkt())
        else:
            try:
                array = pa.array(values)
            except (pa.ArrowException, TypeError, ValueError, OverflowError):
                array = pa.array(values.astype(object).map(str).where(values.notna()), pa.string())
            field = pa.field(str(label), array.type)
        fields.append(field)
        arrays.append(array)
    return batches_of(pa.Table.from_arrays(arrays, schema=pa.schema(fields)))


def _ranks(given: Input) -> pl.DataFrame:
    lines = pl.concat(map(given.maker.rows, given.table.every_batch())).with_row_index("line_no")
    rows, further = fold_candidates(lines, given.plan)
    first = rows.select("line_no", row=pl.int_range(pl.len()), rank=pl.lit(1, pl.Int64))
    later = further.select("line_no", row=QUERY, rank=pl.col(RANK).cast(pl.Int64))
    return pl.concat([first, later]).sort("line_no").drop("line_no")


def _stamps(paths: Iterable[Path]) -> Stamps:
    """Return the size and time of each regular file."""
    stats = [path.stat() if path.is_file() else None for path in paths]
    return [stat and (stat.st_size, stat.st_mtime_ns) for stat in stats]


def _fail(message: str) -> None:
    raise GeoconfError(message)
