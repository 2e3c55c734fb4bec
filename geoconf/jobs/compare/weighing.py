"""`sample --by` favours small groups, so each label of a grouped audit stands for its group's rows."""

import polars as pl

from geoconf.conformal.weights import unevenness
from geoconf.jobs.compare.pairing import is_evidence
from geoconf.table.fields import TRUE, Outcome

is_labelled = is_evidence & pl.col(TRUE.lat).is_not_null()


def with_weights(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `weight` to the rows of `pairing.paired`: 0 without a label, and 1 with one if there are no groups.

    The labels are taken to come from the audit whose groups they follow least evenly.
    """
    sides = [side for side in ("old", "new") if rows[f"{side}_group_name"].count()]
    found = [_weights(rows, side) for side in sides]
    weights = max(found, key=lambda each: unevenness(each.drop_nulls().to_numpy()), default=1.0)
    return rows.with_columns(weight=pl.when(is_labelled).then(weights).otherwise(0.0))


def _weights(rows: pl.DataFrame, side: str) -> pl.Series:
    is_placed = pl.col(f"{side}_outcome") == Outcome.PLACED.value
    group = pl.when(is_placed).then(f"{side}_group_name")
    weight = (is_evidence.sum() / is_labelled.sum()).over("locale", group)
    return rows.select(pl.when(is_labelled).then(weight)).to_series()
