"""GeoParquet 1.1, with a bounding box for each row."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, starmap
from pathlib import Path

import numpy as np
import pandas  # noqa: F401  (pyarrow would load it later, from several threads at once)
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from geoconf.geodesy.shapes import Shapes
from geoconf.model.layer import Layer
from geoconf.threads import ahead
from geoconf.writing.formats import BATCH_ROWS, Batch, Driver

ROW_GROUP_BYTES = 16 * 2**20
CORNERS = ("xmin", "ymin", "xmax", "ymax")
# Dictionaries pay only where values repeat, and cost much time where they do not.
REPETITIVE = (
    "locale",
    "group_name",
    "status",
    "split",
    "reason",
    "guarantee",
    "model_version",
    "input_file",
)


def write(layer: Layer, metadata: Mapping[str, str], path: Path) -> None:
    """Write a layer as GeoParquet, or as plain Parquet if it has no geometry. `metadata` goes into
    the file's schema.
    """
    tables = starmap(_arrow, layer.pieces())
    first = next(tables)
    described = dict(metadata)
    if layer.geometry:
        described["geo"] = _description(layer.geometry.kind)
    box_fields = [f"bbox.{corner}" for corner in CORNERS]
    with pq.ParquetWriter(
        path,
        first.schema.with_metadata(described),
        use_dictionary=list(REPETITIVE),
        write_statistics=["row_no", "locale", *box_fields],
    ) as writer:
        for row_group in ahead(_row_groups(chain([first], tables))):
            writer.write_table(row_group)


def read(path: Path, layer: str, fields: Sequence[str], with_geometry: bool) -> Iterator[Batch]:
    """Yield the file's rows in batches, with those of the fields that it has."""
    with pq.ParquetFile(path) as file:
        present = [name for name in fields if name in file.schema_arrow.names]
        columns = [*present, "geometry"] if with_geometry else present
        for batch in file.iter_batches(BATCH_ROWS, columns=columns):
            wkb = batch["geometry"].to_pylist() if with_geometry else []
            yield Batch(pl.DataFrame(batch.select(present)), wkb)


def _row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Join a layer's small pieces into tables of about `ROW_GROUP_BYTES`, one for each Parquet row
    group.
    """
    waiting = []
    n_bytes = 0
    for table in tables:
        waiting.append(table)
        n_bytes += table.get_total_buffer_size()
        if n_bytes >= ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, n_bytes = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _description(kind: str) -> str:
    box = {corner: ["bbox", corner] for corner in CORNERS}
    column = {"encoding": "WKB", "geometry_types": [kind], "covering": {"bbox": box}}
    return json.dumps(
        {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    )


def _arrow(fields: pl.DataFrame, shapes: Shapes | None) -> pa.Table:
    table = fields.to_arrow(compat_level=pl.CompatLevel.oldest())
    if shapes is None:
        return table
    table = table.append_column("geometry", shapes.wkb().cast(pa.binary()))
    return table.append_column("bbox", _boxes(shapes))


def _boxes(shapes: Shapes) -> pa.StructArray:
    bounds = shapes.bounds()
    corners = [pa.array(corner) for corner in bounds.T]
    is_missing = np.isnan(bounds[:, 0])
    return pa.StructArray.from_arrays(corners, CORNERS, mask=pa.array(is_missing))


DRIVER = Driver(write, read)
