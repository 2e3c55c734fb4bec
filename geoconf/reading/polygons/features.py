"""What every source of polygons gives: shapes as they were written, and their attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from geoconf.arrays import Geometries
from geoconf.errors import GeoconfError, listed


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


def chosen_layer(layers: Sequence[str], wanted: str | None, source: str) -> str:
    """The layer that is `wanted`, or else the only one: `--layer` may be meant for another file."""
    for name in layers:
        if name.casefold() == (wanted or "").casefold():
            return name
    if len(layers) == 1:
        return layers[0]
    if not layers:
        raise no_polygons(source)
    raise GeoconfError(
        f"{source} has {len(layers)} layers that may hold polygons: {listed(layers, 30)}. "
        f"Name one with --layer, or as '{source}|layername={layers[0]}'."
    )


def no_polygons(source: str) -> GeoconfError:
    """The refusal of a layer that covers no ground."""
    return GeoconfError(
        f"{source} holds no polygons. Give a layer of areas, not of points or lines; "
        "in a table, they go in a column of WKT."
    )
