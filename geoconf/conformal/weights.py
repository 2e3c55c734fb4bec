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


@dataclass(frozen=True)
class Population:
    """All the rows at hand, with the labelled ones first."""

    # Numbered from 0 without gaps.
    locale: Ints
    # The share of each row's stratum that no label speaks for.
    unseen: Floats
    # For each geocoder and row: 1 if it answers, 0 if not, and NaN if that is unknown.
    answers: Floats

    def weights(self, of_row: Floats) -> Weights:
        """For labels that stand for so many rows each, which may be more than are at hand."""
        home = self.locale[: len(of_row)]
        has_answer = self.answers[:, : len(of_row)] == 1
        at_hand = np.bincount(self.locale)
        stood_for = np.bincount(home, of_row, len(at_hand))
        sizes = np.maximum(at_hand, stood_for)
        part = of_row / stood_for[home]

        rate = self._totals(part * has_answer)
        n_known = self._totals(~np.isnan(self.answers))
        n_answered = self._totals(self.answers == 1)
        n_answered += self._rate_of_others(of_row, has_answer, rate) * (sizes - n_known)
        answered = n_answered[:, home] * part
        unseen = self._totals((self.answers != 0) * self.unseen)
        of_answer = np.zeros_like(answered)
        np.divide(answered, rate[:, home], out=of_answer, where=has_answer)
        return Weights(
            of_row=of_row,
            size=sizes[home] * part,
            answered=answered,
            unseen=unseen[:, home] * part,
            of_answer=of_answer,
            elsewhere=np.delete(unseen, home, axis=1).sum(axis=1),
        )

    def _rate_of_others(self, of_row: Floats, has_answer: Bools, rate: Floats) -> Floats:
        """The share answered of the rows that the labels stand for beside themselves, or else `rate`."""
        others = of_row[None] - 1
        n_others = self._totals(others)
        n_answered = self._totals(others * has_answer)
        return np.asarray(np.divide(n_answered, n_others, out=rate.copy(), where=n_others > 0))

    def _totals(self, values: Floats | Bools) -> Floats:
        """For each geocoder and locale, from a value for each label or for each row."""
        locale = self.locale[: values.shape[1]]
        n_locales = self.locale.max() + 1
        return np.array([np.bincount(locale, own, n_locales) for own in values])


def unevenness(weights: Floats) -> float:
    """The mean square of the weights over their squared mean (Kish): 1 if all are equal, 0 if there are none."""
    if len(weights) == 0:
        return 0
    return float((weights**2).mean() / weights.mean() ** 2)


def evened(values: Floats, weights: Floats) -> Floats:
    """In order, equally weighted values with the same quantiles, as many as the weights are worth (Kish).

    >>> evened(np.array([3.0, 1, 2]), np.ones(3)).tolist(), evened(np.arange(4.0), np.array([1, 1, 1, 5])).tolist()
    ([1.0, 2.0, 3.0], [1.0, 3.0])
    """
    if len(values) == 0:
        return values
    count = round(len(weights) / unevenness(weights))
    order = np.argsort(values)
    reached = np.cumsum(weights[order]) / weights.sum()
    levels = (np.arange(count) + 0.5) / count
    quantiles: Floats = values[order][np.searchsorted(reached, levels)]
    return quantiles
