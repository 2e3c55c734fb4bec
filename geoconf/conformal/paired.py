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
# The bootstrap deals clusters into this many blocks.
BLOCKS = 200
# It tries this many scores on each side of the radius.
STEPS = 150
# More clusters than this that all agree are beyond any bar.
MOST_UNANIMOUS = 50
NORMAL = NormalDist()


class Shift(NamedTuple):
    """NaN stands for what the rows cannot tell, and infinity for an unbounded radius."""

    old: float
    new: float
    change: float = np.nan
    low: float = np.nan
    high: float = np.nan


UNKNOWN = Shift(np.nan, np.nan)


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
    has_moved = np.abs(changes) > 0
    moves = changes[has_moved]
    _, cluster_of = np.unique(clusters[has_moved], return_inverse=True)
    # The square root keeps one large city from drowning out all the towns.
    totals = np.bincount(cluster_of, moves) / np.sqrt(np.bincount(cluster_of))
    sizes = np.abs(totals[totals != 0])
    if len(sizes) == 0:
        return Evidence(0, 0)

    spread = np.linalg.norm(sizes)
    correction = sizes.min()
    # When all agree, the chance is known exactly, and is less than the normal curve makes it.
    chance = 0.5 ** min(len(sizes), MOST_UNANIMOUS)
    unanimous = max((sizes.sum() - correction) / spread, -NORMAL.inv_cdf(chance))
    # The rows must lean the same way as the clusters.
    direction = np.sign(moves.sum())
    lean = max(0, direction * totals.sum() - correction) / spread
    if (direction * totals >= 0).all():
        lean = unanimous
    return Evidence(float(direction * lean), float(unanimous))


def bar_for(tests: list[Evidence]) -> float:
    """The lean that makes a verdict, by Bonferroni over the tests that could reach it (Tarone, 1990)."""
    reach = np.array([test.most for test in tests])
    count = 1
    while np.count_nonzero(reach >= _bonferroni_bar(count)) > count:
        count += 1
    return _bonferroni_bar(count)


def _bonferroni_bar(n_tests: int) -> float:
    return NORMAL.inv_cdf(1 - FALSE_VERDICTS / (2 * n_tests))


def share_shift(old: Bools, new: Bools, weights: Floats, clusters: Ints) -> Shift:
    """The change in a weighted share, with a cluster-robust t interval.

    The variance gets one extra discordant pair each way, as in Bonett and Price's interval.
    """
    total = weights.sum()
    if total == 0:
        return UNKNOWN
    before = float(weights @ old / total)
    after = float(weights @ new / total)
    change = after - before
    sizes = np.bincount(clusters, weights).astype(float)
    if np.count_nonzero(sizes) < 2:
        return Shift(before, after, change)

    row_residuals = new.astype(float) - old - change
    residuals = np.bincount(clusters, weights * row_residuals)
    # A large cluster pulls the mean towards itself, which hides part of its residual.
    squares = residuals**2 / (1 - sizes / total)
    variance = squares.sum() + 2 * weights.max() ** 2
    margin = float(_t_value(sizes) * np.sqrt(variance) / total)
    low = max(-1, change - margin)
    high = min(1, change + margin)
    return Shift(before, after, change, low, high)


def _t_value(sizes: Floats) -> float:
    """Student's t for a 95% interval. Clusters of unequal size count as fewer."""
    from scipy.special import stdtrit

    effective = sizes.sum() ** 2 / (sizes**2).sum()
    freedom = max(1, effective - 1)
    return float(stdtrit(freedom, 0.975))


def radii_without_each(scores: Floats, level: Fraction, confidence: Fraction | None) -> Floats:
    """For each row, the radius that the other rows give. A row whose score is NaN did not calibrate.

    >>> radii_without_each(np.array([1, 2, 3, np.nan]), Fraction(1, 2), None).tolist()
    [3.0, 3.0, 2.0, 2.0]
    """
    calibrates = ~np.isnan(scores)
    count = int(calibrates.sum())
    ordered = np.append(np.sort(scores[calibrates]), [np.inf, np.inf])
    of_all = ordered[ranks.rank(count, level, confidence) - 1]
    rank = ranks.rank(max(0, count - 1), level, confidence)
    at_rank = ordered[rank - 1]
    # Leaving out a score at or under that rank moves the next one into it.
    of_others = np.where(scores <= at_rank, ordered[rank], at_rank)
    radii: Floats = np.where(calibrates, of_others, of_all)
    return radii


def radius_shift(
    old: Floats, new: Floats, clusters: Ints, level: Fraction, confidence: Fraction | None
) -> Shift:
    """The change in a conformal radius, by a bootstrap over clusters. NaN rows did not calibrate that run."""
    blocks = clusters % BLOCKS
    weights = _bootstrap_weights(int(blocks.max()) + 1)
    old_radii = _weighted_radii(old, blocks, weights, level, confidence)
    new_radii = _weighted_radii(new, blocks, weights, level, confidence)
    before = float(old_radii[0])
    after = float(new_radii[0])
    if np.inf in (before, after):
        return Shift(before, after)
    with np.errstate(invalid="ignore"):
        changes = new_radii[1:] - old_radii[1:]
    low, high = _bootstrap_interval(changes, clusters)
    return Shift(before, after, after - before, low, high)


def _bootstrap_weights(n_blocks: int) -> Floats:
    """A line of weights for the sample itself, then one for each resample."""
    resamples = np.random.default_rng(0).poisson(1, (RESAMPLES, n_blocks))
    return np.vstack([np.ones(n_blocks), resamples])


def _bootstrap_interval(changes: Floats, clusters: Ints) -> tuple[float, float]:
    """A resample in which both radii are unbounded, and so has no change, widens both ends."""
    # A bootstrap of few clusters is too narrow, so its tails are cut further out (Hesterberg, 2015).
    sizes = np.bincount(clusters).astype(float)
    tail = NORMAL.cdf(-_t_value(sizes))
    is_unknown = np.isnan(changes)
    lowest = np.where(is_unknown, -np.inf, changes)
    highest = np.where(is_unknown, np.inf, changes)
    low = np.quantile(lowest, tail, method="lower")
    high = np.quantile(highest, 1 - tail, method="higher")
    return float(low), float(high)


def _weighted_radii(
    scores: Floats, blocks: Ints, weights: Floats, level: Fraction, confidence: Fraction | None
) -> Floats:
    """The radius under each line of block weights, rounded up to a grid that is finest at the unweighted one."""
    calibrates = ~np.isnan(scores)
    scores = scores[calibrates]
    rank = ranks.rank(len(scores), level, confidence)
    if rank > len(scores):
        return np.full(len(weights), np.inf)

    grid = _grid_around(scores, rank)
    cells = blocks[calibrates] * len(grid) + np.searchsorted(grid, scores)
    n_blocks = weights.shape[1]
    counts = np.bincount(cells, minlength=n_blocks * len(grid))
    at_or_under = weights @ counts.reshape(n_blocks, -1).cumsum(axis=1)
    sizes = at_or_under[:, -1].astype(np.int64)
    needed = ranks.ranks(sizes, level, confidence)
    steps_short = (at_or_under < needed[:, None]).sum(axis=1)
    radii: Floats = np.append(grid, np.inf)[steps_short]
    return radii


def _grid_around(scores: Floats, rank: int) -> Floats:
    """Some of the scores, in order: every one near this rank, and ever fewer further from it."""
    steps = np.geomspace(1, len(scores), STEPS).round().astype(np.int64)
    positions = rank - 1 + np.concatenate([-steps, [0], steps])
    return np.unique(np.sort(scores).take(positions, mode="clip"))
