"""Choosing the reader for a layer of polygons. Each is imported only when needed."""

import os
from dataclasses import replace
from typing import Any

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC
from geoconf.reading.containers import opening
from geoconf.reading.containers.source import Source
from geoconf.reading.polygons import documents, tables, whos_on_first
from geoconf.reading.polygons.features import Features

# As QGIS writes a layer's source.
LAYER_MARK = "|layername="


def open_features(given: Any, reading: Reading) -> Features:
    """The features at a path, or in a frame."""
    reading = replace(reading.for_side_file(), columns={})
    if not isinstance(given, str | os.PathLike):
        return tables.of_frame(given)
    path, _, layer = os.fspath(given).partition(LAYER_MARK)
    reading = replace(reading, layer=layer or reading.layer)
    source = Source(path, reading.layer)
    progress.report(f"Reading {source.name}")
    features = _read(source, reading)
    if layer and not source.wrapping:
        _require_layer(features, layer)
    paths = features.paths
    if source.origin:
        paths += (source.origin,)
    return replace(features, form=source.wrapping + features.form, paths=paths)


def _require_layer(features: Features, layer: str) -> None:
    if f"(layer {layer})".casefold() not in features.form.casefold():
        raise GeoconfError(
            f"{features.source} has no layer {layer}: it is {features.form}. Leave out {LAYER_MARK}."
        )


def _read(source: Source, reading: Reading) -> Features:
    if source.start().startswith(SQLITE_MAGIC) and whos_on_first.is_one(source):
        return whos_on_first.read(source, reading.layer)
    if opening.is_gis(source):
        from geoconf.reading.polygons import gis

        return gis.read(source, reading.layer)
    if opening.is_parquet(source):
        from geoconf.reading.polygons import parquet

        return parquet.read(source)
    features = None
    if not opening.is_workbook(source):
        features = documents.read(source)
    return features or tables.of_table(opening.read_source(source, reading))
