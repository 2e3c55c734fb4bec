"""An upper bound on the distance from a point in a polygon to that polygon's farthest point."""

import numpy as np
import shapely

from geoconf.arrays import Floats, Geometries, Ints, owners_of, positions_within, starts_of
from geoconf.geodesy.earth import Earth

# An edge of this length, straight in longitude and latitude, bends away from its ends by less than the margin.
EDGE_DEGREES = 0.1
MARGIN_M = 10.0
# A wider polygon might hold the antipode, where distance peaks away from any edge.
WIDEST_DEGREES = 80.0
GREENWICH = shapely.LineString([(0, -90), (0, 90)])
PAIRS_AT_ONCE = 100_000


def reaches(earth: Earth, rings: Geometries, which: Ints, lat: Floats, lon: Floats) -> Floats:
    """Metres from each point to the farthest point of `rings[which]`, which are from `hulls`."""
    is_bounded = ~shapely.is_missing(rings)[which]
    corners = shapely.get_coordinates(rings)
    corners = _unit_vectors(corners[:, 1], corners[:, 0])
    sizes = shapely.get_num_coordinates(rings).astype(np.int64)
    starts = starts_of(sizes)

    points = _unit_vectors(lat, lon)
    arcs = np.full(len(which), np.inf)
    bounded = np.flatnonzero(is_bounded)
    n_pairs = sizes[which].sum()
    for rows in np.array_split(bounded, 1 + n_pairs // PAIRS_AT_ONCE):
        own = which[rows]
        arcs[rows] = _widest_arcs(points[rows], corners, starts[own], sizes[own])
    # No curve on the ellipsoid is flatter than at its poles.
    flattest = earth.equatorial_radius / (1 - earth.flattening)
    return np.asarray(np.ceil(arcs * flattest + MARGIN_M))


def hulls(polygons: Geometries) -> Geometries:
    """Return each shape's convex hull as a ring of short edges, or None if the shape is too wide."""
    convex = shapely.convex_hull(polygons)
    is_wide = _extent(convex) > WIDEST_DEGREES
    wraps = is_wide.copy()
    wraps[is_wide] = ~shapely.intersects(polygons[is_wide], GREENWICH)
    convex[wraps] = shapely.convex_hull(shapely.transform(polygons[wraps], _eastwards))
    convex[_extent(convex) > WIDEST_DEGREES] = None
    return np.asarray(shapely.segmentize(shapely.get_exterior_ring(convex), EDGE_DEGREES))


def _extent(shapes: Geometries) -> Floats:
    west, south, east, north = shapely.bounds(shapes).T
    return np.asarray(np.maximum(east - west, north - south))


def _eastwards(points: Floats) -> Floats:
    """Shift longitudes so that a shape that is split at the antimeridian is in one piece."""
    lon, lat = points.T
    return np.column_stack([np.where(lon < 0, lon + 360, lon), lat])


def _unit_vectors(lat: Floats, lon: Floats) -> Floats:
    lat, lon = np.radians(lat), np.radians(lon)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _widest_arcs(points: Floats, corners: Floats, starts: Ints, sizes: Ints) -> Floats:
    """Return the angle in radians from each point to the farthest corner of its own ring."""
    owners = owners_of(sizes)
    gaps = corners[starts[owners] + positions_within(sizes)] - points[owners]
    squared = np.einsum("ij,ij->i", gaps, gaps)
    chords = np.sqrt(np.maximum.reduceat(squared, starts_of(sizes)))
    return np.asarray(2 * np.arcsin(chords / 2))
