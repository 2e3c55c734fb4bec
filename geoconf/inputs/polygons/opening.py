"""Choosing the reader for a layer of polygons. Each is imported only when needed."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.inputs.containers import opening
from geoconf.inputs.containers.source import Source
from geoconf.inputs.polygons import documents, tables, whos_on_first
from geoconf.inputs.polygons.features import Features
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC

# As QGIS writes a layer's source.
LAYER_MARK = "|layername="


def open_features(given: Any, reading: Reading) -> Features:
    """The features at a path, or in a frame."""
    reading = replace(reading.for_side_file(), columns={})
    if not isinstance(given, str | os.PathLike):
        return tables.of_frame(given)
    path, _, layer = os.fspath(given).partition(LAYER_MARK)
    source = Source(path, layer or reading.layer)
    progress.report(f"Reading {source.name}")
    features = _read(source, replace(reading, layer=layer or reading.layer))
    if layer and not source.wrapping:
        _require_layer(features, layer)
    paths = (*features.paths, *_files_of(source))
    return replace(features, form=source.wrapping + features.form, paths=paths)


def _require_layer(features: Features, layer: str) -> None:
    if f"(layer {layer})".casefold() not in features.form.casefold():
        raise GeoconfError(
            f"{features.source} has no layer {layer}: it is {features.form}. Leave out {LAYER_MARK}."
        )


def _files_of(source: Source) -> list[Path]:
    return [source.origin] if source.origin else []


def _read(source: Source, reading: Reading) -> Features:
    start = source.start()
    if start.startswith(SQLITE_MAGIC) and whos_on_first.is_one(source):
        return whos_on_first.read(source, reading.layer)
    if source.suffix in opening.GIS_SUFFIXES or start.startswith(opening.GIS_MAGICS):
        from geoconf.inputs.polygons import gis

        return gis.read(source, reading.layer)
    if source.path.is_dir() or start.startswith(opening.PARQUET_MAGIC):
        from geoconf.inputs.polygons import parquet

        return parquet.read(source)
    features = None
    if not start.startswith(opening.WORKBOOK_MAGICS):
        features = documents.read(source)
    return features or tables.of_table(opening.read_source(source, reading))
