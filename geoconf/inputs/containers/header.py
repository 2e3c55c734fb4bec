"""Where a table starts, among the first rows of a text file or sheet."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from geoconf.inputs.containers.headerless import HEADERLESS, Headerless
from geoconf.table.headings import ROLE_NAMES, point_pairs, squashed

HEAD_ROWS = 100
KNOWN_NAMES = frozenset(squashed(name) for names in ROLE_NAMES.values() for name in names)
NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_data_row: int
    # How sure it is: recognised names first, then width.
    merit: tuple[int, int]
    headerless: Headerless | None = None

    @property
    def note(self) -> str:
        if self.headerless:
            return ", no header"
        return f", header on row {self.first_data_row}" if self.first_data_row > 1 else ""


def find_header(rows: Sequence[Sequence[str]], asked_for: Collection[str]) -> Header | None:
    """The row that reads most like column names. `asked_for` holds names that the user gave."""
    filled = [(number, row) for number, row in enumerate(rows) if any(cell.strip() for cell in row)]
    if not filled:
        return None
    known = KNOWN_NAMES | set(map(squashed, asked_for))
    number, row = max(filled, key=lambda numbered: _merit(numbered[1], known))
    header = Header([cell.strip() for cell in row], number + 1, _merit(row, known))
    return (not point_pairs(header.names) and _headerless(filled)) or header


def _merit(row: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    cells = [cell for cell in row if cell.strip()]
    names = [cell for cell in cells if len(cell) < 100 and not NUMBER.fullmatch(cell)]
    if len(names) < 2 and len(cells) > 1:
        return 0, 0
    recognised = 2 * len(point_pairs(names)) + len({squashed(name) for name in names if squashed(name) in known})
    # Two names, or none: a lone `Country` above the table is a note, not the header.
    return recognised * (recognised > 1), len(cells)


def _headerless(filled: Sequence[tuple[int, Sequence[str]]]) -> Header | None:
    for form in HEADERLESS:
        at = form.telling_column
        fitting = [
            (number, row)
            for number, row in filled
            if len(row) > at and re.fullmatch(form.telling_pattern, row[at].strip(), re.I) and _has_digit(row)
        ]
        widest = max((len(row) for _, row in fitting), default=0)
        if len(fitting) * 2 > len(filled) and (form.quoted or widest == len(form.columns)):
            width = max(widest, form.fewest_columns)
            names = [*form.columns, *[""] * width][:width]
            # A first row with an odd status is still a row; only a title or a header is passed over.
            first = next(n for n, row in filled if _has_digit(row) and sum(map(bool, row)) > 1)
            return Header(names, first, (len(names), width), form)
    return None


def _has_digit(row: Sequence[str]) -> bool:
    return any(map(str.isdigit, "".join(row)))
