"""A block of delimited records as a frame, with every cell as text and no record lost."""

from dataclasses import dataclass

import polars as pl
import pyarrow as pa
import pyarrow.csv
from pyarrow.csv import InvalidRow

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers import table
from geoconf.reading.containers.delimited.blocks import Block, open_quote
from geoconf.reading.containers.delimited.syntax import Syntax
from geoconf.reading.containers.headerless import Headerless
from geoconf.reading.containers.table import PROBLEM
from geoconf.reading.containers.text import decoding


@dataclass(frozen=True)
class BlockParser:
    """Parses the blocks of one file, whose header has `width` names."""

    name: str
    syntax: Syntax
    width: int
    headerless: Headerless | None

    def parse(self, block: Block) -> pl.DataFrame:
        """A row for each record: `width` columns named by position, then `PROBLEM`."""
        # Checked here, because pyarrow prints a traceback for a bad byte in a ragged record.
        with decoding(self.name, "utf-8"):
            _check_utf8(block.data)
        frame, ragged = self._cells(block.data, self.width)
        no_problem = pl.lit(None, pl.String)
        frame = frame.with_columns(no_problem.alias(PROBLEM))
        if ragged:
            self._refuse_cut_ending(block, ragged)
            frame = self._with_ragged(frame, ragged)
        if block.n_lines != len(frame):
            self._refuse_swallowed_rows(block, frame)
        table.check_cell_sizes(frame, self.name)
        return frame

    def _cells(self, data: bytes, width: int) -> tuple[pl.DataFrame, list[InvalidRow]]:
        """The records that have `width` cells, and the ragged ones, which have more or fewer."""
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
            delimiter=self.syntax.separator,
            quote_char='"' if self.syntax.quoted else False,
            newlines_in_values=True,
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
        """Put the ragged records back, in order."""
        _, widths, numbers, texts = zip(*ragged, strict=True)
        if max(widths) > self.width + limits.COLUMNS:
            raise table.too_many_columns(self.name)
        n_missing = self.width * len(widths) - sum(widths)
        table.check_padding(n_missing, self.name)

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
            fitted = self._fitted(cells, may_hide_shift and is_unusual)
            parts.append(fitted.with_columns(number=alike["number"]))
        together = pl.concat(parts, how="diagonal")
        return together.sort("number").drop("number")

    def _may_end_in_blank(self, regular: pl.DataFrame) -> bool:
        """Whether rows leave just their last cell blank, so that a shift would push only that out."""
        if self.width < 2:
            return False
        last = regular[:, self.width - 1]
        before_last = regular[:, self.width - 2]
        return (last.is_null() & before_last.is_not_null()).any()

    def _fitted(self, cells: pl.DataFrame, may_hide_shift: bool) -> pl.DataFrame:
        """Missing cells are blank, unless nearly all are missing."""
        if cells.width > self.width:
            return self._without_surplus(cells, may_hide_shift)
        if cells.width == 1 and self.width > 3:
            problem = pl.lit(f"one cell under {self.width} column names; remove it if it is a note")
            return cells.with_columns(problem.alias(PROBLEM))
        return cells

    def _without_surplus(self, cells: pl.DataFrame, may_hide_shift: bool) -> pl.DataFrame:
        """Surplus cells are a note if a gap sets them off, and else a fault."""
        surplus = cells.columns[self.width :]
        surplus_text = pl.concat_str(surplus, separator=self.syntax.separator, ignore_nulls=True)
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

    def _refuse_cut_ending(self, block: Block, ragged: list[InvalidRow]) -> None:
        """A short last line with no line break was cut, unless such lines are usual in the file."""
        last = ragged[-1]
        ends_the_file = block.data.endswith(b"\n" + last.text.encode())
        has_content = last.text.strip(self.syntax.separator + " `") != ""
        is_short = last.actual_columns < self.width
        if ends_the_file and has_content and is_short and not self._is_usual(last, ragged):
            raise GeoconfError(
                f"{self.name} is truncated: its last line stops after {last.actual_columns} of {self.width} "
                "cells. Copy or export it again; if that line is whole, end it with a line break."
            )

    def _is_usual(self, record: InvalidRow, ragged: list[InvalidRow]) -> bool:
        if self.headerless:
            return self.headerless.ends(record.text)
        widths = [row.actual_columns for row in ragged]
        return widths.count(record.actual_columns) > 1

    def _refuse_swallowed_rows(self, block: Block, frame: pl.DataFrame) -> None:
        """A quote that is never closed runs on to the next one, and takes the rows between with it."""
        for column in frame:
            multiline = column.filter(column.str.contains("\n", literal=True))
            swallowing = multiline.filter(self._reads_like_rows(multiline))
            if not swallowing.is_empty():
                raise open_quote(self.name, _line_of(swallowing[0], block))

    def _reads_like_rows(self, cells: pl.Series) -> pl.Series:
        """With a row's worth of separators to each line break, or a point between separators."""
        between = f"[{self.syntax.separator}]"
        decimal = r"-?\d+[.,]\d+"
        has_point = cells.str.contains(rf"{between}{decimal}{between}{decimal}(?:{between}|\n)")
        # In prose, a space follows.
        n_separators = cells.str.count_matches(between) - cells.str.count_matches(between + " ")
        n_breaks = cells.str.count_matches("\n+")
        has_rows = (n_separators > 1) & (n_separators >= n_breaks * max(1, self.width - 1))
        return has_point | has_rows


def _check_utf8(data: bytes) -> None:
    """Through Polars, because `bytes.decode` makes reading accented text about 30% slower."""
    try:
        pl.Series([data], dtype=pl.Binary).cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise UnicodeError("an invalid byte") from error


def _line_of(cell: str, block: Block) -> int:
    first_line = cell.partition("\n")[0]
    # The file doubles any quote in the cell, so only the text before one can be found.
    as_written = '"' + first_line.partition('"')[0]
    start = max(0, block.data.find(as_written.encode()))
    return block.first_line + block.data.count(b"\n", 0, start)
