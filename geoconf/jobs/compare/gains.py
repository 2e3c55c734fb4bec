"""What each paired row gained or lost."""

import polars as pl

from geoconf.jobs.compare.pairing import is_evidence, is_now_placed, was_placed
from geoconf.options import Method
from geoconf.table.fields import Change

# Each is +1 for a row that gained, −1 for one that lost, and null for one that has no say.
TESTS = ("placing", "nearness", "tail")


def with_gains(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Adds `TESTS`. Accuracy is judged on the rows that both place, so abstaining cannot improve it."""
    is_scored = (
        is_evidence & pl.col("old_error_m").is_not_null() & pl.col("new_error_m").is_not_null()
    )
    # To the millimetre, below which file formats differ.
    old = pl.when(is_scored).then(pl.col("old_error_m").round(3))
    new = pl.when(is_scored).then(pl.col("new_error_m").round(3))
    # One distance from both sides' errors favours neither, and so needs no held-out rows.
    errors = pl.concat([rows.select("locale", error=old), rows.select("locale", error=new)])
    quantile = pl.col("error").quantile(float(method.levels[0]), "lower")
    reaches = errors.group_by("locale").agg(reach=quantile)
    rows = rows.join(reaches, "locale", maintain_order="left")

    is_better = pl.col("change").eq_missing(Change.BETTER.value)
    is_worse = pl.col("change").eq_missing(Change.WORSE.value)
    return rows.with_columns(
        placing=pl.when(is_evidence).then(_difference(is_now_placed, was_placed)),
        nearness=pl.when(is_scored).then(_difference(is_better, is_worse)),
        tail=_difference(new <= pl.col("reach"), old <= pl.col("reach")),
    )


def _difference(gains: pl.Expr, losses: pl.Expr) -> pl.Expr:
    return gains.cast(pl.Float64) - losses.cast(pl.Float64)
