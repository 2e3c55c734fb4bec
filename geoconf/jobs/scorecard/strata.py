"""The strata that labels were drawn from, as the sheets of `sample` or grouped audits record them."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from geoconf.conformal.weights import unevenness
from geoconf.inputs.read import preview
from geoconf.jobs.sample.plan import MOST_ROWS
from geoconf.jobs.sample.sheet import BY_GROUP, NUMBER_SIGN, STRATUM_NAME, STRATUM_ROWS, UNANSWERED
from geoconf.options import Reading
from geoconf.table.cells import as_key
from geoconf.table.fields import POOL, TRUE
from geoconf.table.schema import is_placed

FIELDS = ("id", STRATUM_NAME, STRATUM_ROWS)


@dataclass(frozen=True)
class Strata:
    """What is on record of how the labels were drawn."""

    # A line for each query, in order, with `STRATUM_NAME` and `STRATUM_ROWS`. Both are null if unknown.
    of_query: pl.DataFrame
    # Whether they are groups within locales, which the inputs alone do not show.
    are_groups: bool

    @property
    def weights(self) -> pl.Series:
        """The rows that each label stands for, or null."""
        n_labels = pl.len().over(STRATUM_NAME, STRATUM_ROWS)
        return self.of_query.select(pl.col(STRATUM_ROWS) / n_labels).to_series()

    def tells_more(self, has_unlabelled: bool) -> bool:
        """Than the inputs do. Those with unlabelled rows show how large each locale is."""
        weights = self.weights
        if has_unlabelled:
            return self.are_groups
        is_usable = self.are_groups or not weights.has_nulls()
        return is_usable and (weights > 1).any()

    @property
    def was_placed(self) -> pl.Series:
        """Whether each label is known to have been drawn among the placed rows."""
        return ~self.of_query[STRATUM_NAME].str.starts_with(UNANSWERED).fill_null(True)


def of_sheets(truth: Any, reading: Reading, queries: pl.DataFrame) -> Strata | None:
    """From those of the truth files that `sample` wrote, if any."""
    files = truth if isinstance(truth, list | tuple) else [truth]
    sheets = [_sheet(each, reading) for each in files]
    n_rows = pl.col(STRATUM_ROWS)
    lines = pl.concat(sheets).drop_nulls().unique()
    lines = lines.filter(n_rows.is_finite(), n_rows >= 1)
    if lines.is_empty():
        return None

    # Strata of draws with different --by overlap, so only one kind can share out the rows.
    kind = pl.col(STRATUM_NAME).str.split(NUMBER_SIGN).list.first()
    grouped = lines.filter(kind.str.starts_with(BY_GROUP))
    if len(grouped):
        commonest = grouped.select(kind.mode().min()).item()
        lines = lines.filter(kind.is_in([commonest, UNANSWERED]))
    asked = queries.select(id=_plain(queries["id"]))
    known = asked.join(lines.unique("id", keep="none"), "id", "left", maintain_order="left")
    return Strata(known.drop("id"), are_groups=len(grouped) > 0)


def of_audits(lines: pl.DataFrame, queries: pl.DataFrame) -> Strata | None:
    """From the audit whose groups were labelled most unevenly, if any has groups."""
    names = lines.drop_nulls("group_name")["geocoder"].unique(maintain_order=True)
    found = [_of_audit(lines.filter(geocoder=name), queries) for name in names]
    return max(found, key=_unevenness, default=None)


def _sheet(given: Any, reading: Reading) -> pl.DataFrame:
    """Its `FIELDS`; no line if it lacks one."""
    table = preview(given, reading.for_side_file(), MOST_ROWS)
    cells: dict[str, list[Any]] = {name: [] for name in FIELDS}
    if set(FIELDS).issubset(table.columns):
        for name in FIELDS:
            at = table.columns.index(name)
            cells[name] = [row[at] for row in table.first_rows]
    sheet = pl.DataFrame(cells, strict=False)
    return sheet.with_columns(
        _plain(sheet["id"]),
        pl.col(STRATUM_NAME).cast(pl.String),
        pl.col(STRATUM_ROWS).cast(pl.Float64, strict=False),
    )


def _plain(ids: pl.Series) -> pl.Series:
    """A spreadsheet drops leading zeros."""
    return as_key(ids).cast(pl.String).str.strip_chars_start("0").alias("id")


def _of_audit(own: pl.DataFrame, queries: pl.DataFrame) -> Strata:
    """A pool hides the groups in it, so its labels have no known stratum."""
    placed = own.filter(is_placed, pl.col("group_name") != POOL)
    placed = placed.filter(~pl.col("is_copy") | pl.col(TRUE.lat).is_null()).unique("key")
    name = pl.concat_str(pl.lit(BY_GROUP), "own_locale", "group_name", separator=NUMBER_SIGN)
    strata = placed.select("key", name.alias(STRATUM_NAME))
    strata = strata.with_columns(pl.len().over(STRATUM_NAME).alias(STRATUM_ROWS))
    known = queries.select("key").join(strata, "key", "left", maintain_order="left")
    return Strata(known.drop("key"), are_groups=True)


def _unevenness(strata: Strata) -> float:
    return unevenness(strata.weights.drop_nulls().to_numpy())
