"""Bulk loading of a GeoPackage's R-tree by Sort-Tile-Recursive packing (Leutenegger, Lopez and
Edgington, 1997).

SQLite's own inserts take ten times as long. The three tables behind an R-tree are part of SQLite's
file format, and are described at the top of its rtree.c.
"""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from geoconf import progress
from geoconf.arrays import Floats, Ints
from geoconf.buffers import arrow_of, binary_of
from geoconf.threads import ahead
from geoconf.writing.formats.geopackage.database import Database

# (entries, 4): west, east, south and north.
Boxes = NDArray[np.float32]

ROOT = 1
# An entry is a feature's id in a leaf, and a node's number above that.
ENTRY = np.dtype([("id", ">i8"), ("box", ">f4", 4)])
NODE_OPENING = np.dtype([("depth", ">u2"), ("n_entries", ">u2")])
OUTWARDS = np.array([-np.inf, np.inf, -np.inf, np.inf], np.float32)


def outward(boxes: Floats) -> Boxes:
    """Round boxes to single precision, as the R-tree stores them, outwards so that each still
    contains its feature.
    """
    return np.nextafter(boxes.astype(np.float32), OUTWARDS)


def build_index(database: Database, name: str, boxes: Boxes) -> None:
    """Fill the empty R-tree of this name. Box i is that of feature i + 1, and is NaN if it has no geometry."""
    has_geometry = ~np.isnan(boxes[:, 0])
    if not has_geometry.any():
        return
    ids = np.flatnonzero(has_geometry) + 1
    if not has_geometry.all():
        boxes = boxes[has_geometry]
    [(node_bytes,)] = database.run(f"SELECT length(data) FROM {name}_node")
    database.run(f"DELETE FROM {name}_node")
    for suffix, table in ahead(_Tree(node_bytes).tables(ids, boxes)):
        database.insert(f"{name}_{suffix}", table)


class _Tree:
    """An R-tree under construction, one level at a time from the leaves up."""

    def __init__(self, node_bytes: int) -> None:
        self._capacity = (node_bytes - NODE_OPENING.itemsize) // ENTRY.itemsize
        self._node = np.dtype([*NODE_OPENING.descr, ("entries", ENTRY, self._capacity)])
        assert self._node.itemsize == node_bytes
        self._depth = 0

    def tables(self, ids: Ints, boxes: Boxes) -> Iterator[tuple[str, pa.Table]]:
        """Yield the rows of SQLite's three tables in pieces, each with the suffix of its table's name."""
        number = ROOT + 1
        while self._depth == 0 or len(ids) > 1:
            first = number = ROOT if len(ids) <= self._capacity else number
            holders = np.empty(len(ids), np.int32)
            outer_boxes = []
            for members in self._strips(boxes):
                progress.checkpoint()
                holders[members] = number + np.arange(len(members)) // self._capacity
                nodes, outer = self._nodes(number, ids[members], boxes[members])
                yield "node", nodes
                outer_boxes.append(outer)
                number += len(outer)
            yield self._holders(ids, holders)
            ids, boxes = np.arange(first, number), np.concatenate(outer_boxes)
            self._depth += 1

    def _strips(self, boxes: Boxes) -> Iterator[Ints]:
        """Sort the entries into vertical strips of whole nodes, and yield each strip's indices from
        south to north.
        """
        west, east, south, north = boxes.T
        eastwards = np.argsort(west + east)
        nodes_a_strip = math.ceil(math.sqrt(len(boxes) / self._capacity))
        length = nodes_a_strip * self._capacity
        for start in range(0, len(boxes), length):
            members = eastwards[start : start + length]
            yield members[np.argsort(south[members] + north[members])]

    def _nodes(self, first: int, ids: Ints, boxes: Boxes) -> tuple[pa.Table, Boxes]:
        """Pack the entries in order into nodes numbered from `first`, and return the nodes and
        their bounding boxes.
        """
        node, slot = np.divmod(np.arange(len(ids)), self._capacity)
        nodes = np.zeros(node[-1] + 1, self._node)
        nodes["depth"] = self._depth if first == ROOT else 0
        nodes["n_entries"] = np.bincount(node)
        nodes["entries"]["id"][node, slot] = ids
        nodes["entries"]["box"][node, slot] = boxes
        numbers = arrow_of(first + np.arange(len(nodes)))
        table = pa.table({"nodeno": numbers, "data": binary_of(nodes)})

        starts = np.flatnonzero(slot == 0)
        least = np.minimum.reduceat(boxes, starts)
        most = np.maximum.reduceat(boxes, starts)
        return table, np.where(OUTWARDS < 0, least, most)

    def _holders(self, ids: Ints, holders: NDArray[np.int32]) -> tuple[str, pa.Table]:
        """Return the table of which node holds each entry. SQLite needs that to move or delete one."""
        columns = [arrow_of(ids), arrow_of(holders)]
        if self._depth == 0:
            return "rowid", pa.table(columns, ["rowid", "nodeno"])
        return "parent", pa.table(columns, ["nodeno", "parentnode"])
