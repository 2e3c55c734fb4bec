"""Frames kept for a later pass: in memory while they are few, and then on disk."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError

MEMORY_BYTES = 32 * 2**20
SLICE_CELLS = 2_500_000
ROW_GROUP = 2**16
SEARCHABLE_ROW_GROUP = 4096


class Spool:
    """A growing list of frames. Its files go when it does.

    The frames of a `searchable` spool are sorted, and are stored so that a range of them is cheap to read back.
    """

    def __init__(self, frames: Iterable[pl.DataFrame] = (), searchable: bool = False) -> None:
        self.frames: list[pl.LazyFrame] = []
        self._searchable = searchable
        self._sizes: list[int] = []
        self._bytes = 0
        self._folder: Path | None = None
        # A spool whose files this one reads, and so keeps alive.
        self._source: Spool | None = None
        for frame in frames:
            self.append(frame)

    def __iter__(self) -> Iterator[pl.LazyFrame]:
        """In slices, so that what is made of each stays small. An empty frame is one slice."""
        for frame, size in zip(self.frames, self._sizes, strict=True):
            step = SLICE_CELLS // len(frame.collect_schema())
            for start in range(0, max(size, 1), step):
                yield frame.slice(start, step)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the rows themselves, since it can outlive this spool's files."""
        frames = [frame.collect() for frame in self.frames]
        return Spool, (frames, self._searchable)

    def with_column(self, column: pl.Expr) -> "Spool":
        """The same frames, with a column that is worked out as they are read."""
        changed = Spool(searchable=self._searchable)
        changed.frames = [frame.with_columns(column) for frame in self.frames]
        changed._sizes = list(self._sizes)
        changed._source = self
        return changed

    @property
    def n_rows(self) -> int:
        """In all frames together."""
        return sum(self._sizes)

    def append(self, frame: pl.DataFrame) -> None:
        """Keep a frame. The first always stays in memory, where its owner holds it anyway."""
        self._bytes += int(frame.estimated_size())
        if self.frames and self._bytes > MEMORY_BYTES:
            self.frames.append(self._on_disk(frame))
        else:
            self.frames.append(frame.lazy())
        self._sizes.append(len(frame))

    def _on_disk(self, frame: pl.DataFrame) -> pl.LazyFrame:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="geoconf-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        path = self._folder / str(len(self.frames))
        try:
            return stored(frame, path, self._searchable)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise GeoconfError(
                f"Rows cannot be set aside in {self._folder.parent} ({error}). "
                "Free some space there, or point TMPDIR at a larger disk."
            ) from error


def stored(frame: pl.DataFrame, path: Path, searchable: bool) -> pl.LazyFrame:
    """Write a frame as Parquet, and return the way to read it back."""
    frame.write_parquet(
        path,
        compression="lz4",
        statistics=searchable,
        row_group_size=SEARCHABLE_ROW_GROUP if searchable else ROW_GROUP,
    )
    return pl.scan_parquet(path, glob=False)
