"""Open a layer of polygons, and return its shapes as they were written, with their attributes.

GDAL parses GIS files, JSON and WKT. Tables and Parquet, for which pyogrio has no driver, are opened
as the rows are. GDAL, Arrow and GeoPandas are imported late, because most runs need none of them.
"""

import json
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl
import shapely

from geoconf import progress
from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError, listed
from geoconf.model.cells import as_text, column_of
from geoconf.model.fields import INPUT
from geoconf.options import Reading
from geoconf.paths import SQLITE_MAGIC, is_database, user_path
from geoconf.reading.containers import opening
from geoconf.reading.containers.geometry import SRID, crs_name, stated_srids
from geoconf.reading.containers.json.objects import stated_crs
from geoconf.reading.containers.json.reader import no_garbage_collection, parse_values
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.sqlite import SqliteFile
from geoconf.reading.containers.table import Table
from geoconf.reading.containers.text import encoding_of, open_text
from geoconf.reading.containers.wkb import parsed_by_gdal

# As QGIS writes a layer's source.
LAYER_MARK = "|layername="
LAYER_SUFFIXES = opening.GIS_SUFFIXES - {".dbf"} | {".tab", ".geojson", ".topojson", ".parquet"}
AREA_KINDS = re.compile("Polygon|Surface|Unknown|Collection")
# What GDAL adds to every placemark.
KML_FIELDS = ("id", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")
# Columns that geoconf adds: a placemark's folder, and a GeoJSON feature's own `id`.
FOLDER = "folder"
FEATURE_ID = "feature_id"
# GDAL would fetch a CRS that is given as a link.
CRS_MEMBER = re.compile(r'(?i)"crs":\{')

WKT = r"(?i)^(SRID=\d+;)?\s*(\w*POLYGON|MULTISURFACE|GEOMETRYCOLLECTION)[\sZM]*\("
HEX_WKB = r"(?i)^(01(0[367ac]00|e[be]03)00|00.00000(03|06))[0-9a-f]{100}"
GEOJSON = r'(?s)^\{.*"type"\s*:\s*"(Multi)?Polygon"'
# GEOS recurses into nested collections until the process crashes.
MOST_COLLECTIONS = 100

# Who's On First writes 1 for yes, 0 for no and -1 for unknown.
NOT_CURRENT = {"is_alt": 1, "is_deprecated": 1, "is_superseded": 1, "is_current": 0}


@dataclass(frozen=True, eq=False)
class Features:
    """The features of one layer, of any kind of geometry."""

    source: str
    # How it was read, in words for the user.
    form: str
    # None where a feature has no geometry that can be read.
    shapes: Geometries
    columns: Sequence[pl.Series]
    # None where the layer states none.
    crs: str | None
    paths: tuple[Path, ...] = ()


def open_features(given: Any, reading: Reading) -> Features:
    """Return the features at a path, in a PostGIS table or in a frame."""
    if is_database(given):
        return _of_database(given, reading.for_side_file())
    if not isinstance(given, str | os.PathLike):
        return _of_frame(given)
    path, _, layer = os.fspath(given).partition(LAYER_MARK)
    reading = replace(reading.for_side_file(), columns={}, layer=layer or reading.layer)
    source = Source(path, _only_layer_file(path) or reading.layer)
    progress.report(f"Reading {source.name}")
    features = _of_file(source, reading)
    is_that_layer = f"(layer {layer})".casefold() in features.form.casefold()
    if layer and not source.wrapping and not is_that_layer:
        raise GeoconfError(
            f"{source.name} has no layer {layer}: it is {features.form}. Leave out {LAYER_MARK}."
        )
    paths = (*features.paths, source.origin) if source.origin else features.paths
    form = source.wrapping + features.form.removeprefix(source.wrapping)
    return replace(features, form=form, paths=paths)


def no_polygons(source: str) -> GeoconfError:
    """Return the refusal of a layer that covers no ground."""
    return GeoconfError(
        f"{source} holds no polygons. Give a layer of areas, not of points or lines; "
        "in a table, they go in a column of WKT."
    )


def _only_layer_file(path: str) -> str | None:
    """Return the one member of a zip archive that is in a GIS format, whatever else it holds."""
    members: list[PurePosixPath] = []
    if user_path(path).is_file():
        # `Source` explains an archive that is damaged.
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(user_path(path)) as archive:
            members = list(map(PurePosixPath, archive.namelist()))
    files = {file for member in members for file in (member, member.parent)}
    in_gis_format = [file for file in files if file.suffix.lower() in LAYER_SUFFIXES]
    layers = [str(file) for file in in_gis_format if not file.name.startswith(".")]
    if len(layers) > 1:
        # In a KMZ that GDAL wrote, this only links to the layer.
        layers = [name for name in layers if name != "doc.kml"]
    return layers[0] if len(layers) == 1 else None


def _of_file(source: Source, reading: Reading) -> Features:
    if source.start().startswith(SQLITE_MAGIC) and "id" in SqliteFile(source).columns("spr"):
        return _of_whos_on_first(source, reading.layer or "locality")
    if opening.is_gis(source):
        from geoconf.reading.containers import gis

        with gis.opened(source) as path:
            return _by_gdal(path, source.name, reading.layer, gis.encoding_for(path, reading))
    features = None
    if opening.is_parquet(source):
        features = _of_parquet(source)
    elif not opening.is_workbook(source):
        features = _of_json(source, reading)
    return features or _of_table(opening.read_source(source, reading))


def _by_gdal(
    path: Path | str, source: str, wanted: str | None = None, encoding: str | None = None
) -> Features:
    """Read the layer that is `wanted`, or else the only layer of areas, or all a KML's folders."""
    import pyogrio

    from geoconf.reading.containers.gis import GDAL_KEYS

    every = pyogrio.list_layers(path).tolist()
    layers = [name for name, kind in every if AREA_KINDS.search(str(kind))]
    if not layers:
        raise no_polygons(source)
    driver = pyogrio.read_info(path, layer=layers[0])["driver"]
    if "KML" in driver:
        folder = _layer_called(wanted, layers)
        return _of_folders(path, source, [folder] if folder else layers)
    layer = _chosen_layer(layers, wanted, source)
    key = pyogrio.read_info(path, layer=layer)["fid_column"]
    features = _of_layer(path, source, layer, encoding, None if key in GDAL_KEYS else key)
    return replace(features, form=f"{driver} (layer {layer})")


def _of_layer(
    path: Path | str,
    source: str,
    layer: str | None = None,
    encoding: str | None = None,
    key: str | None = None,
) -> Features:
    """Read one layer. `key` names its primary key, if that is to be a column."""
    import pyogrio

    # Unlike the Arrow reader, this one turns arcs into straight edges.
    about, keys, wkb, fields = pyogrio.raw.read(
        path, layer=layer, encoding=encoding, return_fids=True, datetime_as_string=True
    )
    if wkb is None:
        raise no_polygons(source)
    columns = list(map(_text_column, about["fields"], fields))
    if key and key not in about["fields"]:
        columns.insert(0, pl.Series(key, keys))
    shapes = shapely.from_wkb(wkb, on_invalid="fix")
    return Features(source, "", shapes, columns, crs_name(about["crs"]))


def _of_folders(path: Path | str, source: str, folders: list[str]) -> Features:
    """Read the folders of a KML file as one layer, though GDAL makes a layer of each."""
    parts = [_of_layer(path, source, folder) for folder in folders]
    frames = [
        pl.DataFrame(part.columns).with_columns(pl.lit(folder).alias(FOLDER))
        for part, folder in zip(parts, folders, strict=True)
    ]
    columns = pl.concat(frames, how="diagonal").drop(KML_FIELDS, strict=False).get_columns()
    shapes = np.concatenate([part.shapes for part in parts])
    return Features(source, f"KML (layer {listed(folders, 3)})", shapes, columns, parts[0].crs)


def _text_column(name: str, cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind in "iufb":
        return as_text(pl.Series(name, cells, nan_to_null=True))
    return as_text(column_of(name, [None if cell is None else str(cell) for cell in cells]))


def _layer_called(wanted: str | None, layers: Sequence[str]) -> str | None:
    return next((name for name in layers if name.casefold() == (wanted or "").casefold()), None)


def _chosen_layer(layers: Sequence[str], wanted: str | None, source: str) -> str:
    """Return the layer that is `wanted`, or else the only one: `--layer` may be for another file."""
    if not layers:
        raise no_polygons(source)
    if name := _layer_called(wanted, layers):
        return name
    if len(layers) == 1:
        return layers[0]
    raise GeoconfError(
        f"{source} has {len(layers)} layers that may hold polygons: {listed(layers, 30)}. "
        f"Name one with --layer, or as '{source}{LAYER_MARK}{layers[0]}'."
    )


def _of_json(source: Source, reading: Reading) -> Features | None:
    """Read GeoJSON, TopoJSON or Esri JSON, in one document or many. Return None for other text."""
    from geoconf import gdal

    encoding = encoding_of(source.path, source.name, reading.encoding)
    if not opening.is_json(source, encoding):
        return None
    with no_garbage_collection(), open_text(source.path, source.name, encoding) as file:
        values = parse_values(file.read(), source.name)
    found = list(_features_in(values, None))
    document = {"type": "FeatureCollection", "features": [feature for feature, _ in found]}
    driver = "GeoJSON"
    match values:
        case [{"type": "Topology"} as document]:
            driver, found = "TopoJSON", [(document, stated_crs(document))]
        case _ if not found:
            return None
        case _ if any("attributes" in feature for feature, _ in found):
            driver = "ESRIJSON"
            document["geometryType"] = "esriGeometryPolygon"
    text = CRS_MEMBER.sub('"unused":{', json.dumps(document, separators=(",", ":")))
    with gdal.as_dataset(text, driver, source.name) as dataset:
        if driver == "TopoJSON":
            features = _by_gdal(dataset, source.name, reading.layer)
        else:
            features = replace(_of_layer(dataset, source.name), form=driver)
    return replace(features, crs=_one_crs({crs for _, crs in found}, source.name))


def _features_in(value: Any, crs: str | None) -> Iterator[tuple[dict[str, Any], str | None]]:
    """Yield each feature of any number of pages or lines, with the CRS that is stated for it."""
    crs = stated_crs(value, crs)
    match value:
        case list(members) | {"features": list(members)}:
            for member in members:
                yield from _features_in(member, crs)
        case {"geometry": {"rings": _} as geometry}:
            yield {"attributes": {}} | value, stated_crs(geometry, crs)
        case {"geometry": dict() | None as geometry}:
            own = value.get("properties", value.get("attributes", value)) or {}
            own = dict(own) if isinstance(own, dict) else {}
            own[FEATURE_ID] = value.get("id")
            cells = {name: cell for name, cell in own.items() if not isinstance(cell, dict | list)}
            feature = {"type": "Feature", "geometry": geometry, "properties": cells}
            yield feature, stated_crs(geometry, crs)
        case {"coordinates": _} | {"geometries": _}:
            yield {"type": "Feature", "geometry": value, "properties": {}}, crs


def _one_crs(systems: set[str | None], source: str) -> str | None:
    if len(systems) > 1:
        names = listed(sorted(map(str, systems)))
        raise GeoconfError(f"{source} mixes the coordinate systems {names}. Export it in one.")
    return next(iter(systems), None)


def _of_frame(frame: Any) -> Features:
    """Read the active geometry of a GeoDataFrame or GeoSeries, or else a column of text."""
    geometry: Any = getattr(getattr(frame, "geometry", None), "array", None)
    if not hasattr(geometry, "crs"):
        return _of_table(opening.open_table(frame, Reading()))
    columns = []
    if hasattr(frame, "columns"):
        plain = frame.select_dtypes(exclude="geometry")
        columns = _columns(opening.open_table(plain, Reading()))
    # A copy, so that a later edit of the frame changes nothing.
    shapes = np.array(geometry, dtype=object)
    name = f"the {type(frame).__name__}"
    return Features(name, "a table", shapes, columns, crs_name(geometry.crs))


def _of_database(url: str, reading: Reading) -> Features:
    """Read the first geometry or geography column that holds polygons."""
    import pyarrow as pa

    from geoconf.reading.containers.arrow import field_column
    from geoconf.reading.containers.postgres import FORM, Snapshot

    snapshot = Snapshot(url, reading)
    whole = pa.Table.from_batches(snapshot.batches())
    columns = list(map(field_column, whole.schema, whole.columns))
    others = [column for column in columns if column.name not in snapshot.systems]
    for column in columns:
        if column.name in snapshot.systems and column.str.contains(HEX_WKB).any():
            shapes, _ = _from_well_known(column, snapshot.name)
            form = f"{FORM}, shapes from {column.name}"
            return Features(snapshot.name, form, shapes, others, snapshot.systems[column.name])
    raise no_polygons(snapshot.name)


def _of_table(table: Table) -> Features:
    """Read the first column that holds polygons as WKT, hexadecimal WKB or GeoJSON."""
    columns = _columns(table)
    for column in columns:
        cells = as_text(column)
        if cells.str.contains(f"{WKT}|{HEX_WKB}").any():
            shapes, crs = _from_well_known(cells, table.name)
        elif cells.str.contains(GEOJSON).any():
            shapes, crs = _from_geojson(cells), None
        else:
            continue
        others = [other for other in columns if other is not column]
        return Features(table.name, f"{table.form}, shapes from {column.name}", shapes, others, crs)
    raise no_polygons(table.name)


def _columns(table: Table) -> list[pl.Series]:
    cells = pl.concat(table.every_batch())
    return [cells[INPUT + name].alias(name) for name in table.columns]


def _from_well_known(cells: pl.Series, source: str) -> tuple[Geometries, str | None]:
    """Parse WKT or hexadecimal WKB with GDAL, which reads curves and limits the depth of nesting.

    Also return the CRS that the cells state, as those of PostGIS do.
    """
    is_shape = cells.str.contains(f"{WKT}|{HEX_WKB}")
    text = pl.when(is_shape).then(cells.str.replace(SRID, "").str.replace_all(r"[\s\x00]+", " "))
    parts = parsed_by_gdal(pl.select(text).to_series(), source)
    shapes = np.concatenate([shapely.from_wkb(part, on_invalid="fix") for part in parts])
    crs = _one_crs({crs_name(f"EPSG:{code}") for code in stated_srids(cells)}, source)
    return shapes, crs


def _from_geojson(cells: pl.Series) -> Geometries:
    is_shallow = cells.str.count_matches("{", literal=True) <= MOST_COLLECTIONS
    texts = pl.select(pl.when(is_shallow).then(cells)).to_series()
    return np.asarray(shapely.from_geojson(texts.to_numpy(), on_invalid="ignore"))


def _of_parquet(source: Source) -> Features | None:
    """Read GeoParquet, or Parquet with a column of WKB. Return None for any other Parquet."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from geoconf.reading.containers.arrow import BINARIES, field_column
    from geoconf.reading.containers.parquet import files_of

    paths, _ = files_of(source)
    try:
        whole = pa.concat_tables([pq.ParquetFile(path).read() for path in paths])
        name = next((field.name for field in whole.schema if field.type in BINARIES), None)
        about: dict[str, Any] = {"crs": None}
        if geo := json.loads((whole.schema.metadata or {}).get(b"geo", "null")):
            name = geo["primary_column"]
            about = geo["columns"][name]
    except (pa.ArrowException, OSError, KeyError, json.JSONDecodeError) as error:
        raise GeoconfError(
            f"{source.name} is truncated or is not GeoParquet ({error}). Copy or export it again."
        ) from error
    if name is None:
        return None
    crs = crs_name(about.get("crs", "OGC:CRS84"))
    if whole[name].type in BINARIES:
        shapes, in_cells = _from_well_known(pl.Series(whole[name]).bin.encode("hex"), source.name)
        crs = crs or in_cells
    else:
        import geopandas as gpd

        kind = {"ARROW:extension:name": f"geoarrow.{about['encoding']}"}
        schema = pa.schema([pa.field("shape", whole[name].type, metadata=kind)])
        shapes = np.asarray(
            gpd.GeoDataFrame.from_arrow(pa.table([whole[name]], schema=schema)).geometry
        )
    columns = []
    for field in whole.schema:
        is_bulk = field.type in BINARIES or pa.types.is_nested(field.type)
        if not is_bulk and not field.name.startswith("__index_level_"):
            columns.append(field_column(field, whole[field.name]))
    return Features(source.name, "GeoParquet", shapes, columns, crs, tuple(paths))


def _of_whos_on_first(source: Source, wanted: str) -> Features:
    """Read the current places of one placetype. Each placetype counts as a layer."""
    file = SqliteFile(source)
    if "body" not in file.columns("geojson"):
        raise GeoconfError(
            f"{source.name} has centroids but no polygons. Give a Who's On First file with the table geojson."
        )
    found = file.query("SELECT DISTINCT placetype FROM spr WHERE placetype != '' ORDER BY 1")
    placetype = _chosen_layer([str(name) for (name,) in found], wanted, source.name)
    conditions = ["spr.placetype = ?"]
    for table in ("spr", "geojson"):
        for flag in NOT_CURRENT.keys() & file.columns(table):
            conditions.append(f"CAST({table}.{flag} AS INTEGER) IS NOT {NOT_CURRENT[flag]}")
    places = file.query(
        "SELECT spr.id, spr.name, json_extract(CAST(body AS TEXT), '$.geometry') "
        f"FROM spr JOIN geojson ON geojson.id = spr.id WHERE {' AND '.join(conditions)}",
        placetype,
    )
    if not places:
        raise no_polygons(source.name)
    ids, names, geometries = zip(*places, strict=True)
    return Features(
        source=source.name,
        form=f"Who's On First (layer {placetype})",
        shapes=_from_geojson(pl.Series(geometries, dtype=pl.String)),
        columns=[column_of("id", ids), column_of("name", names)],
        crs="EPSG:4326",
    )
