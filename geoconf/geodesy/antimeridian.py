"""Cutting circles and polygons at the antimeridian, so that they lie between 180°W and 180°E."""

import numpy as np
import shapely
from shapely import affinity

from geoconf.arrays import Bools, Floats, Geometries
from geoconf.geodesy.multipolygons import multipolygons, polygon_parts

WORLD = shapely.box(-180, -90, 180, 90)
# An edge that ends on the antimeridian was probably cut there, so it must be this long to count as a jump.
JUMP_FROM_SEAM = 270


def cut_rings(rings: Floats) -> Geometries:
    """Cut the rings of circles at the antimeridian, and bring the overhang round to the other side."""
    lon = rings[..., 0]
    hangs_east = lon.max(axis=1, initial=0) > 180
    turn = np.where(hangs_east, -360, 360)
    moved = rings.copy()
    moved[..., 0] = np.round(lon + turn[:, None], 9)
    both = shapely.polygons(np.stack([rings, moved], axis=1))
    halves = shapely.clip_by_rect(both, *WORLD.bounds)
    halves = np.where(shapely.is_empty(halves), None, halves)
    return multipolygons(shapely.multipolygons(halves))


def may_wrap(shapes: Geometries) -> Bools:
    """Whether each shape is wide enough to jump the antimeridian, or reaches past it."""
    west, _, east, _ = shapely.bounds(shapes).T
    wraps: Bools = (east - west > 180) | (west < -180) | (east > 180)
    return wraps


def cut_at_antimeridian(shape: shapely.Geometry) -> shapely.Geometry:
    """Return the same area as a valid shape, split at the antimeridian."""
    pieces = []
    for polygon in shapely.get_parts(shape):
        shell, *holes = map(_ground_within, shapely.get_rings(polygon))
        pieces.append(shell.difference(shapely.union_all(holes)) if holes else shell)
    return shapely.union_all(pieces)


def _ground_within(ring: shapely.Geometry) -> shapely.Geometry:
    positions = shapely.get_coordinates(ring)
    is_new = np.diff(positions, axis=0).any(axis=1)
    lon, lat = positions[np.append(True, is_new)].T
    if len(lon) < 4:
        return shapely.Polygon()
    turns = np.append(0, np.cumsum(_jumps(lon, lat)))
    if turns[-1]:
        outline = _round_a_pole(lon, lat, turns)
        shifts = range(1)
    else:
        outline = np.column_stack([lon + 360 * turns, lat])
        shifts = _worlds_spanned(outline[:, 0])
    ground = shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)
    copies = [affinity.translate(ground, -360 * shift) for shift in shifts]
    pieces, _ = polygon_parts(shapely.intersection(copies, WORLD))
    return shapely.union_all(pieces)


def _worlds_spanned(lon: Floats) -> range:
    first = (lon.min() + 180) // 360
    last = (lon.max() + 180) // 360
    return range(int(first), int(last) + 1)


def _jumps(lon: Floats, lat: Floats) -> Floats:
    """Return the number of whole turns that makes each edge go the short way round, where it should."""
    step = np.diff(lon)
    length = np.abs(step)
    is_upright = step == 0
    has_upright_side = np.roll(is_upright, 1) | np.roll(is_upright, -1)
    spans_the_world = np.isclose(length, 360) & has_upright_side
    at_pole = np.abs(lat) == 90
    runs_along_pole = at_pole[:-1] & at_pole[1:]
    on_seam = np.abs(lon) == 180
    was_cut = (on_seam[:-1] | on_seam[1:]) & (length < JUMP_FROM_SEAM)
    jumps = np.where(spans_the_world | was_cut, 0, -np.round(step / 360))
    if runs_along_pole.any():
        # An edge along a pole has no length on the ground, so it goes whichever way closes the ring.
        jumps[runs_along_pole] = 0
        jumps[runs_along_pole.argmax()] = -jumps.sum()
    return jumps


def _round_a_pole(lon: Floats, lat: Floats, turns: Floats) -> Floats:
    """Return a ring round a pole, repeated east and west and closed along the pole, to leave no seam."""
    pole = np.copysign(90, np.average(lat[1:], weights=np.abs(np.diff(lon + 360 * turns))))
    laps = []
    for lap in range(-3, 4):
        offsets = 360 * (turns + lap * turns[-1])
        laps.append(np.column_stack([lon + offsets, lat])[:-1])
    line = np.vstack(laps)
    return np.vstack([line, [line[-1, 0], pole], [line[0, 0], pole]])
