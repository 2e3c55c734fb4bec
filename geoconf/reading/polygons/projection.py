"""Polygons in any CRS as degrees, with a vertex added wherever a straight edge becomes a curve."""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely

from geoconf.arrays import Bools, Floats, Geometries, Ints
from geoconf.errors import GeoconfError
from geoconf.geodesy.antimeridian import JUMP_FROM_SEAM
from geoconf.reading.containers.geometry import (
    DEGREES,
    crs_name,
    in_area_of_use,
    parse_crs,
    transformer,
    with_datum,
)
from geoconf.reading.polygons.features import Features

# About 5 cm.
TOLERANCE_DEGREES = 5e-7
# No shorter edge bends by the tolerance, and a longer one may bend both ways about its middle.
SHORTEST_BENT_DEGREES = 0.002
LONGEST_DEGREES = 1
# An edge through a pole would be halved for ever.
MOST_HALVINGS = 30
# Files that reach the pole often pass it by a rounding error.
LIMITS = (720, 90.001)

Transform = Callable[[Floats], Floats]


def system_of(features: Features, shapes: Geometries, asked: str | None) -> str | None:
    """The shapes' CRS, or None for plain degrees. `asked` is for a layer that states none, and may be the rows'."""
    bounds = shapely.bounds(shapes)
    is_like_degrees = bool(np.all(np.abs(bounds.reshape(-1, 2)) <= LIMITS))
    crs = with_datum(features.crs, asked, features.source) or crs_name(asked)
    if crs is None or crs in DEGREES:
        if is_like_degrees:
            return None
        raise _not_degrees(features)
    if not parse_crs(crs).is_projected:
        return crs
    if is_like_degrees and not features.crs:
        return None
    if is_like_degrees or not features.crs:
        _require_in_area(bounds[:, :2], crs, features.source)
    return crs


def _not_degrees(features: Features) -> GeoconfError:
    cure = "Name their system, like --crs EPSG:2154"
    if features.crs:
        cure = "The layer says that they are: set its true CRS in a GIS"
    return GeoconfError(
        f"{features.source} has coordinates that are not longitude and latitude. {cure}."
    )


def _require_in_area(corners: Floats, crs: str, source: str) -> None:
    lon, lat = _transform(crs, None)(corners).T
    if in_area_of_use(lat, lon, crs).mean() < 0.5:
        raise GeoconfError(
            f"{source} does not lie in the area that {crs[:80]} is for. "
            "Set the layer's true CRS in a GIS or, if it states none, with --crs."
        )


def redrawn(
    shapes: Geometries, crs: str | None, target: str | None, came_from_it: bool
) -> Geometries | None:
    """The same vertices in another CRS, or None if it cannot hold them."""
    transform = _transform(crs, target)
    if came_from_it:
        transform = partial(_undone, _transform(target, crs), transform)
    moved: Geometries = shapely.transform(shapes, transform)
    return moved if np.isfinite(shapely.get_coordinates(moved)).all() else None


def _undone(there: Transform, back: Transform, positions: Floats) -> Floats:
    """What `there` took to these positions. Between datums, `back` alone misses that by about a millimetre."""
    rough = back(positions)
    with np.errstate(invalid="ignore"):
        drift = back(there(rough)) - rough
        return rough - drift


def in_degrees(shapes: Geometries, crs: str, source: str) -> Geometries:
    """MultiPolygons that follow the edges which were straight in `crs`."""
    kind, positions, (ring_starts, *outer) = shapely.to_ragged_array(shapes, include_z=False)
    transform = _transform(crs, None)
    degrees = transform(positions)
    if not np.all(np.abs(degrees) <= LIMITS):
        raise GeoconfError(
            f"{source} has vertices that are not on the earth in {crs[:80]}. Check its CRS, or clip it."
        )
    if parse_crs(crs).is_projected:
        edges, added = _bends(positions, degrees, ring_starts, transform)
        degrees = np.insert(degrees, edges + 1, added, axis=0)
        ring_starts = ring_starts + np.searchsorted(edges, ring_starts)
    return np.asarray(shapely.from_ragged_array(kind, degrees, (ring_starts, *outer)))


def _transform(crs: str | None, target: str | None) -> Transform:
    between = transformer(crs or DEGREES[0], target or DEGREES[0])
    return partial(_transformed, between.transform)


def _transformed(transform: Callable[..., tuple[Floats, Floats]], positions: Floats) -> Floats:
    return np.column_stack(transform(*positions.T))


def _bends(
    positions: Floats, degrees: Floats, ring_starts: Ints, transform: Transform
) -> tuple[Ints, Floats]:
    """The vertices to add, in order, each with the vertex that its edge starts from."""
    is_long = _length(np.diff(degrees, axis=0)) > SHORTEST_BENT_DEGREES
    is_long[ring_starts[1:-1] - 1] = False
    edges = np.flatnonzero(is_long)
    edges = edges[~_jumps_the_map(edges, positions, degrees, transform)]
    # Each end of a stretch: x, y, longitude, latitude, and how far along its edge it is.
    starts = np.column_stack([positions[edges], degrees[edges], np.zeros(len(edges))])
    ends = np.column_stack([positions[edges + 1], degrees[edges + 1], np.ones(len(edges))])
    bent_edges, bends = [], []
    for _ in range(MOST_HALVINGS):
        middles = (starts + ends) / 2
        middles[:, 2:4] = transform(middles[:, :2])
        is_bent = _is_bent(starts[:, 2:4], middles[:, 2:4], ends[:, 2:4])
        edges, middles = edges[is_bent], middles[is_bent]
        bent_edges.append(edges)
        bends.append(middles)
        edges = np.tile(edges, 2)
        starts = np.vstack([starts[is_bent], middles])
        ends = np.vstack([middles, ends[is_bent]])
    edges, added = np.concatenate(bent_edges), np.vstack(bends)
    order = np.lexsort([added[:, 4], edges])
    return edges[order], added[order, 2:4]


def _jumps_the_map(edges: Ints, positions: Floats, degrees: Floats, transform: Transform) -> Bools:
    """Whether each edge runs nearly round the earth, as one across 180° does on a world map.

    Such an edge gets no vertices, so it is later taken the short way round, as in a layer of degrees.
    """
    middles = transform((positions[edges] + positions[edges + 1]) / 2)[:, 0]
    with np.errstate(invalid="ignore"):
        travel = _short_way(middles - degrees[edges, 0]) + _short_way(
            degrees[edges + 1, 0] - middles
        )
    jumps: Bools = np.abs(travel) > JUMP_FROM_SEAM
    return jumps


def _is_bent(starts: Floats, middles: Floats, ends: Floats) -> Bools:
    is_on_earth = np.isfinite(_length(middles))
    middles = np.where(is_on_earth[:, None], middles, starts)
    first = _short_way(middles - starts)
    second = _short_way(ends - middles)
    bend = (first - second) / 2
    bend[:, 0] *= np.cos(np.radians(middles[:, 1]))
    is_long = _length(first) + _length(second) > LONGEST_DEGREES
    is_bent: Bools = is_long | (_length(bend) > TOLERANCE_DEGREES)
    return is_bent & is_on_earth


def _short_way(steps: Floats) -> Floats:
    return steps - 360 * np.round(steps / 360)


def _length(steps: Floats) -> Floats:
    lengths: Floats = np.hypot(*steps.T)
    return lengths
