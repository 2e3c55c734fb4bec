"""Whether a column's name says that it holds towns, or places of any size."""

import re

from geoconf.model import headings

TOWN_WORD = re.compile(
    "city|town|village|locality|municipality|commune|ville|stadt|ort|ortschafts?|gemeinde|gemeente|woonplaats"
    "|ciudad|municipio|comune"
)
PLACE_WORD = re.compile(
    f"{TOWN_WORD.pattern}|suburb|borough|neighbou?rhood|district|county|state|province|region|canton|prefecture"
    r"|territory|country|admin\d?|adm\d|postcode|postal|postalcode|zip|zipcode|plz|departement|bundesland|provincia"
)
# Words that may go with those. Any other makes the column something else: `city_size`, `state_of_repair`.
FILLER_WORD = re.compile(
    r"name|code|id|iso|abbr|input|address|addr|true|expected|resolved|home|us|\d+"
)


def is_place_name(column: str) -> bool:
    """Whether every word of it that says anything is one for a place.

    >>> [is_place_name(name) for name in ("City", "state_code", "town_colour", "code")]
    [True, True, False, False]
    """
    words = _telling_words(column)
    return bool(words) and all(PLACE_WORD.fullmatch(word) for word in words)


def is_town_name(column: str) -> bool:
    """Whether its one word that says anything is one for a town.

    >>> [is_town_name(name) for name in ("input_city", "state", "city_district")]
    [True, False, False]
    """
    words = _telling_words(column)
    return len(words) == 1 and bool(TOWN_WORD.fullmatch(words[0]))


def _telling_words(column: str) -> list[str]:
    return [word for word in headings.words(column) if not FILLER_WORD.fullmatch(word)]
