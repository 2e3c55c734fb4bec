"""Polygons that hold every point within a radius and none beyond 1.0025 × radius + 5 cm.

That is true with edges drawn straight in longitude and latitude, as a GIS draws them.
docs/methods.md gives the reasoning behind the margins.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints, owners_of, positions_within
from geoconf.geodesy.antimeridian import WORLD, cut_rings
from geoconf.geodesy.earth import NEARBY_M, Earth
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.outlines import fitted_outlines
from geoconf.geodesy.shapes import Shapes

VERTEX_MARGIN_M = 0.035
# No polygon reaches beyond this many radii.
OUTER_FACTOR = 1.0025
# Beyond these, no regular polygon follows a circle closely enough.
HIGHEST_LATITUDE = np.radians(89.99)
WIDEST_ARC = 0.4
BINARY_GRID = 2.0**36


@dataclass(frozen=True)
class _Regular:
    """A regular polygon, with the limits within which it is close enough to a geodesic circle."""

    sides: int
    # Vertices lie this many radii out, so that the edges between them stay outside the circle.
    vertex_factor: float
    most_bend: float
    largest_m: float

    def fits(self, earth: Earth, lat: Floats, radius: Floats) -> Bools:
        arc = radius / earth.equatorial_radius
        poleward = np.radians(np.abs(lat)) + arc
        # How much a straight lon/lat edge bends on the ground, against how much the circle bends.
        bend = arc * np.tan(poleward)
        clears_the_pole = poleward < HIGHEST_LATITUDE
        is_small = (arc < WIDEST_ARC) & (radius <= self.largest_m)
        return np.asarray(clears_the_pole & is_small & (bend < self.most_bend))


SMALL = _Regular(sides=48, vertex_factor=1.00235, most_bend=0.02, largest_m=NEARBY_M)
LARGE = _Regular(sides=64, vertex_factor=1.0022, most_bend=0.5, largest_m=np.inf)


def circles(earth: Earth, lat: Floats, lon: Floats, radius: Floats) -> Shapes:
    """Return a geodesic circle for each centre and radius in metres, split at the antimeridian."""
    is_small = SMALL.fits(earth, lat, radius)
    if is_small.all():
        return _regular(SMALL, earth, lat, lon, radius)
    is_large = LARGE.fits(earth, lat, radius) & ~is_small
    is_wide = ~is_small & ~is_large
    small = _regular(SMALL, earth, lat[is_small], lon[is_small], radius[is_small])
    large = _regular(LARGE, earth, lat[is_large], lon[is_large], radius[is_large])
    others = np.empty(len(lat), object)
    others[is_wide] = _wide(earth, lat[is_wide], lon[is_wide], radius[is_wide])
    # Only one form can be plain, so the rarer one becomes objects.
    if is_small.sum() < is_large.sum():
        others[is_small] = small.geometries()
        return _among(large, is_large, others)
    others[is_large] = large.geometries()
    return _among(small, is_small, others)


def _regular(form: _Regular, earth: Earth, lat: Floats, lon: Floats, radius: Floats) -> Shapes:
    rings = _rings(form, earth, lat, lon, radius)
    ring_lon = rings[..., 0]
    crosses = np.abs(ring_lon).max(axis=1, initial=0) > 180
    if not crosses.any():
        return Shapes("MultiPolygon", ~crosses, rings)
    return Shapes("MultiPolygon", ~crosses, rings[~crosses], cut_rings(rings[crosses]))


def _among(some: Shapes, where: Bools, others: Geometries) -> Shapes:
    """Return one column of shapes: `some` in the rows marked `where`, and `others` in the rest."""
    is_plain = np.zeros(len(where), bool)
    is_plain[where] = some.is_plain
    others = others.copy()
    others[where & ~is_plain] = some.others
    return Shapes("MultiPolygon", is_plain, some.plain, others[~is_plain])


def unions(earth: Earth, lat: Floats, lon: Floats, radius: Floats, sizes: Ints) -> Shapes:
    """Return unions of consecutive circles: of the first `sizes[0]`, of the next `sizes[1]`, and so on."""
    is_single = sizes == 1
    alone = np.repeat(is_single, sizes)
    shared = ~alone
    singles = circles(earth, lat[alone], lon[alone], radius[alone])
    members = circles(earth, lat[shared], lon[shared], radius[shared])

    others = np.empty(len(sizes), object)
    others[~is_single] = joined(members.geometries(), sizes[~is_single])
    return _among(singles, is_single, others)


def joined(members: Geometries, sizes: Ints) -> Geometries:
    """Return unions of consecutive shapes: of the first `sizes[0]`, of the next `sizes[1]`, and so on."""
    grid = np.full((len(sizes), sizes.max(initial=0)), None)
    grid[owners_of(sizes), positions_within(sizes)] = members
    return multipolygons(shapely.union_all(grid, axis=1))


def _rings(form: _Regular, earth: Earth, lat: Floats, lon: Floats, radius: Floats) -> Floats:
    """Closed anticlockwise rings. Only the east half is computed; the west is its mirror image."""
    north, east = _east_halves(form, earth, lat, radius)
    center_lon = lon[:, None]
    half = north.shape[1]
    backwards = slice(-2, None, -1)
    rings = np.empty((len(lat), form.sides + 1, 2))
    rings[:, :half, 0] = center_lon + east
    rings[:, :half, 1] = north
    rings[:, half:, 0] = center_lon - east[:, backwards]
    rings[:, half:, 1] = north[:, backwards]

    # Fewer decimals make smaller files; each step costs far less than the margin at its radius.
    steps_per_degree = np.select([radius >= 2000, radius >= 10], [1e6, 1e7], 1e9)
    grid = steps_per_degree.reshape(-1, 1, 1)
    # In place, as this is the largest array of an export.
    rings *= grid
    np.rint(rings, out=rings)
    rings /= grid
    return rings


def _east_halves(
    form: _Regular, earth: Earth, lat: Floats, radius: Floats
) -> tuple[Floats, Floats]:
    """Each vertex's latitude and degrees east of its centre, from south to north."""
    bearings = np.linspace(180, 0, form.sides // 2 + 1)
    reach = radius * form.vertex_factor + VERTEX_MARGIN_M
    reach = reach[:, None]
    start = lat[:, None]
    north, east = earth.travel_nearby(start, bearings, reach)
    is_far = radius > NEARBY_M
    if earth.flattening and is_far.any():
        north[is_far], east[is_far] = earth.travel(start[is_far], bearings, reach[is_far])
    east[:, 0] = 0
    east[:, -1] = 0
    return north, east


def _wide(earth: Earth, lat: Floats, lon: Floats, radius: Floats) -> Geometries:
    """Draw the circles that are near or over a pole, or too large for 64 straight edges."""
    shapes = np.full(len(lat), WORLD, object)
    has_edge = radius * OUTER_FACTOR < earth.farthest
    if has_edge.any():
        shapes[has_edge] = _outlined(earth, lat[has_edge], lon[has_edge], radius[has_edge])
    return multipolygons(shapes)


def _outlined(earth: Earth, lat: Floats, lon: Floats, radius: Floats) -> Geometries:
    east, north, owner = fitted_outlines(earth, lat, radius)
    # On a binary grid whole turns add exactly, so the two sides of a polar cap's seam coincide.
    x = _on_binary_grid(lon)[owner] + _on_binary_grid(east)
    copies = []
    for turn in (-360, 0, 360):
        rings = shapely.linearrings(x + turn, north, indices=owner)
        copies.append(shapely.polygons(rings))
    joined = shapely.union_all(copies, axis=0)
    return np.asarray(shapely.intersection(joined, WORLD))


def _on_binary_grid(degrees: Floats) -> Floats:
    return np.rint(degrees * BINARY_GRID) / BINARY_GRID
