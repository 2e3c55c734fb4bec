"""The content of scorecard.html, and the zoom at which it prints on one sheet of paper."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from geoconf.comparing.scorecard_page import charts
from geoconf.comparing.scorecard_page.charts import Errors, Frame, Plot
from geoconf.model.report import Cell
from geoconf.units import share_text
from geoconf.writing.web import rendering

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
PANEL_HEIGHT = 96
CHART_HEIGHT = 230
TREND_HEIGHT = 170
CAPTION_HEIGHT = 22
CHARACTERS_ACROSS = 105
FIGURES_WIDTH = 490
SHARE_WIDTH = 56
LETTER_WIDTH = 9
LONGEST_NAME_WIDTH = 180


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
        template = jinja2.Template(
            (FOLDER / "page.html").read_text("utf-8"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        page: str = template.render(
            sheet=self,
            has_panels=self._has_panels,
            curves=self._curves(),
            trend=self._trend() if self.are_releases else None,
            zoom=round(min(SHEET_WIDTH / self._width(), SHEET_HEIGHT / self._height()), 2),
            share_text=share_text,
            style=rendering.stylesheet(str(FOLDER / "scorecard.css")),
        )
        return page

    @property
    def _has_panels(self) -> bool:
        return len(self.rows) > MOST_IN_ONE_CHART

    def _curves(self) -> Plot:
        frame = Frame(WIDTH, CHART_HEIGHT)
        if self._has_panels:
            frame = Frame(WIDTH // PANELS_ACROSS, PANEL_HEIGHT)
        errors = {row.name: self.errors[row.name] for row in self.rows}
        return charts.curves(errors, self.distances.values(), frame)

    def _trend(self) -> Plot:
        by_distance = np.array([row.shares for row in self.rows]).T
        shares = dict(zip(self.distances, by_distance, strict=True))
        return charts.trend([row.name for row in self.rows], shares, WIDTH, TREND_HEIGHT)

    def _width(self) -> int:
        """Return the width of the charts or the table, whichever is wider, in CSS pixels."""
        longest = max(len(row.name) for row in self.rows)
        names = min(longest * LETTER_WIDTH, LONGEST_NAME_WIDTH)
        return max(WIDTH, names + len(self.distances) * SHARE_WIDTH + FIGURES_WIDTH)

    def _height(self) -> int:
        """Return an upper estimate of the page's height, since the page has no script to measure it."""
        verdicts = [" ".join(locale) for locale in self.locales]
        sentences = [self.title, self.scope, *self.reasons, *self.cautions, *self.notes, *verdicts]
        # A headline's letters are larger.
        n_lines = sum(map(_lines_of, sentences)) + 2 * sum(map(_lines_of, self.headlines))
        height = FIXED_HEIGHT + n_lines * LINE_HEIGHT + len(self.rows) * ROW_HEIGHT
        if self.locales:
            height += 2 * CAPTION_HEIGHT
        if self.are_releases:
            height += TREND_HEIGHT + 3 * CAPTION_HEIGHT
        if not self._has_panels:
            return height + CHART_HEIGHT + 2 * CAPTION_HEIGHT
        n_lines_of_panels = math.ceil(len(self.rows) / PANELS_ACROSS)
        return height + n_lines_of_panels * (PANEL_HEIGHT + CAPTION_HEIGHT)


def _lines_of(sentence: str) -> int:
    return math.ceil(len(sentence) / CHARACTERS_ACROSS)
