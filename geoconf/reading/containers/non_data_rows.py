"""Flag the lines of a CSV file or sheet that are not sound data rows.

These are repeated headers, lines of units or dashes, totals below the table, and rows whose cells
have shifted. Each is kept with a `PROBLEM`, so the user sees it among the invalid rows. Only blank
lines are dropped. The rules are heuristics, tested in tests/reading/containers/test_accounting.py.
"""

from functools import cached_property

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
UNITS = "units, not a row; remove it"
DASHES = "only dashes, not a row; remove it"
SUMMARY = "a total or summary below the table, not a row; remove it"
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
WORD = r"\p{L}{3}"
AXIS = r"(^|[_ .])(lat|latitude|lon|lng|long|longitude)($|[_.])|^(x|y|easting|northing)$"
UNIT = (
    r"(?i)^[(\[]?(°[NE]?|deg|degrees?([ _]\w+)?|decimal degrees|dd|wgs ?84|k?m|met(re|er)s)[)\]]?$"
)
TOTAL_WORD = (
    r"(?i)^((grand |sub)?totals?|sum|mean|average|avg|median|count|std|stdev|min(imum)?|max(imum)?"
    r"|overall|summe|gesamt|mittelwert|moyenne|promedio|totale)"
)
PERCENT = r"^\d{1,2}([.,]\d+)? ?%$"
TOTAL = TOTAL_WORD + r"( error| distance| rows)?( \(.*\))?:?$|" + PERCENT
# A summary's columns have short names too, such as n, p90, 95% and <1km. N48 is a coordinate.
HEADING = rf"{WORD}|^\p{{L}}{{1,2}}$|^[\p{{L}}--[NSEW]]\p{{L}}?\d{{1,2}}$|^[<>≤≥%]|{PERCENT}"
STARTS_AS_TOTAL = TOTAL_WORD + r"\b"
SUMMARY_TITLE = r"(?i)^(summary|statistics|summary statistics):?$"
# Each record's cells, less the blank ones.
FILLED = pl.concat_list(pl.all()).list.drop_nulls()
N_FILLED = FILLED.list.len()


class NonDataRows:
    """Finds headers, units, dashes and totals in a batch. Each method returns row positions."""

    def __init__(self, records: pl.DataFrame, header: Header) -> None:
        self._problems = records[PROBLEM]
        self._cells = records.drop(PROBLEM)
        self._names = [name.lower() for name in header.names]
        sample = self._cells.head(SAMPLE_ROWS)
        self._numeric = [cells.name for cells in sample if _is_numeric(cells)]
        self._wordy = self._without_numbers()

    @cached_property
    def _words(self) -> pl.DataFrame:
        """The records that contain no number, trimmed. Most batches have none."""
        return _trimmed(self._cells[self._wordy])

    def repeated_headers(self, source: str) -> pl.Series:
        """Find copies of the header. Raise an error for a header with other columns or another
        order.
        """
        cell = pl.element().str.to_lowercase()
        is_name = cell.is_in(self._names) | cell.str.contains(AXIS)
        n_names = FILLED.list.filter(is_name).list.n_unique()
        is_header = (n_names >= min(2, len(self._names))) & (2 * n_names >= N_FILLED)
        positions = self._wordy_where(is_header)
        if positions.is_empty():
            return positions
        problems = self._problems.gather(positions)
        headers = _trimmed(self._cells[positions]).with_columns(problems)
        for *cells, surplus in headers.unique(maintain_order=True).rows():
            if surplus or not self._is_own_header(cells):
                raise GeoconfError(
                    f"{source} has a second header, with other columns or another order: "
                    f"{listed(filter(None, cells), 12)}. Give each table as a file of its own."
                )
        return positions

    def units(self) -> pl.Series:
        """Find lines that have a unit, such as `deg`, in a numeric column."""
        if not self._numeric:
            return self._wordy.clear()
        is_unit = pl.col(self._numeric).str.contains(UNIT)
        return self._wordy_where(pl.any_horizontal(is_unit))

    def dashes(self) -> pl.Series:
        """Find lines that consist only of dashes or similar ruling characters."""
        are_dashes = pl.all_horizontal(pl.all().str.contains(ONLY_DASHES).fill_null(True))
        return self._wordy_where(are_dashes)

    def summary(self) -> pl.Series:
        """Find totals near the end of the table, and all lines from the heading of a summary on."""
        n_records = len(self._cells)
        halfway = (n_records + 1) // 2
        start = max(n_records - SUMMARY_ROWS, halfway)
        positions = self._positions()[start:]
        first_cells = _first_cells(self._cells[start:])
        # A word like Total that rows also have is a name.
        names = _first_cells(self._cells[:start].head(SAMPLE_ROWS))
        is_name = first_cells.is_in(names.implode())
        is_total = first_cells.str.contains(TOTAL) & ~is_name
        is_title = first_cells.str.contains(SUMMARY_TITLE)
        is_heading = positions.is_in(self._headings().implode())
        starts_summary = is_title | is_heading
        is_figure = self._are_figures(self._cells[start:])
        return positions.filter(is_total | is_figure | starts_summary.cum_max())

    def _are_figures(self, records: pl.DataFrame) -> pl.Series:
        """A total's name in place of a numbered id, or just words and a number where rows have text."""
        cells = _trimmed(records)
        first = cells[:, 0]
        if first.name in self._numeric:
            is_below_total = first.str.contains(STARTS_AS_TOTAL).fill_null(False).cum_max()
            is_below_rows = ~first.str.contains(NUMBER).fill_null(False).cum_max(reverse=True)
            is_named_figure = is_below_total & is_below_rows & first.is_not_null()
            return first.str.contains(STARTS_AS_TOTAL) | is_named_figure
        if cells.width < 3 or cells.columns[1] in self._numeric:
            return pl.repeat(False, len(cells), eager=True)
        is_pair = _each(cells, N_FILLED == 2)
        return is_pair & first.str.contains(WORD) & cells[:, 1].str.contains(NUMBER)

    def _headings(self) -> pl.Series:
        """Lines with words of their own where rows have numbers; a failure's words repeat."""
        if not self._numeric or self._words.is_empty():
            return self._wordy.clear()
        given = self._words.select(self._numeric)
        own = pl.DataFrame(list(map(self._own_words, given)))
        n_own = _each(own, FILLED.list.n_unique())
        is_all_own = n_own == _each(given, N_FILLED)
        # A lone word after a query is more likely the geocoder's complaint.
        is_enough = n_own > 1
        if self._cells.columns[0] in self._numeric:
            has_several = _each(self._words, N_FILLED > 1)
            is_below_rows = self._wordy >= self._end_of_numbers()
            is_enough |= has_several & is_below_rows & own[:, 0].is_not_null()
        return self._wordy.filter(is_all_own & is_enough)

    def _end_of_numbers(self) -> int:
        """The position after the last record that fills the table's last column of numbers."""
        filled = self._cells[self._numeric[-1]].is_not_null().arg_true()
        return int(filled[-1]) + 1

    def _own_words(self, cells: pl.Series) -> pl.Series:
        is_word = cells.str.contains(HEADING) & ~is_failure_word(cells)
        is_name = cells.str.to_lowercase().is_in(self._names)
        is_own = is_word & cells.is_unique() & ~is_name
        return cells.set(~is_own.fill_null(False), None)

    def _positions(self) -> pl.Series:
        return pl.int_range(len(self._cells), dtype=pl.UInt32, eager=True)

    def _is_own_header(self, cells: list[str | None]) -> bool:
        pairs = zip(cells, self._names, strict=True)
        return all(cell.lower() == name for cell, name in pairs if cell)

    def _without_numbers(self) -> pl.Series:
        """Return the positions of the records that contain no number.

        Filtering one column at a time is fast, because the first numeric column rules out nearly
        all.
        """
        positions = self._positions()
        if self._numeric:
            first = self._cells[self._numeric[0]]
            positions = first.cast(pl.Float64, strict=False).is_null().arg_true()
        for cells in self._cells:
            if positions.is_empty():
                break
            pattern = NUMBER if cells.name in self._numeric else LONG_NUMBER
            is_number = cells.gather(positions).str.contains(pattern)
            positions = positions.filter(~is_number.fill_null(False))
        return positions

    def _wordy_where(self, test: pl.Expr) -> pl.Series:
        if self._wordy.is_empty():
            return self._wordy
        return self._wordy.filter(_each(self._words, test))


