"""Choosing how hard to cut a group's circles to their boundaries.

A cut region scores a true point outside its pin's polygon as its distance times a weight. The weight
is chosen here by a grid search with a bootstrap (Efron, 1979), on training rows alone. The rule is a
heuristic that affects only the regions' size, never their coverage. tests/regions/test_cut.py
simulates it with useful and with useless boundaries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.geodesy.earth import Earth, wrapped
from geoconf.geodesy.polygons import Polygons
from geoconf.model.fields import RESOLVED
from geoconf.options import Method

# The outside weights to try. A later one wins only if its log area is lower by `CLEARLY_BETTER`.
TRIED = (4.0, 2.0, 8.0)
CLEARLY_BETTER = 0.1
RESAMPLES = 200
# A weight must save area, averaged over the levels, in this share of the resamples.
EVIDENCE = 0.9
# At no level may its median area be more than this many times that of plain circles.
WORST_LEVEL = 1.03
# Higher levels depend on a few gross errors, where no weight shows a gain, so this level is judged too.
STEADY_LEVEL = 0.9
# Areas are estimated from points on rings round this many pins.
PROBED_ROWS = 150
RINGS = 24
BEARINGS = np.arange(8) * 45.0
# Turning each ring by the golden angle spreads the points evenly over all directions.
GOLDEN_DEGREES = 137.508
# Keeps logarithms finite.
SHORTEST_M = 0.01


class Weights(NamedTuple):
    """What a distance is multiplied by to give a score. Weights of 1 make plain circles."""

    # For a true point outside its pin's polygon.
    outside_weight: float = 1.0
    # For any true point of a pin that is in no polygon.
    bare_weight: float = 1.0


def choose_weights(
    rows: pl.DataFrame,
    scores_with: Callable[[Weights], pl.Series],
    earth: Earth,
    polygons: Polygons,
    method: Method,
) -> Weights:
    """Return the weights that clearly save the most area for one group, or else those of plain circles.

    `rows` are the group's training rows, and `scores_with` scores them under given weights. Each weight
    in `TRIED` is calibrated on bootstrap resamples, and its mean area is compared with plain circles'.
    Adaptive radii play no part, since they would flatter the rows that they were trained on.
    """
    levels = np.array([float(level) for level in method.levels])
    levels = np.union1d(levels, min(levels.min(), STEADY_LEVEL))
    areas = _AreaCurve.estimate(rows, earth, polygons)
    resamples = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))

    def radii(scores: pl.Series) -> Floats:
        """Return the quantile of the scores for each level (axis 0) and resample (axis 1)."""
        resampled = _positive(scores)[resamples]
        return np.asarray(np.quantile(resampled, levels, axis=1, method="higher"))

    plain = radii(rows["error_m"])
    best, to_beat = Weights(), 0.0
    for outside in TRIED:
        # A pin in no polygon gets about the radius that it would have had without boundaries.
        inflated = radii(scores_with(Weights(outside, np.sqrt(outside))))
        inflation = np.exp(np.log(inflated / plain).mean())
        weights = Weights(outside, round(float(np.clip(inflation, 1, outside)), 2))

        log_ratios = np.log(areas.of_regions(radii(scores_with(weights)), weights) / plain**2)
        is_clear = np.quantile(log_ratios.mean(axis=0), EVIDENCE) < 0
        is_harmless = np.median(log_ratios, axis=1).max() < np.log(WORST_LEVEL)
        if is_clear and is_harmless and log_ratios.mean() < to_beat:
            best, to_beat = weights, log_ratios.mean() - CLEARLY_BETTER
    return best


@dataclass(frozen=True)
class _AreaCurve:
    """The mean area of a pin's polygon that lies within each distance of the pin, divided by π."""

    squared_radii: Floats
    in_polygon: Floats
    # The share of pins that are in no polygon.
    bare_share: float

    @classmethod
    def estimate(cls, rows: pl.DataFrame, earth: Earth, polygons: Polygons) -> Self:
        """Estimate the curve by testing points on rings round the pins of the first rows."""
        errors = _positive(rows["error_m"])
        rows = rows.head(PROBED_ROWS)
        lat, lon = (rows[name].to_numpy() for name in RESOLVED)
        index = polygons.locate(lat, lon)
        radii = np.geomspace(np.median(errors) / 2, errors.max() * max(TRIED), RINGS)
        squared = np.append(0, radii**2)
        middles = np.sqrt((squared[1:] + squared[:-1]) / 2)

        # Axes: row, ring, bearing.
        turns = np.arange(len(rows) * RINGS).reshape(-1, RINGS, 1) * GOLDEN_DEGREES
        metres = middles[:, None]
        north, east = earth.travel_nearby(lat[:, None, None], BEARINGS + turns, metres)
        east = wrapped(lon[:, None, None] + east)
        held = index >= 0
        owners = np.repeat(index[held], RINGS * len(BEARINGS))
        inside = polygons.holds(owners, north[held].ravel(), east[held].ravel())
        shares = inside.reshape(-1, RINGS, len(BEARINGS)).mean(axis=2)

        ring_areas = shares.sum(axis=0) / len(rows) * np.diff(squared)
        return cls(squared, np.append(0, ring_areas.cumsum()), float(np.mean(~held)))

    def of_regions(self, full: Floats, weights: Weights) -> Floats:
        """Return the mean area, divided by π, of the cut regions that have these full radii."""
        inner = full / weights.outside_weight
        bare = full / weights.bare_weight
        beyond_inner = self._within(full) - self._within(inner)
        discs = (1 - self.bare_share) * inner**2 + self.bare_share * bare**2
        return np.asarray(discs + beyond_inner)

    def _within(self, radius: Floats) -> Floats:
        return np.asarray(np.interp(radius**2, self.squared_radii, self.in_polygon))


def _positive(metres: pl.Series) -> Floats:
    return metres.clip(SHORTEST_M).to_numpy()
