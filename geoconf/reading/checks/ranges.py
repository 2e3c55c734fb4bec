"""Many coordinates out of range are not many bad rows, but columns that mean something else."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.reading.roles.points import Point
from geoconf.units import counted

FEW = 5


def refuse_misread_point(points: pl.DataFrame, point: Point, name: str) -> None:
    """Stop if what `point.read` gave is in metres, swapped, or counted east from 0 to 360."""
    if points["problem"].count() == 0:
        return
    given = points.filter(pl.col("absence").is_null())
    lat = pl.col("lat").abs()
    lon = pl.col("lon").abs()
    is_huge = pl.max_horizontal(lat, lon) > 360
    is_turned = lat.is_between(90, 180, closed="right") & (lon <= 90)
    is_eastern = lon.is_between(180, 360, closed="right") & (lat <= 90)
    counts = given.select(huge=is_huge.sum(), turned=is_turned.sum(), eastern=is_eastern.sum())
    huge, turned, eastern = counts.row(0)
    if _are_many(huge, len(given)):
        raise GeoconfError(
            f"{name}: {point} do not hold degrees in {counted(huge)}; they look like metres. "
            "Name their coordinate system with --crs, like --crs EPSG:2056."
        )
    if _are_many(turned, len(given)):
        raise GeoconfError(
            f"{name}: latitude and longitude look swapped in {point}, as {counted(turned)} have a latitude "
            "beyond ±90°. Swap the columns, or name them the other way round with --column."
        )
    if _are_many(eastern, len(given)):
        raise GeoconfError(
            f"{name}: {point.lon} runs from 0 to 360°. Subtract 360 from values above 180."
        )


def _are_many(count: int, total: int) -> bool:
    """Over a fifth; or over half, if they are only a few."""
    if count < FEW:
        return count * 2 > total
    return count * 5 > total
