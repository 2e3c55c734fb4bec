"""GeoPackage: one file with every layer, and the styles that QGIS applies on opening it.

GDAL creates each layer, empty. The features and the spatial index are then inserted through ADBC as
whole Arrow tables. That takes a little over half of GDAL's time, and lets other threads write the
other formats meanwhile.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geoconf import gdal
from geoconf.arrays import Floats
from geoconf.buffers import binary_of
from geoconf.geodesy.shapes import Shapes
from geoconf.model.cells import quoted
from geoconf.model.layer import Layer
from geoconf.threads import ahead
from geoconf.writing.formats import Driver, read_with_gdal
from geoconf.writing.formats.geopackage.database import (
    GEOMETRY,
    Database,
    add_style,
    add_styles_table,
    failure,
    opened,
)
from geoconf.writing.formats.geopackage.rtree import Boxes, build_index, outward

OPTIONS = {
    # The file is new and is moved into place only when whole, so it needs no journal.
    "OGR_SQLITE_JOURNAL": "OFF",
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_PRAGMA": "page_size=16384",
}

Styler = Callable[[Layer], str]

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


def write(layers: Sequence[Layer], style: Styler, metadata: Mapping[str, str], path: Path) -> None:
    """Write the layers to a new GeoPackage, each with the QML that `style` returns for it. Raises
    `OSError` on any failure.
    """
    with gdal.writable(path) as draft:
        for layer in layers:
            _add_layer(layer, metadata, draft)
    with opened(path) as database:
        add_styles_table(database)
        for layer in layers:
            add_style(database, layer.name, style(layer), is_spatial=layer.geometry is not None)


def _add_layer(layer: Layer, metadata: Mapping[str, str], path: Path) -> None:
    batches = ahead(_Encoded.of(*piece) for piece in layer.pieces())
    first = next(batches)
    _create_layer(layer, first.table.schema, metadata, path)
    with opened(path) as database:
        _insert_features(database, layer.name, chain([first], batches))


def _create_layer(layer: Layer, schema: pa.Schema, metadata: Mapping[str, str], path: Path) -> None:
    spatial = {}
    if layer.geometry:
        kind = layer.geometry.kind
        spatial = {"geometry_name": GEOMETRY, "geometry_type": kind, "crs": "EPSG:4326"}
    try:
        with gdal.configured(OPTIONS):
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(schema, []),
                str(path),
                layer=layer.name,
                driver="GPKG",
                dataset_options=gdal.GEOPACKAGE_OPTIONS,
                layer_metadata=dict(metadata) or None,
                **spatial,
            )
    except (DataSourceError, DataLayerError) as error:
        raise failure(path, error) from error


class _Encoded(NamedTuple):
    """A batch of features whose shapes are encoded as GeoPackage geometry blobs."""

    table: pa.Table
    # West, east, south and north; NaN for a feature without a geometry, and None in a layer without any.
    boxes: Floats | None

    @classmethod
    def of(cls, fields: pl.DataFrame, shapes: Shapes | None) -> Self:
        """Encode one piece of a layer."""
        table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
        if shapes is None:
            return cls(table, None)
        boxes = shapes.bounds()[:, X_THEN_Y]
        return cls(table.append_column(GEOMETRY, _blobs(shapes, boxes)), boxes)


def _insert_features(database: Database, layer: str, batches: Iterable[_Encoded]) -> None:
    """Bulk-insert features into an empty layer, and set its count, extent and spatial index.

    The layer's triggers would do that one feature at a time, with functions that only GDAL has, so
    they are dropped meanwhile. The layer must be empty because the index assumes that ids start at
    1.
    """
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


DRIVER = Driver(_add_layer, read_with_gdal)
