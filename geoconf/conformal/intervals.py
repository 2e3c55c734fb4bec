"""Exact intervals and tests for coverage."""

import numpy as np
from scipy import special

from geoconf.arrays import Floats, Ints


def proportion_interval(hits: Ints, trials: Ints) -> tuple[Floats, Floats]:
    """The Clopper-Pearson 95% interval; NaN without trials."""
    low = np.where(hits == 0, 0.0, special.betaincinv(hits, trials - hits + 1, 0.025))
    high = np.where(hits == trials, 1.0, special.betaincinv(hits + 1, trials - hits, 0.975))
    return np.where(trials > 0, low, np.nan), np.where(trials > 0, high, np.nan)


def true_coverage_range(rank: Ints, n: Ints) -> tuple[Floats, Floats]:
    """The 5th and 95th percentiles, over calibration sets, of what score `rank` of `n` really covers.

    >>> [round(float(end[0]), 2) for end in true_coverage_range(np.array([18]), np.array([19]))]
    [0.77, 0.98]
    """
    return special.betaincinv(rank, n + 1 - rank, 0.05), special.betaincinv(rank, n + 1 - rank, 0.95)


def shortfall_p_value(covered: Ints, checked: Ints, rank: Ints, n: Ints) -> Floats:
    """The chance that no more than `covered` of `checked` new rows fall under score `rank` of `n`.

    Without drift every interleaving of old and new scores is as likely as any other, which allows for
    the sampling error of both. The event is that the smallest `rank + covered` hold `rank` old ones.
    """
    tails = map(_fisher_tail, rank.tolist(), (rank + covered).tolist(), n.tolist(), (n + checked).tolist())
    return np.fromiter(tails, float, len(rank))


def combined_p_value(independent: Floats) -> float:
    """Fisher's method."""
    return float(special.chdtrc(2 * len(independent), -2 * np.log(np.maximum(independent, 1e-300)).sum()))


def excess_p_value(hits: Ints, size: Ints, all_hits: Ints, all_size: Ints) -> Floats:
    """An upper bound on Fisher's exact test that a subset of rows holds more than its share of hits.

    Drawing with replacement has the heavier tail past the mean, and costs far less to compute.
    """
    by_rows = special.bdtrc(hits - 1, size, all_hits / all_size)
    by_hits = special.bdtrc(hits - 1, all_hits, size / all_size)
    return np.where(hits > size * all_hits / all_size + 1, np.minimum(by_rows, by_hits), 1.0)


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
