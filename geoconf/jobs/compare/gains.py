"""What each paired row gained or lost, and the cluster in which that counts as one piece of evidence."""

import polars as pl

from geoconf.conformal.clusters import Towns
from geoconf.jobs.compare.pairing import is_evidence, is_now_placed, was_placed
from geoconf.options import Method
from geoconf.table.fields import RESOLVED, TRUE, Change, PointColumns

# Each is +1 for a row that gained, −1 for one that lost, and null for one that has no say.
TESTS = ("placing", "nearness", "tail")
# The share of rows that may depart from a pure change in abstention.
EXCEPTIONS = 0.05
OLD_PIN = PointColumns(f"old_{RESOLVED.lat}", f"old_{RESOLVED.lon}")
NEW_PIN = PointColumns(f"new_{RESOLVED.lat}", f"new_{RESOLVED.lon}")
TOWN_KEY = ["locale", "old", "new"]


def with_gains(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Adds `TESTS`. Accuracy is judged on the rows that both place, so abstaining cannot improve it."""
    is_scored = (
        is_evidence & pl.col("old_error_m").is_not_null() & pl.col("new_error_m").is_not_null()
    )
    # To the millimetre, below which file formats differ.
    old = pl.when(is_scored).then(pl.col("old_error_m").round(3))
    new = pl.when(is_scored).then(pl.col("new_error_m").round(3))
    # One distance from both sides' errors favours neither, and so needs no held-out rows.
    errors = pl.concat([rows.select("locale", error=old), rows.select("locale", error=new)])
    quantile = pl.col("error").quantile(float(method.levels[0]), "lower")
    reaches = errors.group_by("locale").agg(reach=quantile)
    rows = rows.join(reaches, "locale", maintain_order="left")

    is_better = pl.col("change").eq_missing(Change.BETTER.value)
    is_worse = pl.col("change").eq_missing(Change.WORSE.value)
    return rows.with_columns(
        placing=pl.when(is_evidence).then(_difference(is_now_placed, was_placed)),
        nearness=pl.when(is_scored).then(_difference(is_better, is_worse)),
        tail=_difference(new <= pl.col("reach"), old <= pl.col("reach")),
    )


def with_clusters(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `TEST_cluster` for each test, and `placing_unit`: what the verdict on abstention counts as independent."""
    towns = _towns(rows)
    for test in TESTS:
        clusters = towns.merged(rows[test].to_numpy())
        rows = rows.with_columns(pl.Series(f"{test}_cluster", clusters))
    # Where the errors stayed and abstention moved one way, there is no luck of towns to allow for: one side is
    # the other, less some answers. So even one lost city makes a verdict.
    share_moved = pl.col("nearness").abs().mean().fill_null(0)
    is_steady = share_moved.over("locale") <= EXCEPTIONS
    moves = rows.select(pl.col("placing").filter(is_steady)).to_series()
    is_pure = is_steady & pl.lit(_is_one_way(moves))
    unit = pl.when(is_pure).then(_address()).otherwise("placing_cluster")
    return rows.with_columns(placing_unit=unit)


def _difference(gains: pl.Expr, losses: pl.Expr) -> pl.Expr:
    return gains.cast(pl.Float64) - losses.cast(pl.Float64)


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


def _towns(rows: pl.DataFrame) -> Towns:
    """Rows that share both pins. A row with one pin joins the others at that pin."""
    pins = rows.select(
        locale=pl.col("locale").rank("dense").cast(pl.Int64),
        old=_point_number(OLD_PIN),
        new=_point_number(NEW_PIN),
        lat=pl.coalesce(TRUE.lat, OLD_PIN.lat, NEW_PIN.lat, 0.0),
        lon=pl.coalesce(TRUE.lon, OLD_PIN.lon, NEW_PIN.lon, 0.0),
        address=_address(),
    )
    pins = _with_borrowed_pins(pins, "old", by="new")
    pins = _with_borrowed_pins(pins, "new", by="old")
    has_no_pin = pl.col("old").is_null() & pl.col("new").is_null()
    pins = pins.with_columns(old=pl.when(has_no_pin).then("address").otherwise("old"))

    middles = pins.group_by(TOWN_KEY).agg(pl.col("lat", "lon").median())
    towns = middles.sort(TOWN_KEY).with_row_index("town")
    numbers = towns.select(*TOWN_KEY, pl.col("town").cast(pl.Int64))
    numbered = pins.join(numbers, TOWN_KEY, "left", nulls_equal=True, maintain_order="left")
    return Towns(
        of_row=numbered["town"].to_numpy(),
        locale=towns["locale"].to_numpy(),
        lat=towns["lat"].to_numpy(),
        lon=towns["lon"].to_numpy(),
    )


def _with_borrowed_pins(pins: pl.DataFrame, side: str, by: str) -> pl.DataFrame:
    """A row without a pin on this side takes that of a row which shares its other pin."""
    complete = pins.drop_nulls([side, by])
    lenders = complete.group_by("locale", by).agg(lent=pl.col(side).min())
    pins = pins.join(lenders, ["locale", by], "left", maintain_order="left")
    return pins.with_columns(pl.coalesce(side, "lent")).drop("lent")
