"""The test of whether a slice's rows fail more often than the rest of its locale."""

import numpy as np
import polars as pl
from scipy.special import xlogy

from geoconf.arrays import Floats, Ints
from geoconf.stats.intervals import excess_p_value

FEWEST_HITS = 5


def scored_slices(counts: pl.DataFrame, noun: str) -> pl.DataFrame:
    """Each slice large enough to test, with the rate in the rest of its locale and the evidence against it."""
    locale_no = counts["locale"].to_physical().to_numpy()
    hits = counts[noun].to_numpy()
    size = counts[f"{noun}_size"].to_numpy()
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
    return pl.DataFrame(
        {
            "locale": counts["locale"].gather(tested),
            "value": counts["value"].gather(tested),
            "p": p,
            "deviance": deviance,
            "rate": hits / size,
            "elsewhere": (all_hits - hits) / (all_size - size),
        }
    )


def _deviance(hits: Ints, size: Ints, all_hits: Ints, all_size: Ints) -> Floats:
    """How much better two rates fit, one in the slice and one outside it, than a single rate."""
    inside = _log_likelihood(hits, size)
    outside = _log_likelihood(all_hits - hits, all_size - size)
    return inside + outside - _log_likelihood(all_hits, all_size)


def _log_likelihood(hits: Ints, size: Ints) -> Floats:
    rate = hits / size
    likelihood: Floats = xlogy(hits, rate) + xlogy(size - hits, 1 - rate)
    return likelihood
