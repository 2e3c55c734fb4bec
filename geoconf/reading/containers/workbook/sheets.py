"""Which sheet of a workbook holds the table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook

from geoconf.errors import GeoconfError, listed
from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.header import HEAD_ROWS, Header, find_header


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells, and where its table starts."""

    cells: CalamineSheet
    header: Header


def chosen_sheet(book: CalamineWorkbook, source: str, reading: Reading) -> Sheet:
    """The sheet that the user named, or else the only one with a table."""
    names = _candidates(book.sheet_names, source, reading)
    filled = list(_filled_sheets(book, names, reading))
    recognised = [sheet for sheet in filled if sheet.header.merit.recognised]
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
