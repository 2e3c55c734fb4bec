"""Shapes that are slow to make, kept so that each format of an export need not make them again."""

from collections.abc import Callable
from threading import Lock

import polars as pl
import shapely

from geoconf.geodesy.shapes import Shapes

# About 150 MB. Later pieces are made anew each time, so memory stays flat.
MOST_VERTICES = 6_000_000


class Remembered:
    """Stands in for the function that draws pieces of the `circles` layer."""

    def __init__(self, draw: Callable[[pl.DataFrame], Shapes]) -> None:
        self._draw = draw
        self._kept: dict[bytes, Shapes] = {}
        self._n_vertices = 0
        # Formats are written side by side, and the second to ask for a piece should wait for the first.
        self._lock = Lock()

    def __call__(self, circles: pl.DataFrame) -> Shapes:
        key = circles.select("center_id", "level_no").to_numpy().tobytes()
        with self._lock:
            if key in self._kept:
                return self._kept[key]
            shapes = self._draw(circles)
            self._n_vertices += shapely.get_num_coordinates(shapes.others).sum()
            self._n_vertices += shapes.plain.size // 2
            if self._n_vertices <= MOST_VERTICES:
                self._kept[key] = shapes
            return shapes
