"""The median error and the share of gross errors, for each group and each locale."""

import polars as pl

from geoconf.calibration.copies import is_evidence
from geoconf.calibration.fitted import ERROR_TYPES
from geoconf.calibration.gross import gross_limit
from geoconf.model.fields import GROUP_KEY
from geoconf.options import Method


def of_locales(groups: pl.DataFrame, rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """`groups` has the figures of `of_groups`, which are a locale's own if it has one group."""
    figures = groups.select("locale", *ERROR_TYPES)
    if method.grouped:
        figures = _figures(rows, ["locale"])
    return figures.drop_nulls().sort("locale")


def of_groups(rows: pl.DataFrame) -> pl.DataFrame:
    """For the groups that have labelled rows."""
    return _figures(rows, GROUP_KEY)


def _figures(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Each label counts by its `weight`."""
    error, weight = pl.col("error_m"), pl.col("weight")
    labelled = rows.lazy().filter(is_evidence()).select(*key, error, weight)
    median = error.median()
    if rows["weight"].min() != rows["weight"].max():
        labelled = labelled.sort(error)
        reached = (weight.cum_sum() / weight.sum()).round(9)
        median = (error.filter(reached >= 0.5).first() + error.filter(reached > 0.5).first()) / 2
    gross_share = weight.filter(error > gross_limit(median)).sum() / weight.sum()
    return labelled.group_by(key).agg(median_m=median, gross_share=gross_share).collect()
