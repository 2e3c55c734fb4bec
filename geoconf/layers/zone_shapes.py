"""The zones as shapes, with their counts."""

from functools import partial

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Geometries
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.layers.layer import Geometry, Layer, table_layer


def in_use(counts: Layer) -> pl.DataFrame:
    """The lines of zones.csv whose zone holds a pin or a possible row."""
    has_rows = pl.col("n_pins") + pl.col("n_possible") > 0
    return pl.concat(counts.frames()).drop_nulls("zone").filter(has_rows)


def zones_layer(counts: Layer, polygons: Polygons) -> Layer:
    """The zones in use, from the table of zones.csv."""
    geometry = Geometry("MultiPolygon", partial(_shapes, polygons))
    return table_layer("zones", in_use(counts), geometry)


def shapes_named(polygons: Polygons, names: pl.Series) -> Geometries:
    """One MultiPolygon for each name. Polygons that share a name are joined."""
    members = pl.DataFrame({"zone": polygons.names}).with_row_index().group_by("zone").agg("index")
    found = names.to_frame("zone").join(members, "zone", maintain_order="left")["index"]
    shapes: Geometries = polygons.shapes[found.list.first().to_numpy()]
    for zone in np.flatnonzero(found.list.len() > 1):
        whole = shapely.union_all(polygons.shapes[found[int(zone)].to_numpy()])
        shapes[zone] = shapely.orient_polygons(shapely.multipolygons(shapely.get_parts(whole)))
    return shapes


def _shapes(polygons: Polygons, zones: pl.DataFrame) -> Shapes:
    shapes = shapes_named(polygons, zones["zone"])
    return Shapes("MultiPolygon", np.zeros(len(zones), bool), np.empty((0, 1, 2)), shapes)
