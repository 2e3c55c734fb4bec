"""RFC 7946 GeoJSON, a feature a line."""

import json
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from geoconf.layers.layer import Layer


def write(layer: Layer, metadata: Mapping[str, str], path: Path) -> None:
    head = json.dumps({"type": "FeatureCollection", "name": layer.name, **metadata})
    with path.open("wb", buffering=0) as file:
        file.write(head[:-1].encode() + b', "features": [\n')
        start = file.tell()
        for fields, shapes in layer.pieces():
            assert shapes is not None
            coordinates = pl.col("coordinates")
            geometry = pl.struct(pl.lit(shapes.kind).alias("type"), coordinates)
            feature = pl.struct(
                type=pl.lit("Feature"),
                properties="properties",
                geometry=geometry if shapes.kind != "Point" else pl.when(coordinates.is_not_null()).then(geometry),
            )
            features = pl.LazyFrame({"properties": fields.to_struct(), "coordinates": pl.Series(shapes.coordinates())})
            features.select(feature.struct.json_encode()).sink_csv(
                file, include_header=False, quote_style="never", line_terminator=",\n"
            )
        file.seek(max(start, file.tell() - 2))
        if file.write(b"\n]}\n") < 4:
            raise OSError("the disk is full")
