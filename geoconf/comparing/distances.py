"""The distances at which geocoders are judged: the user's, or round ones that suit the errors."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from geoconf.arrays import Floats
from geoconf.errors import GeoconfError
from geoconf.options import names_of
from geoconf.units import distance_text, parse_distance

Distances = str | float | Iterable[str | float]

MOST_DISTANCES = 8
FEWEST_BY_DEFAULT = 3
QUANTILES = (0.25, 0.5, 0.75, 0.9, 0.98)
# 1, 2, 5, 10, ... metres, to beyond the far side of the earth.
ROUND_METRES = np.outer(10.0 ** np.arange(9), (1, 2, 5)).ravel()


class Distance(NamedTuple):
    """A distance, with its spelling in a column's name and in a sentence."""

    metres: float
    typed: str
    text: str


def parsed(within: Distances) -> list[Distance]:
    """Read the distances of `--within`, and return them from the shortest, without repeats.

    >>> [distance.typed for distance in parsed("1 km, 20m, 1000m")]
    ['20m', '1km']
    """
    if isinstance(within, str):
        within = names_of(within)
    elif not isinstance(within, Iterable):
        within = [within]
    distances: dict[float, Distance] = {}
    for given in within:
        distance = _as_typed(given)
        distances.setdefault(distance.metres, distance)
    if not 1 <= len(distances) <= MOST_DISTANCES:
        raise GeoconfError(f"--within takes 1 to {MOST_DISTANCES} distances, like 20m,100m,1km.")
    return sorted(distances.values())


def suited_to(errors: Floats) -> list[Distance]:
    """Return default distances: `QUANTILES` of all runs' errors together, rounded up.

    The errors are pooled so that the choice favours no run.

    >>> [distance.typed for distance in suited_to(np.array([700.0, np.inf]))]
    ['1km', '2km', '5km']
    """
    placed = errors[np.isfinite(errors)]
    quantiles = np.zeros(1)
    if len(placed):
        quantiles = np.quantile(placed, QUANTILES, method="lower", overwrite_input=True)
    steps = np.unique(np.searchsorted(ROUND_METRES, quantiles)).tolist()
    while len(steps) < FEWEST_BY_DEFAULT:
        steps.append(steps[-1] + 1)
    texts = [distance_text(metres) for metres in ROUND_METRES[steps]]
    return [_as_typed(text.replace(",", "")) for text in texts]


def _as_typed(given: str | float) -> Distance:
    metres = parse_distance(given, "--within")
    typed = "".join(str(given).split())
    number = typed.lower().rstrip("kmift")
    unit = typed.lower().removeprefix(number) or "m"
    return Distance(metres, typed, f"{number} {unit}")
