"""Detect a file's format from its first bytes and its suffix, and call that format's reader.

Each reader is imported only when needed: GDAL alone takes longer to load than most files to read.
"""

import os
import re
from dataclasses import replace
from typing import Any

from geoconf import progress
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC, is_database
from geoconf.reading.containers.source import ZIP_MAGIC, Source
from geoconf.reading.containers.table import Table
from geoconf.reading.containers.text import encoding_of, open_text

PARQUET_MAGIC = b"PAR1"
FLATGEOBUF_MAGIC = b"fgb\x03"
MAPINFO_MAGIC = b"!table"
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
GIS_MAGICS = (SQLITE_MAGIC, FLATGEOBUF_MAGIC, MAPINFO_MAGIC)
WORKBOOK_MAGICS = (ZIP_MAGIC, OLD_EXCEL_MAGIC)
GIS_SUFFIXES = {".gpkg", ".shp", ".dbf", ".fgb", ".gml", ".kml", ".gpx", ".mif", ".gdb", ".sqlite"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".geojsons"}
# A record separator, an object, or a list of objects or lists.
JSON_START = re.compile(r'\s*(\x1e|\{\s*["}]|\[\s*[\[\]{])')


def open_table(given: Any, reading: Reading) -> Table:
    """Read a path (`-` for standard input), a PostgreSQL URL or a DataFrame as a `Table`."""
    if is_database(given):
        from geoconf.reading.containers.postgres import read_database

        return read_database(given, reading)
    if isinstance(given, str | os.PathLike):
        source = Source(os.fspath(given), reading.layer)
        return read_source(source, reading)
    from geoconf.reading.containers.frames import read_frame

    return read_frame(given, reading.crs)


def read_source(source: Source, reading: Reading) -> Table:
    """Read an unpacked input as a `Table`, and record its path and how it was packed."""
    progress.report(f"Reading {source.name}")
    table = _read(source, reading)
    paths = table.paths
    if source.origin:
        paths += (source.origin,)
    return replace(table, form=source.wrapping + table.form, paths=paths)


def is_gis(source: Source) -> bool:
    """Return whether the input is in a GIS format that GDAL reads, such as GeoPackage."""
    return source.suffix in GIS_SUFFIXES or source.start().startswith(GIS_MAGICS)


def is_parquet(source: Source) -> bool:
    """Return whether the input is a Parquet file or any folder.

    Ask `is_gis` first, because a File Geodatabase is a folder too.
    """
    return source.path.is_dir() or source.start().startswith(PARQUET_MAGIC)


def is_workbook(source: Source) -> bool:
    """Return whether the input is an Excel or OpenDocument workbook.

    A zip file counts as one, because `Source` has already unpacked every other kind of zip file.
    """
    return source.start().startswith(WORKBOOK_MAGICS)


def _read(source: Source, reading: Reading) -> Table:
    if is_gis(source):
        from geoconf.reading.containers.gis import read_layer

        return read_layer(source, reading)
    if is_parquet(source):
        from geoconf.reading.containers.parquet import read_parquet

        return read_parquet(source, reading.crs)
    if is_workbook(source):
        from geoconf.reading.containers.excel import read_workbook

        return read_workbook(source, reading)
    return _read_text(source, reading)


def _read_text(source: Source, reading: Reading) -> Table:
    encoding = encoding_of(source.path, source.name, reading.encoding)
    if is_json(source, encoding):
        from geoconf.reading.containers.json.reader import read_json

        return read_json(source, encoding, reading.crs)
    from geoconf.reading.containers.csv.reader import read_delimited

    return read_delimited(source, encoding, reading)


def is_json(source: Source, encoding: str) -> bool:
    """Return whether a text file is JSON, judged by its suffix or its first characters."""
    with open_text(source.path, source.name, encoding) as file:
        start = file.read(4096)
    if not start.strip():
        return False
    return source.suffix in JSON_SUFFIXES or JSON_START.match(start) is not None
