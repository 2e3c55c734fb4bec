"""Columns that are the outcome under another name, such as a status or a distance."""

import re

import polars as pl

from geoconf.findings.facets import MOST_NUMBERS_AS_CATEGORIES
from geoconf.model.cells import as_text
from geoconf.model.input_columns import InputColumns
from geoconf.model.numbers import is_failure_word

OUTCOME_NAME = re.compile(
    "status|outcome|match|found|error|fail|success|result|resolved|geocoded|placed|abstain|candidate|reason",
    re.IGNORECASE,
)
ZERO_OR_NO = r"(?i)^(0(\.0+)?|-1|no?)$"
NEARLY_ALL = 0.9
SAMPLE = 5_000


def restates_outcome(
    column: str, counts: pl.DataFrame, noun: str, rows: pl.DataFrame, columns: InputColumns
) -> bool:
    """`counts` is from a `SliceCounter`, and `noun` names the failure in it."""
    if column in columns.outcomes:
        return True
    totals = counts.group_by("value").agg(hits=pl.sum(noun), size=pl.sum(f"{noun}_size"))
    totals = totals.filter(pl.col("size") > 0)
    return _marks_the_hits(column, totals) or _tracks_the_error(column, rows, columns)


def _marks_the_hits(column: str, totals: pl.DataFrame) -> bool:
    """`state = Berlin` can hold nearly all abstentions too, so there must be a sign of a flag as well."""
    failing = totals.filter(pl.col("hits") >= NEARLY_ALL * pl.col("size"))
    n_hits = int(totals["hits"].sum())
    n_marked = int(failing["hits"].sum())
    if n_marked < NEARLY_ALL * n_hits:
        return False
    is_exact_flag = len(totals) == 2 and n_marked == n_hits == failing["size"].sum()
    if is_exact_flag or OUTCOME_NAME.search(column):
        return True
    text = as_text(failing["value"]).fill_null("")
    negative = failing.filter(is_failure_word(text) | text.str.contains(ZERO_OR_NO))
    return 2 * int(negative["hits"].sum()) > n_marked


def _tracks_the_error(column: str, rows: pl.DataFrame, columns: InputColumns) -> bool:
    value = columns.expression(column, "").cast(pl.Float64, strict=False)
    step = 1 + len(rows) // SAMPLE
    sample = rows.select("error_m", value=value).gather_every(step).drop_nulls()
    if sample["value"].n_unique() <= MOST_NUMBERS_AS_CATEGORIES:
        return False
    correlation = sample.select(pl.corr("error_m", "value", method="spearman")).item()
    return bool(abs(correlation) > NEARLY_ALL)
