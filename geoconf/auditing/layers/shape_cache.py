"""A cache of shapes that are slow to draw, so that an export draws them once for all its formats."""

import hashlib
from collections.abc import Callable
from functools import partial
from threading import Lock

import polars as pl
import shapely

from geoconf.auditing.layers.spool import Spool
from geoconf.geodesy.shapes import Shapes

# About 150 MB. Later pieces are set aside on disk, so memory stays flat.
MOST_VERTICES = 4_500_000


class ShapeCache:
    """Wraps the function that draws a piece of the `circles` layer, and calls it once for each piece."""

    def __init__(self, draw: Callable[[pl.DataFrame], Shapes]) -> None:
        self._draw = draw
        self._recall: dict[bytes, Callable[[], Shapes]] = {}
        self._n_vertices = 0
        self._set_aside = Spool()
        # Formats are written side by side, and the second to ask for a piece should wait for the first.
        self._lock = Lock()

    def __call__(self, circles: pl.DataFrame) -> Shapes:
        lines = circles.select("center_id", "level_no").to_numpy()
        key = hashlib.sha256(lines.tobytes()).digest()
        with self._lock:
            if key not in self._recall:
                shapes = self._draw(circles)
                self._recall[key] = self._kept(shapes)
                return shapes
        return self._recall[key]()

    def _kept(self, shapes: Shapes) -> Callable[[], Shapes]:
        self._n_vertices += shapely.get_num_coordinates(shapes.others).sum()
        self._n_vertices += shapes.plain.size // 2
        if self._n_vertices <= MOST_VERTICES:
            return lambda: shapes
        self._set_aside.append(pl.DataFrame({"wkb": shapes.wkb()}))
        return partial(_read_back, self._set_aside.frames[-1])


def _read_back(stored: pl.LazyFrame) -> Shapes:
    wkb = stored.collect()["wkb"].to_numpy()
    return Shapes.of_polygons(shapely.from_wkb(wkb))
