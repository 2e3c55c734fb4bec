"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from geoconf.errors import GeoconfError
from geoconf.model.cells import as_text, column_of
from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.grid.accounting import accounted_for, without_unused_columns
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Table
from geoconf.reading.containers.workbook.sheets import Sheet, chosen_sheet
from geoconf.reading.containers.workbook.size import refuse_vast_sheets

BATCH_ROWS = 50_000
FAILURES = (CalamineError, zipfile.BadZipFile, zlib.error)


def read_workbook(source: Source, reading: Reading) -> Table:
    """The workbook's only table, or the one on the sheet that `reading` names."""
    try:
        refuse_vast_sheets(source)
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet_names = tuple(book.sheet_names)
            sheet = chosen_sheet(book, source.name, reading)
    except FAILURES as error:
        raise GeoconfError(
            f"{source.name} is a truncated, damaged or locked workbook ({error}). Save it again."
        ) from error
    form = f"workbook (sheet {sheet.cells.name}{sheet.header.note})"
    return Table(source.name, form, _frame(sheet, source.name), layers=sheet_names)


def _frame(sheet: Sheet, source: str) -> pl.DataFrame:
    sheet.header.require_real(source)
    records = table.frame_of(_columns(sheet), source)
    records = accounted_for(records, sheet.header, source, are_last=True)
    return without_unused_columns(records, sheet.header)


def _columns(sheet: Sheet) -> list[pl.Series]:
    """A batch at a time, so that few cells are Python objects at once."""
    columns = [pl.Series(name, [], pl.String) for name in sheet.header.names]
    rows = islice(sheet.cells.iter_rows(), sheet.header.first_data_row, None)
    while True:
        batch = list(islice(rows, BATCH_ROWS))
        if not batch:
            return columns
        by_column = zip(*batch, strict=True)
        for column, cells in zip(columns, by_column, strict=False):
            column.append(_as_text(cells))


def _as_text(cells: Sequence[Any]) -> pl.Series:
    if "" in cells:
        cells = [None if cell == "" else cell for cell in cells]
    column = column_of("", cells)
    if column.dtype == pl.String:
        return column
    return as_text(column)
