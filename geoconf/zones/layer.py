"""The layer `zones`: the shape and the counts of each zone that has rows."""

from functools import partial

import polars as pl

from geoconf.arrays import Geometries
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.model.layer import Geometry, Layer, table_layer


def in_use(counts: Layer) -> pl.DataFrame:
    """The lines of zones.csv whose zone holds a pin or a possible row."""
    has_rows = pl.col("n_pins") + pl.col("n_possible") > 0
    return pl.concat(counts.frames()).drop_nulls("zone").filter(has_rows)


def zones_layer(counts: Layer, polygons: Polygons) -> Layer:
    """The zones in use, from the table of zones.csv."""
    geometry = Geometry("MultiPolygon", partial(_shapes, polygons))
    return table_layer("zones", in_use(counts), geometry)


def shapes_named(polygons: Polygons, names: pl.Series) -> Geometries:
    """The shape of each of these zones."""
    positions = names.cast(pl.Enum(polygons.names)).to_physical()
    return polygons.shapes.take(positions.to_numpy())


def _shapes(polygons: Polygons, zones: pl.DataFrame) -> Shapes:
    return Shapes.of_polygons(shapes_named(polygons, zones["zone"]))
