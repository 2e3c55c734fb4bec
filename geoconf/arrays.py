"""Array types, and the few index manoeuvres that several layers share."""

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
    """The number of the run that each item is in.

    >>> owners_of(np.array([2, 0, 3])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(sizes)), sizes)


def alternating(first: NDArray[Scalar], second: NDArray[Scalar]) -> NDArray[Scalar]:
    """One item from each array in turn.

    >>> alternating(np.array([1, 2]), np.array([8, 9])).tolist()
    [1, 8, 2, 9]
    """
    return np.column_stack([first, second]).ravel()


def starts_of(sizes: Ints) -> Ints:
    """The position at which each run starts.

    >>> starts_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2]
    """
    return np.cumsum(sizes) - sizes


def positions_within(sizes: Ints) -> Ints:
    """Count from zero within each run.

    >>> positions_within(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    return np.arange(sizes.sum()) - np.repeat(starts_of(sizes), sizes)


def scramble(words: Words) -> Words:
    """The SplitMix64 mix. Unlike a library's hash or generator, it is the same in every release."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
