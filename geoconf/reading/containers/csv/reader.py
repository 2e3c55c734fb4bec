"""Read delimited text: detect the dialect and the header, then parse each block with pyarrow.

Every cell is read as text. A record with too many cells is kept, with a `PROBLEM` that says so.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import polars as pl
import pyarrow as pa
import pyarrow.csv
from pyarrow.csv import InvalidRow

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.model.observations import NO_TEXT
from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.csv.blocks import (
    Block,
    BlockFile,
    Dialect,
    Position,
    open_quote,
)
from geoconf.reading.containers.header import (
    HEAD_ROWS,
    Header,
    HeaderScore,
    find_header,
)
from geoconf.reading.containers.non_data_rows import (
    flag_non_data_rows,
    holds_only_answers,
    without_unused_columns,
)
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import PROBLEM, Table
from geoconf.reading.containers.text import as_plain_utf8, decoding, open_text

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_CHARACTERS = 2**17
# The commas and spaces between a polygon's vertices would outnumber any separator.
WKT_VERTICES = re.compile(r"(?<=POLYGON)[ ZM]*\([-+\d .,()eE]*", re.IGNORECASE)
GEONAMES_LINE = re.compile(r"\d+(\t[^\t\n]*){18}\n")


@dataclass(frozen=True)
class Layout:
    """A file's dialect, its header, and the number of lines above its first data row."""

    dialect: Dialect
    header: Header
    lines_above: int


