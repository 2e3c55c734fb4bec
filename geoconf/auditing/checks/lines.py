"""What the checks share: which lines have placed rows, and their names in notices."""

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import RadiiLine
from geoconf.model.notice import Group, Locale, Notice, Words

MOST_NAMED = 20

has_placed_rows = pl.col("n_rows") > pl.col("n_abstained")


def name_of(line: RadiiLine, fitted: Fitted) -> Locale | Notice:
    """Return what a line is called in a notice: its locale, and its group if there are groups."""
    return _name(line["locale"], line["group_name"] if fitted.method.grouped else None)


def with_figure(locale: str, figure: str, group: str | None = None) -> Notice:
    """Return a locale, or a group of it, with a formatted figure in brackets, like "FR (12 km)"."""
    return Notice(
        "figure", "{locale} ({figure})", locale=_name(locale, group), figure=Words(figure)
    )


def _name(locale: str, group: str | None) -> Locale | Notice:
    if group is None:
        return Locale(locale)
    return Notice("group", "{locale} / {group}", locale=Locale(locale), group=Group(group))
