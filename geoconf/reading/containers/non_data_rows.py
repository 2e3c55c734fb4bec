"""Flag the records of a CSV file or sheet that are not rows of its table.

These are repeated headers, ruled lines, a second table below a blank line, and rows whose cells
have shifted. Each is kept with a `PROBLEM`, so the user sees it among the invalid rows. Only blank
lines are dropped. The rules go by a record's shape, never by what its id or query says. They are
heuristics, tested in tests/reading/containers/test_accounting.py.
"""

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text
from geoconf.model.headings import ROLE_NAMES, point_pairs, squashed
from geoconf.model.numbers import decimals, is_failure_word
from geoconf.model.observations import NO_TEXT
from geoconf.reading.containers import table
from geoconf.reading.containers.header import FINE_DECIMAL, Header
from geoconf.reading.containers.table import PROBLEM

ANSWER_ROLES = ("place_id", "place", "tier", "score")
ANSWER_NAMES = {squashed(name) for role in ANSWER_ROLES for name in ROLE_NAMES[role]}
HEADER = "repeats the header; remove it"
DASHES = "only dashes, not a row; remove it"
SUMMARY = "part of a summary below the table, not a row; remove it"
SHIFTED = "its cells have slid to the right; put quotes round text that holds the separator"

# A file that went through a data frame has 12.0 for 12.
HOUSE_NUMBER = r"^\s*[1-9]\d*([.,]0)?\s*$"
LETTER = r"\p{L}"
SHIFT_SAMPLE_ROWS = 1_000

SAMPLE_ROWS = 200
# How far from the end a summary may start.
SUMMARY_ROWS = 30
NUMBER = r"^\s*[-−+]?\d+([.,]\d+)?\s*$"
LONG_NUMBER = r"\d[.,]\d{3}|\d{5}|\d°"
ONLY_DASHES = r"^[-–—=_:+ ]+$"
AXIS = r"(^|[_ .])(lat|latitude|lon|lng|long|longitude)($|[_.])|^(x|y|easting|northing)$"
# Each record's cells, less the blank ones.
FILLED = pl.concat_list(pl.all()).list.drop_nulls()
N_FILLED = FILLED.list.len()
POSITION = "position"


def flag_non_data_rows(
    records: pl.DataFrame, header: Header, source: str, *, are_last: bool
) -> pl.DataFrame:
    """Drop blank records, and set `PROBLEM` on each record that is not a sound data row.

    `are_last` says that these records end the table, where a summary is looked for.
    """
    if PROBLEM not in records.columns:
        records = records.with_columns(NO_TEXT.alias(PROBLEM))
    has_queries = not holds_only_answers(header)
    own_columns = _own_columns(records, header)
    records = records.with_row_index(POSITION)
    if has_queries:
        records = table.without_empty_rows(records, own_columns)
    follows_blank = records.drop_in_place(POSITION).diff().fill_null(1) > 1
    if records.is_empty():
        return records

    cells = records.drop(PROBLEM)
    numeric = [column.name for column in cells.head(SAMPLE_ROWS) if _is_numeric(column)]
    wordy = _without_numbers(cells, numeric)
    problems = records[PROBLEM].clone()
    # Where a record has several problems, the last one set is reported.
    problems.scatter(shifted_rows(records, header), SHIFTED)
    if len(wordy):
        words = _trimmed(cells[wordy])
        is_header = _are_headers(words, numeric, header)
        _refuse_other_header(records[wordy.filter(is_header)], header, source)
        if has_queries:
            problems.scatter(wordy.filter(_are_ruled(words)), DASHES)
        problems.scatter(wordy.filter(is_header), HEADER)
    if are_last and numeric:
        # Below a whole copy of the header, the same table goes on.
        is_copy = problems.eq_missing(HEADER)
        if header.names[0]:
            is_copy &= cells[:, 0].is_not_null()
        may_start = follows_blank & ~is_copy
        problems.scatter(_summary(cells, numeric, may_start), SUMMARY)
    return records.with_columns(problems)


def _without_numbers(cells: pl.DataFrame, numeric: list[str]) -> pl.Series:
    """Return the positions of the records that contain no number.

    Filtering one column at a time is fast, because the first numeric column rules out nearly all.
    """
    positions = pl.int_range(len(cells), dtype=pl.UInt32, eager=True)
    if numeric:
        positions = cells[numeric[0]].cast(pl.Float64, strict=False).is_null().arg_true()
    for column in cells:
        if positions.is_empty():
            break
        pattern = NUMBER if column.name in numeric else LONG_NUMBER
        is_number = column.gather(positions).str.contains(pattern)
        positions = positions.filter(~is_number.fill_null(False))
    return positions


def _are_headers(words: pl.DataFrame, numeric: list[str], header: Header) -> pl.Series:
    """Whether each record is mostly column names, and has text where rows have numbers."""
    names = [name.lower() for name in header.names]
    cell = pl.element().str.to_lowercase()
    is_name = cell.is_in(names) | cell.str.contains(AXIS)
    n_names = FILLED.list.filter(is_name).list.n_unique()
    is_header = _each(words, (n_names >= min(2, len(names))) & (2 * n_names >= N_FILLED))
    if numeric:
        is_header &= _n_distinct_words(words.select(numeric)) >= min(2, len(numeric))
    return is_header


