"""What the standings say, in plain sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from geoconf.comparing.standings import Standing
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


def cluster_shortfall(standing: Standing) -> str:
    """Say how many clusters have labels, and how many a verdict takes."""
    return (
        f"the labels lie in {standing.n_clusters:,}, and a verdict takes at least "
        f"{standing.clusters_needed} of about the same size"
    )


@dataclass(frozen=True)
class Wording:
    """One standing, with the names of its runs."""

    standing: Standing
    names: list[str]

    def headline(self) -> str:
        """Who is best, in one sentence."""
        standing = self.standing
        if standing.has_too_few_clusters:
            return f"Too few clusters to tell which is best: {cluster_shortfall(standing)}."
        if standing.is_open:
            return "The labels cannot tell which is best: that depends on rows with no label."
        if not standing.best:
            return "The best depends on the distance."
        if len(standing.best) == len(self.names):
            return "No clear winner: the differences could be chance."
        if len(standing.best) > 1:
            return f"{self._named(standing.best)} tie for best."
        (leader,) = standing.best
        rivals = np.flatnonzero(standing.ties[leader])
        if len(rivals):
            return f"{self.names[leader]} leads, but is not clearly ahead of {self._named(rivals)}."
        return f"{self.names[leader]} is the best."

    def reasons(self) -> list[str]:
        """Who leads at each distance, with the chief trade-off if none is best, and any tie that answers broke."""
        standing = self.standing
        reasons = [] if standing.best else self._trade_off()
        reasons += [self._at(position) for position in range(len(standing.distances))]
        outdone = np.flatnonzero((standing.ranks_at == 1).all(axis=0) & (standing.ranks > 1))
        if len(outdone):
            reasons.append(f"Fewer rows get an answer from {self._named(outdone)}, which decides.")
        return reasons

    def got_worse(self, since: int) -> bool:
        """Whether the last run has clearly lost anything since that one."""
        return bool(self.standing.ahead_somewhere[since, -1] or self.standing.beats[since, -1])

    def change(self, since: int) -> str:
        """How the last run stands to an earlier one, as in "is better than v1 within 20 m"."""
        name = self.names[since]
        gains = self._distances_where_ahead(-1, since)
        losses = self._distances_where_ahead(since, -1)
        if gains and losses:
            return f"is better than {name} within {gains}, and worse within {losses}"
        if gains:
            return f"is better than {name} within {gains}"
        if losses:
            return f"is worse than {name} within {losses}"
        if self.standing.answers_more[-1, since]:
            return f"is better than {name}, since it answers more rows"
        if self.standing.answers_more[since, -1]:
            return f"is worse than {name}, since it answers fewer rows"
        if self.standing.has_too_few_clusters:
            return f"cannot be told from {name} with so few clusters"
        if self.standing.is_open:
            return f"cannot be told from {name} by these labels"
        return f"shows no clear change from {name}"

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
        leads = self.standing.ranks_at[position] == 1
        leaders = [at for at in np.argsort(-shares, kind="stable") if leads[at]]
        highest = share_text(shares[leaders[0]])
        lowest = share_text(shares[leaders[-1]])
        figures = highest if lowest == highest else f"{lowest} to {highest}"
        if (self.standing.is_open or self.standing.has_too_few_clusters) and len(leaders) > 1:
            who = "the labels cannot tell"
        elif leads.all():
            who = "no clear difference"
        elif len(leaders) == 1:
            who = f"{self._named(leaders)} leads"
        else:
            who = f"{self._named(leaders)} tie for the lead"
        return f"Within {self.standing.distances[position].text}: {who}, at {figures} of rows."

    def _distances_where_ahead(self, one: int, other: int) -> str:
        positions = np.flatnonzero(self.standing.ahead[:, one, other])
        texts = [self.standing.distances[at].text for at in positions]
        return in_words(texts) if texts else ""

    def _named(self, positions: Iterable[int]) -> str:
        return in_words(self.names[at] for at in positions)
