"""One GeoPackage with every layer, and the styles that QGIS applies on opening it.

GDAL lays out each layer, empty. Its features and spatial index then go in as whole Arrow tables, which takes a
little over half of GDAL's time, and lets the other formats be written meanwhile.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geoconf import gdal
from geoconf.model.layer import Layer
from geoconf.threads import ahead
from geoconf.writing.formats.geopackage import features
from geoconf.writing.formats.geopackage.database import (
    GEOMETRY,
    add_style,
    add_styles_table,
    failure,
    opened,
)

OPTIONS = {
    # The file is new and is moved into place only when whole, so it needs no journal.
    "OGR_SQLITE_JOURNAL": "OFF",
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_PRAGMA": "page_size=16384",
}

Styler = Callable[[Layer], str]


def write(layers: Sequence[Layer], style: Styler, metadata: dict[str, str], path: Path) -> None:
    """`style` gives each layer's QML. Any failure is an `OSError`."""
    with gdal.writable(path) as draft:
        for layer in layers:
            _write_layer(layer, metadata, draft)
    with opened(path) as database:
        add_styles_table(database)
        for layer in layers:
            add_style(database, layer.name, style(layer), is_spatial=layer.geometry is not None)


def _write_layer(layer: Layer, metadata: dict[str, str], path: Path) -> None:
    batches = ahead(features.Batch.of(*piece) for piece in layer.pieces())
    first = next(batches)
    _lay_out(layer, first.table.schema, metadata, path)
    with opened(path) as database:
        features.fill(database, layer.name, chain([first], batches))


def _lay_out(layer: Layer, schema: pa.Schema, metadata: dict[str, str], path: Path) -> None:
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
                dataset_options={"VERSION": "1.2"},  # later versions make QGIS 3.22 warn
                layer_metadata=metadata or None,
                **spatial,
            )
    except (DataSourceError, DataLayerError) as error:
        raise failure(path, error) from error
