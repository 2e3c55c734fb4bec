"""Which other geocoder would be the best second opinion for a scorecard's winner.

A pair is judged by the median of the radii `threshold + max(0, gap - median gap)`. Even a random gap
lowers that median, since it hands wide circles to half of the rows. So a pair must also beat its own
gaps when they are shuffled among the rows, which is a permutation test.
"""

from fractions import Fraction

import numpy as np

from geoconf.arrays import Floats
from geoconf.comparing.pairing import Paired
from geoconf.comparing.standings import Standing
from geoconf.geodesy.earth import SPHERE
from geoconf.model.fields import RESOLVED
from geoconf.model.notice import Message, Notice, Words
from geoconf.model.observations import is_placed
from geoconf.stats.paired import WeightedErrors
from geoconf.units import distance_text, level_text

# A second opinion must leave under this share of the plain radius.
RADIUS_LEFT = 0.8
SHUFFLES = 99
MOST_ROWS = 5_000


def best_second_opinion(paired: Paired, standing: Standing, level: Fraction) -> list[Message]:
    """Return a note for the geocoder that is ranked first, or none if no other helps it."""
    if standing.is_open or standing.has_too_few_clusters:
        return []
    winner = standing.order[0]
    errors, weights = standing.evidence.errors[winner], standing.evidence.weights
    scored = np.flatnonzero(np.isfinite(errors) & (weights > 0))
    rng = np.random.default_rng(0)
    rows = rng.permutation(scored)[:MOST_ROWS]
    errors, weights = errors[rows], weights[rows]
    plain = WeightedErrors.of(errors, weights).radius(level)
    if not np.isfinite(plain):
        return []

    pins = [own.select(RESOLVED)[rows].to_numpy().T for own in paired.answers]
    has_pin = paired.where(is_placed)[:, rows]
    gaps = {
        run: np.where(has_pin[run], SPHERE.distance(*pins[winner], *pins[run]), np.nan)
        for run in range(len(pins))
        if run != winner
    }
    medians = {run: median_radius(errors, own, weights, level) for run, own in gaps.items()}
    for run, median in sorted(medians.items(), key=lambda each: each[1]):
        shuffled = (rng.permutation(gaps[run]) for _ in range(SHUFFLES))
        by_chance = (median_radius(errors, each, weights, level) for each in shuffled)
        if median < RADIUS_LEFT * plain and all(median < each for each in by_chance):
            return [_note(paired.names[winner], paired.names[run], level, plain, median)]
    return []


def median_radius(errors: Floats, gaps: Floats, weights: Floats, level: Fraction) -> float:
    """Return the median of the rows' radii. Rows whose gap is NaN are a group with one plain radius."""
    has_gap = ~np.isnan(gaps)
    allowances = np.where(has_gap, gaps - WeightedErrors.of(gaps, weights).median(), 0).clip(0)
    scores = errors - allowances
    with_gap, without = (
        WeightedErrors.of(scores, weights * group).radius(level) for group in (has_gap, ~has_gap)
    )
    radii = (np.where(has_gap, with_gap, without) + allowances).clip(0)
    order = np.argsort(radii)
    return WeightedErrors(radii[order], weights[order], order).quantile(0.5)


def _note(winner: str, second: str, level: Fraction, plain: float, median: float) -> Notice:
    return Notice(
        "second_opinion",
        "The best second opinion for {winner} is {second}. With --second-opinion, the typical row's "
        "{level} radius would be near {median}, not {plain}, and doubtful rows would get wider ones "
        "(an estimate).",
        winner=Words(winner),
        second=Words(second),
        level=Words(level_text(level)),
        median=Words(distance_text(median)),
        plain=Words(distance_text(plain)),
    )
