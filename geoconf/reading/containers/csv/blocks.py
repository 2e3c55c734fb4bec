"""Split a CSV file into blocks of whole records, so that a large file can be streamed.

pyarrow's streaming reader cannot do this job: it takes a quote that never closes for one long last
cell, does not report a record's line number, and cannot resume where the first batch stopped.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers import table

BLOCK_BYTES = 8 * 2**20
COLUMNS_A_BLOCK = 50
MOST_BLOCKS_AT_ONCE = 4


@dataclass(frozen=True)
class Dialect:
    """A CSV dialect: the separator, and whether cells may be quoted or padded with spaces.

    As in pyarrow, a quote opens a quoted cell only if it is the cell's first character.
    """

    separator: str
    quoted: bool = True
    # Whether spaces follow each separator.
    padded: bool = False

    def without_padding(self, data: bytes) -> bytes:
        """Remove the spaces that follow each separator, except inside quotes."""
        if not self.padded:
            return data
        quoted_or_padding = rb'("[^"]*")|(%b) +' % self._escaped
        return re.sub(quoted_or_padding, rb"\1\2", data)

    def end_of_records(self, lines: bytes) -> int:
        r"""Return the offset at which the last complete record ends.

        Any text after it belongs to a record whose quote is still open.

        >>> Dialect(",").end_of_records(b'1,5" nail\n2,"open\n')
        10
        """
        last_quote = lines.rfind(b'"')
        if last_quote < 0 or not self.quoted:
            return len(lines)
        last_break = lines.find(b"\n", last_quote)
        stop = len(lines) if last_break < 0 else last_break + 1
        # Scanning every block from its start would take as long as parsing it.
        start = self._last_point_outside_quotes(lines, stop)
        if self._scan(lines, start, stop) == stop:
            return len(lines)
        return self._scan(lines, 0, stop)

    def _last_point_outside_quotes(self, lines: bytes, stop: int) -> int:
        """Return a late offset before `stop` that is certainly outside quotes, or 0.

        A single quote character that follows ordinary text either closes a cell or is literal. In
        both cases the position after it is outside quotes, whatever came before.
        """
        up_to_lone_quote = re.compile(rb'.*[^"\r\n%b]"(?!")' % self._escaped, re.DOTALL)
        found = up_to_lone_quote.match(lines, 0, stop)
        return found.end() if found else 0

    def _scan(self, lines: bytes, start: int, stop: int) -> int:
        """Match records from `start`, which is outside quotes. Return where the last whole one
        ends.
        """
        inside_cell = rb"[^\r\n%b]" % self._escaped
        plain_text = rb'[^"\n]++'
        quoted_cell = rb'(?<!%b)"(?>(?:[^"]++|"")*)"' % inside_cell
        literal_quote = rb'(?<=%b)"' % inside_cell
        record = rb"(?>(?:%b|%b|%b)*)(?:\n|\Z)" % (plain_text, quoted_cell, literal_quote)
        records = re.compile(rb"(?>%b)+" % record).match(lines, start, stop)
        return records.end() if records else start

    @property
    def _escaped(self) -> bytes:
        return re.escape(self.separator.encode())


@dataclass(frozen=True)
class Position:
    """The byte offset and line number at which a block starts."""

    offset: int
    line: int
    # What was read before `offset` of a record whose quote was still open.
    unfinished: bytes = b""


@dataclass(frozen=True)
class Block:
    """The bytes of some whole records, their first line number, and where the next block starts."""

    data: bytes
    first_line: int
    following: Position
    is_last: bool

    @property
    def n_lines(self) -> int:
        """The number of lines, counting a last line that has no line break."""
        n_breaks = self.following.line - self.first_line
        return n_breaks if self.data.endswith(b"\n") else n_breaks + 1


@dataclass(frozen=True)
class BlockFile:
    """A UTF-8 file with Unix line ends, which can be read in blocks from any `Position`."""

    name: str
    path: Path
    dialect: Dialect
    n_columns: int

    @property
    def _block_bytes(self) -> int:
        """The size of a block. Wide tables get larger ones, as each block costs time per column."""
        return BLOCK_BYTES * min(1 + self.n_columns // COLUMNS_A_BLOCK, MOST_BLOCKS_AT_ONCE)

    @property
    def is_large(self) -> bool:
        """Whether the file is larger than one block."""
        return self.path.stat().st_size > self._block_bytes

    def position_after(self, n_lines: int) -> Position:
        """Return the position that follows the file's first `n_lines` lines."""
        with self.path.open("rb") as file:
            for _ in range(n_lines):
                file.readline()
            return Position(file.tell(), n_lines + 1)

    def block_at(self, start: Position) -> Block:
        """Read one block. It has no records at the end of the file, or inside a very long record."""
        with self.path.open("rb") as file:
            file.seek(start.offset)
            chunk = file.read(self._block_bytes)
            rest_of_line = file.readline(limits.CELL_BYTES + 1)
            offset = file.tell()
        if max(len(rest_of_line), len(start.unfinished)) > limits.CELL_BYTES:
            raise table.cell_too_large(self.name)
        lines = b"".join((start.unfinished, chunk, rest_of_line))
        lines = self.dialect.without_padding(lines)
        end = self.dialect.end_of_records(lines)
        records = lines[:end]
        next_line = start.line + records.count(b"\n")
        following = Position(offset, next_line, unfinished=lines[end:])
        return Block(records, start.line, following, is_last=offset == self.path.stat().st_size)

    def blocks_from(self, start: Position) -> Iterator[Block]:
        """Yield every block from `start` on. Raise an error if a quote is still open at the end."""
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
    """Return the error for a quote that opens on this line and never closes."""
    return GeoconfError(
        f"{name}, line {line:,}: a quote opens and never closes, so the file is truncated or the "
        "quote is a stray. Export the file again, or close the quote."
    )
