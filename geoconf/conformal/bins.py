"""Bins over a numeric column. Their edges come from its values, never from errors."""

import numpy as np

from geoconf.arrays import Floats, Ints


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
        cuts = low + (high - low) * steps / bins
    return np.unique(cuts[cuts > low])


def bin_of(values: Floats, edges: Floats) -> Ints:
    """A bin holds its lower edge; the end bins reach to infinity."""
    return np.searchsorted(edges, values, side="right")


def bin_starts(ascending: Floats, edges: Floats) -> Ints:
    """Where each bin of `bin_of` starts among sorted values, then where the last one ends."""
    return np.concatenate([[0], np.searchsorted(ascending, edges, side="left"), [len(ascending)]])
