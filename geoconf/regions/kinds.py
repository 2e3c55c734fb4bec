"""The kinds of region, and the choice of one for a run."""

from geoconf.errors import GeoconfError
from geoconf.options import Method
from geoconf.regions.circle import Circle
from geoconf.regions.cut import Cut
from geoconf.regions.region import Region
from geoconf.regions.union import Union
from geoconf.regions.widened import Widened
from geoconf.second_opinion.method import FLAG

# A run gets the first kind that its options ask for.
KINDS: tuple[type[Region], ...] = (Widened, Cut, Union, Circle)


def region_for(method: Method, has_boundaries: bool = False) -> Region:
    """Return the kind of region that these options ask for, before anything is fitted."""
    kind = next(kind for kind in KINDS if kind.is_asked_for(method, has_boundaries))
    return kind.of(method)


def refuse_rivals_of_second_opinion(method: Method, has_boundaries: bool) -> None:
    """Stop if a run with a second opinion also asks for another way to set each row's region."""
    rivals = {
        "--candidates": method.candidates > 1,
        "--boundaries": has_boundaries,
        "--adaptive": bool(method.adaptive),
    }
    for flag, is_given in rivals.items():
        if is_given:
            raise GeoconfError(
                f"{FLAG} cannot be combined with {flag}, since each sets a row's region in its own "
                "way. Leave one of them out."
            )
