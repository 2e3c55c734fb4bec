"""The median error and the share of gross errors, for each group and each locale."""

import polars as pl

from geoconf.calibration.copies import is_evidence
from geoconf.calibration.fitted import ERROR_TYPES
from geoconf.calibration.gross import gross_limit
from geoconf.options import Method
from geoconf.table.fields import GROUP_KEY, Split
from geoconf.table.schema import is_placed


def of_locales(groups: pl.DataFrame, rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """`groups` has the figures of `of_groups`, which are a locale's own if it has one group."""
    figures = groups.select("locale", *ERROR_TYPES)
    if method.grouped:
        figures = _weighted_figures(rows)
    return figures.drop_nulls().sort("locale")


def _weighted_figures(rows: pl.DataFrame) -> pl.DataFrame:
    """Groups may be labelled at different rates, so a label stands for its share of its group's rows."""
    is_distinct = is_placed & pl.col("split").ne_missing(Split.COPY)
    weight = (is_distinct.sum() / is_evidence().sum()).over("group_no")
    weighted = rows.lazy().with_columns(weight=weight).filter(is_evidence())
    ordered = weighted.select("locale", "error_m", "weight").sort("error_m")
    error = pl.col("error_m")
    share = pl.col("weight") / pl.sum("weight")
    reached = share.cum_sum().round(9)
    median = (error.filter(reached >= 0.5).first() + error.filter(reached > 0.5).first()) / 2
    gross_share = share.filter(error > gross_limit(median)).sum()
    return ordered.group_by("locale").agg(median_m=median, gross_share=gross_share).collect()


def of_groups(rows: pl.DataFrame) -> pl.DataFrame:
    """For the groups that have labelled rows."""
    error = pl.col("error_m")
    is_gross = error > gross_limit(error.median())
    evidence = rows.lazy().filter(is_evidence())
    figures = evidence.group_by(GROUP_KEY).agg(median_m=error.median(), gross_share=is_gross.mean())
    return figures.collect()
