"""The separator and the header of delimited text, guessed from its start."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers import table
from geoconf.reading.containers.delimited.syntax import Syntax
from geoconf.reading.containers.header import HEAD_ROWS, Header, Merit, find_header

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_CHARACTERS = 2**17
# The commas and spaces between a polygon's vertices would outnumber any separator.
WKT_VERTICES = re.compile(r"(?<=POLYGON)[ ZM]*\([-+\d .,()eE]*", re.IGNORECASE)
GEONAMES_LINE = re.compile(r"\d+(\t[^\t\n]*){18}\n")


@dataclass(frozen=True)
class Guess:
    """One way to read a file."""

    syntax: Syntax
    header: Header
    lines_above: int


def best_guess(head: str, name: str, asked_for: Collection[str]) -> Guess:
    """The reading of a file's first characters that gives the most convincing header."""
    tried = [_guess(head, separator, asked_for) for separator in SEPARATORS]
    guesses = [guess for guess in tried if guess]
    if guesses:
        return max(guesses, key=_merit)
    if not head.strip(",;|\t\n "):
        raise table.empty_file(name)
    raise GeoconfError(
        f"{name} has no header that ends within {HEAD_CHARACTERS:,} characters, the limit. "
        f"Check that it is a table, with at most {limits.COLUMNS:,} columns."
    )


def _merit(guess: Guess) -> tuple[bool, Merit]:
    """Any sentence splits on spaces, so they count only where no other separator gives a table."""
    merit = guess.header.merit
    gives_table = guess.syntax.separator != " " and merit.width > 1
    return gives_table, merit


def _guess(head: str, separator: str, asked_for: Collection[str]) -> Guess | None:
    rows, lines_used = _first_records(head, separator)
    header = find_header(rows, asked_for)
    if header is None:
        return None
    lines_above = lines_used[header.first_data_row]
    if len(head) == HEAD_CHARACTERS and head.count("\n") < lines_above:
        return None
    quoted = header.headerless is None or header.headerless.quoted
    padded = _is_padded(head, separator, header, lines_above)
    syntax = Syntax(separator, quoted, padded)
    return Guess(syntax, header, lines_above)


def _first_records(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The records, and how many lines the first 0, 1, 2... of them take up."""
    quote = None if GEONAMES_LINE.match(head) else '"'  # in GeoNames, quotes are literal
    head = WKT_VERTICES.sub("", head)
    reader = csv.reader(
        io.StringIO(head), delimiter=separator, skipinitialspace=True, quotechar=quote
    )
    rows = []
    lines_used = [0]
    for row in islice(reader, HEAD_ROWS):
        rows.append(row[: limits.COLUMNS + 1])
        lines_used.append(reader.line_num)
    return rows, lines_used


def _is_padded(head: str, separator: str, header: Header, lines_above: int) -> bool:
    if separator == " ":
        return True
    n_separators = len(header.names) - 1
    if header.headerless or n_separators == 0:
        return False
    header_line = head.split("\n", lines_above)[lines_above - 1]
    return header_line.count(separator + " ") >= n_separators
