"""One GeoPackage with every layer, and the styles that QGIS applies on opening it."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, starmap
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geoconf import gdal
from geoconf.geodesy.shapes import Shapes
from geoconf.layers.layer import Layer

# GDAL holds the interpreter's lock for a whole batch; short ones let the other formats go on meanwhile.
BATCH_ROWS = 512
BATCH_CELLS = 32_000
GEOMETRY = "geom"
OPTIONS = {
    # The file is new and is moved into place only when whole, so it needs no journal.
    "OGR_SQLITE_JOURNAL": "OFF",
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_CACHE": "32",
    "OGR_SQLITE_PRAGMA": "page_size=16384",
}
STYLES_TABLE = """CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), update_time DATETIME)"""
ADD_STYLE = """INSERT INTO layer_styles (
    f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault
) VALUES ('', '', ?, ?, 'geoconf', ?, 1)"""
REGISTER_STYLES = """INSERT INTO gpkg_contents (table_name, data_type, identifier)
VALUES ('layer_styles', 'attributes', 'layer_styles')"""

Styler = Callable[[Layer], str]


def write(layers: Sequence[Layer], style: Styler, metadata: dict[str, str], path: Path) -> None:
    """`style` gives each layer's QML. Any failure is an `OSError`."""
    # GDAL builds the spatial index on a thread of its own, but only for a file's first layer.
    largest_first = sorted(layers, key=lambda layer: -layer.size_hint)
    try:
        with gdal.writable(path) as draft, gdal.configured(OPTIONS):
            _write_layers(largest_first, metadata, draft)
        with _opened(path) as database:
            _add_styles(database, largest_first, style)
    except (sqlite3.Error, DataSourceError, DataLayerError) as error:
        cause = str(error)[-200:]
        raise OSError(f"{path.name} could not be written ({cause})") from error


def _write_layers(layers: list[Layer], metadata: dict[str, str], path: Path) -> None:
    counts = [_write_layer(layer, metadata, path) for layer in layers]
    with _opened(path) as database:
        for layer, n_features in zip(layers, counts, strict=True):
            _confirm(database, layer, n_features)


def _write_layer(layer: Layer, metadata: dict[str, str], path: Path) -> int:
    """Add the layer to the file, and return how many features GDAL was given."""
    count = _Count()
    spatial = {}
    if layer.geometry:
        kind = layer.geometry.kind
        spatial = {"geometry_name": GEOMETRY, "geometry_type": kind, "crs": "EPSG:4326"}
    pyogrio.write_arrow(
        _batches(layer, count),
        str(path),
        layer=layer.name,
        driver="GPKG",
        dataset_options={"VERSION": "1.2"},  # later versions make QGIS 3.22 warn
        layer_metadata=metadata or None,
        **spatial,
    )
    return count.n_features


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
        yield database


@dataclass
class _Count:
    """GDAL draws the batches itself, and does not say how many features it got."""

    n_features: int = 0


def _batches(layer: Layer, count: _Count) -> pa.RecordBatchReader:
    tables = starmap(_arrow, layer.pieces())
    first = next(tables)

    def counted() -> Iterator[pa.RecordBatch]:
        for table in chain([first], tables):
            count.n_features += len(table)
            yield from table.to_batches(min(BATCH_ROWS, BATCH_CELLS // table.num_columns))

    return pa.RecordBatchReader.from_batches(first.schema, counted())


def _arrow(fields: pl.DataFrame, shapes: Shapes | None) -> pa.Table:
    table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
    if shapes is None:
        return table
    return table.append_column(GEOMETRY, shapes.wkb())


def _confirm(database: sqlite3.Connection, layer: Layer, n_features: int) -> None:
    """GDAL does not report a disk that fills while it closes a layer."""
    name = layer.name
    (last,) = database.execute(f"SELECT coalesce(max(fid), 0) FROM {name}").fetchone()
    if layer.geometry:
        # This fails if the spatial index is missing or cut off.
        database.execute(f"SELECT max(rowid) FROM rtree_{name}_{GEOMETRY}_rowid").fetchone()
    if last != n_features:
        raise sqlite3.DatabaseError(f"{name} has {last} of {n_features} features")


def _add_styles(database: sqlite3.Connection, layers: Sequence[Layer], style: Styler) -> None:
    database.execute(STYLES_TABLE)
    database.execute(REGISTER_STYLES)
    for layer in layers:
        column = GEOMETRY if layer.geometry else ""
        database.execute(ADD_STYLE, [layer.name, column, style(layer)])
