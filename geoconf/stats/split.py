"""The random split of a group's labels into calibration and test rows."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoconf.arrays import Ints, Words, scramble

# Labels are dear, so by default this many calibrate before any is held out to test.
FEWEST_CALIBRATING = 100


def random_order(names: Words, seed: int) -> Words:
    """A sort key for each row that depends only on the seed and on the number that names the row."""
    seed_word = np.array([seed % 2**64], dtype=np.uint64)
    return scramble(scramble(names) ^ scramble(seed_word))


@dataclass(frozen=True)
class SplitRule:
    """How many of a group's labels calibrate. They are the first in `random_order`."""

    # The calibration rows that the highest level needs.
    needed: int
    # None is half, but never fewer than `FEWEST_CALIBRATING` or than are `needed`.
    fraction: Fraction | None = None

    def calibrating(self, labels: Ints) -> Ints:
        """For groups with these numbers of labels.

        >>> SplitRule(19).calibrating(np.array([18, 150, 301])).tolist()
        [18, 100, 150]
        >>> SplitRule(19, Fraction("0.29")).calibrating(np.array([17, 18, 100])).tolist()
        [4, 5, 29]
        """
        if self.fraction is None:
            return np.minimum(labels, np.maximum(labels // 2, self._fewest))
        return np.array([int(count * self.fraction) for count in labels.tolist()], dtype=np.int64)

    def labels_for(self, n_calibration: int) -> int:
        """The fewest labels of which this many calibrate.

        >>> [SplitRule(19).labels_for(n) for n in (19, 100, 101)]
        [19, 100, 202]
        """
        if self.fraction is not None:
            return math.ceil(n_calibration / self.fraction)
        return n_calibration if n_calibration <= self._fewest else 2 * n_calibration

    @property
    def _fewest(self) -> int:
        return max(FEWEST_CALIBRATING, self.needed)
