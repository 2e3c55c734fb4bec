"""Which input columns may have their values shown in a shared file."""

from collections.abc import Iterable

from geoconf.model import headings
from geoconf.reading.read import Provenance

PLACE_WORDS = frozenset(
    {
        "country",
        "nation",
        "continent",
        "state",
        "province",
        "prov",
        "territory",
        "region",
        "subregion",
        "macroregion",
        "county",
        "district",
        "canton",
        "prefecture",
        "parish",
        "borough",
        "municipality",
        "commune",
        "city",
        "town",
        "village",
        "locality",
        "suburb",
        "neighborhood",
        "neighbourhood",
        "metro",
        "admin",
        "adm",
        "postcode",
        "postal",
        "zip",
        "zipcode",
        "fips",
        "nuts",
        "population",
        "pop",
        "density",
        "elevation",
        "timezone",
        "placetype",
        "urban",
        "rural",
        "countrycode",
        "statecode",
        "pays",
        "ville",
        "departement",
        "département",
        "région",
        "bundesland",
        "kreis",
        "stadt",
        "gemeinde",
        "plz",
        "gemeente",
        "provincie",
        "woonplaats",
        "provincia",
        "municipio",
        "ciudad",
        "estado",
        "comune",
        "regione",
    }
)
# A place-like name may hold these too, and no other word: `state_code` is one, and `email_state` is not.
QUALIFIERS = frozenset(
    {
        "name",
        "code",
        "abbr",
        "iso",
        "area",
        "level",
        "type",
        "class",
        "size",
        "total",
        "band",
        "prefix",
        "sector",
        "result",
        "response",
        "components",
        "properties",
        "geocodio",
        "input",
        "billing",
        "shipping",
        *headings.RESOLVED_WORDS,
        *headings.TRUE_WORDS,
    }
)


def shareable_columns(source: Provenance, anonymous: bool) -> frozenset[str]:
    """Return the columns whose values may be shown without being asked for in --map-columns.

    In an anonymous run these are the locale and the tier. Otherwise they also include the geocoder's
    score and place, the gazetteer's columns, and those named for a place. Ids and queries never are.
    """
    columns = columns_with_roles(source, ["locale", "tier"])
    if not anonymous:
        columns |= columns_with_roles(source, ["score", "place"]) | source.gazetteer_columns
        columns |= frozenset(filter(is_place_like, source.columns.types))
    return columns - columns_with_roles(source, ["id", "label"])


def columns_with_roles(source: Provenance, roles: Iterable[str]) -> frozenset[str]:
    """Return the input columns that have any of these roles."""
    return frozenset(column for role in roles for column in source.columns.roles.get(role, []))


def columns_named(source: Provenance, names: Iterable[str], flag: str) -> frozenset[str]:
    """Return the input columns that the user means by these names, which were given with `flag`."""
    return frozenset(column for name in names for column in source.columns.find(name, flag))


def is_place_like(column: str) -> bool:
    """Say whether a column's name has a word for a place, and otherwise only numbers and qualifiers.

    >>> [is_place_like(name) for name in ("State", "admin1_code", "email_state", "account_region_owner", "admin")]
    [True, True, False, False, False]
    """
    words = set(headings.words(column))
    numbers = {word for word in words if word.isdigit()}
    names_a_level = bool(numbers or words & {"area", "level"})
    if "admin" in words and not names_a_level:
        # That may be a person.
        return False
    telling = words - numbers - QUALIFIERS
    return bool(telling) and telling <= PLACE_WORDS
