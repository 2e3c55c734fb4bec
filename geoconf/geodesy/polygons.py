"""A layer of polygons, and which of them holds a point."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from geoconf.arrays import Bools, Floats, Geometries, Ints, Words, scramble
from geoconf.geodesy.antimeridian import WORLD
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.reaches import hulls, reaches
from geoconf.geodesy.rings import Rings
from geoconf.threads import in_parts, in_threads

NOWHERE = -1
# Up to here, an index of a shape's edges saves no time, and takes five times the shape's memory.
MOST_UNINDEXED_VERTICES = 200
# Vertices are compared on a grid of about a metre. It is offset, so that no round number is on one of its lines.
CELLS_PER_DEGREE = 100_000
GRID_OFFSET = 1 / np.pi
# Every cut region repeats its polygon's outline, so the memory and the files that they take grow with this.
MOST_OUTLINE_VERTICES = 500
# The first tolerance that is tried in simplifying a polygon, as a share of its width.
FINEST_TOLERANCE = 1 / 2000

# GEOS builds a prepared shape's index on first use, which two threads must not do at once.
_prepared_lock = threading.Lock()


@dataclass(frozen=True, repr=False, eq=False)
class Polygons:
    """Valid MultiPolygons in longitude and latitude, cut at the antimeridian. Edges are straight in degrees.

    Their insides are on the left. They may overlap and leave gaps. A polygon holds the points on its edge.
    It can be pickled.
    """

    shapes: Geometries
    # No two are the same.
    names: tuple[str, ...]
    # What to call the layer in a message.
    source: str = "the layer"
    # How it was read, in a line.
    description: str = ""
    # The files that it came from, which are never written over.
    paths: tuple[Path, ...] = ()
    # The CRS in which the file's edges were taken as straight; None for degrees.
    drawn_in: str | None = None
    # The stated accuracy of the transform that brought it to WGS 84.
    datum_error_m: float = 0.0

    def __len__(self) -> int:
        return len(self.shapes)

    def __repr__(self) -> str:
        return f"<{len(self):,} polygons of {self.source}>"

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return state | {"shapes": shapely.to_wkb(self.shapes), "digest": self.digest}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, shapes=shapely.from_wkb(state["shapes"]))

    @cached_property
    def digest(self) -> str:
        """A hash of the names and edges, which does not depend on the order or winding of the rings."""
        digest = hashlib.sha256(json.dumps(self.names).encode())
        digest.update(in_parts(_edge_sums, self.shapes).astype("<u8").tobytes())
        return digest.hexdigest()

    @cached_property
    def tree(self) -> shapely.STRtree:
        """A spatial index of `shapes`."""
        return shapely.STRtree(self.shapes)

    @cached_property
    def outlined(self) -> "Polygons":
        """The layer with each very detailed polygon replaced by a simpler one that covers it."""
        detailed = np.flatnonzero(self._n_vertices > MOST_OUTLINE_VERTICES)
        if not len(detailed):
            return self
        shapes = self.shapes.copy()
        shapes[detailed] = multipolygons(np.array(in_threads(_outline, shapes[detailed])))
        return _Outlines(shapes, self.names, self.source, exact=self)

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """Return the polygon that holds each point: the smallest if several do, `NOWHERE` if none does."""
        # Neighbours in turn meet the same few shapes, which then stay in the processor's cache.
        order = np.argsort(np.round(lat, 1) * 3600 + lon)
        found = np.empty(len(lat), np.int64)
        found[order] = in_parts(self._locate, lat[order], lon[order])
        return found

    def holds(self, index: Ints, lat: Floats, lon: Floats) -> Bools:
        """Whether polygon `index[i]` holds point i. False for `NOWHERE` and for NaN."""
        return in_parts(self._holds, index, lat, lon)

    def contain(self, index: Ints, shapes: Geometries) -> Bools:
        """Whether polygon `index[i]` holds all of shape i, clear of its edge."""
        return self._asked(shapely.contains_properly, index, shapes)

    def meet(self, index: Ints, shapes: Geometries) -> Bools:
        """Whether polygon `index[i]` has a point in common with shape i."""
        return self._asked(shapely.intersects, index, shapes)

    def come_within(self, index: Ints, shapes: Geometries, degrees: float) -> Bools:
        """Whether polygon `index[i]` comes within this distance of shape i."""
        return self._asked(partial(shapely.dwithin, distance=degrees), index, shapes)

    def reach(self, earth: Earth, index: Ints, lat: Floats, lon: Floats) -> Floats:
        """Metres from each point to the farthest point of polygon `index[i]`; infinite for a huge polygon."""
        used, which = np.unique(index, return_inverse=True)
        return reaches(earth, self._hulls[used], which, lat, lon)

    def _asked(self, predicate: Callable[..., Bools], index: Ints, *about: NDArray[Any]) -> Bools:
        answers = np.zeros(len(index), bool)
        n_vertices = self._n_vertices[index]
        simple = np.flatnonzero((index != NOWHERE) & (n_vertices <= MOST_UNINDEXED_VERTICES))
        answers[simple] = predicate(self.shapes[index[simple]], *(each[simple] for each in about))
        intricate = np.flatnonzero((index != NOWHERE) & (n_vertices > MOST_UNINDEXED_VERTICES))
        with _prepared_lock:
            prepared = self._prepared[index[intricate]]
            answers[intricate] = predicate(prepared, *(each[intricate] for each in about))
        return answers

    @cached_property
    def _n_vertices(self) -> Ints:
        return np.asarray(shapely.get_num_coordinates(self.shapes))

    @cached_property
    def _prepared(self) -> "_OnDemand":
        return _OnDemand(_prepared_copies, self.shapes)

    @cached_property
    def _hulls(self) -> "_OnDemand":
        return _OnDemand(partial(in_parts, hulls), self.shapes)

    @cached_property
    def _areas(self) -> Floats:
        return _rough_areas(self.shapes)

    def _locate(self, lat: Floats, lon: Floats) -> Ints:
        point, polygon = self._in_boxes(lat, lon)
        is_held = self._holds(polygon, lat[point], lon[point])
        point, polygon = point[is_held], polygon[is_held]
        smallest_first = np.lexsort([polygon, self._areas[polygon]])
        located, firsts = np.unique(point[smallest_first], return_index=True)
        found = np.full(len(lat), NOWHERE)
        found[located] = polygon[smallest_first[firsts]]
        return found

    def _holds(self, index: Ints, lat: Floats, lon: Floats) -> Bools:
        is_held = self._asked(shapely.intersects_xy, index, lon, lat)
        seam = np.flatnonzero(np.abs(lon) == 180)
        if len(seam):
            is_held[seam] |= self._asked(shapely.intersects_xy, index[seam], -lon[seam], lat[seam])
        return is_held

    def _in_boxes(self, lat: Floats, lon: Floats) -> tuple[Ints, Ints]:
        """Return each pair of a point and a polygon whose bounding box holds it."""
        known = np.flatnonzero(np.isfinite(lat + lon))
        on_seam = np.flatnonzero(np.abs(lon) == 180)
        asked = np.concatenate([known, on_seam])
        x = np.concatenate([lon[known], -lon[on_seam]])
        point, polygon = self.tree.query(shapely.points(x, lat[asked]))
        return asked[point], polygon


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class _Outlines(Polygons):
    """Outlines overlap their neighbours a little, so the exact polygons say where a point is."""

    exact: Polygons

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        return self.exact.locate(lat, lon)


def _outline(shape: shapely.Geometry) -> shapely.Geometry:
    """Return a shape of at most `MOST_OUTLINE_VERTICES` that covers this one.

    It is simplified (Douglas and Peucker, 1973) and then buffered by a little over the tolerance,
    which is doubled until few enough vertices are left.
    """
    shape = shapely.normalize(shape)
    tolerance = np.sqrt(shape.area) * FINEST_TOLERANCE
    while True:
        simple = shape.simplify(tolerance)
        grown = simple.buffer(1.1 * tolerance, join_style="mitre", mitre_limit=2)
        outline = grown.intersection(WORLD)
        if shapely.get_num_coordinates(outline) <= MOST_OUTLINE_VERTICES and outline.covers(shape):
            return outline
        tolerance *= 2


class _OnDemand:
    """A cache of one value for each shape, computed on first use, since a run may need few of them."""

    def __init__(self, make: Callable[[Geometries], Geometries], shapes: Geometries) -> None:
        self._make = make
        self._shapes = shapes
        self._made = np.full(len(shapes), None)
        self._is_made = np.zeros(len(shapes), bool)

    def __getitem__(self, index: Ints) -> Geometries:
        new = np.unique(index[~self._is_made[index]])
        self._made[new] = self._make(self._shapes[new])
        self._is_made[new] = True
        return self._made[index]


def _prepared_copies(shapes: Geometries) -> Geometries:
    """Return prepared copies of the shapes. Other threads read the originals without the lock."""
    copies: Geometries = shapely.force_2d(shapes)
    shapely.prepare(copies)
    return copies


def order_by_position(shapes: Geometries) -> Ints:
    """Return an order of the shapes that does not depend on their order in the file."""
    middles = shapely.get_coordinates(shapely.centroid(shapes))
    x, y = _cells(middles).T
    return np.lexsort([_rough_areas(shapes), y, x])


def _rough_areas(shapes: Geometries) -> Floats:
    """Return areas in square degrees, rounded so that the order of the vertices cannot change them."""
    areas: Floats = shapely.area(shapes).astype(np.float32)
    return areas


def _cells(positions: Floats) -> Ints:
    return np.floor(positions * CELLS_PER_DEGREE + GRID_OFFSET).astype(np.int64)


def _edge_sums(shapes: Geometries) -> Words:
    """For each shape, the sum of a hash of each of its edges, taken in either direction."""
    rings = Rings.of(shapes)
    x, y = _cells(rings.positions).T
    vertices = scramble((x * 2**32 + y).view(np.uint64))
    following = np.roll(vertices, -1)
    edges = scramble(vertices + following)
    edges[vertices == following] = 0
    edges[rings.lasts] = 0
    sums = np.zeros(len(shapes), np.uint64)
    np.add.at(sums, rings.shape_of_ring, np.add.reduceat(edges, rings.firsts))
    return sums
