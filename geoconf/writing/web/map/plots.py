"""Each locale's error distribution as SVG geometry, on one logarithmic axis."""

import math
from dataclasses import dataclass

import polars as pl

from geoconf.units import distance_text

BINS_PER_DECADE = 10
WIDTH = 360
HEIGHT = 24
MOST_RADII = 40
MOST_DECADES_ALL_TICKED = 7


@dataclass(frozen=True)
class Plots:
    """What panel.html draws under each locale's lines."""

    # Position and caption.
    ticks: list[tuple[float, str]]
    outlines: dict[str, str]
    # For each locale, the position and level of each radius.
    radii: dict[str, list[tuple[float, int]]]


@dataclass(frozen=True)
class _Axis:
    """A logarithmic axis, which runs from one power of ten metres to another."""

    first: int
    last: int

    def x(self, decades: float) -> float:
        """The position of a power of ten, or of the end that it lies beyond."""
        held = min(max(decades, self.first), self.last)
        share = (held - self.first) / (self.last - self.first)
        return round(share * WIDTH, 1)

    def ticks(self) -> list[tuple[float, str]]:
        """The position and caption of each power between the ends, or of every other one."""
        is_long = self.last - self.first > MOST_DECADES_ALL_TICKED
        decades = range(self.first + 1, self.last, 2 if is_long else 1)
        return [(self.x(decade), distance_text(10**decade)) for decade in decades]


def plots_of(errors: pl.DataFrame, radii: pl.DataFrame) -> Plots:
    """`errors` has locale, step and n; `radii` has locale, level_no and radius_m."""
    axis = _axis_for(errors)
    outlines = {}
    for (locale,), bins in errors.sort("step").group_by("locale"):
        outlines[locale] = _outline(bins, axis)
    return Plots(axis.ticks(), outlines, _marked_radii(radii, axis))


def _axis_for(errors: pl.DataFrame) -> _Axis:
    steps: list[int] = errors["step"].to_list() or [0]
    first = (min(steps) - 1) // BINS_PER_DECADE
    last = max(steps) // BINS_PER_DECADE + 1
    return _Axis(first, last)


def _outline(bins: pl.DataFrame, axis: _Axis) -> str:
    tallest = max(bins["n"])
    bars = []
    for step, n in bins.select("step", "n").iter_rows():
        left = axis.x((step - 1) / BINS_PER_DECADE)
        right = axis.x(step / BINS_PER_DECADE)
        height = round(n / tallest * (HEIGHT - 2))
        bars.append(f"M{left} {HEIGHT}v-{max(1, height)}H{right}V{HEIGHT}z")
    return "".join(bars)


def _marked_radii(radii: pl.DataFrame, axis: _Axis) -> dict[str, list[tuple[float, int]]]:
    shown = radii.drop_nulls().group_by("locale").head(MOST_RADII)
    marked: dict[str, list[tuple[float, int]]] = {}
    for locale, level, radius in shown.iter_rows():
        decades = math.log10(max(radius, 1))
        marked.setdefault(locale, []).append((axis.x(decades), level))
    return marked
