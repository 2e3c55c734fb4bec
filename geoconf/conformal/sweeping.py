"""What binning one locale's rows gains and costs, for each number of bins."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import ranks
from geoconf.conformal.bins import bin_starts, inner_edges

SLICES = 10


@dataclass(frozen=True)
class Binned:
    """A locale under one number of bins."""

    edges: Floats
    # One for each bin, then one for the rows whose value is blank. Infinite where starved.
    radii: Floats
    n_placed: Ints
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
        self, most: int, quantile: bool, level: Fraction, confidence: Fraction | None
    ) -> Iterator[Binned]:
        """1 to `most` bins, with the edges and radii that an audit would give them."""
        scores = self.errors[self.calibrates]
        held_out = self.errors[self.tests]
        scores_before = _count_before(self.calibrates)
        tests_before = _count_before(self.tests)
        for bins in range(1, most + 1):
            edges = inner_edges(self.known, bins, quantile)
            starts = np.append(bin_starts(self.known, edges), len(self.values))
            n_calibration = np.diff(scores_before[starts])
            n_test = np.diff(tests_before[starts])
            radii = _radii(scores, n_calibration, level, confidence)
            is_covered = held_out <= np.repeat(radii, n_test)
            yield Binned(edges, radii, np.diff(starts), n_calibration, _worst_coverage(is_covered))


def _count_before(chosen: Bools) -> Ints:
    """For each position, and for the end, how many chosen rows come before it."""
    return np.append(0, np.cumsum(chosen))


def _radii(scores: Floats, sizes: Ints, level: Fraction, confidence: Fraction | None) -> Floats:
    """Each bin's radius, where the scores lie bin after bin."""
    # Sorting each bin by itself is several times faster than grouping all the scores afresh.
    by_bin = np.split(scores, np.cumsum(sizes)[:-1])
    ordered = np.concatenate([np.sort(part) for part in by_bin])
    thresholds = ranks.OrderedScores(ordered, sizes).thresholds((level,), confidence)
    return thresholds[:, 0]


def _worst_coverage(is_covered: Bools) -> float | None:
    """The slices are the same for every number of bins, so that their coverages compare."""
    cuts = np.arange(1, SLICES) * len(is_covered) // SLICES
    slices = np.split(is_covered, cuts)
    shares = [np.count_nonzero(part) / len(part) for part in slices if len(part)]
    return min(shares, default=None)
