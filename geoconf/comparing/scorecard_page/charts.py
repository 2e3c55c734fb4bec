"""Where the lines and ticks of the page's charts lie, in the units of their SVG."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoconf.arrays import Floats
from geoconf.units import distance_text

CURVE_POINTS = 120
# The axis of distances leaves out this share of the errors at each end.
TRIMMED = (0.03, 0.02)
# The room that a distance needs on the axis.
TICK_WIDTH = 32
LEFT, RIGHT, TOP, BOTTOM = 34, 18, 6, 18


class Tick(NamedTuple):
    """A label, and its place along its axis."""

    at: float
    text: str


@dataclass(frozen=True)
class Frame:
    """A chart's size, with shares from `floor` to 1 up its side."""

    width: int
    height: int
    floor: float = 0.0

    @property
    def left(self) -> int:
        """Where the plot starts."""
        return LEFT

    @property
    def right(self) -> int:
        """Where the plot ends."""
        return self.width - RIGHT

    def x(self, fractions: Floats) -> Floats:
        """From 0 at the plot's left to 1 at its right."""
        return np.interp(fractions, (0, 1), (self.left, self.right)).round(1)

    def y(self, shares: Floats) -> Floats:
        """From the floor at the bottom to 1 at the top."""
        return np.interp(shares, (self.floor, 1), (self.height - BOTTOM, TOP)).round(1)

    def share_ticks(self, count: int) -> list[Tick]:
        """Evenly spaced, from the floor to 100%."""
        shares = np.linspace(self.floor, 1, count)
        texts = [f"{share:.0%}" for share in shares]
        return list(map(Tick, self.y(shares), texts))


class Errors(NamedTuple):
    """A geocoder's errors, and the share of all rows that each stands for."""

    metres: Floats
    shares: Floats


class Plot(NamedTuple):
    """Each line's points by its name, and the ticks along the bottom."""

    frame: Frame
    lines: dict[str, list[tuple[float, float]]]
    ticks: list[Tick]


def curves(errors: dict[str, Errors], distances: Collection[float], frame: Frame) -> Plot:
    """The share of all rows within each distance, on a logarithmic axis."""
    first, last = _decades([own.metres for own in errors.values()], distances)
    metres = np.logspace(first, last, CURVE_POINTS)
    across = frame.x(np.linspace(0, 1, CURVE_POINTS))
    lines = {}
    for name, own in errors.items():
        steps = np.searchsorted(metres, own.metres)
        shares = np.bincount(steps, own.shares, CURVE_POINTS).cumsum(dtype=float)[:CURVE_POINTS]
        lines[name] = _points(across, frame.y(shares))

    powers = np.arange(first, last + 1)
    places = frame.x((powers - first) / (last - first))
    ticks = list(map(Tick, places, map(distance_text, 10.0**powers)))
    stride = int(np.ceil(TICK_WIDTH / (places[1] - places[0])))
    return Plot(frame, lines, ticks[::stride])


def trend(releases: list[str], shares: dict[str, Floats], width: int, height: int) -> Plot:
    """For each distance, the share of rows within it from release to release."""
    lowest = min(own.min() for own in shares.values())
    floor = min(np.floor(lowest * 5) / 5, 0.8)
    frame = Frame(width, height, floor)
    middles = (np.arange(len(releases)) + 0.5) / len(releases)
    across = frame.x(middles)
    lines = {name: _points(across, frame.y(own)) for name, own in shares.items()}
    return Plot(frame, lines, list(map(Tick, across, releases)))


def _decades(errors: Iterable[Floats], distances: Collection[float]) -> tuple[int, int]:
    """The powers of ten between which the errors and these distances lie."""
    pooled = np.concatenate(list(errors))
    placed = pooled[np.isfinite(pooled)]
    low, high = np.quantile(placed, (TRIMMED[0], 1 - TRIMMED[1]))
    shortest = max(1, min(low, *distances))
    longest = max(1, high, *distances)
    first = int(np.floor(np.log10(shortest)))
    last = int(np.ceil(np.log10(longest)))
    return first, max(last, first + 1)


def _points(across: Floats, up: Floats) -> list[tuple[float, float]]:
    return list(zip(across.tolist(), up.tolist(), strict=True))
