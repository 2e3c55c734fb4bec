"""Abstentions and misses, counted in each slice of a locale."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl

from geoconf.arrays import Ints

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
        # A row's key holds its value, then its locale, then its states, so a slice's keys sort together.
        n_kinds = math.prod(shape[1:])
        keys, n_rows = np.unique(codes * n_kinds + self._kinds, return_counts=True)
        codes, locale_no, *states = np.unravel_index(keys, shape)
        slice_no = keys // math.prod(self._bases)
        starts = np.flatnonzero(np.diff(slice_no, prepend=-1))
        counts = {"locale": self._locales[locale_no[starts]], "value": decoded(codes[starts])}
        for noun, state in zip(self._nouns, states, strict=True):
            hit = np.where(state == HIT, n_rows, 0)
            at_risk = np.where(state == NOT_AT_RISK, 0, n_rows)
            counts[noun] = pl.Series(np.add.reduceat(hit, starts))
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
