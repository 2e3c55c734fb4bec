"""A sheet is loaded as a full grid, so one far-off cell in a tiny file could ask for all memory."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.inputs.containers.source import Source

NARROW = 26


def refuse_vast_sheets(source: Source) -> None:
    for columns, rows in _extents(source):
        if columns > limits.COLUMNS or columns * rows > limits.SHEET_CELLS:
            raise GeoconfError(
                f"{source.name} has a sheet that spans {columns:,} columns and {rows:,} rows; the limits are "
                f"{limits.COLUMNS:,} columns and {limits.SHEET_CELLS:,} cells. "
                "Delete stray cells outside the table, or save it as CSV."
            )


def _extents(source: Source) -> Iterator[tuple[int, int]]:
    """Roughly, the columns and rows up to each sheet's last value. The old xls format cannot be vast."""
    if zipfile.is_zipfile(source.path):
        with zipfile.ZipFile(source.path) as archive:
            for name in archive.namelist():
                if name == "content.xml":
                    yield from map(_ods_extent, archive.read(name).split(b"</table:table>"))
                elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
                    with archive.open(name) as xml:
                        yield _xlsx_extent(xml)


def _xlsx_extent(xml: IO[bytes]) -> tuple[int, int]:
    columns, rows = NARROW, 0
    while block := xml.read(2**22):
        for letters in set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', block)):
            columns = max(columns, sum((code - 64) * 26**at for at, code in enumerate(reversed(letters))))
        if last := re.findall(rb' r="[A-Z]*(\d+)"', block[-(2**16) :]):
            rows = max(rows, int(last[-1]))
    return columns, rows


def _ods_extent(xml: bytes) -> tuple[int, int]:
    def repeats(kind: bytes, text: bytes) -> int:
        """Those before the last value; after it, a sheet is padded with empty cells that cost nothing."""
        filled = text[: text.find(b">", text.rindex(b"value-type"))] if b"value-type" in text else b""
        return sum(map(int, re.findall(rb'number-%b-repeated="(\d{1,15})"' % kind, filled)))

    rows = xml.split(b"<table:table-row")[1:]
    wide = (repeats(b"columns", row) for row in rows if b"columns-repeated" in row)
    return NARROW + max(wide, default=0), len(rows) + repeats(b"rows", xml)
