"""The clusters in which paired rows count as one piece of evidence."""

import polars as pl

from geoconf.arrays import Ints
from geoconf.conformal.answers import EXCEPTIONS
from geoconf.conformal.ground import NO_PIN, Ground, Units
from geoconf.jobs.compare.gains import TESTS
from geoconf.table.fields import RESOLVED, TRUE, PointColumns

OLD_PIN = PointColumns(f"old_{RESOLVED.lat}", f"old_{RESOLVED.lon}")
NEW_PIN = PointColumns(f"new_{RESOLVED.lat}", f"new_{RESOLVED.lon}")


def with_clusters(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `TEST_cluster` for each test, and `placing_unit`: what the verdict on abstention counts as independent."""
    towns = _towns(rows)
    for test in TESTS:
        clusters = towns.of_rows(rows[test].to_numpy())
        rows = rows.with_columns(pl.Series(f"{test}_cluster", clusters))
    # Where the errors stayed and abstention moved one way, there is no luck of towns to allow for: one side is
    # the other, less some answers. So even one lost city makes a verdict.
    share_moved = pl.col("nearness").abs().mean().fill_null(0)
    is_steady = share_moved.over("locale") <= EXCEPTIONS
    moves = rows.select(pl.col("placing").filter(is_steady)).to_series()
    is_pure = is_steady & pl.lit(_is_one_way(moves))
    unit = pl.when(is_pure).then(_address()).otherwise("placing_cluster")
    return rows.with_columns(placing_unit=unit)


def _is_one_way(moves: pl.Series) -> bool:
    gained = int((moves > 0).sum())
    lost = int((moves < 0).sum())
    return min(gained, lost) <= EXCEPTIONS * (gained + lost)


def _point_number(point: PointColumns) -> pl.Expr:
    """One number for a point, to about 10 cm."""
    return _microdegrees(point.lat) * 2**30 + _microdegrees(point.lon)


def _microdegrees(column: str) -> pl.Expr:
    positive = pl.col(column) + 180
    return (positive * 1e6).round().cast(pl.Int64)


def _address() -> pl.Expr:
    """A number for the true point. A row without one stands alone."""
    return pl.coalesce(_point_number(TRUE), pl.int_range(pl.len()))


def pin_numbers(rows: pl.DataFrame, pin: PointColumns) -> Ints:
    """For each row, the position of the first in its locale that has the same pin, or `NO_PIN`."""
    first_row_at_pin = pl.col("index").first().over("locale", _point_number(pin))
    has_pin = pl.col(pin.lat).is_not_null()
    number = pl.when(has_pin).then(first_row_at_pin.cast(pl.Int64)).otherwise(NO_PIN)
    return rows.select("locale", *pin).with_row_index().select(number).to_series().to_numpy()


def _towns(rows: pl.DataFrame) -> Units:
    places = rows.select(
        locale=pl.col("locale").rank("dense").cast(pl.Int64) - 1,
        lat=pl.coalesce(TRUE.lat, OLD_PIN.lat, NEW_PIN.lat),
        lon=pl.coalesce(TRUE.lon, OLD_PIN.lon, NEW_PIN.lon),
    )
    degrees = pl.col("lat", "lon")
    places = places.with_columns(degrees.fill_null(degrees.median().over("locale")).fill_null(0))
    ground = Ground(*(column.to_numpy() for column in places))
    return ground.units(pin_numbers(rows, OLD_PIN), pin_numbers(rows, NEW_PIN))
