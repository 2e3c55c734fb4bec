"""What every container gives: named columns, in batches, with no meaning attached yet."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.model.cells import as_text, plain_columns
from geoconf.model.fields import INPUT
from geoconf.threads import ahead

# Columns that a container may add to the user's.
PROBLEM = "problem"
QUERY = "query_no"
# JSON responses are unpacked under these prefixes, whatever they were wrapped in.
RESULT = "result."
RESPONSE = "response."

SAMPLE_ROWS = 5_000
BATCH_CELLS = 1_200_000

Batches = Callable[[], Iterator[pl.DataFrame]]


@dataclass(frozen=True)
class Part:
    """A stretch of a table that can be read by itself, on any machine that sees the file."""

    n_rows: int
    batches: Batches


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of one input. The user's columns carry the prefix `INPUT`."""

    name: str
    # How it was read, in words for the user.
    form: str
    # The first batch of a table that streams; all of any other.
    first: pl.DataFrame
    # Every batch of a table that stays on disk, the first included.
    stream: Batches | None = None
    # Each geometry's CRS in the file, or None. Its columns NAME_lat and NAME_lon are then in degrees.
    geometries: Mapping[str, str | None] = field(default_factory=dict)
    # The geometries that hold lines or polygons, each reduced to a point.
    shaped: Collection[str] = ()
    # All the sheets or layers of its file.
    layers: tuple[str, ...] = ()
    # The files that were read. The last is the path that the user gave.
    paths: tuple[Path, ...] = ()
    parts: tuple[Part, ...] = ()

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
        """Every row once, in order."""
        if self.stream is None:
            return iter([self.first])
        return ahead(self.stream())


def input_names(header: Iterable[object], source: str) -> list[str]:
    """Distinct, prefixed column names.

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
    """Columns of any type and name, as plain ones with distinct, prefixed names."""
    plain = []
    for column in columns:
        plain += plain_columns(column)
    names = input_names((column.name for column in plain), source)
    named = dict(zip(names, plain, strict=True))
    frame = pl.DataFrame(named)
    check_cell_sizes(frame, source)
    return frame


def without_empty_rows(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The rows that have something in one of these columns."""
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
    """Refuse a frame that has a cell past the limit."""
    lengths = pl.col(pl.String).str.len_bytes()
    for longest in frame.select(lengths.max().fill_null(0)):
        if longest.item() > limits.CELL_BYTES:
            raise cell_too_large(source)


def check_padding(n_cells: int, source: str) -> None:
    """For cells that a table would hold although its file does not, so that a small file cannot fill memory."""
    if n_cells > limits.SHEET_CELLS:
        raise GeoconfError(
            f"{source} leaves out over {limits.SHEET_CELLS:,} cells of its table, the limit. "
            "Remove the columns that few rows have."
        )


def too_many_columns(source: str) -> GeoconfError:
    """The refusal of a table that is too wide."""
    return GeoconfError(
        f"{source} has more than {limits.COLUMNS:,} columns, the limit. Keep only those you need."
    )


def cell_too_large(where: str) -> GeoconfError:
    """The refusal of a cell or line that is too long."""
    return GeoconfError(
        f"{where}: a cell or line is longer than {limits.CELL_BYTES // 2**20} MB, the limit. "
        "Shorten it, or close a quote that was left open."
    )


def empty_file(source: str) -> GeoconfError:
    """The refusal of a file with no cells at all."""
    return GeoconfError(f"{source} is empty. Export it again.")
