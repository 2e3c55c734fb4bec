"""How labelled rows stand for all the rows that they were drawn from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geoconf.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Weights:
    """In rows of the input. The last axis is the labelled rows; one before it is the geocoders."""

    # The rows of its stratum that each label stands for.
    of_row: Floats
    # Its part of all the rows of its locale, those of strata without a label included.
    size: Floats
    # Its part of the rows that each geocoder answers in its locale.
    answered: Floats
    # Its part of the rows that lie in strata without a label, and that each geocoder may have answered.
    unseen: Floats
    # Its weight in each geocoder's figures, or 0 if it has no answer.
    of_answer: Floats
    # For each geocoder, the rows that it may have answered in locales without a label.
    elsewhere: Floats

    @classmethod
    def equal(cls, is_answered: Bools) -> Self:
        """For rows that stand for themselves alone."""
        ones = np.ones(is_answered.shape[1])
        answered = is_answered.astype(float)
        unseen = np.zeros_like(answered)
        return cls(ones, ones, answered, unseen, answered, unseen.sum(axis=1))

    def at(self, rows: Ints) -> "Weights":
        """With the labelled rows in this order."""
        by_row = (self.of_row, self.size, self.answered, self.unseen, self.of_answer)
        of_row, size, answered, unseen, of_answer = (each[..., rows] for each in by_row)
        return Weights(of_row, size, answered, unseen, of_answer, self.elsewhere)

    def unseen_in(self, part: slice) -> Floats:
        """For each geocoder, the rows that it may have answered and that no label speaks for."""
        unseen: Floats = self.unseen[:, part].sum(axis=1)
        return unseen + self.elsewhere if part == slice(None) else unseen


def evened(values: Floats, weights: Floats) -> Floats:
    """In order, equally weighted values with the same quantiles, as many as the weights are worth (Kish).

    >>> evened(np.array([3.0, 1, 2]), np.ones(3)).tolist(), evened(np.arange(4.0), np.array([1, 1, 1, 5])).tolist()
    ([1.0, 2.0, 3.0], [1.0, 3.0])
    """
    if len(values) == 0:
        return values
    count = round(weights.sum() ** 2 / (weights**2).sum())
    order = np.argsort(values)
    reached = np.cumsum(weights[order]) / weights.sum()
    levels = (np.arange(count) + 0.5) / count
    quantiles: Floats = values[order][np.searchsorted(reached, levels)]
    return quantiles
