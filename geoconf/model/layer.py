"""A layer: a table that is made piece by piece, so that it never has to fit in memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from geoconf import progress
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.shapes import Kind, Shapes, points
from geoconf.model.fields import PointColumns
from geoconf.threads import Deferred

if TYPE_CHECKING:
    import pandas as pd

# Larger pieces spend their time on fresh memory, and shorter ones on each column's overheads.
PIECE_CELLS = 400_000
FEWEST_PIECE_ROWS = 6_000
# A circle's vertices weigh about as much as this many cells.
POLYGON_CELLS = 70
POINT_CELLS = 10


@dataclass(frozen=True)
class Geometry:
    """How a layer's shapes are made from its columns."""

    kind: Kind
    shapes: Callable[[pl.DataFrame], Shapes]
    # Columns that only serve to build it.
    private: tuple[str, ...] = ()
    # If set, the layer has the field `area_km2`, measured on this earth.
    measured_on: Earth | None = None


@dataclass(frozen=True)
class Layer:
    """A named table, perhaps with a geometry, whose rows are made anew each time they are read."""

    name: str
    # At least one, so that even an empty layer has its columns.
    parts: Callable[[], Iterator[pl.LazyFrame]]
    geometry: Geometry | None = None
    # Text columns that came from PostgreSQL as another type, such as uuid, each with that type's name.
    sql_types: tuple[tuple[str, str], ...] = ()

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows in pieces of a bounded size, with the geometry's private columns."""
        for part in self.parts():
            for piece in self._slices(_with_categories_as_text(part.collect())):
                progress.checkpoint()
                yield piece

    def fields(self) -> list[str]:
        """The names of the columns that users see."""
        private = self.geometry.private if self.geometry else ()
        names = next(self.parts()).collect_schema()
        measured = ["area_km2"] if self.geometry and self.geometry.measured_on else []
        return [name for name in names if name not in private] + measured

    def pieces(self) -> Iterator[tuple[pl.DataFrame, Shapes | None]]:
        """The fields and the shapes of each piece."""
        geometry = self.geometry
        for frame in self.frames():
            if geometry is None:
                yield frame, None
                continue
            fields = frame.drop(geometry.private) if geometry.private else frame
            shapes = geometry.shapes(frame)
            if geometry.measured_on:
                fields = fields.with_columns(area_km2=shapes.areas_km2(geometry.measured_on))
            yield fields, shapes

    def tables(self) -> Iterator[pl.DataFrame]:
        """Return the pieces for a format without geometry. Shapes are drawn only if their area is a field."""
        if self.geometry and self.geometry.measured_on:
            return (fields for fields, _ in self.pieces())
        return self.frames()

    def to_pandas(self) -> "pd.DataFrame":
        """A GeoDataFrame if the layer has a geometry."""
        pieces = list(self.pieces())
        table = pl.concat(fields for fields, _ in pieces).to_pandas()
        if self.geometry is None:
            return table
        import geopandas

        parts = [shapes.geometries() for _, shapes in pieces if shapes]
        return geopandas.GeoDataFrame(table, geometry=np.concatenate(parts), crs="EPSG:4326")

    def _slices(self, frame: pl.DataFrame) -> Iterable[pl.DataFrame]:
        if frame.is_empty():
            return [frame]
        shape_cells = POINT_CELLS
        if self.geometry and self.geometry.kind != "Point":
            shape_cells = POLYGON_CELLS
        n_rows = PIECE_CELLS // (frame.width + shape_cells)
        return frame.iter_slices(max(n_rows, FEWEST_PIECE_ROWS))


def table_layer(
    name: str, frame: pl.DataFrame | pl.LazyFrame, geometry: Geometry | None = None
) -> Layer:
    """Return a layer for a table that fits in memory."""
    parts = [frame.lazy()]
    return Layer(name, partial(iter, parts), geometry)


def late_layer(
    name: str, make: Callable[[], pl.DataFrame], geometry: Geometry | None = None
) -> Layer:
    """Like `table_layer`, for a table that is made when it is first read."""
    table = Deferred(make)
    return Layer(name, lambda: iter([table().lazy()]), geometry)


def point_at(side: str, private: bool = False) -> Geometry:
    """The point in the columns `SIDE_lat` and `SIDE_lon`. If `private`, those are no fields of the layer."""
    point = PointColumns(f"{side}_lat", f"{side}_lon")
    hidden = tuple(point) if private else ()
    return Geometry("Point", partial(_points, point), hidden)


def _points(point: PointColumns, frame: pl.DataFrame) -> Shapes:
    lat = frame[point.lat].cast(pl.Float64).to_numpy()
    lon = frame[point.lon].cast(pl.Float64).to_numpy()
    return points(lat, lon)


def _with_categories_as_text(frame: pl.DataFrame) -> pl.DataFrame:
    categories = [column for column in frame if column.dtype in (pl.Enum, pl.Categorical)]
    return frame.with_columns(column.cast(pl.String) for column in categories)
