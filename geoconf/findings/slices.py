"""Abstentions and misses, counted and tested in each slice of a locale."""

import math
from collections.abc import Callable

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
CODE_LIMIT = 2**33
# Below every 32-bit number, which can then be its own code.
BLANK_CODE = -(2**31) - 1


class SliceCounter:
    """Counts hits in any slicing of the same rows. A wide table has hundreds, so each takes just one sort."""

    def __init__(self, hits: pl.DataFrame) -> None:
        """`hits` has `locale`, and for each noun a column that is null where a row could not be a hit."""
        names = hits["locale"].unique().cast(pl.String).sort()
        self._locales = names.cast(pl.Enum(names))
        locale_no = hits["locale"].cast(self._locales.dtype).to_physical().to_numpy()
        self._nouns = hits.drop("locale").columns
        # A digit for each noun.
        digits = hits.select(pl.col(self._nouns).cast(pl.Int64).fill_null(NOT_AT_RISK))
        self._bases = (N_STATES,) * len(self._nouns)
        self._kinds = np.ravel_multi_index((locale_no, *digits), (len(self._locales), *self._bases))

    def counts(self, values: pl.Series) -> pl.DataFrame:
        """For each `locale` and `value`: the hits as `NOUN`, and as `NOUN_size` the rows that could be one."""
        codes, decoded = _coded(values)
        shape = (CODE_LIMIT, len(self._locales), *self._bases)
        keys, n_rows = np.unique(codes * math.prod(shape[1:]) + self._kinds, return_counts=True)
        codes, locale_no, *states = np.unravel_index(keys, shape)
        starts = np.flatnonzero(np.diff(keys // math.prod(self._bases), prepend=-1))
        counts = {"locale": self._locales[locale_no[starts]], "value": decoded(codes[starts])}
        for noun, state in zip(self._nouns, states, strict=True):
            counts[noun] = pl.Series(np.add.reduceat(n_rows * (state == HIT), starts))
            at_risk = n_rows * (state != NOT_AT_RISK)
            counts[f"{noun}_size"] = pl.Series(np.add.reduceat(at_risk, starts))
        return pl.DataFrame(counts)


def _coded(cells: pl.Series) -> tuple[Ints, Callable[[Ints], pl.Series]]:
    """A number under `CODE_LIMIT` for each distinct cell, null included, and the way back."""
    if cells.dtype != pl.Int32:
        plain = cells.to_arrow(compat_level=pl.CompatLevel.oldest())
        encoded = plain.dictionary_encode("encode")
        codes = pl.Series(encoded.indices).to_numpy().astype(np.int64)
        return codes, pl.Series(encoded.dictionary).gather

    def decoded(codes: Ints) -> pl.Series:
        return pl.Series(codes + BLANK_CODE).cast(pl.Int32, strict=False)

    numbers = np.nan_to_num(cells.to_numpy(), nan=BLANK_CODE)
    return numbers.astype(np.int64) - BLANK_CODE, decoded


def scored_slices(counts: pl.DataFrame, noun: str) -> pl.DataFrame:
    """Each slice large enough to test, with the rate in the rest of its locale and the evidence against it."""
    locale_no = counts["locale"].to_physical().to_numpy()
    hits, size = counts[noun].to_numpy(), counts[f"{noun}_size"].to_numpy()
    all_hits = np.bincount(locale_no, hits).astype(np.int64)[locale_no]
    all_size = np.bincount(locale_no, size).astype(np.int64)[locale_no]
    tested = np.flatnonzero((size >= FEWEST_HITS) & (size < all_size))
    tallies = np.stack([hits, size, all_hits, all_size])[:, tested]
    hits, size, all_hits, all_size = tallies
    is_excess = (hits >= FEWEST_HITS) & (hits * all_size > size * all_hits)

    p = np.ones(len(tested))
    p[is_excess] = excess_p_value(*tallies[:, is_excess])
    deviance = np.zeros(len(tested))
    deviance[is_excess] = _deviance(*tallies[:, is_excess])
    elsewhere = (all_hits - hits) / (all_size - size)
    named = {name: counts[name].gather(tested) for name in ("locale", "value")}
    scores = {"p": p, "deviance": deviance, "rate": hits / size, "elsewhere": elsewhere}
    return pl.DataFrame({**named, **scores})


def _deviance(hits: Ints, size: Ints, all_hits: Ints, all_size: Ints) -> Floats:
    """How much better two rates fit, one in the slice and one outside it, than a single rate."""
    inside = _log_likelihood(hits, size)
    outside = _log_likelihood(all_hits - hits, all_size - size)
    return inside + outside - _log_likelihood(all_hits, all_size)


def _log_likelihood(hits: Ints, size: Ints) -> Floats:
    rate = hits / size
    likelihood: Floats = xlogy(hits, rate) + xlogy(size - hits, 1 - rate)
    return likelihood
