"""The columns that a flag names: that they are there, and their cells as numbers or text."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.input_columns import InputColumns
from geoconf.model.numbers import numbers
from geoconf.model.observations import is_invalid
from geoconf.options import Method


def require_columns(columns: InputColumns, method: Method) -> None:
    """Stop if new rows lack a column that their radius depends on."""
    for flag, name in method.named_columns:
        try:
            columns.find(name, flag)
        except GeoconfError as error:
            # The flag was the audit's, and the tier is a group without one.
            lacking = str(error).removeprefix(f"{flag}: ")
            raise GeoconfError(
                f"{lacking} The radius depends on that column. {cure_for_lacking(flag, name)}"
            ) from error


def cure_for_lacking(flag: str, name: str) -> str:
    """What to do when rows without a true point lack a column that their radius depends on."""
    for_a_tier = " (for the geocoder's tier, with --flat)" if flag == "--by" else ""
    return f"Give those rows their {name}, or audit again without that column{for_a_tier}."


def is_text(cells: pl.Series) -> bool:
    """Whether more of its cells are words than numbers."""
    values, unreadable = numbers(cells)
    return len(unreadable) > values.count()


def numeric(
    rows: pl.DataFrame, columns: InputColumns, name: str, flag: str, usual: float = 0
) -> pl.Series:
    """A column as numbers. Rows that are invalid anyway may hold anything."""
    invalid = rows.select(is_invalid).to_series()
    cells = columns.values(rows, name, flag).set(invalid, None)
    values, unreadable = numbers(cells.alias(name), usual)
    if len(unreadable):
        first = unreadable[0]
        row = rows["row_no"].filter(cells == first)[0]
        raise GeoconfError(
            f'{flag} {name}: row {row:,} of {columns.source} holds "{first[:60]}", which is not clearly one '
            "number. Write it like 1234.5, or group by the text with --by."
        )
    return values
