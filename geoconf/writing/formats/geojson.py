"""GeoJSON (RFC 7946), written with one feature on each line."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import polars as pl

from geoconf.geodesy.shapes import Shapes
from geoconf.model.layer import Layer
from geoconf.writing.formats import Driver, read_with_gdal

SEPARATOR = ",\n"
ENDING = b"\n]}\n"


def write(layer: Layer, metadata: Mapping[str, str], path: Path) -> None:
    """Write a layer that has a geometry as a FeatureCollection. `metadata` becomes members of the
    collection.
    """
    with path.open("wb", buffering=0) as file:
        file.write(_opening(layer.name, metadata))
        start = file.tell()
        for fields, shapes in layer.pieces():
            assert shapes is not None
            # As one unquoted column of CSV, the features are written with no loop over rows.
            _features(fields, shapes).sink_csv(
                file,
                include_header=False,
                quote_style="never",
                line_terminator=SEPARATOR,
            )
        if file.tell() > start:
            file.seek(-len(SEPARATOR), os.SEEK_CUR)
        if file.write(ENDING) < len(ENDING):
            raise OSError("the disk is full")


def _opening(name: str, metadata: Mapping[str, str]) -> bytes:
    members = json.dumps({"type": "FeatureCollection", "name": name, **metadata})
    unclosed = members.removesuffix("}")
    return f'{unclosed}, "features": [\n'.encode()


def _features(fields: pl.DataFrame, shapes: Shapes) -> pl.LazyFrame:
    """Return a table whose one column holds each row as the JSON text of a Feature."""
    coordinates = pl.col("coordinates")
    geometry = pl.struct(type=pl.lit(shapes.kind), coordinates=coordinates)
    if shapes.kind == "Point":
        geometry = pl.when(coordinates.is_not_null()).then(geometry)
    feature = pl.struct(type=pl.lit("Feature"), properties="properties", geometry=geometry)
    parts = {"properties": fields.to_struct(), "coordinates": pl.Series(shapes.coordinates())}
    return pl.LazyFrame(parts).select(feature.struct.json_encode())


# Without this option, GDAL would rewrite any text that looks like a date.
DRIVER = Driver(write, partial(read_with_gdal, DATE_AS_STRING="YES"))
