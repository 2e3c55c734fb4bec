"""Parsing and formatting distances and shares. The web pages' format.js formats them the same way."""

import math
import re
from fractions import Fraction

from geoconf.errors import GeoconfError

METRES_IN = {"": 1.0, "m": 1.0, "km": 1000.0, "mi": 1609.344, "ft": 0.3048}

Share = str | float | Fraction


def distance_text(metres: float | None) -> str:
    """Format a distance to three significant figures, or from 1,000 km in whole kilometres. None is
    infinite.

    >>> [distance_text(m) for m in (0, 4.62, 999.499, 999.7, 5490, 6_100_000, None)]
    ['0 m', '4.62 m', '999 m', '1 km', '5.49 km', '6,100 km', '∞']
    """
    if metres is None or not math.isfinite(metres):
        return "∞"
    if metres < 999.5:
        # Just under 999.5, rounding twice would reach a fourth figure.
        to_centimetres = min(round(metres, 2), 999)
        return f"{to_centimetres:.3g} m"
    kilometres = metres / 1000
    if metres < 999_500:
        return f"{kilometres:.3g} km"
    return f"{kilometres:,.0f} km"


def level_text(level: float | Fraction) -> str:
    """Format a coverage level as a percentage with all its digits, such as 97.5%."""
    return f"{float(level) * 100:.10g}%"


def share_text(share: float | None) -> str:
    """Format a share as a percentage with one decimal. Only exactly 0 and 1 read as 0% and 100%.

    >>> [share_text(s) for s in (0, 0.0001, 0.5, 0.9999, 1, None)]
    ['0%', '0.1%', '50.0%', '99.9%', '100%', '–']
    """
    if share is None:
        return "–"
    if share in (0, 1):
        return f"{share:.0%}"
    inside = min(max(share, 0.001), 0.999)
    return f"{inside:.1%}"


def counted(number: int, noun: str = "row") -> str:
    """Return a number with its noun, such as "1 row" or "1,200 rows"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def parse_distance(value: str | float, flag: str) -> float:
    """Return the metres in a distance like `10km`, `3mi` or `250`. `flag` names the option in the
    error message.
    """
    text = str(value).strip().lower()
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(m|km|mi|ft|)", text)
    if not match:
        raise GeoconfError(f"{flag} {value} is not a distance. Write it like 10km or 250m.")
    number, unit = match.groups()
    return float(number) * METRES_IN[unit]


def parse_share(value: Share, flag: str) -> Fraction:
    """Parse a share like 0.9, 90 or 90% as an exact fraction. A float's rounding could change a
    conformal rank.

    >>> parse_share(0.9, "") == parse_share("90", "") == parse_share("90 %", "") == Fraction(9, 10)
    True
    """
    text = str(value).strip()
    match = re.fullmatch(r"(\d+\.?\d*(?:e-\d\d?)?|\.\d+|\d+/[1-9]\d*)\s*(%?)", text)
    if not match or Fraction(match[1]) > 100:
        raise GeoconfError(f"{flag} {text} is not a share. Write it like 0.9, 90 or 90%.")
    if text == "1":
        raise GeoconfError(f"{flag} 1 could mean 1% or 100%. Write the percent sign.")
    number = Fraction(match[1])
    has_percent_sign = match[2] == "%"
    if has_percent_sign or number > 1:
        return number / 100
    return number


def parse_probability(value: Share, flag: str) -> Fraction:
    """Parse a share as `parse_share` does, and refuse 0 and anything above 99.9999%."""
    share = parse_share(value, flag)
    if not 0 < share <= Fraction("0.999999"):
        raise GeoconfError(
            f"{flag} {value} must lie above 0 and at most at 99.9999%, like 0.9 or 90%."
        )
    return share
