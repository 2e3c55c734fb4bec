"""The columns that every row has, and the tests on them that every package shares."""

from typing import Any

import polars as pl

from geoconf.model.fields import COORDINATES, Outcome, Split

# On a row, the points of its second and later candidates; null where one has none.
OTHER_LATS = "other_lats"
OTHER_LONS = "other_lons"
# On a line of ranked input, its place among its row's candidates.
RANK = "candidate_rank"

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
