"""Exact intervals and tests for coverage."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from geoconf.arrays import Floats, Ints

# Counts may be fractions, where several rows stand for one draw.
Counts = NDArray[np.number[Any]] | float


def proportion_interval(hits: Ints, trials: Ints) -> tuple[Floats, Floats]:
    """The exact 95% interval for a proportion (Clopper and Pearson, 1934), or NaN without trials."""
    misses = trials - hits
    low = special.betaincinv(hits, misses + 1, 0.025)
    high = special.betaincinv(hits + 1, misses, 0.975)
    low[hits == 0] = 0
    high[misses == 0] = 1
    low[trials == 0] = np.nan
    high[trials == 0] = np.nan
    return low, high


def true_coverage_range(rank: Ints, n: Ints) -> tuple[Floats, Floats]:
    """The 5th and 95th percentiles, over calibration sets, of what score `rank` of `n` really covers.

    >>> [round(float(end[0]), 2) for end in true_coverage_range(np.array([18]), np.array([19]))]
    [0.77, 0.98]
    """
    above = n + 1 - rank
    low = special.betaincinv(rank, above, 0.05)
    high = special.betaincinv(rank, above, 0.95)
    return low, high


def shortfall_p_value(covered: Ints, checked: Ints, rank: Ints, n: Ints) -> Floats:
    """The chance that no more than `covered` of `checked` new rows fall under score `rank` of `n`.

    Without drift every interleaving of old and new scores is as likely as any other, which allows for
    the sampling error of both. The event is that the smallest `rank + covered` hold `rank` old ones.
    """
    tails = map(
        _fisher_tail, rank.tolist(), (rank + covered).tolist(), n.tolist(), (n + checked).tolist()
    )
    return np.fromiter(tails, float, len(rank))


def combined_p_value(independent: Floats) -> float:
    """Combine independent p-values into one by Fisher's method."""
    logarithms = np.log(np.maximum(independent, 1e-300))
    freedom = 2 * len(independent)
    return float(special.chdtrc(freedom, -2 * logarithms.sum()))


def excess_p_value(hits: Counts, size: Counts, all_hits: Counts, all_size: Counts) -> Floats:
    """An upper bound on Fisher's exact test that a subset of rows holds more than its share of hits.

    Drawing with replacement has the heavier tail past the mean, and costs far less to compute.
    """
    by_rows = special.betainc(hits, size - hits + 1, all_hits / all_size)
    by_hits = special.betainc(hits, all_hits - hits + 1, size / all_size)
    expected = size * all_hits / all_size
    bound = np.minimum(by_rows, by_hits)
    return np.where(hits > expected + 1, bound, 1.0)


def exact_excess_p_value(hits: Ints, size: Ints, all_hits: int, all_size: int) -> Floats:
    """Fisher's exact test that each subset of one set holds more than its share of hits.

    >>> exact_excess_p_value(np.array([2, 0]), np.array([2, 3]), 2, 5).round(3).tolist()
    [0.1, 1.0]
    """
    pairs, pair_of = np.unique(np.column_stack([hits, size]), axis=0, return_inverse=True)
    tails = np.array([_fisher_tail(n_hits, drawn, all_hits, all_size) for n_hits, drawn in pairs])
    return tails[pair_of.ravel()]


def _fisher_tail(hits: int, drawn: int, all_hits: int, all_size: int) -> float:
    """The chance of at least this many hits among those drawn. scipy.stats has it, and takes half a second to load."""
    counts = np.arange(hits, min(drawn, all_hits) + 1)
    ways_to_hit = _log_choose(all_hits, counts)
    ways_to_miss = _log_choose(all_size - all_hits, drawn - counts)
    chances = np.exp(ways_to_hit + ways_to_miss - _log_choose(all_size, np.array(drawn)))
    return min(float(chances.sum()), 1.0)


def _log_choose(n: int, k: Ints) -> Floats:
    return np.asarray(special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1))
