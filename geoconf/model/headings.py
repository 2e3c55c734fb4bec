"""Match column names whatever their case and spacing, and pair up those of coordinates."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from geoconf.errors import GeoconfError, listed

# For degrees, then for grids: the words for north, and those for east.
AXES = (
    (("latitude", "lat"), ("longitude", "long", "lng", "lon")),
    (("northing", "north", "y"), ("easting", "east", "x")),
    # These pair only with each other, since `n` is so often a count.
    (("n",), ("e",)),
)
TRUE_WORDS = frozenset(
    {
        "true",
        "truth",
        "groundtruth",
        "gt",
        "gold",
        "correct",
        "expected",
        "reference",
        "ref",
        "actual",
    }
)
RESOLVED_WORDS = frozenset(
    {
        "resolved",
        "geocoded",
        "geocode",
        "geocoder",
        "predicted",
        "prediction",
        "pred",
        "result",
        "estimated",
    }
)
# Words that say nothing of which point a column holds.
NEUTRAL_WORDS = frozenset(
    {"geometry", "geom", "the", "wkt", "point", "location", "position", "coordinates", "coords", "coord",
     "latlon", "latlng", "latlong", "lonlat", "lnglat", "lat", "lon", "lng", "long", "deg", "degrees", "dd",
     "wgs", "84", "user", "input", "in"}
)  # fmt: skip

# The first that a file has is taken.
ROLE_NAMES = {
    "id": (
        "id",
        "user_id",
        "row_id",
        "record_id",
        "address_id",
        "query_id",
        "unique_id",
        "uid",
        "uuid",
    ),
    "label": (
        "label",
        "address",
        "full_address",
        "input",
        "query",
        "adresse",
        "user_address",
        "name",
    ),
    "locale": ("locale", "country_code", "country", "cc", "iso2", "user_country", "input_country"),
    "place_id": ("place_id", "resolved_id", "gazetteer_id", "geonameid", "geonames_id", "wof_id"),
    "place": ("place", "place_name", "resolved_place", "resolved_name"),
    "tier": ("tier", "match_type", "match_level", "location_type", "precision"),
    "score": ("score", "confidence"),
}


class AxisHeading(NamedTuple):
    """What the name of a coordinate's column says."""

    # Its place in `AXES`.
    family: int
    # 0 for north, 1 for east.
    axis: int
    rest: str


def words(name: str) -> list[str]:
    """Split a name into its words and numbers, in lower case.

    >>> words("trueLat"), words("GOLD  LAT_2")
    (['true', 'lat'], ['gold', 'lat', '2'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


@lru_cache(maxsize=8192)
def squashed(name: str) -> str:
    """Reduce a name to its letters and digits in lower case, for comparing names."""
    return "".join(words(name))


def first_named(columns: Iterable[str], wanted: Iterable[str]) -> str | None:
    """Return the column that has the earliest of the `wanted` names, in any case or spacing."""
    by_key: dict[str, str] = {}
    for column in columns:
        by_key.setdefault(squashed(column), column)
    for key in map(squashed, wanted):
        if key and key in by_key:
            return by_key[key]
    return None


def all_named(columns: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Return the columns that have any of the `wanted` names, in the order of those names."""
    found = [first_named(columns, [name]) for name in wanted]
    return list(dict.fromkeys(filter(None, found)))


def column_named(columns: Sequence[str], name: str, asked_by: str, source: str) -> str:
    """Return the column that a user means by `name`, in any case or spacing.

    If there is none, the error names the flag `asked_by` and the file `source`, and suggests the
    closest column.
    """
    if name.strip() in columns:
        return name.strip()
    key = squashed(name)
    matches = [column for column in columns if key and squashed(column) == key]
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(name, columns, 1)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise GeoconfError(f"{asked_by}: {source} has no column {name}. {hint}{on_offer(columns)}")


def are_values(columns: Sequence[str]) -> bool:
    """Whether these column names look like a row's values, as they do if a file has no header."""
    decimals = re.findall(r"\d[.,]\d{2,}", " ".join(columns))
    return len(decimals) >= 2 and not point_pairs(columns)


def on_offer(columns: Sequence[str]) -> str:
    """Return a sentence that lists the columns, or says that the file seems to have no header.

    >>> on_offer(["id", "y"]), on_offer(["7", "48.85", "2.35"])[:26]
    ('It has: id, y.', 'It seems to have no header')
    """
    if are_values(columns):
        return (
            "It seems to have no header, as its first row holds values. Add a row of column names."
        )
    return f"It has: {listed(columns, 40)}."


def axis_of(name: str) -> AxisHeading | None:
    """Return the axis that a column's name states and the rest of the name, or None.

    >>> axis_of("Gold Latitude")
    AxisHeading(family=0, axis=0, rest='gold')
    >>> axis_of("GEOMX")
    AxisHeading(family=1, axis=1, rest='geom')
    >>> axis_of("truelng").rest, axis_of("address")
    ('true', None)
    """
    parts = words(name)
    for family, axis, word in _axis_words():
        if word in parts:
            others = [part for part in parts if part != word]
            return AxisHeading(family, axis, " ".join(others))
    joined = "".join(parts)
    for family, axis, word in _axis_words():
        if word in ("n", "e"):
            continue  # too many names start or end with these
        if joined.endswith(word):
            return AxisHeading(family, axis, joined.removesuffix(word))
        if joined.startswith(word):
            return AxisHeading(family, axis, joined.removeprefix(word))
    return None


def point_pairs(columns: Iterable[str]) -> list[tuple[str, str]]:
    """Pair each north column with the east column whose name is otherwise the same."""
    alike: dict[tuple[int, str], tuple[list[str], list[str]]] = {}
    for column in columns:
        heading = axis_of(column)
        if heading:
            by_axis = alike.setdefault((heading.family, heading.rest), ([], []))
            by_axis[heading.axis].append(column)
    pairs: list[tuple[str, str]] = []
    for norths, easts in alike.values():
        pairs += zip(norths, easts, strict=False)
    return pairs


def _axis_words() -> Iterator[tuple[int, int, str]]:
    for family, axes in enumerate(AXES):
        for axis, spellings in enumerate(axes):
            for word in spellings:
                yield family, axis, word
