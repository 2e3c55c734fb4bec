"""Which polygons of a layer each region touches. Arithmetic settles most pairs, and shapely the rest."""

from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints, owners_of, starts_of
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.geodesy.zoning.space import arcs, dot, vectors
from geoconf.threads import in_parts

N_DIRECTIONS = 16
# Allows for `arcs` on the ellipsoid.
SURELY_WITHIN = 0.995
# About a centimetre. A region that was cut to a boundary ends on an edge, where rounding alone
# would decide whether it touches the polygon beyond. Within this distance, it does.
TOUCH_DEGREES = 1e-7


class Regions(NamedTuple):
    """Shapes, each of which holds all the ground within `inner_m` of its pin."""

    shapes: Shapes
    # (longitude, latitude).
    pins: Floats
    inner_m: Floats
    # The polygon that holds each pin.
    homes: Ints


class Touching:
    """A layer, with each polygon's outermost vertex in every direction."""

    def __init__(self, earth: Earth, layer: Polygons, rim: Geometries) -> None:
        self._earth = earth
        self._layer = layer
        self._rim = shapely.STRtree(rim)
        bounds = shapely.bounds(layer.shapes)
        self._centers = (bounds[:, :2] + bounds[:, 2:]) / 2
        # Directions that are evenly spread on the ground settle the most pairs. Any would be correct.
        self._aspect = np.cos(np.radians(np.median(self._centers[:, 1])))
        angles = np.arange(N_DIRECTIONS) * 2 * np.pi / N_DIRECTIONS
        self._directions = np.column_stack([np.cos(angles) * self._aspect, np.sin(angles)])
        self._outermost = in_parts(partial(_outermost, self._directions), layer.shapes)

    @property
    def corners(self) -> Floats:
        """One vertex of each polygon."""
        return self._outermost[:, 0]

    def pairs(self, regions: Regions) -> tuple[Ints, Ints]:
        """Each region with each polygon that it touches, and with `NOWHERE` if it leaves the layer.

        A pair may be repeated.
        """
        parts, owner = _parts(regions.shapes)
        is_plain = regions.shapes.is_plain[owner]
        boxes = parts.copy()
        widened = shapely.bounds(parts[~is_plain]) + np.array([-1, -1, 1, 1]) * TOUCH_DEGREES
        boxes[~is_plain] = shapely.box(*widened.T)
        part, polygon = self._layer.tree.query(boxes)
        region = owner[part]
        direction = self._direction(polygon, regions.pins[region])
        vertex = self._outermost[polygon, direction]
        touches = self._is_inner(vertex, regions, region) | (polygon == regions.homes[region])
        reach = dot(vertex, self._directions[direction])
        is_apart = reach < self._near_sides(regions.shapes)[region, direction]

        unsure = np.flatnonzero(~touches & ~is_apart)
        touches[unsure] = self._layer.meet(polygon[unsure], parts[part[unsure]])
        near = np.flatnonzero(~touches & ~is_plain[part])
        touches[near] = self._layer.come_within(polygon[near], parts[part[near]], TOUCH_DEGREES)

        leaving = self._leaving(regions, parts, owner)
        outside = np.full(len(leaving), NOWHERE)
        return np.append(region[touches], leaving), np.append(polygon[touches], outside)

    def _direction(self, polygon: Ints, pins: Floats) -> Ints:
        """The direction in which each pin lies from a polygon."""
        east, north = (pins - self._centers[polygon]).T
        turns = np.arctan2(north, east * self._aspect) / (2 * np.pi)
        return np.asarray(np.rint(turns * N_DIRECTIONS).astype(np.int64) % N_DIRECTIONS)

    def _is_inner(self, vertex: Floats, regions: Regions, region: Ints) -> Bools:
        offset = vectors(self._earth, vertex) - vectors(self._earth, regions.pins)[region]
        metres = arcs(self._earth, np.sqrt(dot(offset, offset)))
        return np.asarray(metres < regions.inner_m[region] * SURELY_WITHIN)

    def _near_sides(self, shapes: Shapes) -> Floats:
        """Where each shape begins, along each direction. Unknown, and so -inf, for those that are not plain."""
        sides = np.full((len(shapes.is_plain), N_DIRECTIONS), -np.inf)
        along = self._directions @ shapes.plain.transpose(0, 2, 1)
        sides[shapes.is_plain] = along.min(axis=2, initial=np.inf)
        return sides

    def _leaving(self, regions: Regions, parts: Geometries, owner: Ints) -> Ints:
        """The regions that cross the layer's rim, or have a part that lies wholly beyond it."""
        is_outside = regions.homes[owner] == NOWHERE
        pinless = np.flatnonzero(~is_outside & ~regions.shapes.is_plain[owner])
        inner_points = shapely.point_on_surface(parts[pinless])
        lat, lon = shapely.get_y(inner_points), shapely.get_x(inner_points)
        is_outside[pinless] = self._layer.locate(lat, lon) == NOWHERE
        inside = np.flatnonzero(~is_outside)
        crossing, _ = self._rim.query(parts[inside], "intersects")
        is_outside[inside[crossing]] = True
        return np.asarray(owner[is_outside])


def _parts(shapes: Shapes) -> tuple[Geometries, Ints]:
    """Single polygons, whose boxes are tight, and the shape that each belongs to."""
    parts, owner = shapely.get_parts(shapes.others, return_index=True)
    owner = np.flatnonzero(~shapes.is_plain)[owner]
    if not shapes.is_plain.any():
        return parts, owner
    plain = shapely.polygons(shapes.plain)
    return np.append(plain, parts), np.append(np.flatnonzero(shapes.is_plain), owner)


def _outermost(directions: Floats, shapes: Geometries) -> Floats:
    """(polygons, directions, 2): the vertex that lies farthest in each direction."""
    positions = shapely.get_coordinates(shapes)
    sizes = shapely.get_num_coordinates(shapes)
    polygon = owners_of(sizes)
    outermost = np.empty((len(shapes), len(directions), 2))
    for number, direction in enumerate(directions):
        along = positions @ direction
        most = np.maximum.reduceat(along, starts_of(sizes))
        farthest = np.flatnonzero(along == np.repeat(most, sizes))
        outermost[polygon[farthest], number] = positions[farthest]
    return outermost
