"""Checking a GeoPackage's spatial indexes. QGIS does not draw a feature that its index misses."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyogrio

from geoconf import progress
from geoconf.model.cells import quoted
from geoconf.units import counted

# SQLite's check is of the tree alone, and knows nothing of the features.
CHECK_TREES = """SELECT table_name, column_name, tree, rtreecheck(tree) AS verdict FROM (
    SELECT *, 'rtree_' || table_name || '_' || column_name AS tree
    FROM gpkg_extensions WHERE extension_name = 'gpkg_rtree_index'
)"""
# Every feature needs an entry. Measuring a shape is slow, so only one in 100 is held against its box.
# A `+` keeps SQLite from searching by that box.
COUNT_HIDDEN = """SELECT count(*) FROM {layer} AS feature WHERE (
    feature.fid NOT IN (SELECT rowid FROM {entries})
    OR feature.fid % 100 = 1 AND NOT EXISTS (
        SELECT 1 FROM {index} AS entry WHERE entry.id = feature.fid
        AND +entry.minx <= ST_MinX({shape}) AND +entry.maxx >= ST_MaxX({shape})
        AND +entry.miny <= ST_MinY({shape}) AND +entry.maxy >= ST_MaxY({shape})
    )
) AND NOT ST_IsEmpty({shape})"""


def find(path: Path) -> Iterator[str]:
    """Yield a description of each index that is damaged or misses features. `path` must be one that
    GDAL can read.
    """
    progress.report("Verifying the spatial indexes")
    for layer, column, index, verdict in _ask(path, CHECK_TREES):
        progress.checkpoint()
        if verdict != "ok":
            yield f"the spatial index of {layer} is damaged"
        elif n_hidden := _count_hidden(path, layer, column, index):
            yield f"the spatial index of {layer} would hide at least {counted(n_hidden, 'feature')}"


def _count_hidden(path: Path, layer: str, column: str, index: str) -> int:
    query = COUNT_HIDDEN.format(
        layer=quoted(layer),
        shape=f"feature.{quoted(column)}",
        index=quoted(index),
        entries=quoted(f"{index}_rowid"),
    )
    [(count,)] = _ask(path, query)
    return int(count)


def _ask(path: Path, query: str) -> list[tuple[Any, ...]]:
    _, table = pyogrio.read_arrow(path, sql=query)
    return [tuple(line.values()) for line in table.to_pylist()]
