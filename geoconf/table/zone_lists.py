"""The text of `possible_zones`: names with semicolons between them, or a few words in brackets."""

import csv

import polars as pl

MOST_LISTED = 200
SEPARATOR = ";"
OUTSIDE = "(outside all zones)"
UNBOUNDED = "(any zone: no radius)"
TOO_MANY = f"(more than {MOST_LISTED} zones)"
# Names that could be taken for two, or for geoconf's own words.
MISLEADING = r'[;"\r\n]|^\(|^$'


def as_listed(names: pl.Series) -> pl.Series:
    """Names as they stand in a list, quoted as in CSV where they must be. Null is the ground outside all zones."""
    quoted = '"' + names.str.replace_all('"', '""', literal=True) + '"'
    is_misleading = names.str.contains(MISLEADING).fill_null(False)
    return quoted.zip_with(is_misleading, names).fill_null(OUTSIDE)


def names_in(text: str) -> list[str]:
    """The items of a list.

    >>> names_in('A;"B; north";(outside all zones)')
    ['A', 'B; north', '(outside all zones)']
    """
    return next(csv.reader([text], delimiter=SEPARATOR))
