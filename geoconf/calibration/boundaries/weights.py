"""How much more a distance counts outside the pin's polygon. Only training rows ever choose it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.arrays import Floats
from geoconf.calibration.splitting import FEWEST_CHOOSING_ROWS
from geoconf.geodesy.earth import wrapped
from geoconf.geodesy.polygons import Polygons
from geoconf.model.fields import GROUP_KEY, RESOLVED, Split
from geoconf.options import Method
from geoconf.regions.cut import CUT_TYPES, Cut
from geoconf.regions.region import Region

# The first stays unless a later one is clearly better.
TRIED = (4.0, 2.0, 8.0)
CLEARLY_BETTER = 0.1
RESAMPLES = 200
# A weight must save area, over all levels, in this share of the resamples.
EVIDENCE = 0.9
# And at no level may it typically cost more than this.
WORST_LEVEL = 1.03
# Higher levels turn on a few gross errors, where no weight shows a gain. So this one is judged beside them.
STEADY_LEVEL = 0.9
MOST_CHOOSING_ROWS = 3000
PROBED_ROWS = 150
RINGS = 24
BEARINGS = np.arange(8) * 45.0
GOLDEN_DEGREES = 137.508
SHORTEST_M = 0.01


def chosen_cut(rows: pl.DataFrame, whole: Region, polygons: Polygons, method: Method) -> Cut:
    """The cut region for grouped rows. Its areas are not measured yet.

    The adaptive model plays no part: it would flatter the very rows that it was trained on.
    """
    training = rows.filter(pl.col("split") == Split.TRAINING, ~pl.col("is_skipped"))
    training = training.sort(*GROUP_KEY, "draw")
    levels = np.array([float(level) for level in method.levels])
    levels = np.union1d(levels, min(levels.min(), STEADY_LEVEL))
    lines = []
    for key, group in training.group_by(GROUP_KEY, maintain_order=True):
        progress.checkpoint()
        if len(group) >= FEWEST_CHOOSING_ROWS:
            group = group.head(MOST_CHOOSING_ROWS)
            weights = _weights(group, whole, polygons, levels)
            lines.append((*key, *weights, len(group), None, None))
    groups = pl.DataFrame(lines, CUT_TYPES, orient="row")
    return Cut(whole.earth, whole, groups, polygons)


def for_scale_model(rows: pl.DataFrame, first_split: pl.Series) -> pl.DataFrame:
    """Rows for the adaptive model to learn from, with their errors as scores.

    A training row whose true point lies outside its pin's polygon is left out. It says nothing of how large the
    right town is, and a few of them would give their kind regions of hundreds of kilometres. Rows that are not
    cut keep `first_split`, from before any were taken to choose, so useless boundaries leave the model as it was.
    """
    has_polygon = pl.col("reach_m") > 0
    is_inside = pl.col("score") == pl.col("error_m")
    split = pl.when(~has_polygon).then(first_split).when(is_inside).then("split")
    return rows.with_columns(split=split, score="error_m")


@dataclass(frozen=True)
class _Ground:
    """The mean area within each distance of a group's pins, over π."""

    squared_radii: Floats
    in_polygon: Floats
    # The share of pins that are in no polygon.
    bare: float

    @classmethod
    def probed(cls, rows: pl.DataFrame, cut: Cut, errors: Floats) -> Self:
        """From points on rings round some of the pins."""
        rows = rows.head(PROBED_ROWS)
        lat, lon = (rows[name].to_numpy() for name in RESOLVED)
        index = cut.layer.locate(lat, lon)
        radii = np.geomspace(np.median(errors) / 2, errors.max() * max(TRIED), RINGS)
        squared = np.append(0, radii**2)
        middles = np.sqrt((squared[1:] + squared[:-1]) / 2)

        # Axes: row, ring, bearing.
        turns = np.arange(len(rows) * RINGS).reshape(-1, RINGS, 1) * GOLDEN_DEGREES
        metres = middles[:, None]
        north, east = cut.earth.travel_nearby(lat[:, None, None], BEARINGS + turns, metres)
        east = wrapped(lon[:, None, None] + east)
        held = index >= 0
        owners = np.repeat(index[held], RINGS * len(BEARINGS))
        inside = cut.layer.holds(owners, north[held].ravel(), east[held].ravel())
        shares = inside.reshape(-1, RINGS, len(BEARINGS)).mean(axis=2)

        ring_areas = shares.sum(axis=0) / len(rows) * np.diff(squared)
        return cls(squared, np.append(0, ring_areas.cumsum()), float(np.mean(~held)))

    def area(self, full: Floats, outside: float, bare: float) -> Floats:
        """The mean area of the regions of these full radii."""
        inner = full / outside
        beyond_inner = self._within(full) - self._within(inner)
        whole = (1 - self.bare) * inner**2 + self.bare * (full / bare) ** 2
        return np.asarray(whole + beyond_inner)

    def _within(self, radius: Floats) -> Floats:
        return np.asarray(np.interp(radius**2, self.squared_radii, self.in_polygon))


def _weights(
    rows: pl.DataFrame, whole: Region, polygons: Polygons, levels: Floats
) -> tuple[float, float]:
    """The outside and bare weights that clearly save the most area, or else those of plain circles."""
    cut = Cut(whole.earth, whole, rows.select(GROUP_KEY).head(1), polygons)
    errors = _positive(rows["error_m"])
    ground = _Ground.probed(rows, cut, errors)
    resamples = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    plain = _radii(errors[resamples], levels)

    best, to_beat = (1.0, 1.0), 0.0
    for outside in TRIED:
        # A pin in no polygon gets about the radius that it would have had without boundaries.
        inflated = _radii(_scores(rows, cut, outside, np.sqrt(outside))[resamples], levels)
        inflation = np.exp(np.log(inflated / plain).mean())
        bare = round(float(np.clip(inflation, 1, outside)), 2)

        full = _radii(_scores(rows, cut, outside, bare)[resamples], levels)
        costs = np.log(ground.area(full, outside, bare) / plain**2)
        is_clear = np.quantile(costs.mean(axis=0), EVIDENCE) < 0
        is_harmless = np.median(costs, axis=1).max() < np.log(WORST_LEVEL)
        if is_clear and is_harmless and costs.mean() < to_beat:
            best, to_beat = (outside, bare), costs.mean() - CLEARLY_BETTER
    return best


def _scores(rows: pl.DataFrame, cut: Cut, outside: float, bare: float) -> Floats:
    groups = cut.groups.with_columns(outside_weight=outside, bare_weight=bare)
    return _positive(replace(cut, groups=groups).scores(rows))


def _positive(metres: pl.Series) -> Floats:
    return metres.clip(SHORTEST_M).to_numpy()


def _radii(resampled: Floats, levels: Floats) -> Floats:
    """(levels, resamples)."""
    return np.asarray(np.quantile(resampled, levels, axis=1, method="higher"))
