"""Features into a layer that GDAL has laid out, with all that its triggers would have kept up to date."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from geoconf.arrays import Floats
from geoconf.buffers import binary_of
from geoconf.geodesy.shapes import Shapes
from geoconf.writing.formats.geopackage.database import GEOMETRY, Database, quoted
from geoconf.writing.formats.geopackage.rtree import Boxes, build_index, outward

# What stands before a geometry's Well-Known Binary: "GP", the version, flags, and the EPSG code.
POINT_HEADER = np.dtype([("opening", "S4"), ("crs", "<i4")])
HEADER = np.dtype([*POINT_HEADER.descr, ("box", "<f8", 4)])
# The flags say little-endian, and whether a box follows.
POINT_OPENING = b"GP\x00\x01"
OPENING = b"GP\x00\x03"
DEGREES = 4326
# From west, south, east, north to the order of a GeoPackage's boxes.
X_THEN_Y = [0, 2, 1, 3]

TRIGGERS = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
SET_COUNT = "UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?"
SET_EXTENT = """UPDATE gpkg_contents SET min_x = ?, max_x = ?, min_y = ?, max_y = ?
WHERE table_name = ?"""


class Batch(NamedTuple):
    """Some features as a GeoPackage stores them."""

    table: pa.Table
    # West, east, south and north; NaN for a feature without a geometry, and None in a layer without any.
    boxes: Floats | None

    @classmethod
    def of(cls, fields: pl.DataFrame, shapes: Shapes | None) -> Self:
        """From a piece of a layer."""
        table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
        if shapes is None:
            return cls(table, None)
        boxes = shapes.bounds()[:, X_THEN_Y]
        return cls(table.append_column(GEOMETRY, _blobs(shapes, boxes)), boxes)


def fill(database: Database, layer: str, batches: Iterable[Batch]) -> None:
    """The layer must be empty, so that its features are numbered from 1."""
    # They call functions that only GDAL has, and would index one feature at a time.
    triggers = database.run(TRIGGERS, layer)
    for name, _ in triggers:
        database.run(f"DROP TRIGGER {quoted(name)}")

    n_features = 0
    boxes: list[Boxes] = []
    extents: list[Floats] = []
    for batch in batches:
        database.insert(layer, batch.table)
        n_features += len(batch.table)
        if batch.boxes is not None:
            boxes.append(outward(batch.boxes))
            extents.append(_extent(batch.boxes))
    database.run(SET_COUNT, n_features, layer)
    if extents:
        # SQLite stores NaN as null, which is right for a layer in which no feature has a geometry.
        database.run(SET_EXTENT, *_extent(np.array(extents)).tolist(), layer)
        every_box = np.concatenate(boxes)
        boxes.clear()
        build_index(database, f"rtree_{layer}_{GEOMETRY}", every_box)

    for _, definition in triggers:
        database.run(definition)


def _blobs(shapes: Shapes, boxes: Floats) -> pa.Array:
    is_point = shapes.kind == "Point"
    headers = np.empty(len(boxes), POINT_HEADER if is_point else HEADER)
    headers["opening"] = POINT_OPENING if is_point else OPENING
    headers["crs"] = DEGREES
    if not is_point:
        headers["box"] = boxes
    nothing = pa.scalar(b"", pa.large_binary())
    return pc.binary_join_element_wise(binary_of(headers), shapes.wkb(), nothing)


def _extent(boxes: Floats) -> Floats:
    west, east, south, north = boxes.T
    least, most = np.fmin.reduce, np.fmax.reduce
    sides = zip((least, most, least, most), (west, east, south, north), strict=True)
    return np.array([end(side, initial=np.nan) for end, side in sides])
