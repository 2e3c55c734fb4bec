"""Read a layer of zones or boundaries as `Polygons`: reproject, cut at ±180°, repair and name."""

import re
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError, listed
from geoconf.geodesy import antimeridian
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.polygons import Polygons, order_by_position
from geoconf.model.cells import as_text
from geoconf.model.headings import all_named, column_named, squashed, words
from geoconf.model.notice import File, Listed, Notice, Quote, Words
from geoconf.model.polygon_layer import PolygonLayer
from geoconf.options import Reading
from geoconf.reading.containers.geometry import datum_error_m
from geoconf.reading.polygons import projection
from geoconf.reading.polygons.features import FOLDER, Features, no_polygons, open_features
from geoconf.threads import in_parts
from geoconf.units import counted

AS_WRITTEN = "as written"

ZONE_COLUMNS = ("zone", "zone_id", "zone_code", "zone_name")
CODE_WORDS = ("code", "geoid", "id", "insee", "fips", "gid", "cd", "iso", "ref", "key", "codigo")
NAME_WORDS = ("name", "nom", "nombre", "nome", "naam", "nm", "label", "title", "zone")
# Numbers that a program gave the features, and that the next export may change.
COUNTER = re.compile(
    r"(fid|oid|objectid|ogcfid|esrioid|featureid|cartodbid|index|rowid|unnamed)\d*"
)
# These are counters only if they hold the numbers from 0 or 1 up.
MAYBE_COUNTERS = ("id", "gid")
GUID = r"(?i)^\{?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?$"
# Polygons that touch span at most the sum of their own spans. Those that span this many times more lie far apart.
FAR_APART = 1.5


