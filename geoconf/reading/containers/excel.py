"""Read Excel and OpenDocument workbooks through calamine. Every cell becomes text."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from geoconf import limits
from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text, column_of
from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.header import HEAD_ROWS, Header, find_header
from geoconf.reading.containers.non_data_rows import flag_non_data_rows, without_unused_columns
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Table

BATCH_ROWS = 50_000
FAILURES = (CalamineError, zipfile.BadZipFile, zlib.error)

# Every sheet counts as at least this wide, so only columns beyond Z need to be searched for.
NARROW = 26
BLOCK_BYTES = 2**22
TAIL_BYTES = 2**16
# A tag that closes itself is an empty cell.
XLSX_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
XLSX_ROW = re.compile(rb' r="[A-Z]*(\d+)"')
ODS_REPEATED_COLUMNS = re.compile(rb'number-columns-repeated="(\d{1,15})"')
ODS_REPEATED_ROWS = re.compile(rb'number-rows-repeated="(\d{1,15})"')


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells, and the header that was found in them."""

    cells: CalamineSheet
    header: Header


def read_workbook(source: Source, reading: Reading) -> Table:
    """Read the sheet that `reading` names, or the only sheet with a table, as a `Table`."""
    try:
        _refuse_oversized_sheets(source)
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet_names = tuple(book.sheet_names)
            sheet = _chosen_sheet(book, source.name, reading)
    except FAILURES as error:
        raise GeoconfError(
            f"{source.name} is a truncated, damaged or locked workbook ({error}). Save it again."
        ) from error
    sheet.header.refuse_if_missing(source.name)
    records = table.frame_of(_columns(sheet), source.name)
    records = flag_non_data_rows(records, sheet.header, source.name, are_last=True)
    form = f"workbook (sheet {sheet.cells.name}{sheet.header.note})"
    return Table(
        source.name, form, without_unused_columns(records, sheet.header), layers=sheet_names
    )


def _columns(sheet: Sheet) -> list[pl.Series]:
    """Return the cells below the header as columns of text. Batches keep the use of memory low."""
    columns = [pl.Series(name, [], pl.String) for name in sheet.header.names]
    rows = islice(sheet.cells.iter_rows(), sheet.header.first_data_row, None)
    while batch := list(islice(rows, BATCH_ROWS)):
        by_column = zip(*batch, strict=True)
        for column, cells in zip(columns, by_column, strict=False):
            column.append(_as_text(cells))
    return columns


def _as_text(cells: Sequence[Any]) -> pl.Series:
    if "" in cells:
        cells = [None if cell == "" else cell for cell in cells]
    column = column_of("", cells)
    if column.dtype == pl.String:
        return column
    return as_text(column)


def _chosen_sheet(book: CalamineWorkbook, source: str, reading: Reading) -> Sheet:
    """Return the sheet that the user named, or else the only one with a table.

    Sheets with recognised column names are preferred to others, such as a sheet of notes. If
    several remain, the error asks the user to name one.
    """
    names = _candidates(book.sheet_names, source, reading)
    filled = list(_filled_sheets(book, names, reading))
    recognised = [sheet for sheet in filled if sheet.header.score.recognised]
    choices = recognised or filled
    if not choices:
        raise table.empty_file(source)
    if len(choices) > 1:
        several = listed(sheet.cells.name for sheet in choices)
        raise GeoconfError(
            f"{source} has tables on several sheets: {several}. Name one with --sheet."
        )
    return choices[0]


def _candidates(names: list[str], source: str, reading: Reading) -> list[str]:
    """Return the sheet name that matches `--sheet`, or all names if none was asked for."""
    wanted = _comparable(reading.sheet or "")
    named = [name for name in names if _comparable(name) == wanted]
    if named:
        return named
    # `--sheet` is about the main input, so a file of truth or places need not have that sheet.
    if wanted and not reading.is_side_file:
        raise GeoconfError(
            f"{source} has no sheet {reading.sheet}. Give --sheet one of: {listed(names)}."
        )
    return names


def _comparable(name: str) -> str:
    return name.casefold().strip()


def _filled_sheets(book: CalamineWorkbook, names: list[str], reading: Reading) -> Iterator[Sheet]:
    for name in names:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        header = find_header(_first_rows(cells), reading.columns.values())
        if header:
            yield Sheet(cells, header)


def _first_rows(cells: CalamineSheet) -> list[list[str]]:
    if not cells.height:
        return []
    rows = islice(cells.iter_rows(), HEAD_ROWS)
    return [list(map(str, row)) for row in rows]


def _refuse_oversized_sheets(source: Source) -> None:
    """Raise an error if a sheet spans more cells than the limits allow, without loading it.

    calamine loads a sheet as a full grid, so one distant cell in a tiny file could use all memory.
    """
    if not zipfile.is_zipfile(source.path):  # the old xls format cannot be vast
        return
    with zipfile.ZipFile(source.path) as archive:
        for columns, rows in _extents(archive):
            if columns > limits.COLUMNS or columns * rows > limits.SHEET_CELLS:
                raise GeoconfError(
                    f"{source.name} has a sheet that spans {columns:,} columns and {rows:,} rows; the limits are "
                    f"{limits.COLUMNS:,} columns and {limits.SHEET_CELLS:,} cells. "
                    "Delete stray cells outside the table, or save it as CSV."
                )


def _extents(archive: zipfile.ZipFile) -> Iterator[tuple[int, int]]:
    """Estimate from its XML how many columns and rows each sheet spans, up to its last value."""
    for name in archive.namelist():
        if name == "content.xml":
            sheets = archive.read(name).split(b"</table:table>")
            yield from map(_ods_extent, sheets)
        elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as xml:
                yield _xlsx_extent(xml)


def _xlsx_extent(xml: IO[bytes]) -> tuple[int, int]:
    columns = NARROW
    rows = 0
    read_block = partial(xml.read, BLOCK_BYTES)
    for block in iter(read_block, b""):
        for letters in set(XLSX_FAR_COLUMN.findall(block)):
            columns = max(columns, _column_number(letters))
        row_numbers = XLSX_ROW.findall(block[-TAIL_BYTES:])
        if row_numbers:
            rows = max(rows, int(row_numbers[-1]))
    return columns, rows


def _column_number(letters: bytes) -> int:
    """A column's place, counted from 1.

    >>> _column_number(b"AB")
    28
    """
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _ods_extent(xml: bytes) -> tuple[int, int]:
    rows = xml.split(b"<table:table-row")[1:]
    repeated_columns = [
        _repeats(ODS_REPEATED_COLUMNS, row) for row in rows if b"columns-repeated" in row
    ]
    n_columns = NARROW + max(repeated_columns, default=0)
    n_rows = len(rows) + _repeats(ODS_REPEATED_ROWS, xml)
    return n_columns, n_rows


def _repeats(pattern: re.Pattern[bytes], xml: bytes) -> int:
    """Sum the repeat counts before the last value. Blank cells after it take no memory."""
    last_value = xml.rfind(b"value-type")
    if last_value < 0:
        return 0
    end = xml.find(b">", last_value)
    return sum(map(int, pattern.findall(xml[:end])))
