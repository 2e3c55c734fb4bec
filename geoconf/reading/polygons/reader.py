"""Read a layer of zones or boundaries as `Polygons`: reproject, cut at ±180°, repair and name."""

import os
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf import progress
from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError
from geoconf.geodesy import wrapping
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.polygons import Polygons, order_by_position
from geoconf.model.cells import as_text
from geoconf.model.headings import all_named, column_named, squashed, words
from geoconf.model.notice import File, Notice, Words
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC
from geoconf.reading.containers import opening
from geoconf.reading.containers.source import Source
from geoconf.reading.polygons import documents, projection, tables, whos_on_first
from geoconf.reading.polygons.features import Features, no_polygons
from geoconf.threads import in_parts
from geoconf.units import counted

AS_WRITTEN = "as written"

# As QGIS writes a layer's source.
LAYER_MARK = "|layername="

ZONE_COLUMNS = ("zone", "zone_id", "zone_code", "zone_name")
CODE_WORDS = ("code", "geoid", "id", "insee", "fips", "gid", "cd", "iso", "ref", "key", "codigo")
NAME_WORDS = ("name", "nom", "nombre", "nome", "naam", "nm", "label", "title", "zone")
# Numbers that a program gave the features, and that the next export may change.
COUNTERS = {"fid", "objectid", "ogcfid", "featureid", "cartodbid", "index"}


def read_polygons(
    given: Any,
    reading: Reading | None = None,
    *,
    named: bool = True,
    drawn_in: str | None = AS_WRITTEN,
    made_from_it: bool = False,
) -> Polygons:
    """Read the polygons at a path or in a frame, in an order that does not depend on the file's.

    If `named` is true, features that share a name are merged into one polygon. Otherwise they are
    numbered.

    `drawn_in` is the CRS in which edges are taken to be straight, by default the layer's own. Pass
    that of another copy of the layer to get the same edges. `made_from_it` says that this layer was
    reprojected from that CRS, and undoes the reprojection exactly.
    """
    reading = reading or Reading()
    features = _open_features(given, reading)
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
    file = File(PurePath(features.source).name, "the polygon layer")
    notices = _shape_notices(file, len(shapes) - len(kept), n_repaired)
    contents = f"{counted(len(kept), 'polygon')} in {crs or 'degrees':.60}"
    if named:
        column = name_column(features, reading.columns.get("zone"))
        shapes, names = _zones(shapes[kept], _names(column, len(shapes))[kept])
        contents += f", as {counted(len(names), 'zone')} {_naming(column)}"
        notices += _blank_name_notices(file, column, kept)
    else:
        shapes = shapes[kept][order_by_position(shapes[kept])]
        names = tuple(map(str, range(1, len(shapes) + 1)))
    return Polygons(
        shapes=shapes,
        names=names,
        source=features.source,
        description=f"Read {features.source} as {features.form}: {contents}.",
        notices=tuple(notices),  # type: ignore[arg-type]  # geodesy cannot import `Notice`
        paths=features.paths,
        drawn_in=drawn_in,
    )


def _areas(features: Features) -> Geometries:
    """Return each feature's polygons as a two-dimensional MultiPolygon, or None if it has none."""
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
    """Return the shapes in degrees, and the CRS in which their edges were taken as straight."""
    if drawn_in not in (AS_WRITTEN, crs):
        moved = projection.redrawn(shapes, crs, drawn_in, made_from_it)
        if moved is not None:
            shapes, crs = moved, drawn_in
    if crs is None:
        return shapes, None
    # A projection may mirror the ground.
    return shapely.orient_polygons(projection.in_degrees(shapes, crs, source)), crs


def _made_valid(shapes: Geometries) -> tuple[Geometries, int]:
    """Cut shapes at the antimeridian and repair invalid ones.

    Return the shapes, with None where no area is left, and the number that were repaired.
    """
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
    """Merge the shapes that share a name. Return the shapes and their names, sorted by name."""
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


