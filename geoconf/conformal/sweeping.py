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
    edges: Floats
    # One for each bin, then one for the rows whose value is blank. Infinite where starved.
    radii: Floats
    n_placed: Ints
    n_calibration: Ints
    worst_coverage: float | None

    def starves_a_bin(self, fewest: int) -> bool:
        """Whether a bin that holds rows has under `fewest` calibration rows. Blanks are in no bin."""
        return bool(((self.n_calibration < fewest) & (self.n_placed > 0))[:-1].any())

    @property
    def unbounded_share(self) -> float:
        return float(self.n_placed[np.isinf(self.radii)].sum() / self.n_placed.sum())

    @property
    def mean_finite_radius(self) -> float | None:
        finite = np.isfinite(self.radii)
        return float(np.average(self.radii[finite], weights=self.n_placed[finite])) if finite.any() else None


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
        return self.values[: np.searchsorted(self.values, np.nan)]

    @property
    def is_constant(self) -> bool:
        return len(self.known) > 0 and self.known[0] == self.known[-1]

    def safe_bins(self, tried: list[Binned], fewest: int) -> int:
        """The count just before the first one that starves a bin; a larger one may starve none by luck."""
        if not len(self.known):
            return 0
        if self.is_constant:
            tried = tried[:1]
        return next((at for at, each in enumerate(tried) if each.starves_a_bin(fewest)), len(tried))

    def sweep(self, most: int, quantile: bool, level: Fraction, confidence: Fraction | None) -> Iterator[Binned]:
        """1 to `most` bins, with the edges and radii that an audit would give them."""
        known = self.known
        scores, held_out = self.errors[self.calibrates], self.errors[self.tests]
        before = [np.append(0, np.cumsum(chosen)) for chosen in (self.calibrates, self.tests)]
        # The same slices of the test rows for every number of bins, so that their coverages compare.
        slices = np.unique(np.arange(SLICES + 1) * len(held_out) // SLICES)
        for bins in range(1, most + 1):
            edges = inner_edges(known, bins, quantile)
            starts = np.append(bin_starts(known, edges), len(self.values))
            score_starts, test_starts = (counts[starts] for counts in before)
            sizes = np.diff(score_starts)
            chosen = ranks.ranks(sizes, level, confidence) - 1
            radii = np.full(len(sizes), np.inf)
            for at in np.flatnonzero(chosen < sizes):
                radii[at] = np.partition(scores[score_starts[at] : score_starts[at + 1]], chosen[at])[chosen[at]]
            covered = held_out <= np.repeat(radii, np.diff(test_starts))
            shares = [np.count_nonzero(part) / len(part) for part in np.split(covered, slices[1:-1]) if len(part)]
            yield Binned(edges, radii, np.diff(starts), sizes, min(shares, default=None))