@dataclass(frozen=True)
class BlockParser:
    """Parses the blocks of one file into frames with the header's columns."""

    # An unpacked or recoded file lasts only as long as its source, so the source is kept here.
    source: Source
    dialect: Dialect
    header: Header

    @property
    def width(self) -> int:
        """The number of columns in the header."""
        return len(self.header.names)

    def parse(self, block: Block) -> pl.DataFrame:
        """Return a row for each record in the block, with the input's columns and `PROBLEM`."""
        names = table.input_names(self.header.names, self.source.name)
        # Checked here, because pyarrow prints a traceback for a bad byte in a ragged record.
        with decoding(self.source.name, "utf-8"):
            _check_utf8(block.data)
        frame, ragged = self._cells(block.data, self.width)
        frame = frame.with_columns(NO_TEXT.alias(PROBLEM))
        if ragged:
            self._refuse_truncated_line(block, ragged)
            frame = self._with_ragged(frame, ragged)
        if block.n_lines != len(frame):
            self._refuse_unclosed_quote(block, frame)
        table.check_cell_sizes(frame, self.source.name)
        frame.columns = [*names, PROBLEM]
        return flag_non_data_rows(frame, self.header, self.source.name, are_last=block.is_last)

    def _cells(self, data: bytes, width: int) -> tuple[pl.DataFrame, list[InvalidRow]]:
        """Parse with pyarrow. Return the records that have `width` cells, and the ragged rest."""
        ragged = []

        def set_aside(row: InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        names = [str(at) for at in range(width)]
        # On one thread, pyarrow tells each ragged record's number.
        reading = pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=len(data) + 1
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.separator,
            quote_char='"' if self.dialect.quoted else False,
            newlines_in_values=True,
            # An empty line may set a summary apart, but it must not become an abstention.
            ignore_empty_lines=holds_only_answers(self.header),
            invalid_row_handler=set_aside,
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        )
        buffer = pa.py_buffer(data or b"\n")  # pyarrow refuses an empty one
        cells = pyarrow.csv.read_csv(buffer, reading, parsing, converting)
        return pl.DataFrame(cells), ragged

    def _with_ragged(self, regular: pl.DataFrame, ragged: list[InvalidRow]) -> pl.DataFrame:
        """Fit the ragged records to the header, and merge them with the others in file order."""
        _, widths, numbers, texts = zip(*ragged, strict=True)
        if max(widths) > self.width + limits.COLUMNS:
            raise table.too_many_columns(self.source.name)
        n_missing = self.width * len(widths) - sum(widths)
        table.check_padding(n_missing, self.source.name)

        records = pl.DataFrame({"width": widths, "number": numbers, "text": texts})
        n_records = len(regular) + len(records)
        every_number = pl.int_range(1, n_records + 1, eager=True)
        is_ragged = every_number.is_in(records["number"].implode())
        parts = [regular.with_columns(number=every_number.filter(~is_ragged))]
        may_hide_shift = self._may_end_in_blank(regular)
        for (width,), alike in records.group_by("width"):
            text = "\n".join(alike["text"]) + "\n"
            cells, _ = self._cells(text.encode(), width)
            is_unusual = len(alike) <= len(regular)
            fitted = self._fit_to_header(cells, may_hide_shift and is_unusual)
            parts.append(fitted.with_columns(number=alike["number"]))
        together = pl.concat(parts, how="diagonal")
        return together.sort("number").drop("number")

    def _may_end_in_blank(self, regular: pl.DataFrame) -> bool:
        """Return whether some regular rows are blank in the last column but not in the one before.

        In such a file, an unquoted separator may push only a blank cell beyond the header.
        """
        if self.width < 2:
            return False
        last = regular[:, self.width - 1]
        before_last = regular[:, self.width - 2]
        return (last.is_null() & before_last.is_not_null()).any()

    def _fit_to_header(self, cells: pl.DataFrame, may_hide_shift: bool) -> pl.DataFrame:
        """Fit records of one width to the header.

        Surplus cells are dropped, and missing ones become blank. A single cell under more than
        three columns is flagged, as it is probably a note.
        """
        if cells.width > self.width:
            return self._without_surplus(cells, may_hide_shift)
        if cells.width == 1 and self.width > 3:
            problem = pl.lit(f"one cell under {self.width} column names; remove it if it is a note")
            return cells.with_columns(problem.alias(PROBLEM))
        return cells

    def _without_surplus(self, cells: pl.DataFrame, may_hide_shift: bool) -> pl.DataFrame:
        """Drop the cells beyond the header, and flag rows that an unquoted separator has shifted.

        A row is shifted if its first surplus cell has text. Text after a blank cell is a note in
        the margin. With `may_hide_shift`, a blank surplus after a filled last column counts as a
        shift too.
        """
        surplus = cells.columns[self.width :]
        surplus_text = pl.concat_str(surplus, separator=self.dialect.separator, ignore_nulls=True)
        fault = pl.format(
            f"{cells.width} cells under {self.width} column names (surplus: {{}}); "
            "put quotes round text that holds the separator",
            surplus_text.replace("", "a blank"),
        )
        is_shifted = pl.col(surplus[0]).str.strip_chars() != ""
        if may_hide_shift:
            is_shifted |= (surplus_text == "") & pl.nth(self.width - 1).is_not_null()
        problem = pl.when(is_shifted).then(fault)
        return cells.with_columns(problem.alias(PROBLEM)).drop(surplus)

    def _refuse_truncated_line(self, block: Block, ragged: list[InvalidRow]) -> None:
        """Raise an error if the file stops in the middle of its last record.

        That is assumed if the last line has too few cells and no line break, unless lines of that
        length are usual in the file.
        """
        last = ragged[-1]
        ends_the_file = block.data.endswith(b"\n" + last.text.encode())
        has_content = last.text.strip(self.dialect.separator + " `") != ""
        is_short = last.actual_columns < self.width
        if ends_the_file and has_content and is_short and not self._is_usual(last, ragged):
            raise GeoconfError(
                f"{self.source.name} is truncated: its last line stops after {last.actual_columns} of {self.width} "
                "cells. Copy or export it again; if that line is whole, end it with a line break."
            )

    def _is_usual(self, record: InvalidRow, ragged: list[InvalidRow]) -> bool:
        """Return whether a short record is normal here: its format allows it, or another is as
        short.
        """
        if self.header.headerless:
            return self.header.headerless.ends(record.text)
        widths = [row.actual_columns for row in ragged]
        return widths.count(record.actual_columns) > 1

    def _refuse_unclosed_quote(self, block: Block, frame: pl.DataFrame) -> None:
        """Raise an error if a multi-line cell seems to contain other rows.

        A stray quote runs on to the next quote in the file, and would silently hide the rows
        between.
        """
        for column in frame:
            multiline = column.filter(column.str.contains("\n", literal=True))
            swallowing = multiline.filter(self._reads_like_rows(multiline))
            if not swallowing.is_empty():
                raise open_quote(self.source.name, _line_of(swallowing[0], block))

    def _reads_like_rows(self, cells: pl.Series) -> pl.Series:
        """Return whether each multi-line cell looks like records and not like prose (a heuristic).

        It does if it has a row's worth of separators per line, or two decimals between separators.
        """
        between = f"[{self.dialect.separator}]"
        decimal = r"-?\d+[.,]\d+"
        has_point = cells.str.contains(rf"{between}{decimal}{between}{decimal}(?:{between}|\n)")
        # In prose, a space follows.
        n_separators = cells.str.count_matches(between) - cells.str.count_matches(between + " ")
        n_breaks = cells.str.count_matches("\n+")
        has_rows = (n_separators > 1) & (n_separators >= n_breaks * max(1, self.width - 1))
        return has_point | has_rows


