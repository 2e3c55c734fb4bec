"""The cells of a column that a flag names, as the numbers or the text that they are."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import numbers
from geoconf.table.schema import is_invalid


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
