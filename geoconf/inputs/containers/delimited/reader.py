"""CSV, TSV and other delimited text: finding the separator and the header."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import polars as pl

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.delimited.parser import BLOCK_BYTES, BlockParser
from geoconf.inputs.containers.header import HEAD_ROWS, Header, find_header
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import PROBLEM, Table
from geoconf.inputs.containers.text import as_plain_utf8, open_text
from geoconf.options import Reading

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_CHARACTERS = 2**17


def read_delimited(source: Source, encoding: str, reading: Reading) -> Table:
    with open_text(source.path, source.name, encoding) as file:
        head = file.read(HEAD_CHARACTERS)
        is_plain = encoding == "utf-8" and file.newlines == "\n"
    guesses = (_guess(head, separator, reading) for separator in SEPARATORS)
    best = max(filter(None, guesses), key=_Guess.merit, default=None)
    if best is None and head.strip(",;|\t\n "):
        raise GeoconfError(
            f"{source.name} has no header that ends within {HEAD_CHARACTERS:,} characters, the limit. "
            f"Check that it is a table, with at most {limits.COLUMNS:,} columns."
        )
    if best is None:
        raise GeoconfError(f"{source.name} is empty. Export it again.")
    path = source.path if is_plain else as_plain_utf8(source, encoding)
    header = best.header
    names = table.input_names(header.names, source.name)
    named = [name for name, given in zip(names, header.names, strict=True) if given]

    def batches() -> Iterator[pl.DataFrame]:
        parser = BlockParser(source.name, best.separator, len(names), best.padded, header.headerless)
        for frame in parser.frames(path, best.lines_above):
            frame.columns = [*names, PROBLEM]
            yield table.without_empty_rows(frame, named).select(*(names[at] for at in best.kept), PROBLEM)

    form = f"text ({encoding}, {SEPARATORS[best.separator]}{header.note})"
    return Table(source.name, form, batches, streams=path.stat().st_size > BLOCK_BYTES)


@dataclass(frozen=True)
class _Guess:
    separator: str
    header: Header
    lines_above: int
    # Whether spaces follow each separator.
    padded: bool
    # The columns that have a name or any content.
    kept: list[int]

    def merit(self) -> tuple[bool, tuple[int, int]]:
        """Any sentence splits on spaces, so they count only where no other separator gives a table."""
        return self.separator != " " and self.header.merit[1] > 1, self.header.merit


def _guess(head: str, separator: str, reading: Reading) -> _Guess | None:
    quote = None if re.match(r"\d+(\t[^\t\n]*){18}\n", head) else '"'  # in GeoNames, quotes are literal
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True, quotechar=quote)
    records = [(row[: limits.COLUMNS + 1], reader.line_num) for row in islice(reader, HEAD_ROWS)]
    rows = [row for row, _ in records]
    header = find_header(rows, reading.columns.values())
    if header is None:
        return None
    lines_above = records[header.first_data_row - 1][1] if header.first_data_row else 0
    if len(head) == HEAD_CHARACTERS and head.count("\n") < lines_above:
        return None
    spaced = 0 if header.headerless else head.split("\n", lines_above)[lines_above - 1].count(separator + " ")
    filled = {at for row in rows[header.first_data_row :] for at, cell in enumerate(row) if cell.strip()}
    kept = [at for at, name in enumerate(header.names) if name or at in filled]
    return _Guess(separator, header, lines_above, separator == " " or spaced >= len(header.names) - 1 > 0, kept)
