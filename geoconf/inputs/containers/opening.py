"""Choosing the reader for a file, by its content where that tells."""

import codecs
import os
import re
from typing import Any

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.inputs.containers.source import ZIP_MAGIC, Source
from geoconf.inputs.containers.table import Table
from geoconf.inputs.containers.text import encoding_of, open_text
from geoconf.options import Reading

PARQUET_MAGIC = b"PAR1"
SQLITE_MAGIC = b"SQLite format 3\0"
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
GIS_SUFFIXES = {".gpkg", ".shp", ".dbf", ".fgb", ".gml", ".kml", ".gpx", ".mif", ".gdb", ".sqlite"}
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".geojsons"}


def open_table(given: Any, reading: Reading) -> Table:
    if not isinstance(given, str | os.PathLike):
        from geoconf.inputs.containers.frames import read_frame

        return read_frame(given)
    return read_source(Source(os.fspath(given), reading.layer), reading)


def read_source(source: Source, reading: Reading) -> Table:
    progress.report(f"Reading {source.name}")
    table = _read(source, reading)
    table.form = source.wrapping + table.form
    table.paths += [source.origin] if source.origin else []
    return table


def _read(source: Source, reading: Reading) -> Table:
    """Each reader is imported only when needed: GDAL alone takes longer to load than most files to read."""
    start, suffix = source.start(), source.path.suffix.lower()
    if suffix in GIS_SUFFIXES or start.startswith((SQLITE_MAGIC, b"fgb\x03", b"!table")):
        from geoconf.inputs.containers.gis import read_layer

        return read_layer(source, reading)
    if source.path.is_dir() or start.startswith(PARQUET_MAGIC):
        from geoconf.inputs.containers.parquet import read_parquet

        return read_parquet(source)
    if start.startswith((ZIP_MAGIC, OLD_EXCEL_MAGIC)):
        from geoconf.inputs.containers.workbook.reader import read_workbook

        return read_workbook(source, reading)
    encoding = _known(reading.encoding) if reading.encoding else encoding_of(source.path, source.name)
    with open_text(source.path, source.name, encoding) as file:
        opening = file.read(4096)
    if opening.strip() and (suffix in JSON_SUFFIXES or re.match(r'\s*(\x1e|\{\s*["}]|\[\s*[\[\]{])', opening)):
        from geoconf.inputs.containers.json.reader import read_json

        return read_json(source, encoding)
    from geoconf.inputs.containers.delimited.reader import read_delimited

    return read_delimited(source, encoding, reading)


def _known(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)  # refuses codecs, such as base64, that are not for text
    except LookupError as error:
        raise GeoconfError(f"--encoding {encoding} is unknown. Name one like utf-8, cp1251 or shift_jis.") from error
    return "utf-8-sig" if name == "utf-8" else name
