"""The text of `possible_zones`: names with semicolons between them, or a few words in brackets."""

import re

import polars as pl

MOST_LISTED = 200
SEPARATOR = ";"
OUTSIDE = "(outside all zones)"
UNBOUNDED = "(any zone: no radius)"
TOO_MANY = f"(more than {MOST_LISTED} zones)"
# Names that could be taken for two, or for geoconf's own words.
MISLEADING = r'[;"\r\n]|^\(|^$'
ITEM = re.compile(r'"((?:[^"]|"")*)"|([^;]+)')


def texts_of(lists: pl.Series, names: pl.Series) -> pl.Series:
    """Each list of positions in `names` as text; null for a null list."""
    items = lists.to_frame("item").with_row_index().explode("item")
    # Not within `list.eval`, which would copy all the names for each list.
    items = items.with_columns(item=_as_listed(names).gather(items["item"]))
    named = items.group_by("index", maintain_order=True).agg("item")
    return named["item"].list.join(SEPARATOR, ignore_nulls=False)


def _as_listed(names: pl.Series) -> pl.Series:
    """Names as they stand in a list, quoted as in CSV where they must be. Null is the ground outside all zones."""
    quoted = '"' + names.str.replace_all('"', '""', literal=True) + '"'
    is_misleading = names.str.contains(MISLEADING).fill_null(False)
    return quoted.zip_with(is_misleading, names).fill_null(OUTSIDE)


def names_in(text: str) -> list[str | None]:
    """The items of a list. None is the ground outside all zones.

    >>> names_in('A;"B; north";"(outside all zones)";(outside all zones)')
    ['A', 'B; north', '(outside all zones)', None]
    """
    return [_name(*item) for item in ITEM.findall(text)]


def _name(quoted: str, bare: str) -> str | None:
    if bare == OUTSIDE:
        return None
    return bare or quoted.replace('""', '"')
