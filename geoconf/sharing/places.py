"""Which columns describe a place, by their names."""

from geoconf.model import headings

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


def is_place_like(column: str) -> bool:
    """Whether its name holds a word for a place, and besides only numbers and qualifiers.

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
