"""Clipping a circle to a polygon, while a smaller circle round the same point is kept whole."""

from functools import partial

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints
from geoconf.geodesy.circles import circles
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.threads import in_parts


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
    """Return the part of polygon `index` within `outer` metres of each point, plus the `inner` circle.

    `reach` is at least the distance to the polygon's farthest point, and 0 where there is no polygon.
    """
    return in_parts(partial(_cut, earth, layer), lat, lon, inner, outer, index, reach)


def _cut(
    earth: Earth,
    layer: Polygons,
    lat: Floats,
    lon: Floats,
    inner: Floats,
    outer: Floats,
    index: Ints,
    reach: Floats,
) -> Geometries:
    shapes = circles(earth, lat, lon, inner).geometries()
    sticks_out = (reach > inner) & (outer > inner)
    is_swallowed = sticks_out.copy()
    is_swallowed[sticks_out] = layer.contain(index[sticks_out], shapes[sticks_out])

    pieces = layer.shapes[index]
    is_clipped = sticks_out & (reach > outer)
    discs = circles(earth, lat[is_clipped], lon[is_clipped], outer[is_clipped]).geometries()
    pieces[is_clipped] = _clipped(discs, layer, index[is_clipped], is_swallowed[is_clipped])

    shapes[is_swallowed] = pieces[is_swallowed]
    is_joined = sticks_out & ~is_swallowed
    shapes[is_joined] = shapely.union(pieces[is_joined], shapes[is_joined])
    is_new = is_clipped | is_joined
    shapes[is_new] = multipolygons(shapes[is_new])
    return shapes


def _clipped(discs: Geometries, layer: Polygons, index: Ints, may_fit: Bools) -> Geometries:
    crosses = ~layer.contain(np.where(may_fit, index, NOWHERE), discs)
    overlaps = shapely.intersection(discs[crosses], layer.shapes[index[crosses]])
    has_strays = shapely.get_type_id(overlaps) == shapely.GeometryType.GEOMETRYCOLLECTION
    overlaps[has_strays] = multipolygons(overlaps[has_strays])
    discs[crosses] = overlaps
    return discs
