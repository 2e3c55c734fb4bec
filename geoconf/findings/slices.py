"""Abstentions and misses, counted and tested in each slice of a locale."""

import math

import numpy as np
import polars as pl
from scipy.special import xlogy

from geoconf.arrays import Floats, Ints
from geoconf.conformal.intervals import excess_p_value

FEWEST_HITS = 5
# What a row is to one noun; 0 is sound.
HIT = 1
NOT_AT_RISK = 2
N_STATES = 3


class SliceCounter:
    """Counts hits in any slicing of the same rows. A wide table has hundreds, so each takes just one sort."""

    def __init__(self, hits: pl.DataFrame) -> None:
        """`hits` has `locale`, and for each noun a column that is null where a row could not be a hit."""
        self._locales, locale_no = _numbered(hits["locale"])
        self._nouns = hits.drop("locale").columns
        # A digit for each noun.
        digits = hits.select(pl.col(self._nouns).cast(pl.Int64).fill_null(NOT_AT_RISK))
        self._bases = (N_STATES,) * len(self._nouns)
        self._kinds = np.ravel_multi_index((locale_no, *digits), (len(self._locales), *self._bases))

    def counts(self, values: pl.Series) -> pl.DataFrame:
        """For each `locale` and `value`: the hits as `NOUN`, and as `NOUN_size` the rows that could be one."""
        distinct, value_no = _numbered(values)
        shape = (len(distinct), len(self._locales), *self._bases)
        keys, n_rows = np.unique(value_no * math.prod(shape[1:]) + self._kinds, return_counts=True)
        value_no, locale_no, *states = np.unravel_index(keys, shape)
        starts = np.flatnonzero(np.diff(keys // math.prod(self._bases), prepend=-1))
        counts = {"locale": self._locales[locale_no[starts]], "value": distinct[value_no[starts]]}
        for noun, state in zip(self._nouns, states, strict=True):
            counts[noun] = pl.Series(np.add.reduceat(n_rows * (state == HIT), starts))
            at_risk = n_rows * (state != NOT_AT_RISK)
            counts[f"{noun}_size"] = pl.Series(np.add.reduceat(at_risk, starts))
        return pl.DataFrame(counts)


def _numbered(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct cells, null included, and the position of each cell among them."""
    plain = cells.to_physical().to_arrow(compat_level=pl.CompatLevel.oldest())
    numbers = pl.Series(plain.dictionary_encode("encode").indices).to_numpy().astype(np.int64)
    some_rows = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    some_rows[numbers] = np.arange(len(numbers))
    return cells.gather(some_rows), numbers


def scored_slices(counts: pl.DataFrame, noun: str) -> pl.DataFrame:
    """Each slice large enough to test, with the rate in the rest of its locale and the evidence against it."""
    slices = counts.select("locale", "value", hits=noun, size=f"{noun}_size")
    slices = slices.with_columns(pl.sum("hits", "size").over("locale").name.prefix("all_"))
    slices = slices.filter(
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
