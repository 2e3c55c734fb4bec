"""Rows whose cells an unquoted separator has pushed to the right, although their count is right."""

import polars as pl

from geoconf.model.headings import point_pairs
from geoconf.model.numbers import decimals
from geoconf.reading.containers.header import FINE_DECIMAL, Header

# A file that went through a data frame has 12.0 for 12.
HOUSE_NUMBER = r"^\s*[1-9]\d*([.,]0)?\s*$"
LETTER = r"\p{L}"
SAMPLE_ROWS = 1_000


def shifted_rows(records: pl.DataFrame, header: Header) -> pl.Series:
    """The positions of rows whose last coordinate has spilled into the next column."""
    positions = pl.Series(dtype=pl.UInt32)
    for run in _runs_of_coordinates(header):
        cells = records[:, run.start : run.stop + 1]
        positions.append(_spilled(cells))
    return positions


def _runs_of_coordinates(header: Header) -> list[range]:
    """Each stretch of two or more such columns that has another column after it."""
    paired = {name for pair in point_pairs(header.names) for name in pair}
    runs = []
    start = 0
    for at, name in enumerate(header.names):
        if name in paired:
            continue
        if at - start >= 2:
            runs.append(range(start, at))
        start = at + 1
    return runs


def _spilled(cells: pl.DataFrame) -> pl.Series:
    """Of coordinates and the column after them. It takes two odd cells to condemn a row."""
    usual = cells.head(SAMPLE_ROWS)
    first, *_, after = usual.get_columns()
    if _share(first, FINE_DECIMAL) < 0.5:
        return pl.Series(dtype=pl.UInt32)
    starts = cells[:, 0]
    lacks_decimals = ~starts.str.contains_any([".", ","])
    lacks_decimals |= starts.str.ends_with(".0") | starts.str.ends_with(",0")
    is_text = _share(after, LETTER) > 0.5
    suspects = pl.int_range(len(cells), dtype=pl.UInt32, eager=True)
    if not is_text:
        suspects = lacks_decimals.arg_true()
    spills = cells[suspects, -1].str.contains(FINE_DECIMAL)
    suspects = suspects.filter(spills)
    if suspects.is_empty():
        return suspects

    rows = cells[suspects]
    starts_whole = rows[:, 0].str.contains(HOUSE_NUMBER)
    has_moved = _second_is_like_first(rows, usual)
    if is_text:
        return suspects.filter(starts_whole | has_moved)
    decimals_are_usual = _share(after.fill_null(""), FINE_DECIMAL) > 0.5
    if decimals_are_usual:
        return suspects.filter(starts_whole & has_moved)
    return suspects.filter(starts_whole)


def _share(column: pl.Series, pattern: str) -> float:
    """Of the cells that are not blank."""
    n_matching = int(column.str.contains(pattern).sum())
    return n_matching / max(1, column.count())


def _second_is_like_first(rows: pl.DataFrame, usual: pl.DataFrame) -> pl.Series:
    """Whether each row's second coordinate is nearer to what the first column usually holds."""
    values = decimals(rows[:, 1])
    from_first = values - decimals(usual[:, 0]).median()
    from_second = values - decimals(usual[:, 1]).median()
    return from_first.abs() < from_second.abs()