def flag_non_data_rows(
    records: pl.DataFrame, header: Header, source: str, *, are_last: bool
) -> pl.DataFrame:
    """Drop blank records, and set `PROBLEM` on each record that is not a sound data row.

    `are_last` says that these records end the table, where totals are looked for.
    """
    if PROBLEM not in records.columns:
        records = records.with_columns(NO_TEXT.alias(PROBLEM))
    has_queries = not _holds_only_answers(header)
    if has_queries:
        records = table.without_empty_rows(records, _own_columns(records, header))
    if records.is_empty():
        return records
    non_data = NonDataRows(records, header)
    # Where a record has several problems, the last one listed here is reported.
    found = {SHIFTED: shifted_rows(records, header)}
    if are_last:
        found[SUMMARY] = non_data.summary()
    if has_queries:
        found[DASHES] = non_data.dashes()
    found[UNITS] = non_data.units()
    found[HEADER] = non_data.repeated_headers(source)
    problems = records[PROBLEM].clone()
    for problem, positions in found.items():
        problems.scatter(positions, problem)
    return records.with_columns(problems)


def without_unused_columns(records: pl.DataFrame, header: Header) -> pl.DataFrame:
    """Drop the columns that have neither a name nor any content. `records` is the whole table."""
    named = header.named_among(records.columns)
    unnamed = records.drop(*named, PROBLEM)
    unused = [cells.name for cells in unnamed if not cells.str.contains(r"\S").any()]
    return records.drop(unused)


def _holds_only_answers(header: Header) -> bool:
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


def _first_cells(records: pl.DataFrame) -> pl.Series:
    """Return each record's first cell, or its second if the first is blank."""
    starts = _trimmed(records[:, :2])
    return _each(starts, pl.coalesce(pl.all(), pl.lit("")))


def _is_numeric(cells: pl.Series) -> bool:
    is_number = cells.str.contains(NUMBER)
    return 2 * is_number.sum() > is_number.count()


def _trimmed(cells: pl.DataFrame) -> pl.DataFrame:
    """Strip spaces, byte order marks and quotes, which remain where files were concatenated."""
    return pl.DataFrame([as_text(column.str.strip_chars('\ufeff"')) for column in cells])
