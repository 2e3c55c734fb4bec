"""The content of scorecard.html, and the zoom at which it prints on one sheet of paper."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geoconf.model.report import Cell
from geoconf.units import share_text
from geoconf.writing.web import rendering
from geoconf.writing.web.sheet import charts
from geoconf.writing.web.sheet.charts import Errors, Plot

FOLDER = Path(__file__).parent
# More curves than this cannot be told apart in one chart, so each gets its own.
MOST_IN_ONE_CHART = 6
PANELS_ACROSS = 5
WIDTH = 850
# In CSS pixels: what fits on both A4 and Letter, and what each part of the page takes at most.
SHEET_WIDTH = 715
SHEET_HEIGHT = 970
FIXED_HEIGHT = 225
LINE_HEIGHT = 19
ROW_HEIGHT = 21
PANEL_HEIGHT = 72
CHART_HEIGHT = 206
TREND_HEIGHT = 146
AXIS_HEIGHT = 26
CAPTION_HEIGHT = 22
CHARACTERS_ACROSS = 105
FIGURES_WIDTH = 490
SHARE_WIDTH = 56
LETTER_WIDTH = 9
LONGEST_NAME_WIDTH = 180
# What fits on a line of a wrapped name, and along an axis on a phone.
NAME_CHARACTERS = 21
AXIS_CHARACTERS = 44


class Row(NamedTuple):
    """A geocoder's line of the table."""

    rank: str
    name: str
    # At each distance: the share of rows within it, and whether no other geocoder is clearly ahead.
    shares: list[float]
    leads: list[bool]
    figures: list[Cell]


class Locale(NamedTuple):
    """A locale's verdict."""

    name: str
    size: str
    verdict: str


@dataclass(frozen=True)
class Sheet:
    """The page's content. Of the rows it shows only shares and distances."""

    title: str
    scope: str
    headlines: list[str]
    reasons: list[str]
    cautions: list[str]
    # On how the inputs were read.
    notes: list[str]
    # In metres, by their text.
    distances: dict[str, float]
    # Those of each row's `figures`.
    headers: list[str]
    rows: list[Row]
    errors: dict[str, Errors]
    locales: list[Locale]
    n_locales: int
    key: str
    are_releases: bool

    def html(self) -> str:
        """Return the whole page, with every value escaped."""
        return rendering.rendered(
            "page.html",
            FOLDER,
            sheet=self,
            has_panels=self._has_panels,
            curves=self._curves(),
            trend=self._trend() if self.are_releases else None,
            numbered=self._numbered_releases(),
            heights={"chart": CHART_HEIGHT, "panel": PANEL_HEIGHT, "trend": TREND_HEIGHT},
            zoom=round(min(SHEET_WIDTH / self._width(), SHEET_HEIGHT / self._height()), 2),
            share_text=share_text,
            style=rendering.stylesheet("sheet/sheet.css"),
        )

    @property
    def _has_panels(self) -> bool:
        return len(self.rows) > MOST_IN_ONE_CHART

    def _curves(self) -> Plot:
        errors = {row.name: self.errors[row.name] for row in self.rows}
        return charts.curves(errors, self.distances.values())

    def _trend(self) -> Plot:
        by_distance = np.array([row.shares for row in self.rows]).T
        shares = dict(zip(self.distances, by_distance, strict=True))
        labels = [row.name for row in self.rows]
        if self._numbered_releases():
            labels = [str(number) for number in range(1, len(labels) + 1)]
        return charts.trend(labels, shares)

    def _numbered_releases(self) -> str:
        """The key to the trend's axis, if the releases' names are too long for it on a phone."""
        names = [row.name for row in self.rows]
        if not self.are_releases or max(map(len, names)) * len(names) <= AXIS_CHARACTERS:
            return ""
        return " · ".join(f"{number}: {name}" for number, name in enumerate(names, 1))

    def _width(self) -> int:
        """Return the width of the charts or the table, whichever is wider, in CSS pixels."""
        longest = max(len(row.name) for row in self.rows)
        names = min(longest * LETTER_WIDTH, LONGEST_NAME_WIDTH)
        return max(WIDTH, names + len(self.distances) * SHARE_WIDTH + FIGURES_WIDTH)

    def _height(self) -> int:
        """Return an upper estimate of the page's height, since the page has no script to measure it."""
        verdicts = [" ".join(locale) for locale in self.locales]
        sentences = [self.title, self.scope, *self.reasons, *self.cautions, *self.notes, *verdicts]
        sentences.append(self._numbered_releases())
        # A headline's letters are larger.
        n_lines = sum(map(_lines_of, sentences)) + 2 * sum(map(_lines_of, self.headlines))
        name_lines = [math.ceil(len(row.name) / NAME_CHARACTERS) for row in self.rows]
        height = FIXED_HEIGHT + n_lines * LINE_HEIGHT + sum(name_lines) * ROW_HEIGHT
        if self.locales:
            height += 2 * CAPTION_HEIGHT
        if self.are_releases:
            height += TREND_HEIGHT + AXIS_HEIGHT + 3 * CAPTION_HEIGHT
        if not self._has_panels:
            return height + CHART_HEIGHT + AXIS_HEIGHT + max(2, *name_lines) * CAPTION_HEIGHT
        n_lines_of_panels = math.ceil(len(self.rows) / PANELS_ACROSS)
        return height + n_lines_of_panels * (
            PANEL_HEIGHT + AXIS_HEIGHT + max(name_lines) * CAPTION_HEIGHT
        )


def _lines_of(sentence: str) -> int:
    return math.ceil(len(sentence) / CHARACTERS_ACROSS)
