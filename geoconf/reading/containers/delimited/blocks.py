"""A UTF-8 file as blocks of whole records.

pyarrow's streaming reader cannot cut them: it takes a quote that never closes for one long last cell,
does not tell on which line a record starts, and cannot resume where the first batch stopped.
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
    """A separator and the rules round it. As in pyarrow, a quote opens a cell only as its first character."""

    separator: str
    quoted: bool = True
    # Whether spaces follow each separator.
    padded: bool = False

    def without_padding(self, data: bytes) -> bytes:
        """The same records, with no spaces after a separator outside quotes."""
        if not self.padded:
            return data
        quoted_or_padding = rb'("[^"]*")|(%b) +' % self._escaped
        return re.sub(quoted_or_padding, rb"\1\2", data)

    def end_of_records(self, lines: bytes) -> int:
        r"""Where the whole records end. A record after that has a quote which is still open.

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
        """A lone quote that follows text either closes a cell or is literal, whatever came before."""
        up_to_lone_quote = re.compile(rb'.*[^"\r\n%b]"(?!")' % self._escaped, re.DOTALL)
        found = up_to_lone_quote.match(lines, 0, stop)
        return found.end() if found else 0

    def _scan(self, lines: bytes, start: int, stop: int) -> int:
        """The end of the last whole record, from a point outside quotes."""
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
    is_last: bool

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
    dialect: Dialect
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
        lines = self.dialect.without_padding(lines)
        end = self.dialect.end_of_records(lines)
        records = lines[:end]
        next_line = start.line + records.count(b"\n")
        following = Position(offset, next_line, unfinished=lines[end:])
        return Block(records, start.line, following, is_last=offset == self.path.stat().st_size)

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
