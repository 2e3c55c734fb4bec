"""From any layer to `Polygons`."""

import os
from typing import Any

import numpy as np
import shapely

from geoconf.geodesy.polygons import Polygons
from geoconf.options import Reading
from geoconf.paths import user_path


def read_polygons(given: Any, reading: Reading | None = None, *, named: bool = True) -> Polygons:
    """The polygons at a path or in a frame. If they are `named`, features that share a name are one."""
    import geopandas as gpd

    reading = reading or Reading()
    frame, source, paths = given, "the GeoDataFrame", []
    if isinstance(given, str | os.PathLike):
        source, paths = os.fspath(given), [user_path(given)]
        opener = gpd.read_parquet if source.endswith(".parquet") else gpd.read_file
        frame = opener(paths[0])
    if frame.crs:
        frame = frame.to_crs(4326)
    frame = frame.set_geometry(frame.make_valid(method="structure", keep_collapsed=False))
    names = [str(number + 1) for number in range(len(frame))]
    if named:
        frame = frame.dissolve(reading.columns.get("zone", frame.columns[0]))
        names = list(map(str, frame.index))
    parts, owners = shapely.get_parts(np.asarray(frame.geometry), return_index=True)
    shapes = shapely.multipolygons(parts, indices=owners)
    description = f"Read {source}: {len(shapes):,} polygons."
    return Polygons(shapes, tuple(names), source, description, paths=tuple(paths))
