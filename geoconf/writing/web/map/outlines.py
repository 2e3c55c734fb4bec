"""Polygons for the page: as they are while they are few, and otherwise simplified, but only outwards."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray

from geoconf.arrays import Bools, Floats, Geometries, Ints, owners_of
from geoconf.geodesy.rings import Rings
from geoconf.threads import in_threads, parts_of

Points = NDArray[np.complex128]

MOST_EXACT_VERTICES = 200_000
# How far each round may move an edge, as a share of the polygon's width.
DEPTHS = (0.004, 0.015, 0.03, 0.05, 0.05, 0.05)
# Three corners, and the first again.
FEWEST_VERTICES = 4


@dataclass(frozen=True)
class Outlines:
    """Closed rings with the inside on their left. A point is inside where they wind round it at all."""

    # Longitude is the real part, and latitude the imaginary.
    points: Points
    # Each vertex's ring, and each ring's polygon.
    ring: Ints
    polygon: Ints
    # Each polygon's, in degrees: the side of a square of its area.
    width: Floats

    @classmethod
    def of(cls, shapes: Geometries, most_vertices: int = MOST_EXACT_VERTICES) -> Self:
        """Outlines that hold every point of these shapes, whose insides must be on their left.

        They are simplified until the vertices are few enough.
        """
        sizes = shapely.get_num_coordinates(shapes)
        share = most_vertices / max(sizes.sum(), 1)

        def simplified(part: slice) -> Outlines:
            return cls._exact(shapes[part])._simplified(share * sizes[part].sum())

        return cls._joined(in_threads(simplified, parts_of(len(shapes))))

    @classmethod
    def _exact(cls, shapes: Geometries) -> Self:
        rings = Rings.of(shapes)
        points = rings.positions.view(complex).ravel()
        width = np.sqrt(shapely.area(shapes))
        return cls(points, owners_of(rings.vertices_a_ring), rings.shape_of_ring, width)

    @classmethod
    def _joined(cls, parts: list["Outlines"]) -> Self:
        return cls(
            np.concatenate([part.points for part in parts]),
            owners_of(np.concatenate([part.vertices_a_ring for part in parts])),
            owners_of(np.concatenate([part.rings_a_polygon for part in parts])),
            np.concatenate([part.width for part in parts]),
        )

    def _simplified(self, most_vertices: float) -> Self:
        outlines = self
        for depth in DEPTHS:
            if len(outlines.ring) > most_vertices:
                outlines = outlines._with_dents_filled(depth)._with_corners_sharpened(depth)
        return outlines

    @property
    def rings_a_polygon(self) -> Ints:
        """How many rings each polygon has."""
        return np.bincount(self.polygon, minlength=len(self.width))

    @property
    def vertices_a_ring(self) -> Ints:
        """How many vertices each ring has."""
        return np.bincount(self.ring, minlength=len(self.polygon))

    def _with_dents_filled(self, depth: float) -> Self:
        """Skipping a right turn adds a triangle to the inside, and takes nothing from it."""
        steps = np.diff(self.points)
        before, after = steps[:-1], steps[1:]
        rightward = _cross(after, before)
        deepest = self._allowance(depth)[1:-1] * np.abs(before + after)
        is_dent = (rightward >= 0) & (rightward <= deepest)
        is_dent &= self.ring[:-2] == self.ring[2:]
        return self._without(np.pad(_spaced(is_dent, 2), 1))

    def _with_corners_sharpened(self, depth: float) -> Self:
        """An edge between two left turns gives way to the point where its neighbours meet, which adds a triangle."""
        steps = np.diff(self.points)
        before, edge, after = steps[:-2], steps[1:-1], steps[2:]
        first_turn, second_turn = _cross(before, edge), _cross(edge, after)
        whole_turn = _cross(before, after)
        is_blunt = (first_turn > 0) & (second_turn > 0) & (whole_turn > 0)
        is_blunt &= self.ring[:-3] == self.ring[3:]
        furthest = self._allowance(depth)[1:-2] * whole_turn
        is_blunt &= second_turn * np.abs(before) <= 3 * furthest
        is_blunt &= first_turn * second_turn <= furthest * np.abs(edge)
        at = np.flatnonzero(_spaced(is_blunt, 3))
        points = self.points.copy()
        points[at + 1] += before[at] * second_turn[at] / whole_turn[at]
        is_dropped = np.zeros(len(points), bool)
        is_dropped[at + 2] = True
        return replace(self, points=points)._without(is_dropped)

    def _allowance(self, depth: float) -> Floats:
        """How far the edge may move at each vertex. It is negative in rings with none to spare."""
        has_spare = self.vertices_a_ring > FEWEST_VERTICES + 1
        of_ring = np.where(has_spare, depth * self.width[self.polygon], -1)
        return of_ring[self.ring]

    def _without(self, is_dropped: Bools) -> Self:
        kept = np.flatnonzero(~is_dropped)
        return replace(self, points=self.points[kept], ring=self.ring[kept])


def _cross(first: Points, second: Points) -> Floats:
    """Positive where the second step turns left from the first."""
    return first.real * second.imag - first.imag * second.real


def _spaced(flags: Bools, gap: int) -> Bools:
    """Some of the flags, at least this far apart, so that no two changes meet."""
    chosen = np.zeros(len(flags) + 2 * gap, bool)
    for start in range(gap):
        is_free = flags[start::gap].copy()
        for shift in range(1, 2 * gap):
            is_free &= ~chosen[start + shift :: gap][: len(is_free)]
        chosen[start + gap :: gap][: len(is_free)] = is_free
    return chosen[gap:-gap]
