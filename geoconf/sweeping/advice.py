"""The flags of the audit that a sweep advises."""

import shlex
from fractions import Fraction

from geoconf.options import Method
from geoconf.sweeping.locales import Over
from geoconf.units import level_text, parse_share


def audit_flags(over: Over, method: Method) -> str:
    """`--bin`, and what an audit needs for the same counts: the flags that are not at their defaults."""
    words = ["--bin", f"{over.column}:B{over.suffix}"]
    defaults = _settings(Method.parse())
    for flag, value in _settings(method).items():
        if value != defaults[flag]:
            words += [flag, value]
    if method.flat:
        words.append("--flat")
    return shlex.join(words)


def _settings(method: Method) -> dict[str, str]:
    return {
        "--coverage": ",".join(map(_exact_text, method.levels)),
        "--confidence": _exact_text(method.confidence),
        "--calibration-fraction": _exact_text(method.calibration_fraction),
        "--seed": str(method.seed),
        "--earth": method.earth,
        "--candidates": str(method.candidates),
    }


def _exact_text(share: Fraction | None) -> str:
    """
    >>> _exact_text(Fraction("0.9")), _exact_text(Fraction(1, 3))
    ('90%', '1/3')
    """
    if share is None:
        return ""
    percent = level_text(share)
    if parse_share(percent, "") == share:
        return percent
    return str(share)
