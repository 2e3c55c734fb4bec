"""The straight pieces of a layer's outlines, each once, and those beyond which the layer ends."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints, Words, scramble
from geoconf.geodesy.polygons import Polygons

# In degrees: about a millimetre. Narrower gaps between polygons are rounding.
HAIR = 1e-8
# Left off both ends of a segment, so that its shifted copy clears the polygon's own corners.
CORNER = 1e-6
SEGMENTS_A_LINE = 64


@dataclass(frozen=True)
class Segments:
    """Each runs from `start` to `end`, in (longitude, latitude), with a polygon on its left."""

    start: Floats
    end: Floats
    # Whether no polygon has this very segment with its inside on the right.
    is_unmatched: Bools

    @classmethod
    def of(cls, layer: Polygons, zone_of: Ints) -> Self:
        """Without the segments that only divide two polygons of one zone."""
        positions, firsts, polygon = _outlines(layer.shapes)
        vertices = _digests(positions)
        start, end = vertices[firsts], vertices[firsts + 1]
        # A sum is the same in both directions.
        keys = start + end
        order = np.argsort(keys)
        ordered = keys[order]
        runs = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))

        direction = np.where(start < end, 1, -1)[order]
        is_unmatched = np.abs(np.add.reduceat(direction, runs)) == np.diff(runs, append=len(keys))
        zone = zone_of[polygon][order]
        divides_zones = np.minimum.reduceat(zone, runs) != np.maximum.reduceat(zone, runs)

        # Back in the order of the outlines, where neighbours in the array are neighbours on the ground.
        kept = np.zeros(len(keys), bool)
        unmatched = np.zeros(len(keys), bool)
        kept[order[runs]] = is_unmatched | divides_zones
        unmatched[order[runs]] = is_unmatched
        return cls(positions[firsts[kept]], positions[firsts[kept] + 1], unmatched[kept])

    def rim(self, layer: Polygons) -> Geometries:
        """Lines that run a hair outside the layer: along its coasts, and round its holes and gaps."""
        lines = _shifted_right(self.start[self.is_unmatched], self.end[self.is_unmatched])
        polygon, line = shapely.STRtree(lines).query(layer.shapes, "intersects")
        covering = shapely.union_all(layer.shapes[np.unique(polygon)])
        contested = lines[np.unique(line)]
        shapely.prepare(covering)
        partly_free = contested[~shapely.covers(covering, contested)]
        remains = shapely.difference(shapely.MultiLineString(list(partly_free)), covering)
        free = np.concatenate([np.delete(lines, line), shapely.get_parts(remains)])
        free = free[~shapely.is_empty(free)]
        if not len(free):
            return np.empty(0, object)
        bundle = np.arange(len(free)) // SEGMENTS_A_LINE
        return np.asarray(shapely.multilinestrings(free, indices=bundle))


def _outlines(shapes: Geometries) -> tuple[Floats, Ints, Ints]:
    """All vertices, the vertex at which each segment starts, and its polygon."""
    parts, polygon_of_part = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    positions, ring = shapely.get_coordinates(rings, return_index=True)
    lon, lat = positions.T
    has_length = (lon[1:] != lon[:-1]) | (lat[1:] != lat[:-1])
    firsts = np.flatnonzero(has_length & (ring[1:] == ring[:-1]))
    return positions, firsts, polygon_of_part[part_of_ring][ring[firsts]]


def _digests(positions: Floats) -> Words:
    # Adding zero makes -0.0 into 0.0.
    lon, lat = (positions + 0.0).view(np.uint64).T
    return scramble(scramble(lon) ^ lat)


def _shifted_right(start: Floats, end: Floats) -> Geometries:
    length = np.linalg.norm(end - start, axis=1, keepdims=True)
    forward = (end - start) / length
    shift = HAIR * forward[:, ::-1] * [1, -1]
    trim = forward * np.minimum(CORNER, length / 4)
    ends = np.stack([start + trim + shift, end - trim + shift], axis=1)
    return np.asarray(shapely.linestrings(ends))
