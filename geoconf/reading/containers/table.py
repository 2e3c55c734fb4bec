"""The `Table` that every reader returns, and the column naming and size limits that they share."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.model.cells import as_text, plain_columns
from geoconf.model.fields import INPUT
from geoconf.threads import ahead

# A reader may add this column, which says why a row is invalid. It is null for a sound row.
PROBLEM = "problem"
# Where a query has one line for each result, this column numbers the queries from 0.
QUERY = "query_no"
# JSON responses are unpacked under these prefixes, whatever they were wrapped in.
RESULT = "result."
RESPONSE = "response."

# The keys of an Arrow field's metadata that name its extension type and describe it, as GeoArrow
# marks a geometry and gives its CRS.
EXTENSION = b"ARROW:extension:name"
EXTENSION_ABOUT = b"ARROW:extension:metadata"
# The key under which a field names its PostgreSQL type, if Arrow has none for it.
TYPE_NAME = b"ADBC:postgresql:typname"
# The key of a schema's metadata that names the column of a GIS layer's feature ids.
FEATURE_ID = b"geoconf:fid"

SAMPLE_ROWS = 5_000
BATCH_CELLS = 1_200_000

Batches = Callable[[], Iterator[pl.DataFrame]]


@dataclass(frozen=True)
class Part:
    """A run of a table's rows that any machine with access to the file can read independently."""

    n_rows: int
    batches: Batches


class TextStyle(NamedTuple):
    """How a file of delimited text was saved."""

    separator: str
    encoding: str


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of one input, in memory or streamed from disk in batches.

    The user's column names carry the prefix `INPUT`, so they cannot clash with geoconf's own.
    """

    name: str
    # How it was read, in words for the user.
    form: str
    # The first batch of a table that streams; all of any other.
    first: pl.DataFrame
    # Every batch of a table that stays on disk, the first included.
    stream: Batches | None = None
    # The CRS that the file states for each geometry. If not None, NAME_lat and NAME_lon are in degrees.
    geometries: Mapping[str, str | None] = field(default_factory=dict)
    # The geometries that hold lines or polygons, each reduced to a point.
    shaped: Collection[str] = ()
    # All the sheets or layers of its file.
    layers: tuple[str, ...] = ()
    # The files that were read. The last is the path that the user gave.
    paths: tuple[Path, ...] = ()
    # Only Parquet has these. They let a cluster read the table in parallel.
    parts: tuple[Part, ...] = ()
    # Whether geoconf added the column `row_no`, to join it to another table by order.
    is_numbered: bool = False
    # The same rows in the same order with the input's own types, in at least one batch. A geometry is
    # WKB, marked by `wkb_field` or named in `geometries`. Without this, the cells as read stand in.
    originals: Callable[[], Iterator[pa.RecordBatch]] | None = None
    # A copy of the pandas frame that it was read from.
    frame: Any = None
    # Only delimited text has one.
    text_style: TextStyle | None = None

    @property
    def streams(self) -> bool:
        """Whether the rows stay on disk until they are needed."""
        return self.stream is not None

    @cached_property
    def sample(self) -> pl.DataFrame:
        """A few thousand rows, spread evenly over `first`."""
        step = max(1, len(self.first) // SAMPLE_ROWS)
        return self.first.gather_every(step)

    @property
    def columns(self) -> list[str]:
        """The names of the user's columns, without their prefix."""
        prefixed = [name for name in self.first.columns if name.startswith(INPUT)]
        return [name.removeprefix(INPUT) for name in prefixed]

    def every_batch(self) -> Iterator[pl.DataFrame]:
        """Iterate over all rows in order, in batches. A streamed table is read ahead on a thread."""
        if self.stream is None:
            return iter([self.first])
        return ahead(self.stream())


def wkb_field(binary: pa.Field, crs: str | None) -> pa.Field:
    """Mark a binary field as a geometry in Well-Known Binary, as GeoArrow does."""
    about = json.dumps({"crs": crs} if crs else {})
    return binary.with_metadata({EXTENSION: "geoarrow.wkb", EXTENSION_ABOUT: about})


def batches_of(whole: pa.Table) -> Iterator[pa.RecordBatch]:
    """Iterate over an Arrow table's batches. No rows give one empty batch."""
    return iter(whole.to_batches() or [pa.RecordBatch.from_pylist([], whole.schema)])


def input_names(header: Iterable[object], source: str) -> list[str]:
    """Turn header cells into unique column names with the `INPUT` prefix.

    A blank name becomes `column_N`, and a repeated name gets a number.

    >>> input_names(["lat ", "", "lat"], "a.csv")
    ['in:lat', 'in:column_2', 'in:lat (2)']
    """
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        if position > limits.COLUMNS:
            raise too_many_columns(source)
        given = str(cell).replace("\0", "").strip()
        base = INPUT + (given or f"column_{position}")
        name = base
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)


def frame_of(columns: Sequence[pl.Series], source: str) -> pl.DataFrame:
    """Build a table's frame from columns of any type.

    Values become text, numbers or booleans, and names are made unique and prefixed. A cell over the
    size limit is refused.
    """
    plain = []
    for column in columns:
        plain += plain_columns(column)
    names = input_names((column.name for column in plain), source)
    named = dict(zip(names, plain, strict=True))
    frame = pl.DataFrame(named)
    check_cell_sizes(frame, source)
    return frame


def without_empty_rows(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Drop the rows that are blank in all of the given columns."""
    # Narrowing a column at a time is fast, because the first column usually settles it.
    blank = pl.int_range(len(frame), eager=True)
    for name in columns:
        cells = as_text(frame[name].gather(blank))
        blank = blank.filter(cells.is_null())
        if blank.is_empty():
            return frame
    is_blank = pl.int_range(pl.len()).is_in(blank.implode())
    return frame.filter(~is_blank)


def check_cell_sizes(frame: pl.DataFrame, source: str) -> None:
    """Raise an error if any text cell is longer than `limits.CELL_BYTES`."""
    lengths = pl.col(pl.String).str.len_bytes()
    for longest in frame.select(lengths.max().fill_null(0)):
        if longest.item() > limits.CELL_BYTES:
            raise cell_too_large(source)


def check_padding(n_cells: int, source: str) -> None:
    """Raise an error if too many blank cells must be added to make the rows equally wide.

    Otherwise a small file with very uneven rows could fill all memory.
    """
    if n_cells > limits.SHEET_CELLS:
        raise GeoconfError(
            f"{source} leaves out over {limits.SHEET_CELLS:,} cells of its table, the limit. "
            "Remove the columns that few rows have."
        )


def too_many_columns(source: str) -> GeoconfError:
    """Return the error for a table with more than `limits.COLUMNS` columns."""
    return GeoconfError(
        f"{source} has more than {limits.COLUMNS:,} columns, the limit. Keep only those you need."
    )


def cell_too_large(where: str) -> GeoconfError:
    """Return the error for a cell or line longer than `limits.CELL_BYTES`."""
    return GeoconfError(
        f"{where}: a cell or line is longer than {limits.CELL_BYTES // 2**20} MB, the limit. "
        "Shorten it, or close a quote that was left open."
    )


def empty_file(source: str) -> GeoconfError:
    """Return the error for a file that has no cells."""
    return GeoconfError(f"{source} is empty. Export it again.")
