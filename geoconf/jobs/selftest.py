"""The calibration code, run on synthetic scores and synthetic towns whose coverage is known."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.calibration import fitting
from geoconf.conformal import ranks, split
from geoconf.inputs.read import read
from geoconf.options import DEFAULT_SEED, Method
from geoconf.table.fields import TRUE, Split

LEVELS = (Fraction("0.8"), Fraction("0.9"), Fraction("0.95"))
TOLERANCE = 0.003
# At 80% the standard error is then 0.0004, so the tolerance lies 7.5 of them away.
SCORES = 4_000_000

TOWN_LEVEL = 0.9
# Half of each size gives a radius that covers exactly 90% on average.
TOWN_SIZES = (18, 38)
TOWN_TOLERANCE = 0.012
# The standard error is then at most 0.002.
LOCALES = 2_000
# A row's chance to calibrate has a standard error of 0.011.
CHANCE_TOLERANCE = 0.07
TOWN_SPREAD_M = 1_000
METRES_PER_DEGREE = 111_195.08


@dataclass(frozen=True)
class SmallLocales:
    """What became of many locales with `size` labelled rows each."""

    size: int
    # What a locale's radius really covers, on average.
    coverage: float
    # How far from a half the chance to calibrate lies, for the most favoured or slighted rank of latitude.
    bias: float

    @property
    def failures(self) -> list[str]:
        faults = []
        if not abs(self.coverage - TOWN_LEVEL) <= TOWN_TOLERANCE:
            faults.append(f"true coverage {self.coverage:.4f} is not within {TOWN_TOLERANCE} of {TOWN_LEVEL}")
        if self.bias > CHANCE_TOLERANCE:
            faults.append("the split depends on where a row lies")
        return [f"In locales of {self.size} rows, {fault}." for fault in faults]

    def __str__(self) -> str:
        return f"target {TOWN_LEVEL:.0%}  true     {self.coverage:.4f}  in {LOCALES:,} locales of {self.size} rows"


@dataclass(frozen=True)
class SelfTest:
    # By level, on one large sample.
    realized: dict[float, float]
    small_locales: list[SmallLocales]

    @property
    def failures(self) -> list[str]:
        on_scores = [
            f"Realized coverage {realized:.4f} is not within {TOLERANCE} of {level}."
            for level, realized in self.realized.items()
            if abs(realized - level) > TOLERANCE
        ]
        return on_scores + [failure for each in self.small_locales for failure in each.failures]

    def __str__(self) -> str:
        lines = [f"target {level:.0%}  realized {realized:.4f}" for level, realized in self.realized.items()]
        lines += map(str, self.small_locales)
        passed = (
            f"Passed: within {TOLERANCE} of each target on {SCORES:,} synthetic scores, "
            f"and within {TOWN_TOLERANCE} in synthetic locales."
        )
        return "\n".join([*lines, *([f"FAILED: {failure}" for failure in self.failures] or [passed])])


def self_test(seed: int = DEFAULT_SEED) -> SelfTest:
    """Check that radii cover what they promise, on synthetic data. `failures` is empty if they do."""
    random = np.random.default_rng(seed % 2**64)
    realized = _realized_on_scores(random, seed)
    return SelfTest(realized, [_in_a_town(size, random, seed) for size in TOWN_SIZES])


def _realized_on_scores(random: np.random.Generator, seed: int) -> dict[float, float]:
    # Sorted, so that a split that takes the first rows fails too.
    scores = np.sort(random.lognormal(7, 1.5, SCORES))
    sizes = np.array([SCORES])
    calibrates = split.draws(scores.view(np.uint64), sizes, seed) < split.share_of(sizes, Fraction(1, 2))
    (radii,) = ranks.thresholds(scores[calibrates], np.zeros(calibrates.sum(), np.int64), 1, LEVELS)
    held_out = scores[~calibrates]
    return {float(level): float((held_out <= radius).mean()) for level, radius in zip(LEVELS, radii, strict=True)}


def _in_a_town(size: int, random: np.random.Generator, seed: int) -> SmallLocales:
    """Every locale samples one round Gaussian town on the equator, and goes the way that users' rows do."""
    north, east = random.normal(0, TOWN_SPREAD_M / METRES_PER_DEGREE, (2, LOCALES * size))
    points = pl.DataFrame({"locale": np.arange(LOCALES * size) // size, TRUE.lat: north, TRUE.lon: 20 + east})
    rows = read(points.with_columns(resolved_lat=0.0, resolved_lon=20.0))
    method = Method.parse(coverage=TOWN_LEVEL, calibration_fraction=0.5, seed=seed)
    fitted, judged = fitting.fit(rows.labelled(), rows.columns, method, None)
    radii = fitted.thresholds[:LOCALES, 0]
    # Distances from the middle of such a town follow the Rayleigh distribution.
    coverage = np.mean(1 - np.exp(-((radii / TOWN_SPREAD_M) ** 2) / 2))
    calibrates = judged.sort("locale", TRUE.lat)["split"] == Split.CALIBRATION
    chances = calibrates.to_numpy().reshape(LOCALES, size).mean(axis=0)
    return SmallLocales(size, float(coverage), float(np.abs(chances - 0.5).max()))
