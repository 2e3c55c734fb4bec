"""A row's errors in two audits, as text in one unit."""

import polars as pl

CAPTIONS = {
    "Error before": "error_before",
    "Error after": "error_after",
    "Difference": "error_change",
}
KILOMETRE = 1_000
# Under this, metres get a decimal.
FEW_METRES = 100


def error_texts(old_m: pl.Expr, new_m: pl.Expr) -> dict[str, pl.Expr]:
    """The columns of `CAPTIONS`. The smaller error sets the unit, so that it is not rounded away."""
    smaller = pl.min_horizontal(old_m, new_m)
    in_km = smaller >= KILOMETRE
    unit = pl.when(in_km).then(pl.lit("km")).otherwise(pl.lit("m"))
    has_decimal = in_km | (pl.max_horizontal(old_m, new_m) < FEW_METRES)
    metres_per_step = pl.when(in_km).then(100).when(has_decimal).then(0.1).otherwise(1)

    def text(steps: pl.Expr) -> pl.Expr:
        tenths = pl.format("{}.{}", _grouped(steps // 10), steps % 10)
        number = pl.when(has_decimal).then(tenths).otherwise(_grouped(steps))
        return pl.format("{} {}", number, unit)

    # Rounded first, so that the three figures add up.
    before = (old_m / metres_per_step).round().cast(pl.Int64)
    after = (new_m / metres_per_step).round().cast(pl.Int64)
    sign = pl.when(after < before).then(pl.lit("−")).otherwise(pl.lit("+"))
    return {
        "error_before": text(before),
        "error_after": text(after),
        "error_change": sign + text((after - before).abs()),
    }


def _grouped(number: pl.Expr) -> pl.Expr:
    """With commas between the thousands."""
    backwards = number.cast(pl.String).str.reverse()
    return backwards.str.replace_all(r"(\d{3})\B", "$1,").str.reverse()
