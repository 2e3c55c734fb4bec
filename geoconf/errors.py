"""The exception for bad input, and helpers for its messages."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

LONGEST_NAME = 80


class GeoconfError(ValueError):
    """Bad input or usage. The message names the cause and the cure."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas for a message. After the first `most`, the rest are only counted.

    >>> listed("abcd", most=2)
    'a, b and 2 more'
    """
    texts = [str(name)[:LONGEST_NAME] for name in names]
    shown = ", ".join(texts[:most])
    n_more = len(texts) - most
    if n_more > 0:
        return f"{shown} and {n_more:,} more"
    return shown


def optional_module(name: str, extra: str) -> ModuleType:
    """Import a library that only one of geoconf's extras installs, or say how to get it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise GeoconfError(
            f"This needs {name}, which comes with geoconf's '{extra}' extra. "
            f'In geoconf\'s checkout, run: pip install ".[{extra}]"'
        ) from error
