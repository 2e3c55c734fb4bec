"""Bins over a numeric column. Their edges come from its values, never from errors."""

import numpy as np

from geoconf.arrays import Floats, Ints

# Up to here, a comparison with each edge is faster than a search.
MOST_EDGES_COMPARED = 50
# A raster's NoData value is often the lowest float, whose span would overflow. Dividing by a power
# of two changes no digit.
SHRINK = 2**20


def inner_edges(ascending: Floats, bins: int, quantile: bool) -> Floats:
    """The cuts between bins. Tied values stay together, so there may be fewer bins than asked for.

    >>> values = np.array([0.0, 1, 1, 1, 1, 9])
    >>> inner_edges(values, 3, quantile=False).tolist(), inner_edges(values, 3, quantile=True).tolist()
    ([3.0, 6.0], [1.0])
    """
    if not len(ascending):
        return ascending
    steps = np.arange(1, bins)
    low, high = ascending[0], ascending[-1]
    if quantile:
        positions = steps * len(ascending) // bins
        cuts = ascending[positions]
    else:
        cuts = (low / SHRINK + (high / SHRINK - low / SHRINK) * steps / bins) * SHRINK
    return np.unique(cuts[cuts > low])


def bin_of(values: Floats, edges: Floats) -> Ints:
    """Each value's bin, from 0. A bin holds its lower edge, and the end bins reach to infinity."""
    if len(edges) > MOST_EDGES_COMPARED:
        return np.searchsorted(edges, values, side="right")
    n_above = np.zeros(np.shape(values), np.int8)
    for edge in edges:
        n_above += values < edge
    return len(edges) - n_above.astype(np.int64)


def bin_starts(ascending: Floats, edges: Floats) -> Ints:
    """Where each bin of `bin_of` starts among sorted values, then where the last one ends."""
    return np.concatenate([[0], np.searchsorted(ascending, edges, side="left"), [len(ascending)]])
