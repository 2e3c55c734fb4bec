"""Rows whose cells an unquoted separator has pushed to the right, although their count is right."""

import polars as pl

from geoconf.inputs.containers.header import FINE_DECIMAL, Header
from geoconf.table.headings import point_pairs

HOUSE_NUMBER = r"^\s*[1-9]\d*\s*$"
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
    """Of coordinates and the column after them. One odd cell is never enough to condemn a row."""
    first, second, *_, after = cells.get_columns()
    suspects = after.str.contains(FINE_DECIMAL).arg_true()
    if suspects.is_empty() or _share(first, FINE_DECIMAL) < 0.5:
        return suspects.clear()
    if _share(after, r"\p{L}") > 0.5:
        is_shifted = _is_nearer(second.gather(suspects), first, than=second)
        is_shifted |= first.gather(suspects).str.contains(HOUSE_NUMBER)
        return suspects.filter(is_shifted)
    suspects_are_few = 2 * len(suspects) < len(cells)
    suspects = suspects.filter(first.gather(suspects).str.contains(HOUSE_NUMBER))
    if suspects_are_few:
        return suspects
    return suspects.filter(_is_nearer(second.gather(suspects), first, than=second))


def _share(column: pl.Series, pattern: str) -> float:
    given = column.head(SAMPLE_ROWS).drop_nulls()
    return given.str.contains(pattern).sum() / max(1, len(given))


def _is_nearer(cells: pl.Series, column: pl.Series, than: pl.Series) -> pl.Series:
    """Whether each cell is more like the numbers of one column than those of the other."""
    values = _numbers(cells)
    return _distance(values, column) < _distance(values, than)


def _distance(values: pl.Series, column: pl.Series) -> pl.Series:
    usual = _numbers(column.head(SAMPLE_ROWS)).median()
    return (values - usual).abs()


def _numbers(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)
