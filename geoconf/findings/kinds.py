"""The kinds of finding."""

from enum import StrEnum


class Kind(StrEnum):
    """What a finding is about."""

    ABSTENTIONS = "abstentions"
    MISSES = "misses"
    ABSTENTION_AREA = "abstention_area"
    MISS_AREA = "miss_area"
    OFF_CENTRE = "off_centre"
    NAMESAKE = "namesake"
    FALLBACK = "fallback"
    STARVED = "starved"
    LOOSELY_KNOWN = "loosely_known"
