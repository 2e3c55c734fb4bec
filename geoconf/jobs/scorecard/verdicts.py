"""What the standings say, in plain sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from geoconf.conformal.ranking import Standing
from geoconf.jobs.scorecard.distances import Distance
from geoconf.units import share_text

MOST_NAMED = 4


def in_words(words: Iterable[str]) -> str:
    """A list as it is spoken, cut short if it is long.

    >>> in_words("a"), in_words("abc"), in_words("abcdef")
    ('a', 'a, b and c', 'a, b, c and 3 others')
    """
    *others, last = words
    if len(others) >= MOST_NAMED:
        n_unnamed = len(others) + 2 - MOST_NAMED
        others, last = others[: MOST_NAMED - 1], f"{n_unnamed} others"
    return f"{', '.join(others)} and {last}" if others else last


@dataclass(frozen=True)
class Verdict:
    """One standing, with the names that it needs."""

    standing: Standing
    names: list[str]
    distances: list[Distance]

    @property
    def best(self) -> list[int]:
        """The geocoders that no other is clearly ahead of, at any distance, if the labels can tell."""
        return [] if self._is_open else self._unbeaten

    @property
    def _is_open(self) -> bool:
        """Whether rows that no label speaks for could unseat one of the unbeaten."""
        return bool(self.standing.may_be_ahead[:, :, self._unbeaten].any())

    @property
    def _unbeaten(self) -> list[int]:
        leads = self.standing.leads
        return [at for at in self.standing.order if leads[:, at].all()]

    def headline(self) -> str:
        """Who is best, in one sentence."""
        if self._is_open:
            return "The labels cannot tell which is best: that depends on rows with no label."
        if self.standing.has_too_few_towns:
            return "No clear winner: the answers differ in too few towns to tell."
        if not self.standing.ahead.any():
            return "No clear winner: the differences could be chance."
        if not self.best:
            return "The best depends on the distance."
        if len(self.best) > 1:
            return f"{self._named(self.best)} tie for best."
        (leader,) = self.best
        rivals = np.flatnonzero(self.standing.ties[leader])
        if len(rivals):
            return f"{self.names[leader]} leads, but is not clearly ahead of {self._named(rivals)}."
        return f"{self.names[leader]} is the best."

    def reasons(self) -> list[str]:
        """For each distance, the geocoders that lead there, after the chief trade-off if there is no best."""
        by_distance = [self._at(position) for position in range(len(self.distances))]
        return by_distance if self.best else self._trade_off() + by_distance

    def latest_release(self) -> str:
        """How the last geocoder stands to the one before it."""
        *_, previous, latest = self.names
        gains = self._distances_where_ahead(-1, -2)
        losses = self._distances_where_ahead(-2, -1)
        start = f"The latest release, {latest},"
        if gains and losses:
            return f"{start} is better than {previous} within {gains}, and worse within {losses}."
        if gains:
            return f"{start} is better than {previous} within {gains}."
        if losses:
            return f"{start} is worse than {previous} within {losses}."
        if self.standing.may_be_ahead[:, -2:, -2:].any():
            return f"{start} cannot be told from {previous} by these labels."
        return f"{start} shows no clear change from {previous}."

    def _trade_off(self) -> list[str]:
        """Between the highest-ranked two that are each clearly ahead somewhere."""
        for one, other in combinations(self.standing.order, 2):
            gains = self._distances_where_ahead(one, other)
            losses = self._distances_where_ahead(other, one)
            if gains and losses:
                lead = f"{self.names[one]} is clearly ahead of {self.names[other]} within {gains}"
                return [f"{lead}, and behind it within {losses}."]
        return []

    def _at(self, position: int) -> str:
        shares = self.standing.shares[position]
        leads = self.standing.leads[position]
        leaders = [at for at in np.argsort(-shares, kind="stable") if leads[at]]
        highest = share_text(shares[leaders[0]])
        lowest = share_text(shares[leaders].min())
        figures = highest if lowest == highest else f"{lowest} to {highest}"
        if self.standing.may_be_ahead[position][:, leads].any():
            return f"Within {self.distances[position].text}: the labels cannot tell."
        if leads.all():
            who = "no clear difference"
        elif len(leaders) == 1:
            who = f"{self._named(leaders)} leads"
        else:
            who = f"{self._named(leaders)} tie for the lead"
        return f"Within {self.distances[position].text}: {who}, at {figures} of rows."

    def _distances_where_ahead(self, one: int, other: int) -> str:
        positions = np.flatnonzero(self.standing.ahead[:, one, other])
        texts = [self.distances[at].text for at in positions]
        return in_words(texts) if texts else ""

    def _named(self, positions: Iterable[int]) -> str:
        return in_words(self.names[at] for at in positions)
