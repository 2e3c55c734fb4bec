"""One GeoPackage with every layer, and the styles that QGIS applies on opening it."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pyarrow as pa
import pyogrio

from geoconf.export.formats import gdal_layer
from geoconf.export.formats.gdal_layer import GEOMETRY
from geoconf.geodesy.shapes import Shapes
from geoconf.layers.layer import Layer

# GDAL holds the interpreter's lock for a whole batch; short ones let the other formats go on meanwhile.
BATCH_ROWS = 8_192
# For the same reason, a second core needs a second process. It pays from this size, until memory counts more.
ROWS_WORTH_A_PROCESS = range(300_000, 3_000_000)
STYLES_TABLE = """CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), update_time DATETIME)"""
ADD_STYLE = """INSERT INTO layer_styles (
    f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault
) VALUES ('', '', ?, ?, 'geoconf', ?, 1)"""


def write(layers: Sequence[Layer], styles: Mapping[str, str], metadata: dict[str, str], path: Path) -> None:
    # GDAL builds the spatial index on a thread of its own, but only for a file's first layer.
    layers = sorted(layers, key=lambda layer: -layer.size_hint)
    aside = next((layer for layer in layers[1:] if layer.size_hint in ROWS_WORTH_A_PROCESS), None)
    try:
        with ExitStack() as stack:
            streams = {layer.name: _Stream(layer) for layer in layers}
            helper = aside and _Helper(stack, streams[aside.name], path.parent)
            for layer in layers:
                stream = streams[layer.name]
                batches = stream.schema.empty_table() if layer is aside else stream.reader()
                gdal_layer.write(batches, str(path), layer.name, stream.kind, metadata)
            database = stack.enter_context(closing(sqlite3.connect(path, isolation_level=None)))
            database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
            if helper:
                helper.copy_into(database)
            for stream in streams.values():
                stream.confirm(database)
            _add_styles(database, layers, styles)
    except (sqlite3.Error, pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(f"{path.name} could not be written ({str(error)[-200:]})") from error


class _Stream:
    """A layer as Arrow batches, counted as they go by."""

    def __init__(self, layer: Layer) -> None:
        self.layer, self.count = layer, 0
        self.kind = layer.geometry.kind if layer.geometry else None
        self.schema = pa.schema([])

    def reader(self) -> pa.RecordBatchReader:
        tables = (_arrow(*piece) for piece in self.layer.pieces())
        first = next(tables)
        self.schema = first.schema

        def batches() -> Iterator[pa.RecordBatch]:
            for table in chain([first], tables):
                self.count += len(table)
                yield from table.to_batches(BATCH_ROWS)

        return pa.RecordBatchReader.from_batches(self.schema, batches())

    def confirm(self, database: sqlite3.Connection) -> None:
        """GDAL does not report a disk that fills while it closes a layer."""
        name = self.layer.name
        (last,) = database.execute(f"SELECT coalesce(max(fid), 0) FROM {name}").fetchone()
        if self.kind:
            database.execute(f"SELECT max(rowid) FROM rtree_{name}_{GEOMETRY}_rowid").fetchone()
        if last != self.count:
            raise sqlite3.DatabaseError(f"{name} has {last} of {self.count} features")


class _Helper:
    """A process that writes one spatial layer to a GeoPackage of its own."""

    def __init__(self, stack: ExitStack, stream: _Stream, folder: Path) -> None:
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
        self._name, self._path = stream.layer.name, str(scratch / "layer.gpkg")
        batches = stream.reader()
        with pa.ipc.new_stream(str(scratch / "batches"), batches.schema) as file:
            for batch in batches:
                file.write_batch(batch)
        arguments = json.dumps([str(scratch / "batches"), self._path, self._name, stream.kind, {}])
        command = [sys.executable, "-P", gdal_layer.__file__, arguments]
        self._process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        stack.callback(self._process.kill)

    def copy_into(self, database: sqlite3.Connection) -> None:
        """Fill the empty layer of the same name, index and all, with its triggers out of the way."""
        _, complaint = self._process.communicate()
        if self._process.returncode:
            raise sqlite3.DatabaseError(complaint.decode(errors="replace").strip() or "its writer was stopped")
        name = self._name
        database.execute("ATTACH ? AS aside", [self._path])
        triggers = database.execute(
            "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?", [name]
        ).fetchall()
        tables = [name, *(f"rtree_{name}_{GEOMETRY}_{part}" for part in ("node", "parent", "rowid"))]
        corners, own = "min_x, min_y, max_x, max_y", f"WHERE table_name = '{name}'"
        statements = [
            *(f'DROP TRIGGER main."{trigger}"' for trigger, _ in triggers),
            *(f"DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM aside.{table}" for table in tables),
            f"UPDATE main.gpkg_contents SET ({corners}) = (SELECT {corners} FROM aside.gpkg_contents {own}) {own}",
            f"UPDATE main.gpkg_ogr_contents SET feature_count = (SELECT max(fid) FROM main.{name}) {own}",
            "DETACH aside",
            *(sql for _, sql in triggers),
        ]
        database.executescript(";\n".join(statements))


def _arrow(fields: pl.DataFrame, shapes: Shapes | None) -> pa.Table:
    table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
    return table.append_column(GEOMETRY, shapes.wkb()) if shapes else table


def _add_styles(database: sqlite3.Connection, layers: Sequence[Layer], styles: Mapping[str, str]) -> None:
    database.execute(STYLES_TABLE)
    database.execute(
        "INSERT INTO gpkg_contents (table_name, data_type, identifier) "
        "VALUES ('layer_styles', 'attributes', 'layer_styles')"
    )
    database.executemany(
        ADD_STYLE, [(layer.name, GEOMETRY if layer.geometry else "", styles[layer.name]) for layer in layers]
    )
