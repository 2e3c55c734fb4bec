"""Any geometry as the one kind that geoconf keeps areas in: a MultiPolygon with the inside on its left."""

import numpy as np
import shapely
from shapely import GeometryType

from geoconf.arrays import Geometries, Ints


def multipolygons(shapes: Geometries) -> Geometries:
    """The polygons of each shape, without the stray lines and points that cutting can leave; None if it has none."""
    parts, owners = polygon_parts(shapes)
    gathered = np.full(len(shapes), None)
    if len(parts):
        shapely.multipolygons(shapely.orient_polygons(parts), indices=owners, out=gathered)
    return gathered


def polygon_parts(shapes: Geometries) -> tuple[Geometries, Ints]:
    """Every single polygon in the shapes, at any depth and in order, and the shape that it is from."""
    parts, owners = shapes, np.arange(len(shapes))
    while (has_parts := shapely.get_type_id(parts) > GeometryType.POLYGON).any():
        # shapely copies each part, so single shapes are not put through it.
        counts = np.where(has_parts, shapely.get_num_geometries(parts), 1)
        members = shapely.get_parts(parts[has_parts])
        parts, owners = np.repeat(parts, counts), np.repeat(owners, counts)
        parts[np.repeat(has_parts, counts)] = members
    is_polygon = shapely.get_type_id(parts) == GeometryType.POLYGON
    is_kept = is_polygon & ~shapely.is_empty(parts)
    return parts[is_kept], owners[is_kept]
