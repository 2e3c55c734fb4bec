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
from geoconf.conformal.weights import Weights

# Rows that no label speaks for leave a verdict open from this share of all rows.
NOTABLY_UNSEEN = 0.01


@dataclass(frozen=True)
class Standing:
    """How the geocoders stand on one set of rows."""

    # Of all rows within each distance, shaped (distances, geocoders).
    shares: Floats
    # `ahead[d, a, b]` says that a puts clearly more rows within distance d than b does.
    ahead: Bools
    # Answers differ, but in so few towns that no outcome would have told any two apart.
    has_too_few_towns: bool
    # Like `ahead`: it is not shown, but would be for some truth of the rows that no label speaks for.
    may_be_ahead: Bools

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
    """Competition ranks: by how many beat each, and always below those. Only higher `merit` may beat lower.

    >>> ranks_of(np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]], bool), np.array([0.9, 0.8, 0.1])).tolist()
    [1, 1, 3]
    """
    ranks: Ints = 1 + beats.sum(axis=0)
    for at in np.argsort(-merit):
        lowest_above = ranks[beats[:, at]].max(initial=0)
        ranks[at] = max(ranks[at], lowest_above + 1)
    return 1 + np.searchsorted(np.sort(ranks), ranks)


def standings(
    answers: Answers, weights: Weights, distances: Floats, parts: Sequence[slice]
) -> list[Standing]:
    """A standing for each part of the rows. One bar serves every pair, distance and part together."""
    within = answers.errors <= distances[:, None, None]
    n_geocoders = len(answers.errors)
    shape = (len(parts), len(distances), n_geocoders, n_geocoders)
    leans = np.zeros(shape)
    reaches = np.zeros(shape)
    spreads = np.zeros(shape)
    tests: list[Evidence] = []
    for first, second in combinations(range(n_geocoders), 2):
        progress.checkpoint()
        units = answers.units(first, second)
        for distance, hits in enumerate(within):
            gains = hits[first].astype(float) - hits[second]
            clusters = units.of_rows(gains)
            gains *= weights.of_row
            found = [paired.evidence(gains[part], clusters[part]) for part in parts]
            leans[:, distance, first, second] = [test.lean for test in found]
            reaches[:, distance, first, second] = [test.most for test in found]
            spreads[:, distance, first, second] = [np.linalg.norm(gains[part]) for part in parts]
            tests += found

    bar = paired.bar_for(tests)
    leans = leans - leans.swapaxes(2, 3)
    spreads = spreads + spreads.swapaxes(2, 3)
    results = []
    for at, part in enumerate(parts):
        hits = within[:, :, part]
        shares = (hits * weights.of_answer[:, part]).sum(axis=2) / weights.size[part].sum()
        shares_differ = np.ptp(shares, axis=1).any()
        has_too_few_towns = bool(shares_differ and reaches[at].max() < bar)
        ahead, may_be_ahead = _bounded(hits, weights, part, leans[at] / bar, spreads[at] * bar)
        results.append(Standing(shares, ahead, has_too_few_towns, may_be_ahead))
    return results


def _bounded(
    hits: Bools, weights: Weights, part: slice, leans: Floats, clear_leads: Floats
) -> tuple[Bools, Bools]:
    """Who is ahead whatever the unseen rows are, and who else may be. A lean of 1 is a verdict."""
    of_row = weights.of_row[part]
    totals = hits @ of_row
    leads = totals[:, :, None] - totals[:, None, :]
    unseen = weights.unseen_in(part)
    # Many light labels that agree must not outvote what one more heavy label could undo.
    least_leads = leads - unseen - np.ptp(of_row)
    ahead = (leans >= 1) & (leans * least_leads >= leads)

    is_notable = unseen >= NOTABLY_UNSEEN * weights.size[part].sum()
    could_lead = is_notable[:, None] & (leads + unseen[:, None] > clear_leads)
    is_other = ~np.eye(len(unseen), dtype=np.bool_)
    return ahead, could_lead & is_other & ~ahead
