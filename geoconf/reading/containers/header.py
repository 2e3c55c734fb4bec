"""Find the header row of a text file or a sheet, which may lie below titles and notes.

Three well-known formats have no header: US Census batch results, GeoNames places and GeoNames
postal codes. They are recognised by their rows, and given their documented column names.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

from geoconf.errors import GeoconfError
from geoconf.model.headings import ROLE_NAMES, point_pairs, squashed

HEAD_ROWS = 100
LONGEST_NAME = 99
KNOWN_NAMES = frozenset(map(squashed, chain(*ROLE_NAMES.values())))
NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")
# A number with as many decimals as a coordinate has.
FINE_DECIMAL = r"^\s*[-−+]?\d+[.,]\d{3,}\s*$"
COORDINATE = re.compile(r"\d[.,]\d{3}")
# A title may state a place or two; more lines with coordinates are rows.
MOST_PLACES_IN_TITLE = 2

Row = Sequence[str]


@dataclass(frozen=True)
class Headerless:
    """A format that has no header row, with its column names.

    A row is in this format if its cell in `signature_column` matches `signature_pattern`.
    """

    columns: tuple[str, ...]
    signature_column: int
    signature_pattern: str
    fewest_columns: int
    quoted: bool = True
    # A further pattern for the whole record, with tabs between its cells.
    record_pattern: str = ""

    def ends(self, line: str) -> bool:
        """Return whether a line ends with the signature cell, as an unmatched Census row does."""
        return re.search(f'({self.signature_pattern})"?$', line) is not None


CENSUS_BATCH = Headerless(
    (
        "id",
        "address",
        "match",
        "match_type",
        "matched_address",
        "lon_lat",
        "tiger_line_id",
        "side",
        "state_fips",
        "county_fips",
        "tract",
        "block",
    ),
    signature_column=2,
    signature_pattern="Match|No_Match|Tie",
    fewest_columns=8,
)
GEONAMES = Headerless(
    (
        "geonameid",
        "name",
        "asciiname",
        "alternatenames",
        "latitude",
        "longitude",
        "feature_class",
        "feature_code",
        "country_code",
        "cc2",
        "admin1_code",
        "admin2_code",
        "admin3_code",
        "admin4_code",
        "population",
        "elevation",
        "dem",
        "timezone",
        "modification_date",
    ),
    signature_column=18,
    signature_pattern=r"\d{4}-\d\d-\d\d",
    fewest_columns=19,
    quoted=False,
)
GEONAMES_POSTAL = Headerless(
    (
        "country_code",
        "postal_code",
        "place_name",
        "admin1_name",
        "admin1_code",
        "admin2_name",
        "admin2_code",
        "admin3_name",
        "admin3_code",
        "latitude",
        "longitude",
        "accuracy",
    ),
    signature_column=0,
    signature_pattern="(?-i:[A-Z]{2})",
    fewest_columns=12,
    record_pattern=r"([^\t]*\t){9}(-?\d+\.\d+\t){2}[1-6]?$",
    quoted=False,
)
HEADERLESS = (CENSUS_BATCH, GEONAMES, GEONAMES_POSTAL)


class HeaderScore(NamedTuple):
    """How much a row looks like a header. Scores compare by recognised names, then by width."""

    recognised: int
    width: int


@dataclass(frozen=True)
class Header:
    """A table's column names, and the index of its first data row. An unnamed column has ""."""

    names: tuple[str, ...]
    first_data_row: int
    score: HeaderScore
    headerless: Headerless | None = None
    # True if this row, or several above it, hold coordinates: the table then has no real header.
    hides_rows: bool = False

    def refuse_if_missing(self, source: str) -> None:
        """Raise an error if the table's first data rows have no header above them."""
        if self.hides_rows:
            raise GeoconfError(
                f"{source} has no header above its first rows. "
                "Add a first line that names the columns, like id,lat,lon."
            )

    @property
    def note(self) -> str:
        """A phrase for `Table.form` that says where the header is. It is empty for the first row."""
        if self.headerless:
            return ", no header"
        if self.first_data_row > 1:
            return f", header on row {self.first_data_row}"
        return ""

    def named_among(self, columns: Sequence[str]) -> list[str]:
        """Given the table's columns in order, return those whose header cell is not blank."""
        return list(compress(columns, self.names))


