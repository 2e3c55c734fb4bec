"""The calibration code, run on synthetic scores whose coverage is known."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from geoconf.conformal import ranks, split
from geoconf.options import DEFAULT_SEED

LEVELS = (Fraction("0.8"), Fraction("0.9"), Fraction("0.95"))
TOLERANCE = 0.003
# At 80% the standard error is then 0.0004, so the tolerance lies 7.5 of them away.
SCORES = 4_000_000


@dataclass(frozen=True)
class SelfTest:
    realized: dict[float, float]

    @property
    def failures(self) -> list[str]:
        return [
            f"Realized coverage {realized:.4f} is not within {TOLERANCE} of {level}."
            for level, realized in self.realized.items()
            if abs(realized - level) > TOLERANCE
        ]

    def __str__(self) -> str:
        lines = [f"target {level:.0%}  realized {realized:.4f}" for level, realized in self.realized.items()]
        passed = f"Passed: each is within {TOLERANCE} of its target, on {SCORES:,} synthetic scores."
        return "\n".join([*lines, *([f"FAILED: {failure}" for failure in self.failures] or [passed])])


def self_test(seed: int = DEFAULT_SEED) -> SelfTest:
    # Sorted, so that a split that is not random fails too.
    scores = np.sort(np.random.default_rng(seed % 2**64).lognormal(7, 1.5, SCORES))
    sizes = np.array([SCORES])
    calibrates = split.draws(scores.view(np.uint64), sizes, seed) < split.share_of(sizes, Fraction(1, 2))
    (radii,) = ranks.thresholds(scores[calibrates], np.zeros(calibrates.sum(), np.int64), 1, LEVELS)
    held_out = scores[~calibrates]
    return SelfTest({float(level): float((held_out <= r).mean()) for level, r in zip(LEVELS, radii, strict=True)})
