"""GeoParquet 1.1, with a bounding box for each row."""

import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas  # noqa: F401  (pyarrow would load it later, from several threads at once)
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.geodesy.shapes import Shapes
from geoconf.layers.layer import Layer

CORNERS = ("xmin", "ymin", "xmax", "ymax")
# Dictionaries pay only where values repeat, and cost much time where they do not.
REPETITIVE = ("locale", "group_name", "status", "split", "reason", "guarantee", "model_version", "input_file")


def write(layer: Layer, metadata: Mapping[str, str], path: Path) -> None:
    tables = (_arrow(*piece) for piece in layer.pieces())
    first = next(tables)
    described = dict(metadata)
    if layer.geometry:
        column = {
            "encoding": "WKB",
            "geometry_types": [layer.geometry.kind],
            "covering": {"bbox": {corner: ["bbox", corner] for corner in CORNERS}},
        }
        described["geo"] = json.dumps(
            {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
        )
    with pq.ParquetWriter(
        path,
        first.schema.with_metadata(described),
        use_dictionary=list(REPETITIVE),
        write_statistics=["row_no", "locale", *(f"bbox.{corner}" for corner in CORNERS)],
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _arrow(fields: pl.DataFrame, shapes: Shapes | None) -> pa.Table:
    table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
    if shapes is None:
        return table
    bounds = shapes.bounds()
    boxes = pa.StructArray.from_arrays(list(map(pa.array, bounds.T)), CORNERS, mask=pa.array(np.isnan(bounds[:, 0])))
    return table.append_column("geometry", shapes.wkb().cast(pa.binary())).append_column("bbox", boxes)
