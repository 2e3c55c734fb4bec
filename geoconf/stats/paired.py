"""Tests and 95% intervals for the difference between two geocoders on the same rows.

A weight is the number of rows that a labelled row stands for. Rows are independent evidence, unless
`clusters` numbers the towns or routes in which they were drawn together.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from geoconf.arrays import Bools, Floats, Ints
from geoconf.stats import ranks

RESAMPLES = 600
# The bootstrap resamples this many blocks of rows, and tries this many errors on each side of the radius.
BLOCKS = 200
STEPS = 150
# Sums of weights that are equal on paper differ by less than this share.
ROUNDING = 1e-12


class Difference(NamedTuple):
    """A figure before and after, with a 95% interval for its change. NaN is unknown; infinity is unbounded."""

    old: float = np.nan
    new: float = np.nan
    change: float = np.nan
    low: float = np.nan
    high: float = np.nan


def mcnemar(
    first: Bools,
    second: Bools,
    weights: Floats,
    clusters: Ints | None = None,
    unseen: tuple[float, float] = (0, 0),
) -> Floats:
    """McNemar's test of two geocoders' hit rates, weighted by stratum.

    `first` and `second` hold the hits, shaped (measures, rows). Returns two-sided p-values, shaped
    (2, measures): for a lead of the first, and for a lead of the second. That of the one behind is 1.

    The rows that only one geocoder hits are its wins. Each side's weighted wins are given the gamma
    distribution of the same mean and variance, and the side behind gets one more win of the largest
    weight, as in Fay and Feuer (1997). With equal weights, that is exactly the binomial test. With
    unequal ones, it keeps many light rows from outvoting a heavy stratum that has few labels.

    With `clusters`, a cluster's net wins count as one weighted win. That is a heuristic, which
    tests/comparing/test_paired.py simulates.

    `unseen` is the number of rows that no label stands for, and that each geocoder may hit. A lead
    must survive its rival hitting them all.

    >>> wins = np.array([[True] * 6 + [False] * 4])
    >>> mcnemar(wins, np.zeros_like(wins), np.ones(10)).round(5).tolist()
    [[0.03125], [1.0]]
    """
    wins, variance = np.zeros((2, 2, len(first)))
    for measure, (ours, theirs) in enumerate(zip(first, second, strict=True)):
        discordant = np.flatnonzero(ours != theirs)
        net = np.where(ours[discordant], 1, -1) * weights[discordant]
        if clusters is not None:
            net = np.bincount(clusters[discordant], net).astype(float)
        for side, won in enumerate((net[net > 0], -net[net < 0])):
            wins[side, measure], variance[side, measure] = won.sum(), won @ won

    with np.errstate(invalid="ignore", divide="ignore"):
        # Without clusters, the size of a typical win is never above the largest weight.
        extra = np.fmax(variance.sum(axis=0) / wins.sum(axis=0), weights.max(initial=0))
        own = wins - np.array(unseen)[::-1, None]
        rival = wins[::-1] + extra
        own_scale = variance / own
        rival_scale = (variance[::-1] + extra**2) / rival
        odds = rival_scale / (own_scale + rival_scale)
        one_sided = special.betainc(own / own_scale, rival / rival_scale, odds)
    return np.where(own > wins[::-1], np.minimum(2 * one_sided, 1), 1)


def holm(p_values: Floats, level: float) -> Bools:
    """Which tests are significant, with a chance of at most `level` that any is so falsely (Holm, 1979).

    >>> holm(np.array([0.04, 0.01, 0.03]), 0.05).tolist()
    [False, True, False]
    """
    ordered = np.sort(p_values, axis=None)
    fails = ordered > level / np.arange(len(ordered), 0, -1)
    significant: Bools = p_values < ordered[fails].min(initial=np.inf)
    return significant


def share_difference(old: Bools, new: Bools, weights: Floats, clusters: Ints | None) -> Difference:
    """The change in a weighted share of rows, with a cluster-robust t interval.

    The variance gets one more changed row each way, as in Bonett and Price (2012), so that no change
    among few rows does not read as certainty.
    """
    total = weights.sum()
    if total == 0:
        return Difference()
    before = float(weights @ old / total)
    after = float(weights @ new / total)
    change = after - before
    residuals = weights * (new.astype(float) - old - change)
    sizes = _totals(weights, clusters)
    if np.count_nonzero(sizes) < 2:
        return Difference(before, after, change)

    # A large cluster pulls the mean towards itself, which hides part of its residual.
    squares = _totals(residuals, clusters) ** 2 / (1 - sizes / total)
    variance = squares.sum() + 2 * weights.max() ** 2
    margin = float(_critical_value(sizes) * np.sqrt(variance) / total)
    return Difference(before, after, change, max(-1, change - margin), min(1, change + margin))


@dataclass(frozen=True)
class WeightedErrors:
    """One geocoder's finite errors, from the smallest, with their weights and their rows' positions."""

    errors: Floats
    weights: Floats
    positions: Ints

    @classmethod
    def of(cls, errors: Floats, weights: Floats) -> Self:
        """Leaves out the rows with no error or no weight."""
        positions = np.flatnonzero(np.isfinite(errors) & (weights > 0))
        positions = positions[np.argsort(errors[positions])]
        return cls(errors[positions], weights[positions], positions)

    @cached_property
    def scores(self) -> ranks.OrderedScores:
        """The errors as an audit's calibration scores. Labels of equal weight form a stratum."""
        n = len(self.errors)
        if n == 0:
            return ranks.OrderedScores.of_sorted(self.errors, np.array([0]))
        _, stratum = np.unique(self.weights, return_inverse=True)
        strata = ranks.Strata(stratum, self.weights, present=np.ones(n))
        return ranks.OrderedScores.stratified(
            self.errors, np.zeros(n, np.int64), np.ones(n, bool), strata, undrawn=np.zeros(1)
        )

    def quantile(self, share: float) -> float:
        """Return the smallest error with that share of the weight at or under it, or infinity."""
        at = np.searchsorted(self.weights.cumsum(), share * self.weights.sum() * (1 - ROUNDING))
        return float(self.errors[at]) if at < len(self.errors) else np.inf

    def median(self) -> float:
        """Halfway between the two middle errors, if there are two."""
        return (self.quantile(0.5) + self.quantile(0.5 + 4 * ROUNDING)) / 2

    def radius(self, level: Fraction, confidence: Fraction | None = None) -> float:
        """Return the conformal radius that an audit would give if all these rows calibrated."""
        return float(self.scores.thresholds((level,), confidence).item())

    def radius_interval(self, level: Fraction) -> tuple[float, float]:
        """Return the 95% interval for the true quantile, widened if need be to hold the radius."""
        low, high = self.scores.intervals((level,))
        radius = self.radius(level)
        return min(low.item(), radius), max(high.item(), radius)

    def radii_without_each(self, level: Fraction, confidence: Fraction | None) -> Floats:
        """Return, for each error, the radius that the other errors give (leave-one-out).

        >>> errors = WeightedErrors.of(np.array([1.0, 2, 3]), np.ones(3))
        >>> errors.radii_without_each(Fraction(1, 2), None).tolist()
        [3.0, 3.0, 2.0]
        """
        others = self.scores.less_one()
        radius = others.thresholds((level,), confidence).item()
        # Leaving out an error at or under that radius moves the radius up to the next error.
        moved_up = replace(others, ordered=np.append(self.errors, np.inf)[1:])
        next_error = moved_up.thresholds((level,), confidence).item()
        return np.where(self.errors <= radius, next_error, radius)