def read_delimited(source: Source, encoding: str, reading: Reading) -> Table:
    """Read a delimited text file as a `Table`.

    Of a large file only the first block is parsed now, and the rest is streamed on demand.
    """
    with open_text(source.path, source.name, encoding) as text:
        head = text.read(HEAD_CHARACTERS)
        is_plain = encoding == "utf-8" and text.newlines == "\n"
    layout = sniff_layout(head, source.name, reading.columns.values())
    layout.header.refuse_if_missing(source.name)
    separators = SEPARATORS[layout.dialect.separator]
    form = f"text ({encoding}, {separators}{layout.header.note})"

    path = source.path if is_plain else as_plain_utf8(source, encoding)
    file = BlockFile(source.name, path, layout.dialect, len(layout.header.names))
    parser = BlockParser(source, layout.dialect, layout.header)
    first_block = file.block_at(file.position_after(layout.lines_above))
    first = parser.parse(first_block)
    batches = partial(_batches, file, parser, first, first_block.following)
    style = table.TextStyle(layout.dialect.separator, encoding)
    if file.is_large:
        return Table(source.name, form, first, stream=batches, text_style=style)
    whole = without_unused_columns(pl.concat(batches()), layout.header)
    return Table(source.name, form, whole, text_style=style)


def _batches(
    file: BlockFile, parser: BlockParser, first: pl.DataFrame, rest: Position
) -> Iterator[pl.DataFrame]:
    yield first
    yield from map(parser.parse, file.blocks_from(rest))


def _check_utf8(data: bytes) -> None:
    """Raise `UnicodeError` unless the bytes are UTF-8.

    Polars does the check, because `bytes.decode` makes reading accented text about 30% slower.
    """
    try:
        pl.Series([data], dtype=pl.Binary).cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise UnicodeError("an invalid byte") from error


def _line_of(cell: str, block: Block) -> int:
    """Return the number of the line on which a quoted multi-line cell starts."""
    first_line = cell.partition("\n")[0]
    # The file doubles any quote in the cell, so only the text before one can be found.
    as_written = '"' + first_line.partition('"')[0]
    start = max(0, block.data.find(as_written.encode()))
    return block.first_line + block.data.count(b"\n", 0, start)


def sniff_layout(head: str, name: str, asked_for: Collection[str]) -> Layout:
    """Try each separator on the start of a file, and return the layout with the best header."""
    tried = [_layout_with(head, separator, asked_for) for separator in SEPARATORS]
    layouts = [layout for layout in tried if layout]
    if layouts:
        return max(layouts, key=_layout_score)
    if not head.strip(",;|\t\n "):
        raise table.empty_file(name)
    raise GeoconfError(
        f"{name} has no header that ends within {HEAD_CHARACTERS:,} characters, the limit. "
        f"Check that it is a table, with at most {limits.COLUMNS:,} columns."
    )


def _layout_score(layout: Layout) -> tuple[bool, HeaderScore]:
    """Rank a layout by its header's score.

    Any sentence splits on spaces, so spaces win only if no other separator gives several columns.
    """
    score = layout.header.score
    gives_table = layout.dialect.separator != " " and score.width > 1
    return gives_table, score


def _layout_with(head: str, separator: str, asked_for: Collection[str]) -> Layout | None:
    """Return the layout that this separator gives, or None if `head` has no complete header."""
    rows, lines_used = _first_records(head, separator)
    header = find_header(rows, asked_for)
    if header is None:
        return None
    lines_above = lines_used[header.first_data_row]
    if len(head) == HEAD_CHARACTERS and head.count("\n") < lines_above:
        return None
    quoted = header.headerless is None or header.headerless.quoted
    padded = _is_padded(head, separator, header, lines_above)
    dialect = Dialect(separator, quoted, padded)
    return Layout(dialect, header, lines_above)


def _first_records(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """Parse the first records. Return them, and a list whose item n counts the lines in n records."""
    quote = None if GEONAMES_LINE.match(head) else '"'  # in GeoNames, quotes are literal
    head = WKT_VERTICES.sub("", head)
    reader = csv.reader(
        io.StringIO(head), delimiter=separator, skipinitialspace=True, quotechar=quote
    )
    rows = []
    lines_used = [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row[: limits.COLUMNS + 1])
        lines_used.append(reader.line_num)
    return rows, lines_used


def _is_padded(head: str, separator: str, header: Header, lines_above: int) -> bool:
    """Return whether spaces follow the separators, judged by the header line."""
    if separator == " ":
        return True
    n_separators = len(header.names) - 1
    if header.headerless or n_separators == 0:
        return False
    header_line = head.split("\n", lines_above)[lines_above - 1]
    return header_line.count(separator + " ") >= n_separators
