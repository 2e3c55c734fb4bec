"""The facts about rows, each declared once as an expression over the table of rows.

They say what became of a row (placed, abstained or invalid), which place it was given, whether its
error is gross, whether it is evidence about the geocoder, and how many input rows it stands for.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from geoconf.model.fields import (
    COORDINATES,
    GROUP_KEY,
    RESOLVED,
    TRUE,
    Outcome,
    PointColumns,
    Split,
)
from geoconf.model.sampling_design import STRATUM

# On a row, the points of its second and later candidates; null where one has none.
OTHER_LATS = "other_lats"
OTHER_LONS = "other_lons"
# On a line of ranked input, its place among its row's candidates.
RANK = "candidate_rank"
# On a row that was joined to a separate file of true points, the line that it was joined to.
PARTNER = "partner"

ROW_TYPES: dict[str, Any] = {
    "row_no": pl.Int64,
    "outcome": pl.Enum(Outcome),
    "split": pl.Enum(Split),
    **dict.fromkeys(("reason", "id", "label", "locale", "place", "place_id"), pl.String),
    **dict.fromkeys(COORDINATES, pl.Float64),
}

NO_TEXT = pl.lit(None, pl.String)

is_placed = pl.col("outcome") == Outcome.PLACED
is_abstained = pl.col("outcome") == Outcome.ABSTAINED
is_invalid = pl.col("outcome") == Outcome.INVALID
is_readable = ~is_invalid
has_radius = pl.col("radius_m").is_not_null()

# A place is one pin in one locale. It is a town for a geocoder that finds towns, and a house for
# one that finds houses.
PLACE_KEY = ["locale", *RESOLVED]

# About 200 m.
SITE_DEGREES = 0.002
DOMINANT_SHARE = 0.8

# An error is gross when it exceeds both of these.
GROSS_TIMES_THE_MEDIAN = 20
GROSS_AT_LEAST_M = 1000.0


def gross_limit(median: pl.Expr) -> pl.Expr:
    """The distance in metres above which an error is gross, among rows with this median error.

    A gross error is so far beyond the usual that the geocoder must have chosen another place. The
    limit is a convention, and no guarantee rests on it.

    >>> pl.DataFrame({"m": [3.0, 400.0, None]}).select(gross_limit(pl.col("m")))["m"].to_list()
    [1000.0, 8000.0, None]
    """
    return (median * GROSS_TIMES_THE_MEDIAN).clip(lower_bound=GROSS_AT_LEAST_M)


def is_evidence() -> pl.Expr:
    """Whether a row has an error, and is not a repeat that was never drawn."""
    return pl.col("error_m").is_not_null() & pl.col("split").ne_missing(Split.COPY)


def is_scored() -> pl.Expr:
    """Whether a row takes part in the split: as evidence, or as a drawn row that was skipped."""
    return is_evidence() | pl.col("is_skipped")


def is_repeat() -> pl.Expr:
    """Whether an earlier row has the same true point, group and outcome.

    Rows without a true point cannot be told to be repeats, so none of them is one.
    """
    is_first = pl.struct(*GROUP_KEY, "outcome", *TRUE).hash().is_first_distinct()
    return ~is_first & pl.col(TRUE.lat).is_not_null()


def true_point_key() -> pl.Expr:
    """A number that rows share when they share their true point. Each skipped row has its own."""
    own = pl.when("is_skipped").then("row_no").otherwise(0)
    return pl.col(TRUE.lat).hash(1) ^ pl.col(TRUE.lon).hash(2) ^ own.cast(pl.UInt64)


def n_sites(points: Sequence[PointColumns] = (TRUE, RESOLVED)) -> pl.Expr:
    """How many sites it takes to hold over 80% of some rows' distinct points, of the kind that takes most.

    A site is a cell of `SITE_DEGREES`. However often a home is visited, four hold nearly all its GPS
    fixes. Leaving out the strays is the dominance rule of statistical disclosure control.
    """
    return pl.max_horizontal(map(_n_main_sites, points))


def _n_main_sites(point: PointColumns) -> pl.Expr:
    # Polars works this out once for each axis, so both must come in the same order.
    distinct = pl.struct(*point).filter(pl.col(point.lat).is_not_null()).unique(maintain_order=True)
    site = pl.struct((distinct.struct.field(axis) / SITE_DEGREES).floor() for axis in point)
    sizes = site.unique_counts().sort(descending=True)
    in_fuller_sites = sizes.cum_sum() - sizes
    return (in_fuller_sites <= DOMINANT_SHARE * sizes.sum()).sum()


def n_grid_cells(point: PointColumns, degrees: float) -> pl.Expr:
    """The number of cells of this size that hold some row's `point`."""
    cell = pl.struct((pl.col(*point) / degrees).floor())
    return cell.filter(pl.col(point.lat).is_not_null()).n_unique()


def with_weights(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each row its `stratum`, `weight` and `is_skipped`. The rows must have `error_m`.

    Without a sampling design, every row weighs 1. With one, a label is joined to every repeat of its
    row, but counts only as often as the row was drawn. The other repeats get the split `copy`.
    """
    if "weight" not in rows.columns:
        return rows.with_columns(
            pl.lit(None, pl.String).alias(STRATUM), weight=1.0, is_skipped=False
        )
    rows = rows.with_columns(
        pl.col("is_skipped").fill_null(False) & pl.col(RESOLVED.lat).is_not_null()
    )
    # Repeats may differ in other columns, such as a date, so those that count are spread over the file.
    spread = pl.col("row_no") * 2_654_435_761 % 2**32
    repeat_no = spread.rank("ordinal").over(PARTNER, *RESOLVED) - 1
    is_copy = (repeat_no >= pl.col("times_drawn")).fill_null(False)
    is_labelled = pl.col("error_m").is_not_null()
    return rows.with_columns(
        split=pl.when(is_copy & is_labelled).then(split_named(Split.COPY)).otherwise("split"),
        is_skipped=pl.col("is_skipped") & ~is_copy,
        weight=pl.when(~is_copy).then(pl.col("weight") / pl.col("times_drawn").fill_null(1)),
    )


def with_skipped_as_misses(rows: pl.DataFrame) -> pl.DataFrame:
    """A drawn row that nobody could label may lie anywhere, so it scores infinity."""
    return rows.with_columns(score=pl.when("is_skipped").then(float("inf")).otherwise("score"))


def only_copies() -> pl.Expr:
    """The `split` column, blank but for the copies."""
    return pl.when(pl.col("split") == Split.COPY).then("split")


def split_named(part: Split) -> pl.Expr:
    """A constant of the `split` column's type."""
    return pl.lit(part.value, pl.Enum(Split))
