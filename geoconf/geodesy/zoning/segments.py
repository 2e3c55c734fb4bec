"""The straight pieces of a layer's outlines, each once, and those beyond which the layer ends."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Words, scramble
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.rings import Rings
from geoconf.threads import in_threads, parts_of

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
    def of(cls, layer: Polygons) -> Self:
        """In the order of the outlines, where neighbours in the array are neighbours on the ground."""
        parts = [layer.shapes[part] for part in parts_of(len(layer))]
        segments = pl.concat(in_threads(_table, parts))
        by_key = segments.select("key", "is_forward").with_row_index().group_by("key")
        is_one_way = pl.col("is_forward").all() | ~pl.col("is_forward").any()
        distinct = by_key.agg(pl.min("index"), is_unmatched=is_one_way).sort("index")
        kept = segments[distinct["index"]]
        start = kept.select("start_lon", "start_lat").to_numpy(order="c")
        end = kept.select("end_lon", "end_lat").to_numpy(order="c")
        return cls(start, end, distinct["is_unmatched"].to_numpy())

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
        return _bundled(free)


def _bundled(lines: Geometries) -> Geometries:
    """MultiLineStrings of near neighbours: few enough to index, and with boxes that few regions meet."""
    if not len(lines):
        return lines
    cell_degrees = np.median(shapely.length(lines)) * SEGMENTS_A_LINE
    cells = shapely.bounds(lines)[:, :2] // cell_degrees
    order = np.lexsort(cells.T)
    starts_bundle = np.diff(cells[order], axis=0, prepend=np.inf).any(axis=1)
    starts_bundle[::SEGMENTS_A_LINE] = True
    return np.asarray(shapely.multilinestrings(lines[order], indices=starts_bundle.cumsum() - 1))


def _table(shapes: Geometries) -> pl.DataFrame:
    """A line for each segment of the shapes. Two that join the same vertices have the same `key`."""
    rings = Rings.of(shapes)
    start = _digests(rings.positions)
    end = np.roll(start, -1)
    starts_segment = start != end
    starts_segment[rings.lasts] = False
    lon, lat = rings.positions.T
    columns = {
        # A sum is the same in both directions.
        "key": start + end,
        "is_forward": start < end,
        "start_lon": lon,
        "start_lat": lat,
        "end_lon": np.roll(lon, -1),
        "end_lat": np.roll(lat, -1),
    }
    return pl.DataFrame(columns).filter(starts_segment)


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
