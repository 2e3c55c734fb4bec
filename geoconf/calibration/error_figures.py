"""The median error and the share of gross errors, for each group and each locale."""

import polars as pl

from geoconf.calibration.fitted import ERROR_TYPES
from geoconf.model.fields import GROUP_KEY
from geoconf.model.observations import gross_limit, is_evidence
from geoconf.options import Method


def of_locales(groups: pl.DataFrame, rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Each locale's `median_m` and `gross_share`. Without groups, they are read from `groups`."""
    figures = groups.select("locale", *ERROR_TYPES)
    if method.grouped:
        figures = _figures(rows, ["locale"])
    return figures.drop_nulls().sort("locale")


def of_groups(rows: pl.DataFrame) -> pl.DataFrame:
    """The `median_m` and `gross_share` of each group that has labelled rows."""
    return _figures(rows, GROUP_KEY)


def _figures(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The weighted median error, and the weighted share of gross errors, for each value of the key."""
    error, weight = pl.col("error_m"), pl.col("weight")
    labelled = rows.lazy().filter(is_evidence()).select(*key, error, weight)
    median = error.median()
    if rows["weight"].min() != rows["weight"].max():
        labelled = labelled.sort(error)
        reached = (weight.cum_sum() / weight.sum()).round(9)
        median = (error.filter(reached >= 0.5).first() + error.filter(reached > 0.5).first()) / 2
    gross_share = weight.filter(error > gross_limit(median)).sum() / weight.sum()
    return labelled.group_by(key).agg(median_m=median, gross_share=gross_share).collect()