def read_polygons(
    given: Any,
    reading: Reading | None = None,
    *,
    named: bool = True,
    drawn_in: str | None = AS_WRITTEN,
    made_from_it: bool = False,
    audited: tuple[str, int] | None = None,
) -> PolygonLayer:
    """Read the polygons at a path or in a frame, in an order that does not depend on the file's.

    If `named` is true, features that share a name are merged into one polygon. Otherwise they are
    numbered.

    `drawn_in` is the CRS in which edges are taken to be straight, by default the layer's own. Pass
    that of another copy of the layer to get the same edges. `made_from_it` says that this layer was
    reprojected from that CRS, and undoes the reprojection exactly.

    `audited` is the digest and the number of the zones that a calibration used. Unless the user names a column,
    the zones are then named by whichever column gives that digest.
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
    file = File(PurePath(features.source).name, "the polygon layer")
    notices = _shape_notices(file, len(shapes) - len(kept), n_repaired)
    contents = f"{counted(len(kept), 'polygon')} in {crs or 'degrees':.60}"
    if named:
        asked = reading.columns.get("zone")
        column = _name_column(features, shapes, asked, audited)
        each_name = _names(column, len(shapes))[kept]
        notices += _far_apart_notices(file, shapes[kept], each_name)
        shapes, names = _zones(shapes[kept], each_name)
        contents += f", as {counted(len(names), 'zone')} {_naming(column)}"
        notices += _blank_name_notices(file, column, kept)
    else:
        shapes = shapes[kept][order_by_position(shapes[kept])]
        names = tuple(map(str, range(1, len(shapes) + 1)))
    lon, lat = shapely.get_coordinates(shapes[0])[0]
    return PolygonLayer(
        shapes=shapes,
        names=names,
        source=features.source,
        description=f"Read {features.source} as {features.form}: {contents}.",
        notices=tuple(notices),
        paths=features.paths,
        drawn_in=drawn_in,
        datum_error_m=datum_error_m(crs, lat, lon),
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
    wraps = antimeridian.may_wrap(shapes)
    for index in np.flatnonzero(wraps):
        shapes[index] = antimeridian.cut_at_antimeridian(shapes[index])
    is_invalid = ~in_parts(shapely.is_valid, shapes) & ~shapely.is_missing(shapes)
    # This keeps all that is inside a shell and outside its holes, and merges overlaps.
    shapes[is_invalid] = shapely.make_valid(
        shapes[is_invalid], method="structure", keep_collapsed=False
    )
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


def _far_apart_notices(file: File, shapes: Geometries, names: pl.Series) -> list[Notice]:
    """Return a notice if polygons that lie far apart share a name, as two towns may."""
    boxes = pl.DataFrame(shapely.bounds(shapes), ["west", "south", "east", "north"], orient="row")
    own_spans = pl.col("east") - pl.col("west") + pl.col("north") - pl.col("south")
    whole_span = pl.max("east") - pl.min("west") + pl.max("north") - pl.min("south")
    zones = boxes.group_by(name=names).agg(is_apart=whole_span > FAR_APART * own_spans.sum())
    apart = zones.filter("is_apart")["name"].sort()
    if apart.is_empty():
        return []
    notice = Notice(
        "far_polygons_merged",
        "{file}: polygons that lie far apart share a name, and were merged into one zone: {names}. "
        "If they are different places, name a column of unique codes with --column zone=NAME.",
        file=file,
        names=Listed(map(Quote, apart), most=5),
    )
    return [notice]


def _name_column(
    features: Features, shapes: Geometries, asked: str | None, audited: tuple[str, int] | None
) -> pl.Series | None:
    """Return the column that names the zones, or None if they are to be numbered."""
    columns = {column.name: as_text(column) for column in features.columns}
    if asked:
        return columns[column_named(list(columns), asked, "--column zone", features.source)]
    kept = np.flatnonzero(~shapely.is_missing(shapes))
    filled = {name: cells[kept] for name, cells in columns.items() if cells[kept].count()}
    choices = _choices(filled)
    if audited is None:
        if len(choices) > 1:
            shown = [
                f"{name} ({listed(filled[name].drop_nulls().str.head(20).head(2))})"
                for name in choices
            ]
            raise GeoconfError(
                f"{features.source} has several columns that could name its zones: {listed(shown)}. "
                f'Choose one, like --column "zone={choices[0]}".'
            )
        return columns[choices[0]] if choices else None
    digest, n_zones = audited
    for column in [*map(columns.get, dict.fromkeys([*choices, *filled])), None]:
        names = _names(column, len(shapes))[kept]
        if names.n_unique() == n_zones and Polygons(*_zones(shapes[kept], names)).digest == digest:
            return column
    return None


def _choices(columns: dict[str, pl.Series]) -> list[str]:
    """Return the columns that could name the zones. There is one if the headings settle it.

    They do if a column is called `zone`, or if one that is called a code or a name tells apart as
    many polygons as any other. Row numbers and GUIDs serve only where nothing else does.
    """
    own = [name for name, cells in columns.items() if not _is_machine_made(cells)]
    if zone := all_named(own, ZONE_COLUMNS):
        return zone[:1]
    could = [name for name in own if _could_name(columns[name])]
    could = [name for name in could if name not in (FOLDER, "description")] or could
    most = max((columns[name].n_unique() for name in could), default=0)
    headed = [*_with_words(could, CODE_WORDS), *_with_words(could, NAME_WORDS)]
    settled = [name for name in headed if columns[name].n_unique() == most]
    keys = [name for name in columns if name not in own and columns[name].is_unique().all()]
    # A census tract such as 101.02 looks like a measurement, so only the user can choose it.
    tracts = [name for name in own if columns[name].str.contains(r"^\d+(\.\d\d?)?$").all()]
    tracts = [name for name in tracts if keys and columns[name].is_unique().all()]
    return settled[:1] or could or all_named(own, NAME_WORDS)[:1] or [*tracts, *keys[:1]]


def _with_words(columns: list[str], wanted: tuple[str, ...]) -> list[str]:
    """Return the columns that have any of these words, first those that are called just that."""
    partly = [name for word in wanted for name in columns if word in words(name)]
    return [*all_named(columns, wanted), *partly]


def _is_machine_made(cells: pl.Series) -> bool:
    """Whether a column holds row numbers or GUIDs."""
    heading = squashed(cells.name)
    numbers = cells.cast(pl.Int64, strict=False)
    if heading in MAYBE_COUNTERS and not numbers.has_nulls():
        return numbers.min() in (0, 1) and bool((numbers.sort().diff() == 1).all())
    is_counter = COUNTER.fullmatch(heading) is not None and numbers.count() == cells.count()
    return is_counter or heading == "gmlid" or cells.str.contains(GUID).all()


def _could_name(cells: pl.Series) -> bool:
    """Whether a column tells polygons apart, and is no measurement such as an area."""
    numbers = cells.cast(pl.Float64, strict=False)
    is_fraction = numbers.count() == cells.count() and (numbers % 1 != 0).any()
    is_measurement = is_fraction and not _with_words([cells.name], CODE_WORDS + NAME_WORDS)
    return not is_measurement and cells.n_unique() >= min(2, len(cells))
