"""What binning one locale's rows gains and costs, for each number of bins."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoconf.arrays import Bools, Floats, Ints, owners_of
from geoconf.conformal import ranks
from geoconf.conformal.bins import bin_starts, inner_edges
from geoconf.conformal.split import SplitRule

SLICES = 10


@dataclass(frozen=True)
class Binned:
    """A locale under one number of bins."""

    edges: Floats
    # One for each bin, then one for the rows whose value is blank. Infinite where starved.
    radii: Floats
    n_placed: Ints
    # How many labelled rows would calibrate in an audit with these bins, if fewer than do here.
    n_calibration: Ints
    worst_coverage: float | None

    def starves_a_bin(self, fewest: int) -> bool:
        """Whether a bin that holds rows has under `fewest` calibration rows. Blanks are in no bin."""
        return bool(self._is_starved(fewest)[:-1].any())

    def starves_the_blanks(self, fewest: int) -> bool:
        """Whether some rows have a blank value, and under `fewest` of them calibrate."""
        return bool(self._is_starved(fewest)[-1])

    @property
    def unbounded_share(self) -> float:
        """The share of placed rows that have no finite radius."""
        unbounded = self.n_placed[np.isinf(self.radii)]
        return float(unbounded.sum() / self.n_placed.sum())

    @property
    def mean_finite_radius(self) -> float | None:
        """The mean over the placed rows that have one."""
        is_finite = np.isfinite(self.radii)
        if not is_finite.any():
            return None
        mean = np.average(self.radii[is_finite], weights=self.n_placed[is_finite])
        return float(mean)

    def _is_starved(self, fewest: int) -> Bools:
        return (self.n_calibration < fewest) & (self.n_placed > 0)


@dataclass(frozen=True)
class Sample:
    """A locale's placed rows in order of value, blanks (NaN) last. Ties must be in no telling order."""

    values: Floats
    errors: Floats
    calibrates: Bools
    tests: Bools
    # How the rows that calibrate or test were drawn, in their order, unless all alike.
    strata: ranks.Strata | None = None

    @property
    def known(self) -> Floats:
        """The values that are not blank."""
        first_blank = np.searchsorted(self.values, np.nan)
        return self.values[:first_blank]

    @property
    def is_blank(self) -> bool:
        """Whether no row has a value."""
        return len(self.known) == 0

    @property
    def is_constant(self) -> bool:
        """Whether all the rows that have a value have the same one."""
        return not self.is_blank and self.known[0] == self.known[-1]

    def safe_bins(self, tried: list[Binned], fewest: int) -> int:
        """The count just before the first one that starves a bin; a larger one may starve none by luck."""
        if self.is_blank:
            return 0
        if self.is_constant:
            tried = tried[:1]
        for safe, binned in enumerate(tried):
            if binned.starves_a_bin(fewest):
                return safe
        return len(tried)

    def sweep(
        self,
        most: int,
        quantile: bool,
        level: Fraction,
        confidence: Fraction | None,
        rule: SplitRule,
    ) -> Iterator[Binned]:
        """1 to `most` bins, with the edges that an audit would give them, all on the locale's one split."""
        scores = self.errors[self.calibrates]
        held_out = self.errors[self.tests]
        scores_before = _count_before(self.calibrates)
        tests_before = _count_before(self.tests)
        for bins in range(1, most + 1):
            edges = inner_edges(self.known, bins, quantile)
            starts = np.append(bin_starts(self.known, edges), len(self.values))
            n_calibration = np.diff(scores_before[starts])
            n_test = np.diff(tests_before[starts])
            n_labelled = n_calibration + n_test
            ordered = self._ordered(scores, n_calibration, n_labelled)
            radii = ordered.thresholds((level,), confidence)[:, 0]
            is_covered = held_out <= np.repeat(radii, n_test)
            n_sure = np.minimum(ordered.effective_sizes, rule.calibrating(n_labelled))
            worst = _worst_coverage(is_covered, self._test_weights)
            yield Binned(edges, radii, np.diff(starts), n_sure, worst)

    @property
    def _test_weights(self) -> Floats:
        if self.strata is None:
            return np.ones(np.count_nonzero(self.tests))
        return self.strata.weight[self.tests[self.calibrates | self.tests]]

    def _ordered(
        self, scores: Floats, n_calibration: Ints, n_labelled: Ints
    ) -> ranks.OrderedScores:
        """The calibration `scores`, which lie bin after bin."""
        if self.strata is None:
            # Sorting each bin by itself is several times faster than grouping all the scores afresh.
            by_bin = np.split(scores, np.cumsum(n_calibration)[:-1])
            ordered = np.concatenate([np.sort(part) for part in by_bin])
            return ranks.OrderedScores.of_sorted(ordered, n_calibration)
        drawn = self.calibrates | self.tests
        bins, undrawn = owners_of(n_labelled), np.zeros(len(n_labelled))
        return ranks.OrderedScores.stratified(
            self.errors[drawn], bins, self.calibrates[drawn], self.strata, undrawn
        )


def _count_before(chosen: Bools) -> Ints:
    """For each position, and for the end, how many chosen rows come before it."""
    return np.append(0, np.cumsum(chosen))


def _worst_coverage(is_covered: Bools, weights: Floats) -> float | None:
    """The slices are the same for every number of bins, so that their coverages compare."""
    cuts = np.arange(1, SLICES) * len(is_covered) // SLICES
    slices = zip(np.split(is_covered, cuts), np.split(weights, cuts), strict=True)
    shares = [float(np.average(part, weights=weight)) for part, weight in slices if len(part)]
    return min(shares, default=None)
