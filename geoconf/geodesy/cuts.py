"""Circles that are cut to a polygon, but for a smaller circle that is kept whole."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import shapely

from geoconf.arrays import Floats, Geometries, Ints
from geoconf.geodesy.circles import circles, multipolygons
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.polygons import Polygons

MOST_THREADS = 8


def cut_circles(
    earth: Earth,
    lat: Floats,
    lon: Floats,
    *,
    inner: Floats,
    outer: Floats,
    layer: Polygons,
    index: Ints,
    reach: Floats,
) -> Geometries:
    """MultiPolygons: each polygon `index` within `outer` metres of its point, and everything within `inner`.

    `reach` is at least the distance to the polygon's farthest point, and 0 where there is no polygon.
    """
    shapes = circles(earth, lat, lon, inner).geometries()
    sticks_out = (reach > inner) & (outer > inner)
    is_clipped = sticks_out & (reach > outer)

    pieces = layer.shapes[index]
    discs = circles(earth, lat[is_clipped], lon[is_clipped], outer[is_clipped]).geometries()
    pieces[is_clipped] = _clipped(discs, layer, index[is_clipped])

    is_swallowed = sticks_out.copy()
    is_swallowed[sticks_out] = layer.contain(index[sticks_out], shapes[sticks_out])
    shapes[is_swallowed] = pieces[is_swallowed]
    is_joined = sticks_out & ~is_swallowed
    shapes[is_joined] = _in_threads(shapely.union, pieces[is_joined], shapes[is_joined])
    shapes[sticks_out] = multipolygons(shapes[sticks_out])
    return shapes


def _clipped(discs: Geometries, layer: Polygons, index: Ints) -> Geometries:
    crosses = ~layer.contain(index, discs)
    overlaps = _in_threads(shapely.intersection, discs[crosses], layer.shapes[index[crosses]])
    has_strays = shapely.get_type_id(overlaps) == shapely.GeometryType.GEOMETRYCOLLECTION
    overlaps[has_strays] = multipolygons(overlaps[has_strays])
    discs[crosses] = overlaps
    return discs


def _in_threads(
    overlay: Callable[..., Geometries], one: Geometries, other: Geometries
) -> Geometries:
    """Overlays take most of the time, and shapely lets other threads run meanwhile."""
    n_threads = min(MOST_THREADS, os.cpu_count() or 1)
    with ThreadPoolExecutor(n_threads) as pool:
        parts = pool.map(overlay, np.array_split(one, n_threads), np.array_split(other, n_threads))
        return np.concatenate(list(parts))
