"""Converting geometries to MultiPolygons with anticlockwise shells, as GeoJSON requires."""

import numpy as np
import shapely
from shapely import GeometryType

from geoconf.arrays import Geometries, Ints


def multipolygons(shapes: Geometries) -> Geometries:
    """Return each shape as a MultiPolygon without stray lines and points, or None if it has no area."""
    parts, owners = polygon_parts(shapes)
    gathered = np.full(len(shapes), None)
    if len(parts):
        shapely.multipolygons(shapely.orient_polygons(parts), indices=owners, out=gathered)
    return gathered


def polygon_parts(shapes: Geometries) -> tuple[Geometries, Ints]:
    """Return every polygon in the shapes, however deeply nested, and the position of its shape."""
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
