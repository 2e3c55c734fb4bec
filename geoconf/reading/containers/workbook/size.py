"""A sheet is loaded as a full grid, so one far-off cell in a tiny file could ask for all memory."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers.source import Source

# Every sheet counts as at least this wide, which spares a look at the columns A to Z.
NARROW = 26
BLOCK_BYTES = 2**22
TAIL_BYTES = 2**16
# A tag that closes itself is an empty cell.
XLSX_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
XLSX_ROW = re.compile(rb' r="[A-Z]*(\d+)"')
ODS_REPEATED_COLUMNS = re.compile(rb'number-columns-repeated="(\d{1,15})"')
ODS_REPEATED_ROWS = re.compile(rb'number-rows-repeated="(\d{1,15})"')


def refuse_vast_sheets(source: Source) -> None:
    """Refuse a workbook whose grid would pass the limits, before it is loaded."""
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
    """Roughly, the columns and rows up to each sheet's last value."""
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
    """Those before the last value; after it, a sheet is padded with empty cells that cost nothing."""
    last_value = xml.rfind(b"value-type")
    if last_value < 0:
        return 0
    end = xml.find(b">", last_value)
    return sum(map(int, pattern.findall(xml[:end])))