def radius_difference(
    old: WeightedErrors,
    new: WeightedErrors,
    clusters: Ints,
    level: Fraction,
    confidence: Fraction | None,
) -> Difference:
    """The change in a conformal radius, with a percentile interval from a paired Poisson bootstrap.

    `clusters` has a number for each row, from 0. Rows that were drawn singly each have their own.
    """
    before = old.radius(level, confidence)
    after = new.radius(level, confidence)
    if np.inf in (before, after):
        return Difference(before, after)
    draws = np.random.default_rng(0).poisson(1, (RESAMPLES, BLOCKS)).astype(float)
    blocks = clusters % BLOCKS
    old_radii, new_radii = (
        _resampled_radii(side, blocks, draws, _rank_as_share(side, level, confidence))
        for side in (old, new)
    )
    # A bootstrap of few clusters is too narrow, so its tails are cut further out (Hesterberg, 2015).
    sizes = np.bincount(clusters[np.union1d(old.positions, new.positions)]).astype(float)
    tail = special.ndtr(-_critical_value(sizes))
    low, high = np.quantile(new_radii - old_radii, [tail, 1 - tail])
    return Difference(before, after, after - before, float(low), float(high))


def _resampled_radii(side: WeightedErrors, blocks: Ints, draws: Floats, share: float) -> Floats:
    """The radius in each resample, rounded up to one of the errors that lie densest round the real one."""
    errors = side.errors
    steps = np.geomspace(1, len(errors), STEPS).round().astype(np.int64)
    centre = np.searchsorted(errors, side.quantile(share))
    tried = np.unique(errors.take(centre + np.r_[-steps, 0, steps], mode="clip"))
    cells = blocks[side.positions] * len(tried) + np.searchsorted(tried, errors)
    by_block = np.bincount(cells, side.weights, BLOCKS * len(tried)).reshape(BLOCKS, -1)
    at_or_under = draws @ by_block.cumsum(axis=1)
    needed = share * at_or_under[:, -1:] * (1 - ROUNDING)
    radii: Floats = tried[(at_or_under < needed).sum(axis=1)]
    return radii


def _rank_as_share(side: WeightedErrors, level: Fraction, confidence: Fraction | None) -> float:
    """The quantile that the bootstrap resamples: the radius's rank over the number of scores."""
    size = max(1, int(side.scores.effective_sizes.item()))
    return min(1, ranks.rank(size, level, confidence) / size)


def _totals(values: Floats, clusters: Ints | None) -> Floats:
    return values if clusters is None else np.bincount(clusters, values).astype(float)


def _effective_size(weights: Floats) -> float:
    """The number of equal weights that these are worth (Kish, 1965)."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _critical_value(sizes: Floats) -> float:
    """Student's t for a 95% interval. Clusters of unequal size count as fewer."""
    return float(special.stdtrit(max(1, _effective_size(sizes) - 1), 0.975))
