"""Which of several geocoders is clearly ahead of which, on the same rows, and the ranks that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from geoconf import progress
from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import paired
from geoconf.conformal.answers import Answers
from geoconf.conformal.paired import Evidence


@dataclass(frozen=True)
class Standing:
    """How the geocoders stand on one set of rows."""

    # Of all rows within each distance, shaped (distances, geocoders).
    shares: Floats
    # `ahead[d, a, b]` says that a puts clearly more rows within distance d than b does.
    ahead: Bools
    # Answers differ, but in so few towns that no outcome would have told any two apart.
    has_too_few_towns: bool

    @property
    def _ahead_somewhere(self) -> Bools:
        return np.asarray(self.ahead.any(axis=0))

    @property
    def beats(self) -> Bools:
        """`beats[a, b]`: clearly ahead at some distance, clearly behind at none, and ahead on average."""
        somewhere = self._ahead_somewhere
        mean = self.shares.mean(axis=0)
        beats: Bools = somewhere & ~somewhere.T & (mean[:, None] > mean)
        return beats

    @property
    def ties(self) -> Bools:
        """`ties[a, b]`: two geocoders that no distance tells apart."""
        somewhere = self._ahead_somewhere
        itself = np.eye(len(somewhere), dtype=np.bool_)
        ties: Bools = ~(somewhere | somewhere.T | itself)
        return ties

    @property
    def leads(self) -> Bools:
        """`leads[d, a]`: no geocoder is clearly ahead of a at distance d."""
        return np.asarray(~self.ahead.any(axis=1))

    @property
    def ranks(self) -> Ints:
        """Over all the distances."""
        return ranks_of(self.beats, self.shares.mean(axis=0))

    @property
    def order(self) -> list[int]:
        """By rank, and within a rank by the mean share."""
        mean = self.shares.mean(axis=0)
        return [int(at) for at in np.lexsort((-mean, self.ranks))]

    def ranks_at(self, distance: int) -> Ints:
        """At the distance with this position."""
        return ranks_of(self.ahead[distance], self.shares[distance])


def ranks_of(beats: Bools, merit: Floats) -> Ints:
    """One more than the number that beat each, and always below those. Only higher `merit` may beat lower.

    >>> ranks_of(np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]], bool), np.array([0.9, 0.8, 0.1])).tolist()
    [1, 1, 3]
    """
    ranks: Ints = 1 + beats.sum(axis=0)
    for at in np.argsort(-merit):
        lowest_above = ranks[beats[:, at]].max(initial=0)
        ranks[at] = max(ranks[at], lowest_above + 1)
    return ranks


def standings(answers: Answers, distances: Floats, parts: Sequence[slice]) -> list[Standing]:
    """A standing for each part of the rows. One bar serves every pair, distance and part together."""
    within = answers.errors <= distances[:, None, None]
    n_geocoders = len(answers.errors)
    shape = (len(parts), len(distances), n_geocoders, n_geocoders)
    leans = np.zeros(shape)
    reaches = np.zeros(shape)
    tests: list[Evidence] = []
    for first, second in combinations(range(n_geocoders), 2):
        progress.checkpoint()
        units = answers.units(first, second)
        for distance, hits in enumerate(within):
            gains = hits[first].astype(float) - hits[second]
            clusters = units.of_rows(gains)
            found = [paired.evidence(gains[part], clusters[part]) for part in parts]
            leans[:, distance, first, second] = [test.lean for test in found]
            reaches[:, distance, first, second] = [test.most for test in found]
            tests += found

    bar = paired.bar_for(tests)
    ahead = leans - leans.swapaxes(2, 3) >= bar
    results = []
    for at, part in enumerate(parts):
        shares = within[:, :, part].mean(axis=2)
        shares_differ = np.ptp(shares, axis=1).any()
        is_out_of_reach = reaches[at].max() < bar
        results.append(Standing(shares, ahead[at], bool(shares_differ and is_out_of_reach)))
    return results
