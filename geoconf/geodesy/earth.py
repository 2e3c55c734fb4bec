"""Distances on the sphere and on the WGS 84 ellipsoid. A run uses one for both scores and shapes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from geoconf.arrays import Floats
from geoconf.threads import in_parts

if TYPE_CHECKING:
    import pyproj

NEARBY_M = 50_000
NEAR_ANTIPODE = 0.9999
# So few that the arrays in between stay in the processor's cache.
PAIRS_AT_ONCE = 30_000


@dataclass(frozen=True)
class Earth:
    """A sphere or an ellipsoid. Angles are in degrees, and lengths in metres."""

    equatorial_radius: float
    flattening: float
    # The longest distance between any two points.
    farthest: float

    @property
    def geod(self) -> "pyproj.Geod":
        """The same earth for pyproj, which is imported late because most runs need none of it."""
        import pyproj

        return pyproj.Geod(a=self.equatorial_radius, f=self.flattening)

    @property
    def eccentricity_squared(self) -> float:
        """The square of the first eccentricity, which is 0 for a sphere."""
        return self.flattening * (2 - self.flattening)

    @property
    def shortest_geodesics_end(self) -> float:
        """Past this length, a geodesic may no longer be the shortest way to where it ends."""
        return np.pi * self.equatorial_radius * (1 - self.flattening)

    def distance(self, lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> Floats:
        """Return the geodesic distance in metres, by the haversine formula or by pyproj; NaN if unknown."""
        ends = np.broadcast_arrays(lat1, lon1, lat2, lon2)
        if ends[0].size <= PAIRS_AT_ONCE:
            return self._distance(*ends)
        return in_parts(self._distance, *ends, part_length=PAIRS_AT_ONCE)

    def _distance(self, lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> Floats:
        if self.flattening:
            _, _, metres = self.geod.inv(lon1, lat1, lon2, lat2)
            return np.asarray(metres)
        cos_lat1 = np.cos(np.radians(lat1))
        cos_lat2 = np.cos(np.radians(lat2))
        north = _haversine(lat2 - lat1)
        east = _haversine(lon2 - lon1) * cos_lat1 * cos_lat2
        haversine = np.minimum(north + east, 1)
        half_arc = np.arcsin(np.sqrt(haversine))
        metres = 2 * self.equatorial_radius * half_arc
        # The haversine loses decimetres at the antipode, so those few pairs are measured from there.
        far = np.flatnonzero(haversine > NEAR_ANTIPODE)
        if far.size:
            antipode_lat = -lat2[far]
            antipode_lon = lon2[far] + 180
            to_antipode = self.distance(lat1[far], lon1[far], antipode_lat, antipode_lon)
            metres[far] = self.farthest - to_antipode
        return np.asarray(metres)

    def travel(self, lat: Floats, bearing: Floats, metres: Floats) -> tuple[Floats, Floats]:
        """Solve the direct geodesic problem: return the latitude reached and the degrees gone east."""
        lat, bearing, metres = np.broadcast_arrays(lat, bearing, metres)
        east, reached, _ = self.geod.fwd(np.zeros(lat.shape), lat, bearing, metres)
        return reached, east

    def travel_nearby(self, lat: Floats, bearing: Floats, metres: Floats) -> tuple[Floats, Floats]:
        """A faster `travel`: exact on the sphere, and within 0.01% up to `NEARBY_M` on the ellipsoid.

        It walks on the sphere that touches the ellipsoid along the start's parallel.
        """
        sin_lat = np.sin(np.radians(lat))
        cos_lat = np.cos(np.radians(lat))
        heading = np.radians(bearing)
        shrink = 1 - self.eccentricity_squared * sin_lat**2
        arc = metres * np.sqrt(shrink) / self.equatorial_radius
        sin_arc = np.sin(arc)
        cos_arc = np.cos(arc)

        # The end of the walk, as a unit vector from the earth's centre.
        northward = sin_arc * np.cos(heading)
        x = cos_lat * cos_arc - sin_lat * northward
        y = sin_arc * np.sin(heading)
        z = sin_lat * cos_arc + cos_lat * northward

        gone_north = _latitude(x, y, z) - lat
        # Along its meridian, the ellipsoid curves more tightly than that sphere.
        stretch = shrink / (1 - self.eccentricity_squared)
        return lat + gone_north * stretch, np.degrees(np.arctan2(y, x))


SPHERE = Earth(6_371_008.8, 0.0, farthest=np.pi * 6_371_008.8)
WGS84 = Earth(6_378_137.0, 1 / 298.257223563, farthest=20_003_931.459)
BY_NAME = {"sphere": SPHERE, "wgs84": WGS84}


def wrapped(lon: Floats) -> Floats:
    """Longitudes brought within ±180. Those already there keep every bit.

    >>> wrapped(np.array([181.0, 180.0, -190.0])).tolist()
    [-179.0, 180.0, 170.0]
    """
    return lon - 360 * np.round(lon / 360)


def _latitude(x: Floats, y: Floats, z: Floats) -> Floats:
    from_axis = np.sqrt(x * x + y * y)
    return np.degrees(np.arctan2(z, from_axis))


def _haversine(degrees: Floats) -> Floats:
    return np.sin(np.radians(degrees) / 2) ** 2
