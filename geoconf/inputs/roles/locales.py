"""Where a row's locale comes from: the input's given name, a column, the truth file, or else the file's name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from geoconf.inputs.containers.table import Table
from geoconf.inputs.roles.clues import Clues
from geoconf.table import headings
from geoconf.table.fields import ALL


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


def locale_column(clues: Clues, has_named_locale: bool) -> str | None:
    """An input's column of locales. A locale that the user gave the whole input outranks it."""
    column = clues.by_user("locale") or clues.by_geocoder("locale") or clues.by_heading("locale")
    return None if has_named_locale else column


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
