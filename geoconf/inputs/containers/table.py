"""What every container gives: named columns, in batches, with no meaning attached yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from geoconf import limits, progress
from geoconf.errors import GeoconfError
from geoconf.table.cells import as_text, plain_columns
from geoconf.table.fields import INPUT

# Columns that a container may add to the user's.
PROBLEM = "problem"
QUERY = "query_no"
# JSON responses are unpacked under these prefixes, whatever they were wrapped in.
RESULT = "result."
RESPONSE = "response."

SAMPLE_ROWS = 5_000
BATCH_CELLS = 1_200_000


@dataclass(frozen=True)
class Part:
    """A stretch of a table that can be read by itself, on any machine that sees the file."""

    n_rows: int
    batches: Callable[[], Iterator[pl.DataFrame]]


@dataclass
class Table:
    name: str
    form: str
    batches: Callable[[], Iterator[pl.DataFrame]]
    streams: bool = False
    # Each geometry's CRS in the file, or None. Its columns NAME_lat and NAME_lon are then in degrees.
    geometries: dict[str, str | None] = field(default_factory=dict)
    layers: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)

    @cached_property
    def first(self) -> pl.DataFrame:
        """The first batch of a table that streams; all of any other."""
        return next(self.batches()) if self.streams else pl.concat(self.batches())

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.first.gather_every(max(1, len(self.first) // SAMPLE_ROWS))

    def every_batch(self) -> Iterator[pl.DataFrame]:
        return ahead(self.batches()) if self.streams else iter([self.first])

    @property
    def columns(self) -> list[str]:
        return [name.removeprefix(INPUT) for name in self.sample.columns if name.startswith(INPUT)]


def held(frame: pl.DataFrame) -> Callable[[], Iterator[pl.DataFrame]]:
    return lambda: iter([frame])


def ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same batches, each made on another thread while the one before is in use."""
    with progress.thread_pool(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def input_names(header: Iterable[object], source: str) -> list[str]:
    """Distinct, prefixed column names.

    >>> input_names(["lat ", "", "lat"], "a.csv")
    ['in:lat', 'in:column_2', 'in:lat (2)']
    """
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        if position > limits.COLUMNS:
            raise too_many_columns(source)
        name = base = INPUT + (str(cell).replace("\0", "").strip() or f"column_{position}")
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)


def too_many_columns(source: str) -> GeoconfError:
    return GeoconfError(f"{source} has more than {limits.COLUMNS:,} columns, the limit. Keep only those you need.")


def check_padding(n_cells: int, source: str) -> None:
    """For cells that a table would hold although its file does not, so that a small file cannot fill memory."""
    if n_cells > limits.SHEET_CELLS:
        raise GeoconfError(
            f"{source} leaves out over {limits.SHEET_CELLS:,} cells of its table, the limit. "
            "Remove the columns that few rows have."
        )


def frame_of(columns: Sequence[pl.Series], source: str) -> pl.DataFrame:
    plain = [each for column in columns for each in plain_columns(column)]
    frame = pl.DataFrame(dict(zip(input_names((column.name for column in plain), source), plain, strict=True)))
    check_cell_sizes(frame, source)
    return frame


def check_cell_sizes(frame: pl.DataFrame, source: str) -> None:
    for column in frame.select(pl.col(pl.String).str.len_bytes().max()):
        if (column.item() or 0) > limits.CELL_BYTES:
            raise cell_too_large(source)


def cell_too_large(where: str) -> GeoconfError:
    return GeoconfError(
        f"{where}: a cell or line is longer than {limits.CELL_BYTES // 2**20} MB, the limit. "
        "Shorten it, or close a quote that was left open."
    )


def without_empty_rows(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    suspects = pl.int_range(len(frame), eager=True)
    for name in columns:
        suspects = suspects.filter(as_text(frame[name].gather(suspects)).is_null())
        if suspects.is_empty():
            return frame
    return frame.filter(~pl.int_range(pl.len()).is_in(suspects.implode()))
