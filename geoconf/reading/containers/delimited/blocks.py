"""A UTF-8 file as blocks of whole records.

pyarrow's streaming reader cannot cut them: it takes a quote that never closes for one long last cell,
does not tell on which line a record starts, and cannot resume where the first batch stopped.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers import table
from geoconf.reading.containers.delimited.syntax import Syntax

BLOCK_BYTES = 8 * 2**20
COLUMNS_A_BLOCK = 50
MOST_BLOCKS_AT_ONCE = 4


@dataclass(frozen=True)
class Position:
    """Where a block starts."""

    offset: int
    line: int
    # What was read before `offset` of a record whose quote was still open.
    unfinished: bytes = b""


@dataclass(frozen=True)
class Block:
    """Whole records, and their place in the file."""

    data: bytes
    first_line: int
    following: Position

    @property
    def n_lines(self) -> int:
        """How many lines it has, a last one without a break included."""
        n_breaks = self.following.line - self.first_line
        return n_breaks if self.data.endswith(b"\n") else n_breaks + 1


@dataclass(frozen=True)
class BlockFile:
    """A file with plain line ends, which can be read from any block on."""

    name: str
    path: Path
    syntax: Syntax
    n_columns: int

    @property
    def _block_bytes(self) -> int:
        """Each block costs some time for each column, so a wide table has longer ones."""
        return BLOCK_BYTES * min(1 + self.n_columns // COLUMNS_A_BLOCK, MOST_BLOCKS_AT_ONCE)

    @property
    def is_large(self) -> bool:
        """Whether it is too large for one block."""
        return self.path.stat().st_size > self._block_bytes

    def position_after(self, n_lines: int) -> Position:
        """Where the text below the first lines starts."""
        with self.path.open("rb") as file:
            for _ in range(n_lines):
                file.readline()
            return Position(file.tell(), n_lines + 1)

    def block_at(self, start: Position) -> Block:
        """One block. It is empty at the end of the file, or inside a very long record."""
        with self.path.open("rb") as file:
            file.seek(start.offset)
            chunk = file.read(self._block_bytes)
            rest_of_line = file.readline(limits.CELL_BYTES + 1)
            offset = file.tell()
        if max(len(rest_of_line), len(start.unfinished)) > limits.CELL_BYTES:
            raise table.cell_too_large(self.name)
        lines = b"".join((start.unfinished, chunk, rest_of_line))
        lines = self.syntax.without_padding(lines)
        end = self.syntax.end_of_records(lines)
        records = lines[:end]
        next_line = start.line + records.count(b"\n")
        following = Position(offset, next_line, unfinished=lines[end:])
        return Block(records, start.line, following)

    def blocks_from(self, start: Position) -> Iterator[Block]:
        """Every block from there on. A quote that is open at the end is refused."""
        size = self.path.stat().st_size
        position = start
        while position.offset < size:
            block = self.block_at(position)
            if block.following.offset == position.offset:
                raise GeoconfError(
                    f"{self.name} was cut short while it was being read. Run again once it is whole."
                )
            yield block
            position = block.following
        if position.unfinished:
            raise open_quote(self.name, position.line)


def open_quote(name: str, line: int) -> GeoconfError:
    """The refusal of a quote that takes the rows after it into its cell."""
    return GeoconfError(
        f"{name}, line {line:,}: a quote opens and never closes, so the file is truncated or the "
        "quote is a stray. Export the file again, or close the quote."
    )
