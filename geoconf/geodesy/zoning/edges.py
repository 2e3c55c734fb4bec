"""How far points are from the nearest edge of a zone."""

import numpy as np

from geoconf import progress
from geoconf.arrays import Bools, Floats, owners_of, positions_within
from geoconf.geodesy.earth import Earth
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.geodesy.zoning.segments import Segments
from geoconf.geodesy.zoning.space import arcs, dot, vectors

# In degrees. A piece this long strays a few centimetres from its chord.
LONGEST_PIECE = 0.01
MOST_ADDED_PIECES = 1_000_000
FIRST_NEIGHBOURS = 6
PAIRS_AT_ONCE = 100_000
# The search ends once no unseen piece can be nearer by more than this share.
TOLERANCE = 0.01


class Edges:
    """The edges cut into short chords, with an index of their middles."""

    def __init__(self, earth: Earth, layer: Polygons, segments: Segments) -> None:
        from scipy.spatial import KDTree

        start, end = _pieces(segments)
        is_real = ~_is_seam(layer, start, end)
        first = vectors(earth, start[is_real])
        self._earth = earth
        self._halves = (vectors(earth, end[is_real]) - first) / 2
        self._middles = first + self._halves
        self._longest_half = np.sqrt(dot(self._halves, self._halves).max(initial=0))
        self._tree = KDTree(self._middles, leafsize=32, balanced_tree=False)

    def distance(self, positions: Floats) -> Floats:
        """Metres over the ground from each (longitude, latitude) to the nearest edge."""
        points = vectors(self._earth, positions)
        chords = np.full(len(points), np.inf)
        n_pieces = len(self._middles)
        unsure = np.arange(len(points) if n_pieces else 0)
        n_neighbours = FIRST_NEIGHBOURS
        while len(unsure):
            is_sure = np.zeros(len(points), bool)
            n_batches = 1 + len(unsure) * n_neighbours // PAIRS_AT_ONCE
            for some in np.array_split(unsure, n_batches):
                progress.checkpoint()
                chords[some], is_sure[some] = self._nearest(points[some], n_neighbours)
            unsure = unsure[~is_sure[unsure]]
            n_neighbours *= 3
        return arcs(self._earth, chords)

    def _nearest(self, points: Floats, n_neighbours: int) -> tuple[Floats, Bools]:
        """The distance to the nearest of so many pieces, and whether no other can be nearer."""
        ranks = np.arange(min(n_neighbours, len(self._middles))) + 1
        # Far from the layer, an exact search would visit most of it.
        to_middles, piece = self._tree.query(points, ranks, eps=TOLERANCE / 2, workers=-1)
        offset = points[:, None] - self._middles[piece]
        half = self._halves[piece]
        along = dot(offset, half) / np.maximum(dot(half, half), 1e-18)
        offset -= half * along.clip(-1, 1)[..., None]
        nearest = np.sqrt(dot(offset, offset).min(axis=1))
        nearest_unseen = to_middles[:, -1] - self._longest_half
        has_seen_all = n_neighbours >= len(self._middles)
        return nearest, has_seen_all | (nearest_unseen >= nearest * (1 - TOLERANCE / 2))


def _pieces(segments: Segments) -> tuple[Floats, Floats]:
    """The segments, with the long ones divided."""
    span = segments.end - segments.start
    length = np.sqrt(dot(span, span))
    usual = min(2 * float(np.median(length)), LONGEST_PIECE)
    longest = max(usual, length.sum() / MOST_ADDED_PIECES)
    counts = np.ceil(length / longest).astype(np.int64)
    segment = owners_of(counts)
    step = (span / counts[:, None])[segment]
    start = segments.start[segment] + step * positions_within(counts)[:, None]
    return start, start + step


def _is_seam(layer: Polygons, start: Floats, end: Floats) -> Bools:
    """Whether a piece is only the side of the flat map: a pole, or the antimeridian within one zone."""
    lon, lat = ((start + end) / 2).T
    is_seam: Bools = np.abs(lat) == 90
    cut = np.flatnonzero(np.abs(lon) == 180)
    here = layer.locate(lat[cut], lon[cut])
    across = layer.locate(lat[cut], -lon[cut])
    is_seam[cut] |= (across != NOWHERE) & (here == across)
    return is_seam
