"""The strata that labels were drawn from, as the sheets of `sample` or grouped audits record them."""

from dataclasses import dataclass

import polars as pl

from geoconf.conformal.weights import unevenness
from geoconf.table.fields import POOL, TRUE
from geoconf.table.schema import is_placed
from geoconf.table.strata import (
    BY_GROUP,
    NUMBER_SIGN,
    STRATUM_NAME,
    STRATUM_ROWS,
    UNANSWERED,
    label_weight,
    stratum_kind,
)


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
        return self.of_query.select(label_weight).to_series()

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


def of_sheets(of_line: pl.DataFrame | None, queries: pl.DataFrame) -> Strata | None:
    """From what the truth files say of each of their lines, which are the queries' keys."""
    if of_line is None or not of_line[STRATUM_NAME].count():
        return None
    known = of_line[queries["key"].cast(pl.Int64)]
    grouped = of_line.filter(stratum_kind.str.starts_with(BY_GROUP))
    if len(grouped):
        # Strata of draws with different --by overlap, so only one kind can share out the rows.
        commonest = grouped.select(stratum_kind.mode().min()).item()
        is_usable = stratum_kind.is_in([commonest, UNANSWERED])
        known = known.select(pl.when(is_usable).then(pl.all()))
    return Strata(known, are_groups=len(grouped) > 0)


def of_audits(lines: pl.DataFrame, queries: pl.DataFrame) -> Strata | None:
    """From the audit whose groups were labelled most unevenly, if any has groups."""
    names = lines.drop_nulls("group_name")["geocoder"].unique(maintain_order=True)
    found = [_of_audit(lines.filter(geocoder=name), queries) for name in names]
    return max(found, key=_unevenness, default=None)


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
