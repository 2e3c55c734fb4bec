"""The calibration code, run on synthetic scores and synthetic towns whose coverage is known."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.conformal import ranks, split
from geoconf.inputs.rows import read
from geoconf.options import DEFAULT_SEED, Method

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
TOWN_SPREAD_M = 1_000
METRES_PER_DEGREE = 111_195.08


@dataclass(frozen=True)
class SelfTest:
    # By level, on one large sample.
    realized: dict[float, float]
    # By a locale's number of labelled rows: what its radius really covers, on average.
    small_locales: dict[int, float]

    @property
    def failures(self) -> list[str]:
        on_scores = [
            f"Realized coverage {realized:.4f} is not within {TOLERANCE} of {level}."
            for level, realized in self.realized.items()
            if abs(realized - level) > TOLERANCE
        ]
        in_towns = [
            f"In locales of {size} rows, true coverage {coverage:.4f} is not within {TOWN_TOLERANCE} of {TOWN_LEVEL}."
            for size, coverage in self.small_locales.items()
            if not abs(coverage - TOWN_LEVEL) <= TOWN_TOLERANCE
        ]
        return on_scores + in_towns

    def __str__(self) -> str:
        lines = [f"target {level:.0%}  realized {realized:.4f}" for level, realized in self.realized.items()]
        for size, coverage in self.small_locales.items():
            lines.append(f"target {TOWN_LEVEL:.0%}  true     {coverage:.4f}  in {LOCALES:,} locales of {size} rows")
        passed = (
            f"Passed: within {TOLERANCE} of each target on {SCORES:,} synthetic scores, "
            f"and within {TOWN_TOLERANCE} in synthetic locales."
        )
        return "\n".join([*lines, *([f"FAILED: {failure}" for failure in self.failures] or [passed])])


def self_test(seed: int = DEFAULT_SEED) -> SelfTest:
    """Check that radii cover what they promise, on synthetic data. `failures` is empty if they do."""
    random = np.random.default_rng(seed % 2**64)
    realized = _realized_on_scores(random, seed)
    return SelfTest(realized, {size: _coverage_in_a_town(size, random, seed) for size in TOWN_SIZES})


def _realized_on_scores(random: np.random.Generator, seed: int) -> dict[float, float]:
    # Sorted, so that a split that takes the first rows fails too.
    scores = np.sort(random.lognormal(7, 1.5, SCORES))
    sizes = np.array([SCORES])
    calibrates = split.draws(scores.view(np.uint64), sizes, seed) < split.share_of(sizes, Fraction(1, 2))
    (radii,) = ranks.thresholds(scores[calibrates], np.zeros(calibrates.sum(), np.int64), 1, LEVELS)
    held_out = scores[~calibrates]
    return {float(level): float((held_out <= radius).mean()) for level, radius in zip(LEVELS, radii, strict=True)}


def _coverage_in_a_town(size: int, random: np.random.Generator, seed: int) -> float:
    """Every locale samples one round Gaussian town on the equator, and goes the way that users' rows do."""
    north, east = random.normal(0, TOWN_SPREAD_M / METRES_PER_DEGREE, (2, LOCALES * size))
    points = pl.DataFrame({"locale": np.arange(LOCALES * size) // size, "true_lat": north, "true_lon": 20 + east})
    rows = read(points.with_columns(resolved_lat=0.0, resolved_lon=20.0))
    method = Method.parse(coverage=TOWN_LEVEL, calibration_fraction=0.5, seed=seed)
    fitted, _ = Fitted.fit(rows.labelled(), rows.columns, method, None)
    radii = fitted.thresholds[:LOCALES, 0]
    # Distances from the middle of such a town follow the Rayleigh distribution.
    return float(np.mean(1 - np.exp(-((radii / TOWN_SPREAD_M) ** 2) / 2)))
