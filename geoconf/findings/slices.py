"""Abstentions and misses, counted and tested in each slice of a locale."""

import numpy as np
import polars as pl
from scipy.special import xlogy

from geoconf.arrays import Floats, Ints
from geoconf.conformal.intervals import excess_p_value

FEWEST_HITS = 5


def slice_counts(hits: pl.DataFrame, values: pl.Series, nouns: list[str]) -> pl.DataFrame:
    """For each locale and value: the hits in each column of `nouns`, and as `NOUN_size` the rows that could be one."""
    n_hits = pl.col(nouns).sum().cast(pl.Int64)
    sizes = pl.col(nouns).count().cast(pl.Int64).name.suffix("_size")
    slices = hits.with_columns(value=values).group_by("locale", "value")
    return slices.agg(n_hits, sizes)


def scored_slices(counts: pl.DataFrame, noun: str) -> pl.DataFrame:
    """Each slice large enough to test, with the rate in the rest of its locale and the evidence against it."""
    slices = counts.select("locale", "value", hits=noun, size=f"{noun}_size")
    locales = slices.group_by("locale").agg(all_hits=pl.sum("hits"), all_size=pl.sum("size"))
    slices = slices.join(locales, "locale").filter(
        pl.col("size") >= FEWEST_HITS,
        pl.col("size") < pl.col("all_size"),
    )
    tallies = slices.select("hits", "size", "all_hits", "all_size").to_numpy()
    hits, size, all_hits, all_size = tallies.T
    is_excess = (hits >= FEWEST_HITS) & (hits * all_size > size * all_hits)
    excesses = tallies[is_excess].T

    p = np.ones(len(slices))
    p[is_excess] = excess_p_value(*excesses)
    deviance = np.zeros(len(slices))
    deviance[is_excess] = _deviance(*excesses)
    elsewhere = (all_hits - hits) / (all_size - size)
    return slices.with_columns(p=p, deviance=deviance, rate=hits / size, elsewhere=elsewhere)


def _deviance(hits: Ints, size: Ints, all_hits: Ints, all_size: Ints) -> Floats:
    """How much better two rates fit, one in the slice and one outside it, than a single rate."""
    inside = _log_likelihood(hits, size)
    outside = _log_likelihood(all_hits - hits, all_size - size)
    return inside + outside - _log_likelihood(all_hits, all_size)


def _log_likelihood(hits: Ints, size: Ints) -> Floats:
    rate = hits / size
    likelihood: Floats = xlogy(hits, rate) + xlogy(size - hits, 1 - rate)
    return likelihood
