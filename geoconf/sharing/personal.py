"""Values that belong to a person or a home."""

import re

EMAIL = r"[^\s@(),;:\"]+@[^\s@(),;:\"]*\w"
_STREET = (
    r"\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|court|boulevard|blvd|rue|chemin|via|calle|avenida|rua|"
    r"ulica|apt|flat|box)\b|(?:stra(?:ss|ß)e|str|straat|weg|laan|gracht|plein|platz|gasse|gatan|vej|veien|katu)\b"
)
_FULL_POSTCODE = (
    r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|\d{4} ?[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4})\b"
)
_ADDRESS = rf"^\d{{1,5}}[a-z]?,? \w*[^\W\d].* |\d.*(?:{_STREET})|(?:{_STREET}).*\d|\d[a-z]?, \D|{_FULL_POSTCODE}"
_DWELLING = r"\b(?:house|cottage|farm|villa|building|apartment|suite|close|terrace|crescent)\b"
# A house may have a name and no number. It then takes a street or a town after it to be found.
_NAMED_HOUSE = rf"(?:{_STREET}|{_DWELLING}).*,.*,|,.*(?:{_STREET}|{_DWELLING}).*,|{_DWELLING},"
# Whatever its column is called, such a value is a person's or a home's.
PERSONAL = f"(?i){EMAIL}|{_ADDRESS}|{_NAMED_HOUSE}"


def is_personal(value: str) -> bool:
    """Whether it holds an email address, a street address or a full postcode.

    >>> [is_personal(value) for value in ("12 Elm Street", "SW19 5AE", "SW19", "Alaska")]
    [True, True, False, False]
    >>> [is_personal(value) for value in ("Rose Cottage, Mill Lane, Ambridge", "St Louis, Missouri")]
    [True, False]
    """
    return re.search(PERSONAL, value) is not None
