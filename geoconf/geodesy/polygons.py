"""A layer of polygons, and which of them holds a point."""

import hashlib
import json
import threading
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints, Words, scramble
from geoconf.geodesy.rings import Rings
from geoconf.threads import in_parts

NOWHERE = -1
POINTS_AT_ONCE = 250_000
# Vertices are compared on a grid of about a metre. It is offset, so that no round number is on one of its lines.
CELLS_PER_DEGREE = 100_000
GRID_OFFSET = 1 / np.pi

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
    notices: tuple[str, ...] = ()
    # The files that it came from, which are never written over.
    paths: tuple[Path, ...] = ()
    # The CRS in which the file's edges were taken as straight; None for degrees.
    drawn_in: str | None = None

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
        """The same for the same names and edges, however a file orders and winds the rings."""
        digest = hashlib.sha256(json.dumps(self.names).encode())
        digest.update(in_parts(_edge_sums, self.shapes).astype("<u8").tobytes())
        return digest.hexdigest()

    @cached_property
    def tree(self) -> shapely.STRtree:
        """A spatial index of `shapes`."""
        return shapely.STRtree(self.shapes)

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The polygon that holds each point: the smallest of several, and `NOWHERE` for none or for NaN."""
        found = np.full(len(lat), NOWHERE)
        # Neighbours in turn meet the same few shapes, which then stay in the processor's cache.
        order = np.argsort(np.round(lat, 1) * 3600 + lon)
        for start in range(0, len(lat), POINTS_AT_ONCE):
            some = order[start : start + POINTS_AT_ONCE]
            found[some] = self._locate(lat[some], lon[some])
        return found

    def holds(self, index: Ints, lat: Floats, lon: Floats) -> Bools:
        """Whether polygon `index[i]` holds point i. False for `NOWHERE` and for NaN."""
        on_seam = np.abs(lon) == 180
        with _prepared_lock:
            shapes = self._prepared(index)
            is_held: Bools = shapely.intersects_xy(shapes, lon, lat)
            is_held[on_seam] |= shapely.intersects_xy(shapes[on_seam], -lon[on_seam], lat[on_seam])
        return is_held

    def contain(self, index: Ints, shapes: Geometries) -> Bools:
        """Whether polygon `index[i]` holds all of shape i, clear of its edge."""
        with _prepared_lock:
            is_held: Bools = shapely.contains_properly(self._prepared(index), shapes)
        return is_held

    def meet(self, index: Ints, shapes: Geometries) -> Bools:
        """Whether polygon `index[i]` has a point in common with shape i."""
        with _prepared_lock:
            is_met: Bools = shapely.intersects(self._prepared(index), shapes)
        return is_met

    @cached_property
    def _copies(self) -> Geometries:
        """Prepared copies of the shapes that have been asked for. The last, for `NOWHERE`, stays None."""
        return np.full(len(self) + 1, None)

    def _prepared(self, index: Ints) -> Geometries:
        copies = self._copies
        is_wanted = np.zeros(len(copies), bool)
        is_wanted[index] = True
        is_new = is_wanted & shapely.is_missing(copies)
        new = np.flatnonzero(is_new[:-1])
        copies[new] = shapely.force_2d(self.shapes[new])
        shapely.prepare(copies[new])
        return copies[index]

    @cached_property
    def _by_size(self) -> Ints:
        return np.argsort(_rough_areas(self.shapes), kind="stable")

    def _locate(self, lat: Floats, lon: Floats) -> Ints:
        point, polygon = self._in_boxes(lat, lon)
        is_held = self.holds(polygon, lat[point], lon[point])
        ranks = np.argsort(self._by_size)
        smallest = np.full(len(lat), len(self))
        np.minimum.at(smallest, point[is_held], ranks[polygon[is_held]])
        found: Ints = np.append(self._by_size, NOWHERE)[smallest]
        return found

    def _in_boxes(self, lat: Floats, lon: Floats) -> tuple[Ints, Ints]:
        """Each pair of a point and a polygon whose bounding box holds it."""
        known = np.flatnonzero(np.isfinite(lat + lon))
        on_seam = np.flatnonzero(np.abs(lon) == 180)
        asked = np.concatenate([known, on_seam])
        x = np.concatenate([lon[known], -lon[on_seam]])
        point, polygon = self.tree.query(shapely.points(x, lat[asked]))
        return asked[point], polygon


def order_by_position(shapes: Geometries) -> Ints:
    """An order that depends on the shapes alone."""
    middles = shapely.get_coordinates(shapely.centroid(shapes))
    x, y = _cells(middles).T
    return np.lexsort([_rough_areas(shapes), y, x])


def _rough_areas(shapes: Geometries) -> Floats:
    """In square degrees, without the last digits, which vary with the order of the vertices."""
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
