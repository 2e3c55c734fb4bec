"""Each locale's error distribution as SVG geometry, on one logarithmic axis."""

import math
from dataclasses import dataclass

import polars as pl

from geoconf.layers.tally import BINS_PER_DECADE
from geoconf.units import distance_text

WIDTH, HEIGHT = 360, 24
MOST_RADII = 40


@dataclass(frozen=True)
class Plots:
    # Position and caption.
    ticks: list[tuple[float, str]]
    outlines: dict[str, str]
    # For each locale, the position and level of each radius.
    radii: dict[str, list[tuple[float, int]]]


def plots_of(errors: pl.DataFrame, radii: pl.DataFrame) -> Plots:
    """`radii` has locale, level_no and radius_m."""
    steps: list[int] = errors["step"].to_list() or [0]
    first, last = (min(steps) - 1) // BINS_PER_DECADE, max(steps) // BINS_PER_DECADE + 1

    def x(decades: float) -> float:
        return round((min(max(decades, first), last) - first) / (last - first) * WIDTH, 1)

    outlines = {}
    for (locale,), bins in errors.sort("step").group_by("locale"):
        tallest = max(bins["n"])
        outlines[locale] = "".join(
            f"M{x((step - 1) / BINS_PER_DECADE)} {HEIGHT}v-{max(1, round(n / tallest * (HEIGHT - 2)))}"
            f"H{x(step / BINS_PER_DECADE)}V{HEIGHT}z"
            for step, n in bins.select("step", "n").iter_rows()
        )
    marked: dict[str, list[tuple[float, int]]] = {}
    for locale, level, radius in radii.drop_nulls().group_by("locale").head(MOST_RADII).iter_rows():
        marked.setdefault(locale, []).append((x(math.log10(max(radius, 1))), level))
    ticks = [(x(decade), distance_text(10**decade)) for decade in range(first + 1, last, 1 + (last - first > 7))]
    return Plots(ticks, outlines, marked)
