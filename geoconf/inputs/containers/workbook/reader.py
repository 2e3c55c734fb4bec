"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers import table
from geoconf.inputs.containers.header import HEAD_ROWS, Header, find_header
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Table
from geoconf.inputs.containers.workbook.size import refuse_vast_sheets
from geoconf.options import Reading
from geoconf.table.cells import as_text, column_of

BATCH_ROWS = 50_000


def read_workbook(source: Source, reading: Reading) -> Table:
    try:
        refuse_vast_sheets(source)
        with (
            source.path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as book,
        ):
            names = book.sheet_names
            sheet, header = _chosen_sheet(book, source, reading)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise GeoconfError(
            f"{source.name} is a truncated, damaged or locked workbook ({error}). Save it again."
        ) from error
    rows = islice(sheet.iter_rows(), header.first_data_row, None)
    columns: list[list[pl.Series]] = [[] for _ in header.names]
    while batch := list(islice(rows, BATCH_ROWS)):
        for column, cells in zip(columns, zip(*batch, strict=True), strict=False):
            column.append(_text_cells(cells))
    whole = [
        pl.concat([pl.Series([], dtype=pl.String), *parts]).alias(name)
        for name, parts in zip(header.names, columns, strict=True)
    ]
    frame = table.frame_of(whole, source.name)
    named = [column for column, name in zip(frame.columns, header.names, strict=True) if name]
    frame = frame.select(c.name for c in frame if c.name in named or c.count())
    form = f"workbook (sheet {sheet.name}{header.note})"
    return Table(source.name, form, table.held(table.without_empty_rows(frame, named)), layers=names)


def _text_cells(cells: Sequence[Any]) -> pl.Series:
    column = column_of("", [None if cell == "" else cell for cell in cells] if "" in cells else cells)
    return column if column.dtype == pl.String else as_text(column)


def _chosen_sheet(book: CalamineWorkbook, source: Source, reading: Reading) -> tuple[CalamineSheet, Header]:
    wanted = (reading.sheet or "").casefold().strip()
    named = [name for name in book.sheet_names if name.casefold().strip() == wanted]
    if wanted and not named and not reading.is_side_file:
        raise GeoconfError(
            f"{source.name} has no sheet {reading.sheet}. Give --sheet one of: {listed(book.sheet_names)}."
        )
    names = named or book.sheet_names
    tables = []
    for sheet in (book.get_sheet_by_name(name, load_merged_cells=False) for name in names):
        head = islice(sheet.iter_rows(), HEAD_ROWS) if sheet.height else ()
        if header := find_header([list(map(str, row)) for row in head], reading.columns.values()):
            tables.append((sheet, header))
    tables = [(sheet, header) for sheet, header in tables if header.merit[0]] or tables
    if not tables:
        raise GeoconfError(f"{source.name} is empty. Export it again.")
    if len(tables) > 1:
        raise GeoconfError(
            f"{source.name} has tables on several sheets: {listed(sheet.name for sheet, _ in tables)}. "
            "Name one with --sheet."
        )
    return tables[0]
