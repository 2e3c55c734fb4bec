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
    in_km = pl.min_horizontal(old_m, new_m) >= KILOMETRE
    are_few = pl.max_horizontal(old_m, new_m) < FEW_METRES
    step_m = pl.when(in_km).then(100).when(are_few).then(0.1).otherwise(1)

    def text(steps: pl.Expr) -> pl.Expr:
        kilometres = _tenths(steps) + " km"
        fine_metres = _tenths(steps) + " m"
        whole_metres = _grouped(steps) + " m"
        metres = pl.when(are_few).then(fine_metres).otherwise(whole_metres)
        return pl.when(in_km).then(kilometres).otherwise(metres)

    # Rounded first, so that the three figures add up.
    before = _whole(old_m / step_m)
    after = _whole(new_m / step_m)
    change = after - before
    size = text(change.abs())
    return {
        "error_before": text(before),
        "error_after": text(after),
        "error_change": pl.when(change < 0).then("−" + size).otherwise("+" + size),
    }


def _whole(number: pl.Expr) -> pl.Expr:
    return number.round().cast(pl.Int64)


def _tenths(count: pl.Expr) -> pl.Expr:
    units = _grouped(count // 10)
    return pl.format("{}.{}", units, count % 10)


def _grouped(number: pl.Expr) -> pl.Expr:
    """With commas between the thousands."""
    backwards = number.cast(pl.String).str.reverse()
    with_commas = backwards.str.replace_all(r"(\d{3})\B", "$1,")
    return with_commas.str.reverse()
