"""The random split into calibration and test rows."""

from fractions import Fraction

import numpy as np

from geoconf.arrays import Ints, Words, positions_within, scramble, starts_of

# A sort key holds the stratum in its top bits, and chance in the rest.
STRATUM_BITS = 24
# The share that calibrates, unless the user says otherwise.
HALF = Fraction(1, 2)


def draws(words: Words, sizes: Ints, seed: int) -> Ints:
    """A random permutation of each of the consecutive strata of these sizes. Each row has a word for its content.

    The seed and a digest of the stratum's words fix its permutation. With the seed alone, the same positions of
    sorted rows would always be drawn, and those are no random sample.
    """
    firsts = starts_of(sizes)
    digests = np.add.reduceat(scramble(words), firsts)
    seed_word = np.array([seed % 2**64], dtype=np.uint64)
    starts = scramble(digests + scramble(seed_word))
    positions = positions_within(sizes)
    counters = np.repeat(starts, sizes) + positions.astype(np.uint64)
    chance = scramble(counters) >> np.uint64(STRATUM_BITS)
    strata = np.arange(len(sizes), dtype=np.uint64) << np.uint64(64 - STRATUM_BITS)
    keys = np.repeat(strata, sizes) | chance
    order = np.argsort(keys)
    # A stable sort takes five times as long, and is needed only to order ties alike on every processor.
    if not np.diff(keys[order]).all():
        order = np.argsort(keys, kind="stable")
    return positions[order]


def share_of(sizes: Ints, fraction: Fraction) -> Ints:
    """How many rows of each stratum to take, rounded down exactly.

    >>> share_of(np.array([17, 18, 100]), Fraction("0.29")).tolist()
    [4, 5, 29]
    """
    return np.array([int(size * fraction) for size in sizes.tolist()], dtype=np.int64)
