"""The radii and coverage of one locale for each number of bins.

A bin *starves* when it has too few calibration rows for a finite radius.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import NDArray

from geoconf.arrays import Bools, Floats, Ints, Scalar, Words, owners_of
from geoconf.stats import ranks
from geoconf.stats.bins import bin_starts, inner_edges
from geoconf.stats.split import SplitRule

SLICES = 10
QUANTILE = ":quantile"


@dataclass(frozen=True)
class Binned:
    """The edges, radii and row counts of a locale that is cut into one number of bins."""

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
    # For each row that calibrates or tests, its key in the split's order. None if the user gave the split.
    draws: Words | None = None
    # How the rows that calibrate or test were drawn, in their order, unless all alike.
    strata: ranks.Strata | None = None

    @property
    def judged(self) -> Bools:
        """The rows on which coverage is measured: the test rows or, in a locale too small for any, all."""
        return self.tests if self.tests.any() else self.calibrates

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
        """Return the largest count up to which no bin starves. A still larger one may starve none by luck."""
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
        """Yield the locale with 1 to `most` bins, with the edges, split and radii that an audit would give them.

        Coverage is always of the rows that test under one bin. Where finer bins make such a row
        calibrate, it is judged by the radius of the others (leave-one-out).
        """
        is_scored = self.calibrates | self.tests
        scores, held_out = self.errors[is_scored], self.tests[is_scored]
        judged = self.judged[is_scored]
        weights = self.strata.weight if self.strata else np.ones(len(scores))
        scored_before = _count_before(is_scored)
        for bins in range(1, most + 1):
            edges = inner_edges(self.known, bins, quantile)
            starts = np.append(bin_starts(self.known, edges), len(self.values))
            sizes = np.diff(scored_before[starts])
            calibrates = (
                ~held_out if self.draws is None else _split_each_bin(self.draws, sizes, rule)
            )
            ordered = self._ordered(scores, sizes, calibrates)
            radii, without_one = (
                each.thresholds((level,), confidence)[:, 0]
                for each in (ordered, ordered.less_one())
            )
            limits = np.where(calibrates, np.repeat(without_one, sizes), np.repeat(radii, sizes))
            worst = _worst_coverage((scores <= limits)[judged], weights[judged])
            yield Binned(edges, radii, np.diff(starts), ordered.effective_sizes, worst)

    def _ordered(self, scores: Floats, sizes: Ints, calibrates: Bools) -> ranks.OrderedScores:
        """Sort the calibration scores of each bin. `scores` holds the bins one after another, with these sizes."""
        if self.strata:
            bins, undrawn = owners_of(sizes), np.zeros(len(sizes))
            return ranks.OrderedScores.stratified(scores, bins, calibrates, self.strata, undrawn)
        # Sorting each bin by itself is several times faster than grouping all the scores afresh.
        by_bin = zip(_in_bins(scores, sizes), _in_bins(calibrates, sizes), strict=True)
        parts = [np.sort(part[chosen]) for part, chosen in by_bin]
        return ranks.OrderedScores.of_sorted(np.concatenate(parts), np.array(list(map(len, parts))))


def _split_each_bin(draws: Words, sizes: Ints, rule: SplitRule) -> Bools:
    """Return which rows calibrate: in each bin, as many as the rule asks for, with the lowest random keys."""
    by_bin = zip(_in_bins(draws, sizes), rule.calibrating(sizes), strict=True)
    chosen = [
        part <= np.partition(part, n - 1)[n - 1] if n else np.zeros(len(part), bool)
        for part, n in by_bin
    ]
    return np.concatenate(chosen)


def _in_bins(values: NDArray[Scalar], sizes: Ints) -> list[NDArray[Scalar]]:
    return np.split(values, np.cumsum(sizes)[:-1])


def _count_before(chosen: Bools) -> Ints:
    """For each position, and for the end, how many chosen rows come before it."""
    return np.append(0, np.cumsum(chosen))


def _worst_coverage(is_covered: Bools, weights: Floats) -> float | None:
    """Return the lowest coverage among ten equal slices of the test rows, in order of value.

    The slices are the same for every number of bins, so that their coverages can be compared.
    """
    cuts = np.arange(1, SLICES) * len(is_covered) // SLICES
    slices = zip(np.split(is_covered, cuts), np.split(weights, cuts), strict=True)
    shares = [float(np.average(part, weights=weight)) for part, weight in slices if len(part)]
    return min(shares, default=None)


@dataclass(frozen=True)
class Over:
    """The column to bin, and how."""

    column: str
    by_quantile: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `COLUMN` or `COLUMN:quantile`."""
        return cls(text.removesuffix(QUANTILE), text.endswith(QUANTILE))

    @property
    def suffix(self) -> str:
        """What follows the column in `--over`, and the count in `--bin`."""
        return QUANTILE if self.by_quantile else ""

    def __str__(self) -> str:
        return self.column + self.suffix


class Limit(StrEnum):
    """What keeps a locale from more bins."""

    BLANK = "blank column"
    CONSTANT = "constant column"
    MAX_BINS = "--max-bins"
    ROWS = "too few rows"


@dataclass(frozen=True)
class SweptLocale:
    """The results of one locale for every number of bins that was tried."""

    name: str
    sample: Sample
    tried: list[Binned]
    safe_bins: int
    # Its bins are safe, but the group of its blank values is not.
    starves_blanks: bool

    @classmethod
    def of(cls, name: str, sample: Sample, tried: list[Binned], fewest: int) -> Self:
        """Find the locale's safe count, where a bin needs at least `fewest` calibration rows."""
        safe_bins = sample.safe_bins(tried, fewest)
        starves_blanks = safe_bins > 0 and tried[0].starves_the_blanks(fewest)
        return cls(name, sample, tried, safe_bins, starves_blanks)

    @property
    def n_placed(self) -> int:
        """How many of its rows are placed."""
        return len(self.sample.values)

    @property
    def limit(self) -> Limit:
        """Why `safe_bins` is no larger."""
        if self.sample.is_blank:
            return Limit.BLANK
        if self.sample.is_constant and self.safe_bins > 0:
            return Limit.CONSTANT
        if self.safe_bins == len(self.tried):
            return Limit.MAX_BINS
        return Limit.ROWS
