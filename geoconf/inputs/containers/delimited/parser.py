"""Delimited UTF-8, parsed block by block with every cell as text and no record lost."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv
from pyarrow.csv import InvalidRow

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.headerless import Headerless
from geoconf.inputs.containers.table import PROBLEM
from geoconf.inputs.containers.text import decoding

BLOCK_BYTES = 8 * 2**20


@dataclass(frozen=True)
class BlockParser:
    name: str
    separator: str
    width: int
    padded: bool
    headerless: Headerless | None

    def frames(self, path: Path, lines_above: int) -> Iterator[pl.DataFrame]:
        with path.open("rb") as file, decoding(self.name, "utf-8"):
            deque(islice(file, lines_above), maxlen=0)
            unfinished, line = b"", lines_above + 1
            block = file.read(BLOCK_BYTES) or b"\n"
            while block:
                rest_of_line = file.readline(limits.CELL_BYTES + 1)
                if max(len(rest_of_line), len(unfinished)) > limits.CELL_BYTES:
                    raise table.cell_too_large(self.name)
                frame, unfinished, n_lines = self._parse(unfinished + block, rest_of_line, line)
                table.check_cell_sizes(frame, self.name)
                yield frame
                line += n_lines
                block = file.read(BLOCK_BYTES)
        if unfinished:
            raise self._open_quote(line)

    def _parse(self, block: bytes, rest_of_line: bytes, line: int) -> tuple[pl.DataFrame, bytes, int]:
        """The whole records, the start of one whose quote is still open, and the count of lines used up."""
        # The marker is a too-long record by itself, and makes one of a record with an open quote.
        marker = ('\nend"' + self.separator * (self.width + 1)).encode()
        data = b"".join((block, rest_of_line, marker))
        if self.padded:
            data = re.sub(rb'("[^"]*")|(%b) +' % re.escape(self.separator.encode()), rb"\1\2", data[: -len(marker)])
            data += marker
        _check_utf8(data)
        ragged: list[InvalidRow] = []
        frame = self._cells(data, self.width, ragged).with_columns(pl.lit(None, pl.String).alias(PROBLEM))
        unfinished = ragged.pop().text.encode()[: -len(marker)]
        if ragged:
            if data.endswith(b"\n" + ragged[-1].text.encode() + marker):
                self._refuse_cut_ending(ragged)
            frame = self._with_ragged(frame, ragged)
        n_lines = data.count(b"\n") - 1 - unfinished.count(b"\n")
        if n_lines != len(frame):
            self._refuse_swallowed_rows(frame, data, line)
        return frame, unfinished, n_lines

    def _cells(self, data: bytes, width: int, ragged: list[InvalidRow]) -> pl.DataFrame:
        def set_aside(row: InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        names = [str(at) for at in range(width)]
        cells = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self.headerless is None or self.headerless.quoted else False,
                newlines_in_values=True,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return pl.DataFrame(cells)

    def _with_ragged(self, frame: pl.DataFrame, ragged: list[InvalidRow]) -> pl.DataFrame:
        """Put back, in order, the records that have more or fewer cells than the header."""
        _, cells, numbers, texts = zip(*ragged, strict=True)
        if max(cells) > self.width + limits.COLUMNS:
            raise table.too_many_columns(self.name)
        table.check_padding(self.width * len(cells) - sum(cells), self.name)
        odd = pl.DataFrame({"cells": cells, "number": numbers, "text": texts})
        every = pl.int_range(1, len(frame) + len(odd) + 1, eager=True)
        parts = [frame.with_columns(number=every.filter(~every.is_in(odd["number"].implode())))]
        for (count,), same in odd.group_by("cells"):
            again = self._cells(("\n".join(same["text"]) + "\n").encode(), count, [])
            parts.append(self._fitted(again).with_columns(number=same["number"]))
        return pl.concat(parts, how="diagonal").sort("number").drop("number")

    def _fitted(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Missing cells are blank. Surplus ones are a note if a gap sets them off, and else a fault."""
        if cells.width == 1 < self.width - 2:
            return cells.with_columns(
                pl.lit(f"one cell under {self.width} column names; remove it if it is a note").alias(PROBLEM)
            )
        if cells.width < self.width:
            return cells
        surplus = cells.columns[self.width :]
        problem = pl.format(
            f"{cells.width} cells under {self.width} column names (surplus: {{}}); "
            "put quotes round text that holds the separator",
            pl.concat_str(surplus, separator=self.separator, ignore_nulls=True),
        )
        shifted = pl.col(surplus[0]).str.strip_chars() != ""
        return cells.with_columns(pl.when(shifted).then(problem).alias(PROBLEM)).drop(surplus)

    def _refuse_cut_ending(self, ragged: list[InvalidRow]) -> None:
        """For a last line that is ragged and has no line break."""
        last = ragged[-1]
        short = last.actual_columns < self.width and last.text.strip(self.separator + " `")
        usual = sum(row.actual_columns == last.actual_columns for row in ragged) > 1
        if self.headerless:
            usual = bool(re.search(f'({self.headerless.telling_pattern})"?$', last.text))
        if short and not usual:
            raise GeoconfError(
                f"{self.name} is truncated: its last line stops after {last.actual_columns} of {self.width} "
                "cells. Copy or export it again; if that line is whole, end it with a line break."
            )

    def _refuse_swallowed_rows(self, frame: pl.DataFrame, data: bytes, line: int) -> None:
        """A quote that is never closed runs on to the next one, and takes the rows between with it."""
        between = f"[{self.separator}]"
        coordinates = rf"{between}-?\d+[.,]\d+{between}-?\d+[.,]\d+(?:{between}|\n)"
        for column in frame:
            suspects = column.filter(column.str.contains("\n", literal=True))
            suspects = suspects.filter(suspects.str.contains(coordinates))
            if len(suspects):
                start = data.find(suspects[0].partition("\n")[0].partition('"')[0].encode())
                raise self._open_quote(line + data.count(b"\n", 0, max(start, 0)))

    def _open_quote(self, line: int) -> GeoconfError:
        return GeoconfError(
            f"{self.name}, line {line:,}: a quote opens and never closes, so the file is truncated or the "
            "quote is a stray. Export the file again, or close the quote."
        )


def _check_utf8(data: bytes) -> None:
    offsets = pa.py_buffer((len(data) << 32).to_bytes(8, "little"))
    try:
        pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid as error:
        raise UnicodeError("an invalid byte") from error
