"""GeoPackage, Shapefile and other GDAL layers."""

import shutil
import struct
import warnings
from pathlib import Path

import fiona
import polars as pl
import pyarrow as pa
import pyogrio

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import crs_name, wkb_columns
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Table
from geoconf.options import Reading

FAILURES = (fiona.errors.FionaError, pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, OSError)
GDAL_OPTIONS = {
    # The driver's own fast path garbles a batch in which a feature has no geometry.
    "OGR_FLATGEOBUF_STREAM_BASE_IMPL": "YES",
    "GML_DOWNLOAD_SCHEMA": "NO",
}


def read_layer(source: Source, reading: Reading) -> Table:
    if b"<OGRVRTDataSource" in source.start() or b"<OGRWFSDataSource" in source.start():
        raise GeoconfError(f"{source.name} only points at other data. Name the data file itself.")
    pyogrio.set_gdal_config_options(GDAL_OPTIONS)
    try:
        path = _ready(source)
        with warnings.catch_warnings(action="ignore"):
            layers = _layers(path)
            layer = _chosen(layers, source, reading)
            encoding = reading.encoding if path.suffix.lower() in (".shp", ".dbf") else None
            about, arrow = pyogrio.read_arrow(path, layer=layer, encoding=encoding, return_fids=True)
            driver = pyogrio.read_info(path, layer=layer)["driver"]
        arrow.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise GeoconfError(
            f"{source.name} holds text that is not UTF-8, and does not say what it is. "
            "Name its encoding, like --encoding cp1252, or save it again as UTF-8."
        ) from error
    except (*FAILURES, struct.error) as error:
        raise GeoconfError(f"{source.name} is truncated or cannot be read ({error}). Export it again.") from error
    geometry = about["geometry_name"] or "wkb_geometry"
    # A key that the user named, such as `id`, is data; GDAL's own is not.
    skipped = {geometry, "fid", "OGC_FID", "ogc_fid"} - set(about["fields"])
    columns = [pl.Series(name, arrow[name]) for name in arrow.column_names if name not in skipped]
    geometries = {}
    if geometry in arrow.column_names:
        geometries["geometry"] = crs_name(about["crs"])
        columns += wkb_columns("geometry", arrow[geometry], geometries["geometry"])
    batches = table.held(table.frame_of(columns, source.name))
    return Table(source.name, f"{driver} (layer {layer})", batches, geometries=geometries, layers=layers)


def _ready(source: Source) -> Path:
    path, suffix = source.path, source.path.suffix.lower()
    together = [each for each in path.parent.iterdir() if each.stem == path.stem]
    if suffix == ".gml":  # GDAL leaves a file beside any GML that it reads
        folder = source.scratch()
        for each in (each for each in together if each.suffix.lower() in (".gml", ".xsd", ".gfs")):
            shutil.copy(each, folder)
        return folder / path.name
    for each in together if suffix in (".shp", ".dbf") else []:
        if each.stat().st_size < _stated_size(each):
            raise OSError(f"{each.name} is shorter than its header says")
    return path


def _stated_size(part: Path) -> int:
    """GDAL reads a cut Shapefile as one with fewer rows, or with rows that have no point."""
    if part.suffix.lower() not in (".shp", ".dbf"):
        return 0
    with part.open("rb") as file:
        header = file.read(28)
    if part.suffix.lower() == ".shp":
        return 2 * int(struct.unpack_from(">I", header, 24)[0])
    records, header_size, record_size = struct.unpack_from("<IHH", header, 4)
    return int(header_size + records * record_size)


def _layers(path: Path) -> list[str]:
    if path.suffix.lower() in (".kml", ".gml"):  # fiona's GDAL lacks the one, and is not configured for the other
        return [str(name) for name, _ in pyogrio.list_layers(path)]
    return [name for name in fiona.listlayers(path) if name not in ("layer_styles", "qgis_projects")]


def _chosen(layers: list[str], source: Source, reading: Reading) -> str:
    named = [name for name in layers if name.casefold() == (reading.layer or "").casefold()]
    if named or (len(layers) == 1 and (reading.layer is None or source.wrapping or reading.is_side_file)):
        return (named or layers)[0]
    problem = f"no layer {reading.layer}" if reading.layer else f"{len(layers)} layers"
    raise GeoconfError(f"{source.name} has {problem}. Give --layer one of: {listed(layers, 30)}.")
