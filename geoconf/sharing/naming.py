"""An argument that the scorecard passes to `aliases_of`."""

from typing import NamedTuple


class Naming(NamedTuple):
    """Sets of input columns. `aliases_of` does not read them."""

    asked: frozenset[str]
    harmless: frozenset[str]
    places: frozenset[str]
