"""Where the lines and ticks of a chart lie. charts.html draws them.

Positions are percentages of the plot's width and height, from its top left corner. A chart can
then be as wide as any screen while its text keeps its size.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from geoconf.arrays import Floats
from geoconf.units import distance_text

CURVE_POINTS = 120
# The axis of distances leaves out this share of the errors at each end.
TRIMMED = (0.03, 0.02)

Point = tuple[float, float]


class Tick(NamedTuple):
    """A label, and its place along its axis."""

    at: float
    text: str


class Errors(NamedTuple):
    """Errors, and the share of all rows that each stands for."""

    metres: Floats
    shares: Floats


class Plot(NamedTuple):
    """Each line's points and dots by its name, with shares from `floor` to 1 up the side."""

    lines: dict[str, list[Point]]
    dots: dict[str, list[Point]]
    ticks: list[Tick]
    floor: float = 0.0

    def share_ticks(self, count: int) -> list[Tick]:
        """Evenly spaced, from the floor to 100%."""
        shares = np.linspace(self.floor, 1, count)
        texts = [f"{share:.0%}" for share in shares]
        return list(map(Tick, _down(shares, self.floor), texts))

    def thinned_ticks(self, most: int) -> list[Tick]:
        """At most this many of the ticks along the bottom, evenly spaced."""
        return self.ticks[:: math.ceil(len(self.ticks) / most)]


def curves(
    errors: Mapping[str, Errors],
    distances: Collection[float] = (),
    marked: Mapping[str, list[float]] | None = None,
) -> Plot:
    """The share of rows within each distance (the empirical distribution function), on a log axis.

    The axis takes in the `distances`. A line has a dot at each distance that is `marked` for it.
    """
    marked = marked or {}
    wanted = [*distances, *(metres for own in marked.values() for metres in own)]
    first, last = _decades([own.metres for own in errors.values()], wanted)

    def points(own: Errors, metres: Floats) -> list[Point]:
        steps = np.searchsorted(metres, own.metres)
        within = np.bincount(steps, own.shares, len(metres)).cumsum(dtype=float)[: len(metres)]
        across = np.interp(np.log10(metres.clip(1)), (first, last), (0, 100))
        return _points(across, _down(within))

    along = np.logspace(first, last, CURVE_POINTS)
    lines = {name: points(own, along) for name, own in errors.items()}
    dots = {name: points(errors[name], np.sort(own)) for name, own in marked.items() if own}
    powers = np.arange(first, last + 1)
    places = np.linspace(0, 100, len(powers)).round(2)
    return Plot(lines, dots, list(map(Tick, places, map(distance_text, 10.0**powers))))


def trend(releases: list[str], shares: dict[str, Floats]) -> Plot:
    """For each distance, the share of rows within it from release to release."""
    lowest = min(own.min() for own in shares.values())
    floor = min(np.floor(lowest * 5) / 5, 0.8)
    across = (100 * (np.arange(len(releases)) + 0.5) / len(releases)).round(2)
    lines = {name: _points(across, _down(own, floor)) for name, own in shares.items()}
    return Plot(lines, lines, list(map(Tick, across, releases)), floor)


def _decades(errors: Iterable[Floats], distances: Collection[float]) -> tuple[int, int]:
    """The powers of ten between which the errors and these distances lie."""
    pooled = np.concatenate(list(errors))
    placed = pooled[np.isfinite(pooled)]
    ends = [*np.quantile(placed, (TRIMMED[0], 1 - TRIMMED[1])), *distances]
    first = math.floor(math.log10(max(1, min(ends))))
    last = math.ceil(math.log10(max(1, *ends)))
    return first, max(last, first + 1)


def _down(shares: Floats, floor: float = 0.0) -> Floats:
    return np.interp(shares, (floor, 1), (100, 0)).round(2)


def _points(across: Floats, down: Floats) -> list[Point]:
    return list(zip(across.round(2).tolist(), down.round(2).tolist(), strict=True))
