"""From any layer to `Polygons`: reproject, cut, repair and name."""

from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError
from geoconf.geodesy import wrapping
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.polygons import Polygons, order_by_position
from geoconf.options import Reading
from geoconf.reading.polygons import projection
from geoconf.reading.polygons.features import Features, no_polygons
from geoconf.reading.polygons.naming import name_column
from geoconf.reading.polygons.opening import open_features
from geoconf.threads import in_parts
from geoconf.units import counted

AS_WRITTEN = "as written"


def read_polygons(
    given: Any,
    reading: Reading | None = None,
    *,
    named: bool = True,
    drawn_in: str | None = AS_WRITTEN,
    made_from_it: bool = False,
) -> Polygons:
    """The polygons at a path or in a frame, in an order that does not depend on the file's.

    If they are `named`, features that share a name are one polygon. If not, they are numbered.
    With the `drawn_in` of another copy of the layer, edges run between the vertices as they do in that copy.
    If this one was `made_from_it`, that reprojection is undone exactly.
    """
    reading = reading or Reading()
    features = open_features(given, reading)
    shapes = _areas(features)
    is_area = ~shapely.is_missing(shapes)
    crs = projection.system_of(features, shapes[is_area], reading.crs)
    shapes[is_area], drawn_in = _in_degrees(
        shapes[is_area], crs, drawn_in, made_from_it, features.source
    )
    shapes, n_repaired = _made_valid(shapes)
    kept = np.flatnonzero(~shapely.is_missing(shapes))
    if not len(kept):
        raise no_polygons(features.source)

    # Notices go into files that are sent on, so they name no folder.
    file = PurePath(features.source).name
    notices = _notices(file, len(shapes) - len(kept), n_repaired)
    contents = f"{counted(len(kept), 'polygon')} in {crs or 'degrees':.60}"
    if named:
        column = name_column(features, reading.columns.get("zone"))
        shapes, names = _zones(shapes[kept], _names(column, len(shapes))[kept])
        contents += f", as {counted(len(names), 'zone')} {_naming(column)}"
        notices += _blank_notices(column, kept, file)
    else:
        shapes = shapes[kept][order_by_position(shapes[kept])]
        names = tuple(map(str, range(1, len(shapes) + 1)))
    return Polygons(
        shapes=shapes,
        names=names,
        source=features.source,
        description=f"Read {features.source} as {features.form}: {contents}.",
        notices=tuple(notices),
        paths=features.paths,
        drawn_in=drawn_in,
    )


def _areas(features: Features) -> Geometries:
    """Each feature's polygons, in two dimensions, or None."""
    shapes = in_parts(multipolygons, features.shapes)
    if shapely.is_missing(shapes).all():
        raise no_polygons(features.source)
    is_deep = shapely.get_coordinate_dimension(shapes) > 2
    shapes[is_deep] = shapely.force_2d(shapes[is_deep])
    is_broken = ~np.isfinite(shapely.length(shapes)) & ~shapely.is_missing(shapes)
    if is_broken.any():
        raise GeoconfError(
            f"{features.source}: feature {is_broken.argmax() + 1:,} has a vertex that is not a number. "
            "Mend or remove it."
        )
    return shapes


def _in_degrees(
    shapes: Geometries, crs: str | None, drawn_in: str | None, made_from_it: bool, source: str
) -> tuple[Geometries, str | None]:
    """Also the CRS in which their edges were taken as straight."""
    if drawn_in not in (AS_WRITTEN, crs):
        moved = projection.redrawn(shapes, crs, drawn_in, made_from_it)
        if moved is not None:
            shapes, crs = moved, drawn_in
    if crs is None:
        return shapes, None
    # A projection may mirror the ground.
    return shapely.orient_polygons(projection.in_degrees(shapes, crs, source)), crs


def _made_valid(shapes: Geometries) -> tuple[Geometries, int]:
    """None where no area is left. Also how many were invalid."""
    shapes = shapes.copy()
    wraps = wrapping.may_wrap(shapes)
    for index in np.flatnonzero(wraps):
        shapes[index] = wrapping.cut_at_antimeridian(shapes[index])
    is_invalid = ~in_parts(shapely.is_valid, shapes) & ~shapely.is_missing(shapes)
    shapes[is_invalid] = wrapping.repaired(shapes[is_invalid])
    is_changed = wraps | is_invalid
    shapes[is_changed] = multipolygons(shapes[is_changed])
    is_repaired = is_invalid & ~shapely.is_missing(shapes)
    return shapes, int(is_repaired.sum())


def _names(column: pl.Series | None, n_features: int) -> pl.Series:
    numbers = pl.int_range(1, n_features + 1, eager=True).cast(pl.String)
    if column is None:
        return numbers
    return column.fill_null("feature " + numbers)


def _zones(shapes: Geometries, names: pl.Series) -> tuple[Geometries, tuple[str, ...]]:
    """One shape for each name, in the order of the names."""
    features = pl.DataFrame({"name": names}).with_row_index("members")
    zones = features.group_by("name").agg("members").sort("name")
    members = zones["members"]
    merged = shapes[members.list.first().to_numpy()]
    shared = np.flatnonzero(members.list.len() > 1)
    for zone in shared.tolist():
        merged[zone] = shapely.union_all(shapes[members[zone].to_numpy()])
    merged[shared] = multipolygons(merged[shared])
    return merged, tuple(zones["name"])


def _naming(column: pl.Series | None) -> str:
    if column is None:
        return "numbered in the file's order"
    return f"named by {column.name}"


def _notices(source: str, n_left_out: int, n_repaired: int) -> list[str]:
    notices = []
    if n_left_out:
        notices.append(
            f"{source}: left out {counted(n_left_out, 'feature')} with no polygon "
            "(points, lines, and empty or unreadable shapes)."
        )
    if n_repaired:
        notices.append(f"{source}: repaired {counted(n_repaired, 'invalid polygon')}.")
    return notices


def _blank_notices(column: pl.Series | None, kept: np.ndarray, source: str) -> list[str]:
    if column is None or not column[kept].has_nulls():
        return []
    blank = counted(column[kept].null_count(), "polygon")
    return [f"{source}: {column.name} is blank for {blank}. Each is a zone named by its number."]
