"""Outlines of very large or polar circles, made by halving edges until each is close enough."""

from typing import NamedTuple

import numpy as np

from geoconf.arrays import Bools, Floats, Ints, alternating
from geoconf.geodesy.earth import Earth

FIRST_BEARINGS = np.linspace(180, 0, 17)
# Where along each edge its distance from the centre is measured.
PROBES = np.array([0.25, 0.5, 0.75])
MOST_HALVINGS = 48
# Vertices lie midway through the allowed band, and edges may stray over this share of the way to its sides.
VERTEX_FACTOR = 1.00125
VERTEX_MARGIN_M = 0.025
LEEWAY = 0.7


class Outlines(NamedTuple):
    """The vertices of several outlines round centres on the zero meridian, one outline after another."""

    east: Floats
    north: Floats
    # The position of each vertex's circle.
    owner: Ints

    def inserted(self, before: Ints, new: "Outlines") -> "Outlines":
        """Return the outlines with new vertices inserted before these positions."""
        return Outlines(
            np.insert(self.east, before, new.east),
            np.insert(self.north, before, new.north),
            np.insert(self.owner, before, new.owner),
        )


def fitted_outlines(earth: Earth, lat: Floats, radius: Floats) -> Outlines:
    """Return a ring for each circle, in degrees east of its centre and degrees of latitude."""
    halves = _east_halves(earth, lat, radius)
    return _mirrored(_closed_at_poles(halves))


def _east_halves(earth: Earth, lat: Floats, radius: Floats) -> Outlines:
    """Return each circle's eastern half, from south to north. Edges too far from it are halved."""
    reach = radius * VERTEX_FACTOR + VERTEX_MARGIN_M
    reach = np.minimum(reach, earth.shortest_geodesics_end - 1000)
    leeway = LEEWAY * (reach - radius)

    def vertices(owner: Ints, bearing: Floats) -> Outlines:
        north, east = earth.travel(lat[owner], bearing, reach[owner])
        return Outlines(np.abs(east), north, owner)

    def strays(halves: Outlines, edges: Ints) -> Bools:
        circle = np.repeat(halves.owner[edges], len(PROBES))
        east = _probes(halves.east, edges)
        north = _probes(halves.north, edges)
        distance = earth.distance(lat[circle], np.zeros_like(east), north, east)
        is_astray = np.abs(distance - reach[circle]) > leeway[circle]
        return np.asarray(is_astray.reshape(-1, len(PROBES)).any(axis=1))

    owner = np.repeat(np.arange(len(lat)), len(FIRST_BEARINGS))
    bearing = np.tile(FIRST_BEARINGS, len(lat))
    halves = vertices(owner, bearing)
    # An edge is known by the position of its first vertex.
    edges = np.flatnonzero(owner[:-1] == owner[1:])
    for _ in range(MOST_HALVINGS):
        edges = edges[strays(halves, edges)]
        if not len(edges):
            break
        ends = edges + 1
        between = (bearing[edges] + bearing[ends]) / 2
        middles = vertices(halves.owner[edges], between)
        halves = halves.inserted(ends, middles)
        bearing = np.insert(bearing, ends, between)
        shifted = edges + np.arange(len(edges))
        edges = alternating(shifted, shifted + 1)
    return halves


def _probes(values: Floats, edges: Ints) -> Floats:
    """Return one coordinate of the points at which these edges are compared with the circle."""
    start = values[edges, None]
    end = values[edges + 1, None]
    return np.ravel(start + PROBES * (end - start))


def _closed_at_poles(halves: Outlines) -> Outlines:
    """Close along the map's edge each half that has passed a pole, and so ends on the far meridian."""
    sizes = np.bincount(halves.owner)
    beyond_last = np.cumsum(sizes)
    first = beyond_last - sizes
    tips = alternating(first, beyond_last - 1)
    has_passed = halves.east[tips] > 90
    poles = np.tile([-90.0, 90.0], len(sizes))[has_passed]
    corners = Outlines(np.full_like(poles, 180.0), poles, halves.owner[tips][has_passed])
    places = alternating(first, beyond_last)
    return halves.inserted(places[has_passed], corners)


def _mirrored(halves: Outlines) -> Outlines:
    """Return whole rings: each eastern half, followed by its mirror image in reverse."""
    east = np.concatenate([halves.east, -np.flip(halves.east)])
    north = np.concatenate([halves.north, np.flip(halves.north)])
    owner = np.concatenate([halves.owner, np.flip(halves.owner)])
    order = np.argsort(owner, kind="stable")
    return Outlines(east[order], north[order], owner[order])
