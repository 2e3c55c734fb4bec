"""Reading with fiona, which has a GDAL of its own and wrote nothing. Not every platform has it."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapely

LEFT_OUT = (
    "fiona is not installed, so {formats} had no second reader. "
    "Every check ran, but through pyogrio, the library that writes the GeoPackage."
)


def is_installed() -> bool:
    """Whether there is a second reader."""
    return find_spec("fiona") is not None


def batches(
    path: Path, layer: str | None, types: dict[str, Any], with_geometry: bool, size: int
) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
    """The fields and polygons of up to `size` features at a time. Raises OSError if fiona cannot read them."""
    import fiona

    # Only a file of many layers, a GeoPackage, can leave fields unread.
    wanted = {"include_fields": list(types), "ignore_geometry": not with_geometry} if layer else {}
    try:
        with fiona.open(path, layer=layer, **wanted) as collection:
            features = iter(collection)
            while batch := list(islice(features, size)):
                shapes = [_multipolygon(each.geometry) for each in batch if with_geometry]
                yield _fields(batch, types), np.array(shapes, object)
    except fiona.errors.FionaError as error:
        raise OSError(error) from error


def _fields(features: list[Any], types: dict[str, Any]) -> pl.DataFrame:
    properties = [feature.properties for feature in features]
    columns = {}
    for name in types:
        columns[name] = [each[name] for each in properties]
    return pl.DataFrame(columns, types)


def _multipolygon(geometry: Any) -> Any:
    # Whole rings as arrays, because `shapely.geometry.shape` loops over each point.
    if geometry is None:
        return None
    parts = [geometry.coordinates] if geometry.type == "Polygon" else geometry.coordinates
    polygons = [_polygon(rings) for rings in parts if rings]
    return shapely.multipolygons(polygons) if polygons else None


def _polygon(rings: list[Any]) -> Any:
    shell, *holes = map(np.array, rings)
    return shapely.Polygon(shell, holes)
