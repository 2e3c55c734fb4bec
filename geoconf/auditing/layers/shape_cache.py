"""A cache of shapes that are slow to draw, so that an export draws them once for all its formats."""

import hashlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from threading import Lock

import polars as pl
import shapely

from geoconf.auditing.layers.spool import Spool
from geoconf.geodesy.shapes import Shapes

# About 60 MB. Further pieces wait on disk, so memory stays flat however far a format lags.
MOST_VERTICES = 1_800_000


class ShapeCache:
    """Wraps the function that draws a piece of the `circles` layer, and calls it once for each piece.

    A piece is kept until `n_readers` formats have asked for it.
    """

    def __init__(self, draw: Callable[[pl.DataFrame], Shapes], n_readers: int) -> None:
        self._draw = draw
        self._n_readers = n_readers
        self._times_read: Counter[bytes] = Counter()
        self._recall: dict[bytes, Callable[[], Shapes]] = {}
        self._n_vertices: Counter[bytes] = Counter()
        self._set_aside = Spool()
        # Formats are written side by side, and the second to ask for a piece should wait for the first.
        self._lock = Lock()

    def __call__(self, circles: pl.DataFrame) -> Shapes:
        lines = circles.select("center_id", "level_no").to_numpy()
        key = hashlib.sha256(lines.tobytes()).digest()
        with self._lock:
            self._times_read[key] += 1
            is_needed_again = self._times_read[key] < self._n_readers
            if key not in self._recall:
                shapes = self._draw(circles)
                if is_needed_again:
                    self._recall[key] = self._kept(key, shapes)
                return shapes
            recall = self._recall[key]
            if not is_needed_again:
                del self._recall[key], self._n_vertices[key]
        return recall()

    def _kept(self, key: bytes, shapes: Shapes) -> Callable[[], Shapes]:
        n_vertices = shapely.get_num_coordinates(shapes.others).sum() + shapes.plain.size // 2
        if self._n_vertices.total() + n_vertices <= MOST_VERTICES:
            self._n_vertices[key] = n_vertices
            return lambda: shapes
        self._set_aside.append(pl.DataFrame({"wkb": shapes.wkb()}))
        return partial(_read_back, self._set_aside.frames[-1])


def _read_back(stored: pl.LazyFrame) -> Shapes:
    wkb = stored.collect()["wkb"].to_numpy()
    return Shapes.of_polygons(shapely.from_wkb(wkb))
