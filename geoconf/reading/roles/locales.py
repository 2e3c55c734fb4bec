"""Where a row's locale comes from: the input's given name, a column, the truth file, or else the file's name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import ALL, INPUT, RESOLVED, TRUE
from geoconf.reading.checks.countries import follows_the_answer
from geoconf.reading.containers.table import Table
from geoconf.reading.roles.clues import Clues
from geoconf.reading.roles.points import Point, no_points

COUNTRY_NAMES = ("country", "countrycode", "cc", "iso2")


class Named(NamedTuple):
    """A path or a frame, with the locale that the user gave it."""

    locale: str | None
    given: Any


def with_named_locales(inputs: Iterable[Any]) -> Iterator[Named]:
    """Each input of what `read` takes.

    >>> [each.locale for each in with_named_locales(["FR=a.csv", ["b.csv", {"NL": "c.csv"}]])]
    ['FR', None, 'NL']
    """
    for given in inputs:
        if isinstance(given, Mapping):
            yield from map(Named._make, given.items())
        elif isinstance(given, list | tuple):
            yield from with_named_locales(given)
        elif isinstance(given, str):
            yield _named_path(given)
        else:
            yield Named(None, given)


def locale_column(clues: Clues, true: Point | None, resolved: Point | None) -> str | None:
    """An input's column of locales. A country that the cells show to be the geocoder's answer is passed over."""
    stated = clues.by_user("locale") or clues.by_geocoder("locale")
    if stated:
        return stated
    returned: list[str] = []
    while column := clues.by_heading("locale", but=returned):
        if not _is_returned(clues.table.sample, column, true, resolved):
            return column
        returned.append(column)
    return None


def may_be_returned(column: str) -> bool:
    """Whether geocoders give this name to the country of their answer."""
    return headings.squashed(column) in COUNTRY_NAMES


def truth_locale_column(truth: Table) -> str | None:
    """A truth file's column of locales, which serves the inputs that have none."""
    return headings.first_named(truth.columns, headings.ROLE_NAMES["locale"])


def default_locales(tables: Sequence[Table]) -> list[str]:
    """For inputs that name no locale: `all` for one, and for several their stems, or paths if those clash."""
    if len(tables) == 1:
        return [ALL]
    stems = [_stem(table) for table in tables]
    defaults = []
    for table, stem in zip(tables, stems, strict=True):
        clashes = stem != ALL and stems.count(stem) > 1
        defaults.append(table.name if clashes else stem)
    return defaults


def _is_returned(
    sample: pl.DataFrame, column: str, true: Point | None, resolved: Point | None
) -> bool:
    if resolved is None or not may_be_returned(column):
        return False
    rows = sample.select(locale=as_text(sample[INPUT + column]))
    is_sound = pl.col("absence").is_null() & pl.col("problem").is_null()
    for fields, point in ((TRUE, true), (RESOLVED, resolved)):
        points = point.read(sample) if point else no_points(len(sample))
        sound = points.select(pl.when(is_sound).then(pl.col("lat", "lon")))
        rows = rows.hstack(sound.rename({"lat": fields.lat, "lon": fields.lon}))
    return follows_the_answer(rows)


def _named_path(text: str) -> Named:
    if "=" not in text or Path(text).exists():
        return Named(None, text)
    locale, _, path = text.partition("=")
    sign_is_in_a_folder_name = os.sep in locale and not Path(path).exists()
    if sign_is_in_a_folder_name:
        return Named(None, text)
    return Named(locale.strip() or None, path)


def _stem(table: Table) -> str:
    if not table.paths:
        return ALL
    return Path(table.name.removesuffix(".gz")).stem
