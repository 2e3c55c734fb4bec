"""A layer of polygons, and which of them holds a point."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints

NOWHERE = -1
POINTS_AT_ONCE = 200_000
# A prepared shape builds its index at first use, and two threads doing so at once crash the process.
_PREPARED = Lock()


@dataclass(frozen=True, repr=False, eq=False)
class Polygons:
    """Valid MultiPolygons in longitude and latitude, cut at the antimeridian. Edges are straight in degrees.

    They may overlap and leave gaps. A polygon holds the points on its edge. It can be pickled.
    """

    shapes: Geometries
    names: tuple[str, ...]
    # What to call the layer in a message.
    source: str = "the layer"
    # How it was read, in a line.
    description: str = ""
    notices: tuple[str, ...] = ()
    # The files that it came from, which are never written over.
    paths: tuple[Path, ...] = field(default=())

    def __len__(self) -> int:
        return len(self.shapes)

    def __repr__(self) -> str:
        return f"<{len(self):,} polygons of {self.source}>"

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"shapes": shapely.to_wkb(self.shapes)}
        state.pop("tree", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, shapes=shapely.from_wkb(state["shapes"]))

    @cached_property
    def digest(self) -> str:
        """The same for the same names and shapes."""
        positions = shapely.get_coordinates(shapely.normalize(self.shapes))
        digest = hashlib.sha256(json.dumps(self.names).encode())
        digest.update(np.floor(positions * 1e6 + 0.318).astype("<i8").tobytes())
        return digest.hexdigest()

    @cached_property
    def tree(self) -> shapely.STRtree:
        """A spatial index of `shapes`."""
        return shapely.STRtree(self.shapes)

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The polygon that holds each point: the smallest of several, and `NOWHERE` for none or for NaN."""
        found = np.full(len(lat), NOWHERE)
        for start in range(0, len(lat), POINTS_AT_ONCE):
            some = slice(start, start + POINTS_AT_ONCE)
            found[some] = self._locate(lat[some], lon[some])
        return found

    def holds(self, index: Ints, lat: Floats, lon: Floats) -> Bools:
        """Whether polygon `index[i]` holds point i. False for `NOWHERE` and for NaN."""
        with _PREPARED:
            is_held: Bools = shapely.intersects_xy(self._prepared(index), lon, lat)
        return is_held & (index != NOWHERE)

    def contain(self, index: Ints, shapes: Geometries) -> Bools:
        """Whether polygon `index[i]` holds all of shape i."""
        with _PREPARED:
            is_held: Bools = shapely.contains(self._prepared(index), shapes)
        return is_held & (index != NOWHERE)

    def _prepared(self, index: Ints) -> Geometries:
        shapes = self.shapes[index]
        shapely.prepare(shapes)
        return shapes

    def _locate(self, lat: Floats, lon: Floats) -> Ints:
        point, polygon = self.tree.query(shapely.points(lon, lat))
        is_held = self.holds(polygon, lat[point], lon[point])
        point, polygon = point[is_held], polygon[is_held]
        order = np.lexsort([polygon, shapely.area(self.shapes)[polygon], point])
        located, first = np.unique(point[order], return_index=True)
        found = np.full(len(lat), NOWHERE)
        found[located] = polygon[order][first]
        return found
