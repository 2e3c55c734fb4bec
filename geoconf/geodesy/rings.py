"""The rings of polygons as flat arrays, for work on every vertex at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints, owners_of, starts_of


@dataclass(frozen=True)
class Rings:
    """Closed rings, shape after shape. Each part of a shape has its shell and then its holes."""

    # (vertices, lon/lat).
    positions: Floats
    vertices_a_ring: Ints
    rings_a_part: Ints
    parts_a_shape: Ints

    @classmethod
    def of(cls, shapes: Geometries) -> Self:
        """Flatten Polygons and MultiPolygons, none of which may be empty.

        To count its rings, shapely copies a shape twice. So it is asked only about those that have several.
        """
        positions = shapely.get_coordinates(shapes)
        vertices_a_shape = shapely.get_num_coordinates(shapes).astype(np.int64)
        parts_a_shape = shapely.get_num_geometries(shapes).astype(np.int64)
        has_several = _closes_early(positions, vertices_a_shape)
        parts = shapely.get_parts(shapes[has_several])

        shape_of_part = owners_of(parts_a_shape)
        rings_a_part = np.ones(len(shape_of_part), np.int64)
        rings_a_part[has_several[shape_of_part]] += shapely.get_num_interior_rings(parts)

        shape_of_ring = np.repeat(shape_of_part, rings_a_part)
        vertices_a_ring = vertices_a_shape[shape_of_ring]
        counted = shapely.get_num_coordinates(shapely.get_rings(parts))
        vertices_a_ring[has_several[shape_of_ring]] = counted
        return cls(positions, vertices_a_ring, rings_a_part, parts_a_shape)

    @property
    def shape_of_ring(self) -> Ints:
        """The position of each ring's shape."""
        return np.repeat(owners_of(self.parts_a_shape), self.rings_a_part)

    @property
    def firsts(self) -> Ints:
        """The position of each ring's first vertex."""
        return starts_of(self.vertices_a_ring)

    @property
    def lasts(self) -> Ints:
        """The position of each ring's last vertex, from which no edge starts."""
        return np.cumsum(self.vertices_a_ring) - 1

    @property
    def is_shell(self) -> Bools:
        """False for a hole."""
        is_shell = np.zeros(len(self.vertices_a_ring), bool)
        is_shell[starts_of(self.rings_a_part)] = True
        return is_shell

    def offsets(self) -> list[Ints]:
        """Where each ring, part and shape starts, and where the last one ends."""
        levels = (self.vertices_a_ring, self.rings_a_part, self.parts_a_shape)
        return [np.append(0, np.cumsum(sizes)) for sizes in levels]


def _closes_early(positions: Floats, sizes: Ints) -> Bools:
    """Whether a shape's first vertex comes again before its last, as it must if another ring follows."""
    points = positions.view(complex).ravel()
    firsts = starts_of(sizes)
    is_return = points == np.repeat(points[firsts], sizes)
    is_return[firsts] = False
    is_return[firsts + sizes - 1] = False
    return np.asarray(np.logical_or.reduceat(is_return, firsts))
