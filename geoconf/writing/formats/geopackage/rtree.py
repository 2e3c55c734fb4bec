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
    tree = _Tree(database, name)
    ids, boxes = tree.add_level(ids, boxes)
    while len(ids) > 1:
        ids, boxes = tree.add_level(ids, boxes)


class _Tree:
    """An R-tree under construction, one level at a time from the leaves up."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._name = name
        [(n_bytes,)] = database.run(f"SELECT length(data) FROM {name}_node")
        database.run(f"DELETE FROM {name}_node")
        self._capacity = (n_bytes - NODE_OPENING.itemsize) // ENTRY.itemsize
        self._node = np.dtype([*NODE_OPENING.descr, ("entries", ENTRY, self._capacity)])
        assert self._node.itemsize == n_bytes
        self._depth = 0
        self._next_number = ROOT + 1

    def add_level(self, ids: Ints, boxes: Boxes) -> tuple[Ints, Boxes]:
        """Put these entries in nodes, and return the nodes' numbers and boxes."""
        first = ROOT if len(ids) <= self._capacity else self._next_number
        holders = np.empty(len(ids), np.int32)
        outer_boxes = []
        start = first
        for members in self._strips(boxes):
            progress.checkpoint()
            holders[members] = start + np.arange(len(members)) // self._capacity
            outer_boxes.append(self._add_nodes(start, ids[members], boxes[members]))
            start += len(outer_boxes[-1])
        self._add_holders(ids, holders)
        self._depth += 1
        self._next_number = start
        return np.arange(first, start), np.concatenate(outer_boxes)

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

    def _add_nodes(self, first: int, ids: Ints, boxes: Boxes) -> Boxes:
        """Pack the entries in order into nodes numbered from `first`, and return each node's
        bounding box.
        """
        node, slot = np.divmod(np.arange(len(ids)), self._capacity)
        nodes = np.zeros(node[-1] + 1, self._node)
        nodes["depth"] = self._depth if first == ROOT else 0
        nodes["n_entries"] = np.bincount(node)
        nodes["entries"]["id"][node, slot] = ids
        nodes["entries"]["box"][node, slot] = boxes
        numbers = arrow_of(first + np.arange(len(nodes)))
        table = pa.table({"nodeno": numbers, "data": binary_of(nodes)})
        self._database.insert(f"{self._name}_node", table)

        starts = np.flatnonzero(slot == 0)
        least = np.minimum.reduceat(boxes, starts)
        most = np.maximum.reduceat(boxes, starts)
        return np.where(OUTWARDS < 0, least, most)

    def _add_holders(self, ids: Ints, holders: NDArray[np.int32]) -> None:
        """Record which node holds each entry. SQLite needs that to move or delete one."""
        columns = [arrow_of(ids), arrow_of(holders)]
        if self._depth == 0:
            self._database.insert(f"{self._name}_rowid", pa.table(columns, ["rowid", "nodeno"]))
        else:
            table = pa.table(columns, ["nodeno", "parentnode"])
            self._database.insert(f"{self._name}_parent", table)
