"""Array type aliases, index helpers for runs of items, and a stable integer hash.

A run is a stretch of consecutive items in a flat array, such as one polygon's vertices. `sizes`
gives the length of each run.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Words = NDArray[np.uint64]
Geometries = NDArray[np.object_]
Scalar = TypeVar("Scalar", bound=np.generic)

# Scaling a distance and scaling it back can lose the last bit, and with it a tied row.
ROUNDING_GUARD = 1 + 2.0**-50


def owners_of(sizes: Ints) -> Ints:
    """Return, for each item, the index of the run that it belongs to.

    >>> owners_of(np.array([2, 0, 3])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(sizes)), sizes)


def alternating(first: NDArray[Scalar], second: NDArray[Scalar]) -> NDArray[Scalar]:
    """Interleave two arrays of equal length.

    >>> alternating(np.array([1, 2]), np.array([8, 9])).tolist()
    [1, 8, 2, 9]
    """
    return np.column_stack([first, second]).ravel()


def starts_of(sizes: Ints) -> Ints:
    """Return the index at which each run starts.

    >>> starts_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2]
    """
    return np.cumsum(sizes) - sizes


def positions_within(sizes: Ints) -> Ints:
    """Return each item's position within its own run, counted from zero.

    >>> positions_within(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(sizes.sum()) - np.repeat(starts_of(sizes), sizes)


def scramble(words: Words) -> Words:
    """Hash each 64-bit integer with SplitMix64 (Steele, Lea and Flood, 2014).

    Unlike a library's hash or random generator, it gives the same result in every release.
    """
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
