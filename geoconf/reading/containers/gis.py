"""Read a GeoPackage, Shapefile or other GIS layer through GDAL."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyogrio

from geoconf import gdal
from geoconf.errors import GeoconfError, listed
from geoconf.options import Reading
from geoconf.reading.containers import table
from geoconf.reading.containers.arrow import arrow_column
from geoconf.reading.containers.geometry import (
    crs_name,
    holds_shapes,
    inner_points,
    point_columns,
    with_datum,
)
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import Table
from geoconf.reading.containers.text import encoding_named, encoding_of
from geoconf.reading.containers.wkb import from_wkb

# GDAL knows a file by its content, and would follow these to other files or to a server.
POINTER_TAGS = (
    b"<OGRVRTDataSource",
    b"<OGRWFSDataSource",
    b"WFS_Capabilities",
    b"gdal_streamed_alg",
)
JSON_START = re.compile(rb"(\xef\xbb\xbf)?[\s\x1e]*(\w+\()?\{\s*[\"']")
SHAPEFILE_SUFFIXES = (".shp", ".dbf")
# Of a dBASE header: where the records start, and the code of their language, which is 0 if none is stated.
DBF_HEADER = struct.Struct("<8xH19xB")
# The names that GDAL gives its own feature numbers.
GDAL_KEYS = ("fid", "OGC_FID", "ogc_fid")
QGIS_TABLES = ("layer_styles", "qgis_projects")
GEOMETRY = "geometry"


def read_layer(source: Source, reading: Reading) -> Table:
    """Read the layer that `reading` names, or the file's only layer, as a `Table`.

    Its geometry becomes the columns `geometry_lat` and `geometry_lon`.
    """
    with opened(source) as path:
        layers = [str(name) for name, _ in pyogrio.list_layers(path) if name not in QGIS_TABLES]
        layer = _chosen_layer(layers, source, reading)
        encoding = encoding_for(path, reading)
        about, features = pyogrio.read_arrow(path, layer=layer, encoding=encoding, return_fids=True)
        features.validate(full=True)
        as_stored = _with_times_as_stored(features, path, layer, encoding)
        driver = pyogrio.read_info(path, layer=layer)["driver"]

    geometry_field = about["geometry_name"] or "wkb_geometry"
    # A key that the user named, such as `id`, is data; GDAL's own is not.
    skipped = {geometry_field, *GDAL_KEYS}.difference(about["fields"])
    names = [name for name in features.column_names if name not in skipped]
    columns = [arrow_column(name, features[name]) for name in names]
    geometries = {}
    has_shapes = False
    if geometry_field in features.column_names:
        shapes = from_wkb(features[geometry_field], source.name)
        geometries[GEOMETRY] = with_datum(crs_name(about["crs"]), reading.crs, source.name)
        columns += point_columns(GEOMETRY, *inner_points(shapes), geometries[GEOMETRY])
        has_shapes = holds_shapes(shapes)
    return Table(
        name=source.name,
        form=f"{driver} (layer {layer})",
        first=table.frame_of(columns, source.name),
        geometries=geometries,
        shaped=[GEOMETRY] if has_shapes else [],
        layers=tuple(layers),
        originals=partial(_originals, as_stored, names, geometry_field, about),
    )


def _with_times_as_stored(
    features: pa.Table, path: Path, layer: str, encoding: str | None
) -> pa.Table:
    """Read the layer's times again as text, because GDAL puts a time that has no zone in UTC.

    Only the annotated table gets these. The rows keep GDAL's, which saved sheets have digests of.
    A field in which only some times have a zone stays text.
    """
    names = [field.name for field in features.schema if pa.types.is_timestamp(field.type)]
    if not names:
        return features
    _, texts = pyogrio.read_arrow(
        path, layer, encoding, columns=names, read_geometry=False, datetime_as_string=True
    )
    for name in names:
        times = texts[name]
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                times = times.cast(pa.timestamp("ms", zone))
                break
        features = features.set_column(features.schema.get_field_index(name), name, times)
    return features


def _originals(
    features: pa.Table, names: list[str], geometry: str, about: dict[str, Any]
) -> Iterator[pa.RecordBatch]:
    """Yield the layer with its own types and shapes, and its feature ids if the file stores them."""
    key = about["fid_column"]
    is_keyed = key in features.column_names and key != "OGC_FID"
    own = features.select([key, *names] if is_keyed and key not in names else names)
    if geometry in features.column_names:
        name = about["geometry_name"] or (geometry if GEOMETRY in names else GEOMETRY)
        field = table.wkb_field(pa.field(name, pa.binary()), about["crs"])
        own = own.append_column(field, features[geometry].cast(pa.binary()))
    own = own.replace_schema_metadata({table.FEATURE_ID: key} if is_keyed else None)
    return table.batches_of(own)


@contextmanager
def opened(source: Source) -> Iterator[Path]:
    """Yield a path for GDAL to read, and turn GDAL's errors in the block into `GeoconfError`s.

    Truncated Shapefiles, and files that only refer to other data, are refused first.
    """
    start = source.start()
    if any(tag in start for tag in POINTER_TAGS):
        raise GeoconfError(f"{source.name} only points at other data. Name the data file itself.")
    if JSON_START.match(start):
        raise GeoconfError(f"{source.name} holds JSON. Give it a name that ends in .json.")
    with (
        gdal.guarded(source.name),
        # GDAL leaves a file beside any GML that it reads.
        gdal.readable(source.path, copy=source.suffix == ".gml") as path,
    ):
        if _is_shapefile(path):
            for part in filter(_is_shapefile, gdal.namesakes(source.path)):
                _refuse_truncated_shapefile(part)
        yield path


def encoding_for(path: Path, reading: Reading) -> str | None:
    """Return a Shapefile's encoding, or None where GDAL knows it, as from a `.cpg` file.

    `--encoding` overrules a `.cpg` only for the input itself, since it may be meant for that alone.
    """
    parts = {part.suffix.lower(): part for part in gdal.namesakes(path)}
    is_stated = ".cpg" in parts
    if not _is_shapefile(path) or (is_stated and reading.is_side_file):
        return None
    if reading.encoding:
        encoding_named(reading.encoding)  # refuses an unknown name
        return reading.encoding
    if is_stated or ".dbf" not in parts:
        return None
    with parts[".dbf"].open("rb") as file:
        first_record, language = DBF_HEADER.unpack(file.read(DBF_HEADER.size))
    return None if language else encoding_of(parts[".dbf"], parts[".dbf"].name, start=first_record)


def _is_shapefile(path: Path) -> bool:
    return path.suffix.lower() in SHAPEFILE_SUFFIXES


def _refuse_truncated_shapefile(part: Path) -> None:
    """Raise an error if a `.shp` or `.dbf` file is shorter than its header states.

    GDAL would read it silently, with rows or points missing.
    """
    with part.open("rb") as file:
        header = file.read(28)
    if part.suffix.lower() == ".shp":
        (n_words,) = struct.unpack_from(">I", header, 24)
        stated = 2 * n_words
    else:
        n_records, header_size, record_size = struct.unpack_from("<IHH", header, 4)
        stated = header_size + n_records * record_size
    if part.stat().st_size < stated:
        raise OSError(f"{part.name} is shorter than its header says")


def _chosen_layer(layers: list[str], source: Source, reading: Reading) -> str:
    """Return the layer that `--layer` names, in any letter case, or else the only layer."""
    wanted = reading.layer or ""
    for name in layers:
        if name.casefold() == wanted.casefold():
            return name
    # `--layer` may have named a member of an archive, or a layer of the main input.
    is_free_to_choose = reading.layer is None or source.wrapping or reading.is_side_file
    if len(layers) == 1 and is_free_to_choose:
        return layers[0]
    problem = f"no layer {wanted}" if wanted else f"{len(layers)} layers"
    raise GeoconfError(f"{source.name} has {problem}. Give --layer one of: {listed(layers, 30)}.")
