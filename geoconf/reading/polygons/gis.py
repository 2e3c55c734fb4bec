"""Polygons in a GeoPackage, a Shapefile or another GDAL layer."""

from pathlib import Path

import numpy as np
import polars as pl
import pyogrio
import shapely

from geoconf.model.cells import column_of
from geoconf.reading.containers.geometry import crs_name
from geoconf.reading.containers.gis import GDAL_KEYS, opened
from geoconf.reading.containers.source import Source
from geoconf.reading.polygons.features import Features, chosen_layer, no_polygons

AREA_KINDS = ("Polygon", "Surface", "Unknown", "Collection")
# What GDAL adds to every placemark.
KML_FIELDS = {"id", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"}


def read(source: Source, wanted: str | None) -> Features:
    """The layer that is `wanted`, or the file's only layer of polygons."""
    with opened(source) as path:
        layer = chosen_layer(_area_layers(path), wanted, source.name)
        info = pyogrio.read_info(path, layer=layer)
        # Unlike the Arrow reader, this one turns arcs into straight edges.
        about, keys, wkb, fields = pyogrio.raw.read(path, layer=layer, return_fids=True)
    if wkb is None:
        raise no_polygons(source.name)
    columns = list(map(_column, about["fields"], fields))
    if info["fid_column"] not in ("", *GDAL_KEYS, *about["fields"]):
        columns.insert(0, pl.Series(info["fid_column"], keys))
    if "KML" in info["driver"]:
        columns = [column for column in columns if column.name not in KML_FIELDS]
    return Features(
        source=source.name,
        form=f"{info['driver']} (layer {layer})",
        shapes=shapely.from_wkb(wkb, on_invalid="fix"),
        columns=columns,
        crs=crs_name(about["crs"]),
    )


def _area_layers(path: Path) -> list[str]:
    names = []
    for name, kind in pyogrio.list_layers(path):
        if any(word in str(kind) for word in AREA_KINDS):
            names.append(str(name))
    return names


def _column(name: str, cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind in "iufb":
        return pl.Series(name, cells, nan_to_null=True)
    return column_of(name, cells.tolist())
