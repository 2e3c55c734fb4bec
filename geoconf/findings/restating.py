"""Columns that are the outcome under another name, such as a status or a distance."""

import re

import polars as pl

from geoconf.findings.facets import MOST_NUMBERS_AS_CATEGORIES
from geoconf.table.cells import as_text
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import is_failure_word

OUTCOME_NAME = re.compile(
    "status|outcome|match|found|error|fail|success|result|resolved|geocoded|placed|abstain|candidate|reason",
    re.IGNORECASE,
)
NEARLY_ALL = 0.9


def restates(column: str, counts: pl.DataFrame, noun: str, rows: pl.DataFrame, columns: InputColumns) -> bool:
    """`counts` is from `slice_counts`, and `noun` names the trouble in it."""
    totals = counts.group_by("value").agg(hits=pl.sum(noun), size=pl.sum(f"{noun}_size")).filter(pl.col("size") > 0)
    return column in columns.outcomes or _marks_the_hits(column, totals) or _tracks_the_error(column, rows, columns)


def _marks_the_hits(column: str, totals: pl.DataFrame) -> bool:
    """`state = Berlin` can hold nearly all abstentions too, so there must be a sign of a flag as well."""
    bad = totals.filter(pl.col("hits") >= NEARLY_ALL * pl.col("size"))
    n_hits, n_bad = int(totals["hits"].sum()), int(bad["hits"].sum())
    if n_bad < NEARLY_ALL * n_hits:
        return False
    text = as_text(bad["value"]).fill_null("")
    negative = bad.filter(is_failure_word(text) | text.str.contains(r"(?i)^(0(\.0+)?|-1|no?)$"))
    is_exact_flag = len(totals) == 2 and n_bad == n_hits == bad["size"].sum()
    return is_exact_flag or 2 * negative["hits"].sum() > n_bad or bool(OUTCOME_NAME.search(column))


def _tracks_the_error(column: str, rows: pl.DataFrame, columns: InputColumns) -> bool:
    value = columns.expression(column, "").cast(pl.Float64, strict=False)
    sample = rows.gather_every(1 + len(rows) // 5000).select("error_m", value=value).drop_nulls()
    if sample["value"].n_unique() <= MOST_NUMBERS_AS_CATEGORIES:
        return False
    return bool(abs(sample.select(pl.corr("error_m", "value", method="spearman")).item()) > NEARLY_ALL)
