"""The one rule for the records below a header: each is a row, or has a `PROBLEM` that the user sees.

Only a line with nothing in the table's columns is no record. Where rows cannot be told apart from
what is not one, the file is refused.
"""

import polars as pl

from geoconf.model.headings import ROLE_NAMES, point_pairs, squashed
from geoconf.model.schema import NO_TEXT
from geoconf.reading.containers import table
from geoconf.reading.containers.grid.shifts import shifted_rows
from geoconf.reading.containers.grid.strays import Strays
from geoconf.reading.containers.header import Header
from geoconf.reading.containers.table import PROBLEM

ANSWER_ROLES = ("place_id", "place", "tier", "score")
ANSWER_NAMES = {squashed(name) for role in ANSWER_ROLES for name in ROLE_NAMES[role]}
HEADER = "repeats the header; remove it"
UNITS = "units, not a row; remove it"
DASHES = "only dashes, not a row; remove it"
SUMMARY = "a total or summary below the table, not a row; remove it"
SHIFTED = "its cells have slid to the right; put quotes round text that holds the separator"


def accounted_for(
    records: pl.DataFrame, header: Header, source: str, *, are_last: bool
) -> pl.DataFrame:
    """The records, with a `PROBLEM` on each that is not a sound row. `are_last` if they end the table."""
    if PROBLEM not in records.columns:
        records = records.with_columns(NO_TEXT.alias(PROBLEM))
    has_queries = not _holds_only_answers(header)
    if has_queries:
        records = table.without_empty_rows(records, _own_columns(records, header))
    if records.is_empty():
        return records
    strays = Strays(records, header)
    # A later finding outranks an earlier one.
    found = {SHIFTED: shifted_rows(records, header)}
    if are_last:
        found[SUMMARY] = strays.summary()
    if has_queries:
        found[DASHES] = strays.dashes()
    found[UNITS] = strays.units()
    found[HEADER] = strays.repeated_headers(source)
    problems = records[PROBLEM].clone()
    for problem, positions in found.items():
        problems.scatter(positions, problem)
    return records.with_columns(problems)


def without_unused_columns(records: pl.DataFrame, header: Header) -> pl.DataFrame:
    """A whole table, less the columns that have neither name nor content."""
    named = header.named_among(records.columns)
    unnamed = records.drop(*named, PROBLEM)
    unused = [cells.name for cells in unnamed if not cells.str.contains(r"\S").any()]
    return records.drop(unused)


def _holds_only_answers(header: Header) -> bool:
    """With no column for the query, a blank record is how a geocoder abstains."""
    names = set(filter(None, header.names))
    pairs = point_pairs(names)
    if len(pairs) == 1:
        names.difference_update(pairs[0])
    elif len(names) == 1:
        return True
    return ANSWER_NAMES.issuperset(map(squashed, names))


def _own_columns(records: pl.DataFrame, header: Header) -> list[str]:
    """An unnamed column is the table's if it is mostly filled, like an index; else it holds notes."""
    named = header.named_among(records.columns)
    unnamed = records.drop(*named, PROBLEM)
    return named + [cells.name for cells in unnamed if 2 * cells.count() > len(cells)]
