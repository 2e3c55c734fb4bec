"""Column names as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from geoconf.errors import GeoconfError, listed

AXES = (
    (("latitude", "lat"), ("longitude", "long", "lng", "lon")),
    (("northing", "north", "y", "n"), ("easting", "east", "x", "e")),
)
TRUE_WORDS = frozenset(
    {"true", "truth", "groundtruth", "gt", "gold", "correct", "expected", "reference", "ref", "actual"}
)
RESOLVED_WORDS = frozenset(
    {"resolved", "geocoded", "geocode", "geocoder", "predicted", "prediction", "pred", "result", "estimated"}
)
# Words that say nothing of which point a column holds.
NEUTRAL_WORDS = frozenset(
    {"geometry", "geom", "the", "wkt", "point", "location", "position", "coordinates", "coords", "coord",
     "latlon", "latlng", "latlong", "lonlat", "lnglat", "lat", "lon", "lng", "long", "deg", "degrees", "dd",
     "wgs", "84", "user", "input", "in"}
)  # fmt: skip

# The first that a file has is taken.
ROLE_NAMES = {
    "id": ("id", "user_id", "row_id", "record_id", "address_id", "query_id", "unique_id", "uid", "uuid"),
    "label": ("label", "address", "full_address", "input", "query", "adresse", "user_address", "name"),
    "locale": ("locale", "country_code", "country", "cc", "iso2", "user_country", "input_country"),
    "place_id": ("place_id", "resolved_id", "gazetteer_id", "geonameid", "geonames_id", "wof_id"),
    "place": ("place", "place_name", "resolved_place", "resolved_name"),
    "tier": ("tier", "match_type", "match_level", "location_type", "precision"),
    "score": ("score", "confidence"),
}


def words(name: str) -> list[str]:
    """
    >>> words("trueLat"), words("GOLD  LAT_2")
    (['true', 'lat'], ['gold', 'lat', '2'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


@lru_cache(maxsize=8192)
def squashed(name: str) -> str:
    return "".join(words(name))


def first_named(columns: Iterable[str], wanted: Iterable[str]) -> str | None:
    found = {squashed(column): column for column in reversed(list(columns))}
    return next((found[key] for key in map(squashed, wanted) if key and key in found), None)


def column_named(columns: Sequence[str], name: str, asked_by: str, source: str) -> str:
    """The column that a user means, in any case or spacing."""
    if name.strip() in columns:
        return name.strip()
    matches = [column for column in columns if squashed(column) == squashed(name) != ""]
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(name, columns, 1)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise GeoconfError(f"{asked_by}: {source} has no column {name}. {hint}It has: {listed(columns, 40)}.")


def axis_of(name: str) -> tuple[int, int, str] | None:
    """The family of axis names, 0 for north or 1 for east, and what else the name says.

    >>> axis_of("Gold Latitude"), axis_of("truelng"), axis_of("GEOMX"), axis_of("address")
    ((0, 0, 'gold'), (0, 1, 'true'), (1, 1, 'geom'), None)
    """
    parts = words(name)
    spellings = [(family, axis, word) for family, pair in enumerate(AXES) for axis in (0, 1) for word in pair[axis]]
    for family, axis, word in spellings:
        if word in parts:
            return family, axis, " ".join(part for part in parts if part != word)
    whole = "".join(parts)
    for family, axis, word in spellings:
        if word not in "ne" and (whole.endswith(word) or whole.startswith(word)):
            return family, axis, whole.removesuffix(word) if whole.endswith(word) else whole[len(word) :]
    return None


def point_pairs(columns: Iterable[str]) -> list[tuple[str, str]]:
    """Each north column with the east column whose name is otherwise the same."""
    sides: dict[tuple[int, str], tuple[list[str], list[str]]] = {}
    for column in columns:
        if found := axis_of(column):
            family, axis, rest = found
            sides.setdefault((family, rest), ([], []))[axis].append(column)
    return [pair for norths, easts in sides.values() for pair in zip(norths, easts, strict=False)]