def _refuse_other_header(headers: pl.DataFrame, header: Header, source: str) -> None:
    distinct = _trimmed(headers).unique(maintain_order=True)
    for *cells, surplus in distinct.rows():
        pairs = zip(cells, header.names, strict=True)
        if surplus or any(cell.lower() != name.lower() for cell, name in pairs if cell):
            raise GeoconfError(
                f"{source} has a second header, with other columns or another order: "
                f"{listed(filter(None, cells), 12)}. Give each table as a file of its own."
            )


def _are_ruled(words: pl.DataFrame) -> pl.Series:
    are_dashes = pl.all_horizontal(pl.all().str.contains(ONLY_DASHES).fill_null(True))
    return _each(words, are_dashes & (N_FILLED > 1))


def _summary(cells: pl.DataFrame, numeric: list[str], may_start: pl.Series) -> pl.Series:
    """Return the positions of a short second table, which lies below a blank line.

    It has headings of its own where rows have numbers. Or it has no record with two of a row's
    numbers, and has a figure where rows have text.
    """
    start = max(len(cells) - SUMMARY_ROWS, (len(cells) + 1) // 2)
    if not may_start[start:].any():
        return pl.Series(dtype=pl.UInt32)
    foot = _trimmed(cells[start:])
    n_numbers = pl.sum_horizontal(pl.all().str.contains(NUMBER))
    n_in_place = _each(foot.select(numeric), n_numbers)
    has_stray_figure = _each(foot, n_numbers) > n_in_place
    has_headings = (n_in_place == 0) & (_n_distinct_words(foot.select(numeric)) > 1)
    is_below_rows = ~(n_in_place > 1).cum_max(reverse=True)
    has_only_figures = is_below_rows & has_stray_figure.cum_max(reverse=True)
    starts_summary = may_start[start:] & (has_headings | has_only_figures)
    return starts_summary.cum_max().arg_true() + start


def _n_distinct_words(cells: pl.DataFrame) -> pl.Series:
    """Count each record's distinct cells, apart from marks such as `not found`."""
    words = pl.DataFrame([column.set(is_failure_word(column), None) for column in cells])
    return _each(words, FILLED.list.n_unique())


def without_unused_columns(records: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Drop the columns that have neither a name nor any content. `records` is the whole table."""
    named = header.named_among(records.columns)
    unnamed = records.drop(*named, PROBLEM)
    unused = [cells.name for cells in unnamed if not cells.str.contains(r"\S").any()]
    return records.drop(unused)


def holds_only_answers(header: Header) -> bool:
    """Return whether the table has only a geocoder's output, with no id or query column.

    In such a table a blank line is an abstention, and must be kept.
    """
    names = set(filter(None, header.names))
    pairs = point_pairs(names)
    if len(pairs) == 1:
        names.difference_update(pairs[0])
    elif len(names) == 1:
        return True
    return ANSWER_NAMES.issuperset(map(squashed, names))


def _own_columns(records: pl.DataFrame, header: Header) -> list[str]:
    """Return the columns that belong to the table: the named ones, and any that is mostly filled.

    An unnamed column that is mostly filled is an index. A sparse one holds notes in the margin.
    """
    named = header.named_among(records.columns)
    unnamed = records.drop(*named, PROBLEM)
    return named + [cells.name for cells in unnamed if 2 * cells.count() > len(cells)]


def shifted_rows(records: pl.DataFrame, header: Header) -> pl.Series:
    """Find rows whose last coordinate lies one column too far to the right.

    An unquoted separator in the query causes this, and the row may still have the right number of
    cells.
    """
    positions = pl.Series(dtype=pl.UInt32)
    for run in _runs_of_coordinates(header):
        cells = records[:, run.start : run.stop + 1]
        positions.append(_spilled(cells))
    return positions


def _runs_of_coordinates(header: Header) -> list[range]:
    """Return each run of two or more adjacent coordinate columns that another column follows."""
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
    """Find the shifted rows in `cells`, a run of coordinate columns and the column after it.

    The extra column must hold a decimal like a coordinate, and there must be a further sign: the
    first coordinate is a whole number like a house number, or the second has a value typical of the
    first. The more the extra column usually looks like a coordinate, the more signs are required.
    """
    usual = cells.head(SHIFT_SAMPLE_ROWS)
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
    """Return the share of a column's non-blank cells that match a pattern."""
    n_matching = int(column.str.contains(pattern).sum())
    return n_matching / max(1, column.count())


def _second_is_like_first(rows: pl.DataFrame, usual: pl.DataFrame) -> pl.Series:
    """Return whether each second coordinate is nearer the first column's median than its own's."""
    values = decimals(rows[:, 1])
    from_first = values - decimals(usual[:, 0]).median()
    from_second = values - decimals(usual[:, 1]).median()
    return from_first.abs() < from_second.abs()


def _each(records: pl.DataFrame, measure: pl.Expr) -> pl.Series:
    return records.select(measure).to_series()


def _is_numeric(cells: pl.Series) -> bool:
    is_number = cells.str.contains(NUMBER)
    return 2 * is_number.sum() > is_number.count()


def _trimmed(cells: pl.DataFrame) -> pl.DataFrame:
    """Strip spaces, byte order marks and quotes, which remain where files were concatenated."""
    return pl.DataFrame([as_text(column.str.strip_chars('\ufeff"')) for column in cells])
