"""The points of a side file, whose damaged lines have none."""

import polars as pl

from geoconf.reading.containers.table import PROBLEM
from geoconf.reading.roles.points import Point


def points_of(lines: pl.DataFrame, point: Point) -> pl.DataFrame:
    """As `Point.read`. A line that its container set aside, such as one with shifted cells, keeps that problem."""
    points = point.read(lines)
    if PROBLEM not in lines.columns:
        return points
    damage = lines[PROBLEM]
    return points.with_columns(
        pl.when(damage.is_null()).then(pl.col("lat", "lon", "absence")),
        problem=pl.coalesce(damage, "problem"),
    )
