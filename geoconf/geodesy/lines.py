"""Geodesic lines, cut at the antimeridian."""

from typing import NamedTuple

import numpy as np
import shapely

from geoconf.arrays import Floats, Geometries, Ints, alternating, owners_of, positions_within
from geoconf.geodesy.earth import Earth, wrapped
from geoconf.geodesy.shapes import Shapes

STEP_DEGREES = 0.5
DECIMALS = 9


class _Vertices(NamedTuple):
    """The vertices of several lines, one line after another. Longitudes run on past ±180."""

    lat: Floats
    lon: Floats
    line: Ints


def geodesics(earth: Earth, lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> Shapes:
    """Return the geodesic between each pair of points. A short one has only its two ends as vertices."""
    is_short = _degrees_spanned(lat2 - lat1, lon2 - lon1) <= STEP_DEGREES
    ends = np.stack([lon1, lat1, lon2, lat2], axis=1).reshape(-1, 2, 2)
    if is_short.all():
        return Shapes("MultiLineString", is_short, ends)
    is_long = ~is_short
    vertices = _traced(earth, lat1[is_long], lon1[is_long], lat2[is_long], lon2[is_long])
    return Shapes("MultiLineString", is_short, ends[is_short], _cut_lines(vertices))


def _degrees_spanned(north: Floats, east: Floats) -> Floats:
    return np.maximum(np.abs(north), np.abs(east))


def _traced(earth: Earth, lat1: Floats, lon1: Floats, lat2: Floats, lon2: Floats) -> _Vertices:
    """Evenly spaced vertices along each geodesic."""
    bearing, _, metres = earth.geod.inv(lon1, lat1, lon2, lat2)
    span = wrapped(lon2 - lon1)
    whole_steps = _degrees_spanned(lat2 - lat1, span) / STEP_DEGREES
    sizes = 2 + whole_steps.astype(np.int64)
    step = metres / (sizes - 1)
    line = owners_of(sizes)
    travelled = positions_within(sizes) * step[line]
    lat, east = earth.travel(lat1[line], bearing[line], travelled)

    # A line with an end on the antimeridian is drawn on the side where the rest of it lies.
    starts_on_it = np.abs(lon1) == 180
    start = np.where(starts_on_it, -np.copysign(180, span), lon1)
    lon = start[line] + np.copysign(east, span[line])
    lon = np.round(lon, DECIMALS)
    lat = np.round(lat, DECIMALS)

    last = np.cumsum(sizes) - 1
    lat[last] = lat2
    lon[last] = np.round(start + span, DECIMALS)
    return _Vertices(lat, lon, line)


def _cut_lines(vertices: _Vertices) -> Geometries:
    """A MultiLineString for each line, in two parts if it crosses the antimeridian."""
    lat, lon, line = vertices
    # Longitude only grows, or only falls, along a geodesic, so each line crosses at most once.
    is_beyond = np.abs(lon) > 180
    before = np.flatnonzero(is_beyond[1:] & ~is_beyond[:-1])
    after = before + 1
    edge = np.copysign(180, lon[after])
    rise = lat[after] - lat[before]
    run = lon[after] - lon[before]
    crossing = lat[before] + rise * (edge - lon[before]) / run

    # Line n has the parts 2n and 2n + 1. The crossing ends the first and starts the second.
    part = 2 * line + is_beyond
    twice = np.repeat(after, 2)
    lon = np.round(wrapped(lon), DECIMALS)
    lon = np.insert(lon, twice, alternating(edge, -edge))
    lat = np.insert(lat, twice, alternating(crossing, crossing))
    part = np.insert(part, twice, alternating(part[before], part[after]))

    numbers, part_of_vertex = np.unique(part, return_inverse=True)
    parts = shapely.linestrings(lon, lat, indices=part_of_vertex)
    return np.asarray(shapely.multilinestrings(parts, indices=numbers // 2))
