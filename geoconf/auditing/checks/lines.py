"""What the checks share: which lines have placed rows, and their names in notices."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import RadiiLine
from geoconf.model.notice import Group, Locale, Notice, Words

MOST_NAMED = 20

has_placed_rows = pl.col("n_rows") > pl.col("n_abstained")


def name_of(line: RadiiLine, fitted: Fitted) -> Locale | Notice:
    """Return what a line is called in a notice: its locale, and its group if there are groups."""
    locale = Locale(line["locale"])
    if not fitted.method.grouped:
        return locale
    return Notice("group", "{locale} / {group}", locale=locale, group=Group(line["group_name"]))


def with_figure(locale: str, figure: str) -> Notice:
    """Return a locale with a formatted figure in brackets, like "FR (12 km)"."""
    return Notice("figure", "{locale} ({figure})", locale=Locale(locale), figure=Words(figure))
