"""`geoconf self-test`: a Monte Carlo check of split-conformal calibration, on synthetic data whose
coverage is known.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from threading import Event

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.calibration import fitting
from geoconf.model.fields import RESOLVED, TRUE, Split
from geoconf.model.notice import Notice
from geoconf.options import DEFAULT_SEED, Method
from geoconf.reading.read import read
from geoconf.stats import ranks, split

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
TOWN_LON = 20.0
METRES_PER_DEGREE = 111_195.08


@dataclass(frozen=True)
class SmallLocales:
    """The result of calibrating many synthetic locales with `size` labelled rows each."""

    n_locales: int
    size: int
    level: float
    # What a locale's radius really covers, on average.
    coverage: float
    # With rows ranked by latitude, the largest gap between a rank's chance to calibrate and one half.
    bias: float

    def __str__(self) -> str:
        where = f"in {self.n_locales:,} locales of {self.size} rows"
        return f"target {self.level:.0%}  true     {self.coverage:.4f}  {where}"


@dataclass(frozen=True, repr=False)
class SelfTest:
    """Coverage on synthetic data. `failures` is empty if every radius covered what it promised."""

    # By level, on one large sample.
    realized: dict[float, float]
    small_locales: tuple[SmallLocales, ...]
    _failures: tuple[Notice, ...]
    # What it takes to pass, in words.
    standard: str

    @property
    def failures(self) -> list[str]:
        """A sentence for each fault; empty if all is well."""
        return [str(notice) for notice in self._failures]

    def __repr__(self) -> str:
        lines = [
            f"target {level:.0%}  realized {realized:.4f}"
            for level, realized in self.realized.items()
        ]
        lines += map(str, self.small_locales)
        lines += [f"FAILED: {failure}" for failure in self.failures]
        if not self.failures:
            lines.append(f"Passed: {self.standard}.")
        return "\n".join(lines)


def self_test(
    seed: int = DEFAULT_SEED,
    *,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> SelfTest:
    """Check that radii cover what they promise, on synthetic data whose true coverage is known.

    Parameters
    ----------
    seed : int, default 20260607
        For the synthetic data and its split.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    SelfTest
        Its `failures` has a sentence for each promise that was broken.

    Examples
    --------
    >>> geoconf.self_test().failures
    []
    """
    random = np.random.default_rng(seed % 2**64)
    with progress.watched(on_progress, cancel):
        progress.report("Testing on synthetic scores")
        realized = _realized_on_scores(random, seed)
        progress.report("Testing in synthetic locales")
        small_locales = [_in_a_town(size, random, seed) for size in TOWN_SIZES]
    standard = (
        f"within {TOLERANCE} of each target on {SCORES:,} synthetic scores, "
        f"and within {TOWN_TOLERANCE} in synthetic locales"
    )
    failures = list(_failures(realized, small_locales))
    return SelfTest(realized, tuple(small_locales), tuple(failures), standard)


def _failures(realized: dict[float, float], small_locales: list[SmallLocales]) -> Iterator[Notice]:
    for level, coverage in realized.items():
        if not _is_within(coverage, level, TOLERANCE):
            yield Notice(
                "self_test_scores",
                "Realized coverage {coverage:.4f} is not within {tolerance} of {level}.",
                coverage=coverage,
                tolerance=TOLERANCE,
                level=level,
            )
    for each in small_locales:
        if not _is_within(each.coverage, each.level, TOWN_TOLERANCE):
            yield Notice(
                "self_test_locales",
                "In locales of {size} rows, true coverage {coverage:.4f} is not within {tolerance} of {level}.",
                size=each.size,
                coverage=each.coverage,
                tolerance=TOWN_TOLERANCE,
                level=each.level,
            )
        if each.bias > CHANCE_TOLERANCE:
            yield Notice(
                "self_test_split",
                "In locales of {size} rows, the split depends on where a row lies.",
                size=each.size,
            )


def _is_within(coverage: float, level: float, tolerance: float) -> bool:
    """Return whether the coverage is within the tolerance of the level. NaN is not."""
    return abs(coverage - level) <= tolerance


def _realized_on_scores(random: np.random.Generator, seed: int) -> dict[float, float]:
    """Calibrate on a random half of many log-normal scores, and return the other half's coverage at
    each level.
    """
    # Sorted, so that a split that takes the first rows fails too.
    scores = np.sort(random.lognormal(7, 1.5, SCORES))
    order = split.random_order(np.arange(SCORES, dtype=np.uint64), seed)
    calibrates = order < np.median(order)
    one_group = np.zeros(calibrates.sum(), np.int64)
    (radii,) = ranks.thresholds(scores[calibrates], one_group, 1, LEVELS)
    held_out = scores[~calibrates]
    realized = {}
    for level, radius in zip(LEVELS, radii, strict=True):
        realized[float(level)] = float(np.mean(held_out <= radius))
    return realized


def _in_a_town(size: int, random: np.random.Generator, seed: int) -> SmallLocales:
    """Calibrate many locales of `size` rows through the code that users' rows take, and measure
    their true coverage.

    Each locale's true points are drawn from a circular normal distribution round one pin, so the
    coverage of any radius is known exactly.
    """
    rows = read(_town_rows(size, random))
    method = Method.parse(coverage=TOWN_LEVEL, calibration_fraction=0.5, seed=seed)
    fitted, judged = fitting.fit(rows.labelled(), rows.columns, method, None)
    # Distances from the middle of such a town follow the Rayleigh distribution.
    spreads = fitted.thresholds[:LOCALES, 0] / TOWN_SPREAD_M
    coverages = 1 - np.exp(-(spreads**2) / 2)
    south_to_north = judged.sort("locale", TRUE.lat)
    calibrates = south_to_north["split"] == Split.CALIBRATION
    chances = calibrates.to_numpy().reshape(LOCALES, size).mean(axis=0)
    return SmallLocales(
        n_locales=LOCALES,
        size=size,
        level=TOWN_LEVEL,
        coverage=float(coverages.mean()),
        bias=float(np.abs(chances - 0.5).max()),
    )


def _town_rows(size: int, random: np.random.Generator) -> pl.DataFrame:
    n_rows = LOCALES * size
    north, east = random.normal(0, TOWN_SPREAD_M / METRES_PER_DEGREE, (2, n_rows))
    return pl.DataFrame(
        {
            "locale": np.arange(n_rows) // size,
            TRUE.lat: north,
            TRUE.lon: TOWN_LON + east,
            RESOLVED.lat: np.zeros(n_rows),
            RESOLVED.lon: np.full(n_rows, TOWN_LON),
        }
    )