def _shape_notices(file: File, n_left_out: int, n_repaired: int) -> list[Notice]:
    notices = []
    if n_left_out:
        notices.append(
            Notice(
                "features_left_out",
                "{file}: left out {features} with no polygon "
                "(points, lines, and empty or unreadable shapes).",
                file=file,
                features=Words(counted(n_left_out, "feature")),
            )
        )
    if n_repaired:
        polygons = Words(counted(n_repaired, "invalid polygon"))
        notices.append(
            Notice(
                "polygons_repaired", "{file}: repaired {polygons}.", file=file, polygons=polygons
            )
        )
    return notices


def _blank_name_notices(file: File, column: pl.Series | None, kept: np.ndarray) -> list[Notice]:
    if column is None or not column[kept].has_nulls():
        return []
    notice = Notice(
        "blank_zone_names",
        "{file}: {column} is blank for {polygons}. Each is a zone named by its number.",
        file=file,
        column=Words(column.name),
        polygons=Words(counted(column[kept].null_count(), "polygon")),
    )
    return [notice]


def _open_features(given: Any, reading: Reading) -> Features:
    """The features at a path, or in a frame."""
    reading = replace(reading.for_side_file(), columns={})
    if not isinstance(given, str | os.PathLike):
        return tables.of_frame(given)
    path, _, layer = os.fspath(given).partition(LAYER_MARK)
    reading = replace(reading, layer=layer or reading.layer)
    source = Source(path, reading.layer)
    progress.report(f"Reading {source.name}")
    features = _read(source, reading)
    if layer and not source.wrapping:
        _require_layer(features, layer)
    paths = features.paths
    if source.origin:
        paths += (source.origin,)
    return replace(features, form=source.wrapping + features.form, paths=paths)


def _require_layer(features: Features, layer: str) -> None:
    if f"(layer {layer})".casefold() not in features.form.casefold():
        raise GeoconfError(
            f"{features.source} has no layer {layer}: it is {features.form}. Leave out {LAYER_MARK}."
        )


def _read(source: Source, reading: Reading) -> Features:
    if source.start().startswith(SQLITE_MAGIC) and whos_on_first.is_one(source):
        return whos_on_first.read(source, reading.layer)
    if opening.is_gis(source):
        from geoconf.reading.polygons import gis

        return gis.read(source, reading.layer)
    if opening.is_parquet(source):
        from geoconf.reading.polygons import parquet

        return parquet.read(source)
    features = None
    if not opening.is_workbook(source):
        features = documents.read(source)
    return features or tables.of_table(opening.read_source(source, reading))


def name_column(features: Features, asked: str | None) -> pl.Series | None:
    """The column that is `asked` for; else one called zone, a unique code or id, or a name. None if none serves."""
    columns = {column.name: as_text(column) for column in features.columns}
    if asked:
        return columns[column_named(list(columns), asked, "--column zone", features.source)]
    filled = {name: cells for name, cells in columns.items() if cells.count()}
    own = [name for name in filled if squashed(name) not in COUNTERS]
    unique = [name for name in filled if _is_key(filled[name])]
    codes = _with_words(own, CODE_WORDS)
    names = _with_words(own, NAME_WORDS)
    # A code that repeats may still tell apart two towns of one name.
    n_names = filled[names[0]].n_unique() if names else 0
    choices = [
        *all_named(own, ZONE_COLUMNS),
        *(name for name in codes if name in unique),
        *(name for name in codes if filled[name].n_unique() > n_names),
        *names,
        *(name for name in own if _is_wording(filled[name])),
        *(name for name in unique if name not in own),
    ]
    return filled[choices[0]] if choices else None


def _with_words(columns: list[str], wanted: tuple[str, ...]) -> list[str]:
    """First the columns that are called just that."""
    partly = [name for word in wanted for name in columns if word in words(name)]
    return [*all_named(columns, wanted), *partly]


def _is_key(cells: pl.Series) -> bool:
    return cells.drop_nulls().n_unique() == len(cells)


def _is_wording(cells: pl.Series) -> bool:
    """Text that tells features apart, unlike a measurement or a constant."""
    is_number = cells.cast(pl.Float64, strict=False).count() == cells.count()
    return not is_number and cells.n_unique() >= min(2, len(cells))
