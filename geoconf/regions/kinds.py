"""The kinds of region, and the choice of one for a run."""

from geoconf.options import Method
from geoconf.regions.circle import Circle
from geoconf.regions.cut import Cut
from geoconf.regions.region import Region
from geoconf.regions.union import Union
from geoconf.regions.widened import Widened

# A run gets the first kind that its options ask for.
KINDS: tuple[type[Region], ...] = (Widened, Cut, Union, Circle)


def region_for(method: Method, has_boundaries: bool = False) -> Region:
    """Return the kind of region that these options ask for, before anything is fitted."""
    kind = next(kind for kind in KINDS if kind.is_asked_for(method, has_boundaries))
    return kind.of(method)
