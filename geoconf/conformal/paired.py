"""Tests and 95% intervals for the change between two runs over the same rows, which come in clusters."""

from fractions import Fraction
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from geoconf.arrays import Bools, Floats, Ints
from geoconf.conformal import ranks

# Under the promised 5%, which leaves room for the normal approximation and for clusters that go unseen.
FALSE_VERDICTS = 0.04
RESAMPLES = 600
# The bootstrap deals clusters into this many blocks, and tries this many scores on each side of the radius.
BLOCKS, STEPS = 200, 150


class Shift(NamedTuple):
    """NaN stands for what the rows cannot tell, and infinity for an unbounded radius."""

    old: float
    new: float
    change: float
    low: float
    high: float


UNKNOWN = Shift(*[np.nan] * 5)


class Evidence(NamedTuple):
    """In standard deviations: how far the clusters lean, with its sign, and how far they would if all agreed."""

    lean: float
    most: float


def evidence(changes: Floats, clusters: Ints) -> Evidence:
    """A sign-flip test: between equally good runs, each cluster is as likely to rise as to fall.

    With clusters of one row, it is McNemar's test with a continuity correction.

    >>> evidence(np.array([1.0] * 15 + [-1]), np.arange(16)).lean, evidence(np.ones(9), np.zeros(9, int)).lean
    (3.25, 0.0)
    """
    moved = np.abs(changes) > 0
    which = np.unique(clusters[moved], return_inverse=True)[1]
    # The square root keeps one large city from drowning out all the towns.
    totals = np.bincount(which, changes[moved]) / np.sqrt(np.bincount(which))
    sizes = np.abs(totals[totals != 0])
    if not len(sizes):
        return Evidence(0, 0)
    spread, correction = np.linalg.norm(sizes), sizes.min()
    # The rows must lean the same way as the clusters.
    direction = np.sign(changes[moved].sum())
    lean = max(0, direction * totals.sum() - correction) / spread
    # When all agree, the chance is known exactly, and is less than the normal curve makes it.
    unanimous = max((sizes.sum() - correction) / spread, -NormalDist().inv_cdf(0.5 ** min(len(sizes), 50)))
    if (direction * totals >= 0).all():
        lean = unanimous
    return Evidence(float(direction * lean), float(unanimous))


def bar_for(tests: list[Evidence]) -> float:
    """The lean that makes a verdict, by Bonferroni over the tests that could reach it (Tarone, 1990)."""
    reach = np.array([test.most for test in tests])
    count = 1
    while np.count_nonzero(reach >= (bar := NormalDist().inv_cdf(1 - FALSE_VERDICTS / (2 * count)))) > count:
        count += 1
    return bar


def share_shift(old: Bools, new: Bools, weights: Floats, clusters: Ints) -> Shift:
    """The change in a weighted share, with a cluster-robust t interval.

    The variance gets one extra discordant pair each way, as in Bonett and Price's interval.
    """
    if not (total := weights.sum()):
        return UNKNOWN
    before, after = float(weights @ old / total), float(weights @ new / total)
    change = after - before
    sizes = np.bincount(clusters, weights).astype(float)
    count = np.count_nonzero(sizes)
    if count < 2:
        return Shift(before, after, change, np.nan, np.nan)
    residuals = np.bincount(clusters, weights * (new.astype(float) - old - change))
    # A large cluster pulls the mean towards itself, which hides part of its residual.
    variance = (residuals**2 / (1 - sizes / total)).sum() + 2 * weights.max() ** 2
    margin = float(_t_value(sizes) * np.sqrt(variance) / total)
    return Shift(before, after, change, max(-1, change - margin), min(1, change + margin))


def _t_value(sizes: Floats) -> float:
    """Student's t for a 95% interval. Clusters of unequal size count as fewer."""
    from scipy.special import stdtrit

    effective = sizes.sum() ** 2 / (sizes**2).sum()
    return float(stdtrit(max(1, effective - 1), 0.975))


def radii_without_each(scores: Floats, level: Fraction, confidence: Fraction | None) -> Floats:
    """For each row, the radius that the other rows give. A row whose score is NaN did not calibrate.

    >>> radii_without_each(np.array([1, 2, 3, np.nan]), Fraction(1, 2), None).tolist()
    [3.0, 3.0, 2.0, 2.0]
    """
    calibrates = ~np.isnan(scores)
    ordered = np.append(np.sort(scores[calibrates]), [np.inf, np.inf])
    count = int(calibrates.sum())
    whole, less_one = (ranks.rank(n, level, confidence) - 1 for n in (count, max(0, count - 1)))
    left_out = np.where(scores <= ordered[less_one], ordered[less_one + 1], ordered[less_one])
    radii: Floats = np.where(calibrates, left_out, ordered[whole])
    return radii


def radius_shift(old: Floats, new: Floats, clusters: Ints, level: Fraction, confidence: Fraction | None) -> Shift:
    """The change in a conformal radius, by a bootstrap over clusters. NaN rows did not calibrate that run."""
    blocks = clusters % BLOCKS
    count = int(blocks.max()) + 1
    # The first line of weights is the sample itself.
    weights = np.ones((1 + RESAMPLES, count))
    weights[1:] = np.random.default_rng(0).poisson(1, (RESAMPLES, count))
    before, after = (_weighted_radii(scores, blocks, weights, level, confidence) for scores in (old, new))
    radii = float(before[0]), float(after[0])
    if np.inf in radii:
        return Shift(*radii, np.nan, np.nan, np.nan)
    with np.errstate(invalid="ignore"):
        changes = after[1:] - before[1:]
    # A bootstrap of few clusters is too narrow, so its tails are cut further out (Hesterberg, 2015).
    tail = NormalDist().cdf(-_t_value(np.bincount(clusters).astype(float)))
    low = np.quantile(np.where(np.isnan(changes), -np.inf, changes), tail, method="lower")
    high = np.quantile(np.where(np.isnan(changes), np.inf, changes), 1 - tail, method="higher")
    return Shift(*radii, radii[1] - radii[0], float(low), float(high))


def _weighted_radii(
    scores: Floats, blocks: Ints, weights: Floats, level: Fraction, confidence: Fraction | None
) -> Floats:
    """The radius under each line of block weights, rounded up to a grid that is finest at the unweighted one."""
    calibrates = ~np.isnan(scores)
    scores, blocks = scores[calibrates], blocks[calibrates]
    at = ranks.rank(len(scores), level, confidence) - 1
    if at >= len(scores):
        return np.full(len(weights), np.inf)
    steps = np.geomspace(1, len(scores), STEPS).round().astype(np.int64)
    grid = np.unique(np.sort(scores).take(np.concatenate([at - steps, [at], at + steps]), mode="clip"))
    cells = blocks * len(grid) + np.searchsorted(grid, scores)
    counts = np.bincount(cells, minlength=weights.shape[1] * len(grid)).reshape(-1, len(grid))
    running = weights @ counts.cumsum(axis=1)
    needed = ranks.ranks(running[:, -1].astype(np.int64), level, confidence)
    radii: Floats = np.append(grid, np.inf)[(running < needed[:, None]).sum(axis=1)]
    return radii
