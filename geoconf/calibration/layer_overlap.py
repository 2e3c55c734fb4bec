"""Refusing a polygon layer that lies nowhere near the audit's rows."""

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Bools, Floats
from geoconf.calibration.overlays import Overlays
from geoconf.errors import GeoconfError
from geoconf.geodesy.polygons import NOWHERE, Polygons
from geoconf.model.fields import TRUE

NEAR_KM = 100
NEAR_DEGREES = NEAR_KM / 111
POINTS_AT_ONCE = 100
# A few stray rows near the layer do not excuse it, if it fits most rows with its axes swapped.
STRAY_SHARE = 0.05


def require_near(overlays: Overlays, rows: pl.DataFrame) -> None:
    """Raise an error if a layer is far from the true points, or seems to have its axes swapped.

    Every pin and true point would be outside such a layer, and so would seem to be in the right zone.
    """
    if not overlays.layers:
        return
    points = rows.select(TRUE.lon, TRUE.lat).drop_nulls()
    if points.is_empty():
        return
    sample = points.gather_every(len(points) // POINTS_AT_ONCE + 1).to_numpy()
    for kind, layer in overlays.layers.items():
        if _is_near(layer, sample).mean() > STRAY_SHARE:
            continue
        if _is_near(layer, sample[:, ::-1]).mean() > 0.5:
            cause = "Its longitude and latitude seem to be swapped, or else the rows' are. Swap them back."
            raise _refusal(kind, layer, sample, cause)
        if not _is_any_near(layer, points):
            cause = (
                "Most likely its CRS is wrong, such as another UTM zone or hemisphere, or it is the layer of "
                "another place. Set its true CRS in a GIS, or label rows from its area."
            )
            raise _refusal(kind, layer, sample, cause)


def _is_any_near(layer: Polygons, points: pl.DataFrame) -> bool:
    places = points.select(pl.all().round(1)).unique()
    parts = places.iter_slices(POINTS_AT_ONCE)
    return any(_is_near(layer, part.to_numpy()).any() for part in parts)


def _is_near(layer: Polygons, points: Floats) -> Bools:
    """Whether a polygon comes within about `NEAR_KM` of each (longitude, latitude), east or west and north or south."""
    lon, lat = points.T
    width = NEAR_DEGREES / np.cos(np.radians(np.minimum(np.abs(lat) + NEAR_DEGREES, 90)))
    is_near: Bools = layer.locate(lat, lon) != NOWHERE
    for middle in (lon - 360, lon, lon + 360):
        boxes = shapely.box(middle - width, lat - NEAR_DEGREES, middle + width, lat + NEAR_DEGREES)
        found, _ = layer.tree.query(np.where(is_near, None, boxes), predicate="intersects")
        is_near[found] = True
    return is_near


def _refusal(kind: str, layer: Polygons, points: Floats, cause: str) -> GeoconfError:
    corners = shapely.bounds(layer.shapes)[:, :2]
    return GeoconfError(
        f"--{kind} {layer.source} lies nowhere near the labelled rows: it is around {_middle(corners)}, "
        f"and they are around {_middle(points)}. {cause}"
    )


def _middle(points: Floats) -> str:
    lon, lat = np.quantile(points, 0.5, axis=0, method="nearest")
    return f"latitude {lat:.0f}, longitude {lon:.0f}"
