"""Which kind of region a run's options ask for."""

from geoconf.geodesy.earth import BY_NAME
from geoconf.options import Method
from geoconf.regions.circle import Circle
from geoconf.regions.region import Region
from geoconf.regions.union import Union


def region_for(method: Method) -> Region:
    """The region that this method's radii stand for."""
    earth = BY_NAME[method.earth]
    if method.candidates > 1:
        return Union(earth, method.candidates)
    return Circle(earth)