def find_header(rows: Sequence[Row], asked_for: Collection[str]) -> Header | None:
    """Choose the header among a table's first rows, or return None if all are blank.

    This is a heuristic: the row with the most recognised column names wins, and then the widest.
    The names in `asked_for`, which the user gave with `--column`, count as recognised.
    """
    filled = {number: row for number, row in enumerate(rows) if _filled_cells(row)}
    if not filled:
        return None
    known = KNOWN_NAMES.union(map(squashed, asked_for))
    scores = {number: _header_score(row, known) for number, row in filled.items()}
    best = max(scores, key=lambda number: scores[number])
    best = _first_similar_header(best, filled)
    names = tuple(cell.strip() for cell in rows[best])
    if not point_pairs(names):
        for form in HEADERLESS:
            implied = _implied_header(form, filled)
            if implied:
                return implied
    is_a_row = not scores[best].recognised and _has_coordinates(names, at_least=1)
    rows_above = [row for row in rows[:best] if _has_coordinates(row, at_least=2)]
    hides_rows = is_a_row or len(rows_above) > MOST_PLACES_IN_TITLE
    return Header(names, best + 1, scores[best], hides_rows=hides_rows)


def _first_similar_header(best: int, filled: Mapping[int, Row]) -> int:
    """Return the first row that shares most of its names with row `best` and has rows under it.

    When two exports were pasted together, the second header may score higher, but the table starts
    at the first.
    """
    names = set(map(squashed, _filled_cells(filled[best])))
    for number, row in filled.items():
        shared = names.intersection(map(squashed, row))
        has_rows_below = number + 1 < best
        if has_rows_below and len(shared) > max(1, len(names) / 2):
            return number
    return best


def _has_coordinates(row: Row, at_least: int) -> bool:
    return len(COORDINATE.findall(" ".join(row))) >= at_least


def _filled_cells(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _header_score(row: Row, known: frozenset[str]) -> HeaderScore:
    """Score a row as a header: 1 for each known name, and 2 more for each coordinate pair."""
    cells = _filled_cells(row)
    names = list(filter(_could_be_name, cells))
    if len(names) < 2 and len(cells) > 1:
        return HeaderScore(0, 0)
    known_names = known.intersection(map(squashed, names))
    recognised = 2 * len(point_pairs(names)) + len(known_names)
    # A lone `Country` above the table is a note, and a record with a point is a row.
    if recognised == 1 or _has_coordinates(row, at_least=2):
        recognised = 0
    return HeaderScore(recognised, len(cells))


def _could_be_name(cell: str) -> bool:
    return len(cell) <= LONGEST_NAME and not NUMBER.fullmatch(cell)


def _implied_header(form: Headerless, filled: Mapping[int, Row]) -> Header | None:
    """Return the header of a headerless format if most rows are in that format, else None."""
    widths = [len(row) for row in filled.values() if _fits(form, row)]
    if 2 * len(widths) <= len(filled):
        return None
    if not form.quoted and max(widths) != len(form.columns):
        return None
    width = max(*widths, form.fewest_columns)
    unnamed = ("",) * (width - len(form.columns))
    names = form.columns[:width] + unnamed
    # A first row with an odd status is still a row; only a title or a header is passed over.
    first = next(number for number, row in filled.items() if _is_data(row))
    return Header(names, first, HeaderScore(width, width), form)


def _fits(form: Headerless, row: Row) -> bool:
    at = form.signature_column
    if not re.match(form.record_pattern, "\t".join(row)):
        return False
    if len(row) <= at or not _has_digit(row):
        return False
    return re.fullmatch(form.signature_pattern, row[at].strip(), re.IGNORECASE) is not None


def _is_data(row: Row) -> bool:
    given = [cell for cell in row if cell]
    return len(given) > 1 and _has_digit(row)


def _has_digit(row: Row) -> bool:
    return any(character.isdigit() for character in "".join(row))
