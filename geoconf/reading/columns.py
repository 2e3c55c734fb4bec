"""Find the column that plays a role, and decide where each row's locale comes from.

The locale is the first of these that exists: a name that the user gave to the input, a column of
the input, a column of the truth file, and the file's name.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import ALL, INPUT, RESOLVED, TRUE
from geoconf.options import Reading
from geoconf.paths import is_database
from geoconf.reading import dialects
from geoconf.reading.checks.returned_country import follows_the_answer
from geoconf.reading.containers.table import RESPONSE, RESULT, Table
from geoconf.reading.dialects import Dialect
from geoconf.reading.points import Point, no_points

COUNTRY_NAMES = ("country", "countrycode", "cc", "iso2")


@dataclass(frozen=True)
class ColumnFinder:
    """Looks up a role's column in one table: by `--column`, by dialect, or by its heading."""

    table: Table
    reading: Reading
    dialect: Dialect

    @classmethod
    def of(cls, table: Table, reading: Reading) -> Self:
        """Make the finder for a table, recognising its geocoder if possible."""
        return cls(table, reading, dialects.recognise(table.columns))

    @cached_property
    def returned(self) -> set[str]:
        """The geocoder's own columns that look like the user's locale or true point."""
        return dialects.find_all(self.table.columns, self.dialect.returns)

    def by_user(self, role: str) -> str | None:
        """Return the column that the user named for this role with `--column`, if any."""
        name = self.reading.columns.get(role)
        if name is None:
            return None
        return headings.column_named(self.table.columns, name, "--column", self.table.name)

    def by_geocoder(self, role: str) -> str | None:
        """Return the column in which the recognised geocoder writes this role, if any."""
        return dialects.find(self.table.columns, self.dialect.roles.get(role, ""))

    def by_heading(self, role: str, but: Collection[str] = ()) -> str | None:
        """Return the user's own column that has one of the role's usual names, skipping `but`."""
        own = [name for name in self.table.columns if self._is_users_own(name) and name not in but]
        return headings.first_named(own, headings.ROLE_NAMES[role])

    def _is_users_own(self, column: str) -> bool:
        return column not in self.returned and not column.startswith((RESULT, RESPONSE))


class Named(NamedTuple):
    """A path or a frame, with the locale that the user gave it."""

    locale: str | None
    given: Any


def with_named_locales(inputs: Iterable[Any]) -> Iterator[Named]:
    """Flatten the inputs of `read`, and yield each with the locale that the user gave it.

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


def locale_column(finder: ColumnFinder, true: Point | None, resolved: Point | None) -> str | None:
    """Return the input's locale column, skipping any country that the geocoder returned."""
    stated = finder.by_user("locale") or finder.by_geocoder("locale")
    if stated:
        return stated
    returned: list[str] = []
    while column := finder.by_heading("locale", but=returned):
        if not _is_returned(finder.table.sample, column, true, resolved):
            return column
        returned.append(column)
    return None


def may_be_returned(column: str) -> bool:
    """Whether geocoders give this name to the country of their answer."""
    return headings.squashed(column) in COUNTRY_NAMES


def truth_locale_column(truth: Table) -> str | None:
    """Return a truth file's locale column, which serves the inputs that have none."""
    return headings.first_named(truth.columns, headings.ROLE_NAMES["locale"])


def default_locales(tables: Sequence[Table]) -> list[str]:
    """Return the locale that each input takes if nothing names one.

    A single input is `all`. Several take their file stems, or their paths where stems clash.
    """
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
    if "=" not in text or is_database(text) or Path(text).exists():
        return Named(None, text)
    locale, _, path = text.partition("=")
    if is_database(path):
        return Named(locale.strip() or None, path)
    sign_is_in_a_folder_name = os.sep in locale and not Path(path).exists()
    if sign_is_in_a_folder_name:
        return Named(None, text)
    return Named(locale.strip() or None, path)


def _stem(table: Table) -> str:
    if is_database(table.name):
        return Path(table.name).name
    if not table.paths:
        return ALL
    return Path(table.name.removesuffix(".gz")).stem
