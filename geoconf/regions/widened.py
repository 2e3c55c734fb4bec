"""Circles that are widened where a second geocoder disagrees.

The *gap* is the distance between a row's two pins. A row's *allowance* is how far its gap exceeds the
median gap of its group, and its radius is the group's threshold plus that allowance. So a poor second
geocoder, whose gaps are all wide, does not widen every circle.

The form is a heuristic that affects only the circles' size. The medians use no true point and treat
all placed rows alike, so the scores stay exchangeable. tests/second_opinion simulates the coverage.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from geoconf.arrays import ROUNDING_GUARD
from geoconf.model.fields import GAP, GROUP_KEY, RESOLVED, SECOND
from geoconf.model.observations import is_placed
from geoconf.options import Method
from geoconf.regions.circle import Circle
from geoconf.regions.region import PageData

ALLOWANCE = "allowance_m"
MEDIAN = "median_gap_m"
MEDIAN_TYPES: dict[str, Any] = {"locale": pl.String, "group_name": pl.String, MEDIAN: pl.Float64}


@dataclass(frozen=True, eq=False)
class Widened(Circle):
    """Every point within the threshold plus the row's allowance of its own pin."""

    # A line for each group that has gaps. In any other, no row has an allowance.
    medians: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=MEDIAN_TYPES))

    kind = "widened"
    score_is_error = False
    varies_by_row = True
    row_fields = (GAP, *SECOND)
    shape_columns = (ALLOWANCE,)
    table_fields = ("max_radius_m", "mean_radius_m")
    allowance = pl.col(ALLOWANCE)
    guarantee_clause = "with each circle widened by any gap to the second opinion"

    @classmethod
    def is_asked_for(cls, method: Method, has_boundaries: bool) -> bool:
        """Return whether the user gave a second opinion."""
        return method.second_opinion

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score the rows as plain circles do, and add `gap_m`. They must have their second pins."""
        ends = [rows[name].to_numpy() for name in (*RESOLVED, *SECOND)]
        gaps = pl.Series(self.earth.distance(*ends), nan_to_null=True)
        return super().scored(rows).with_columns(pl.when(is_placed).then(gaps).alias(GAP))

    def fit_without_labels(self, rows: pl.DataFrame) -> Self:
        """Return the region with each group's median gap."""
        gaps = rows.select(*GROUP_KEY, GAP).drop_nulls(GAP)
        medians = gaps.group_by(GROUP_KEY).agg(pl.median(GAP).alias(MEDIAN))
        return replace(self, medians=medians.sort(GROUP_KEY))

    def scored_in_groups(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score each row by the part of its error that its allowance does not cover."""
        found = rows.select(GROUP_KEY).join(self.medians, GROUP_KEY, "left", maintain_order="left")
        allowance = (rows[GAP] - found[MEDIAN]).clip(0).fill_null(0.0)
        score = (rows["error_m"] - allowance).clip(0)
        return rows.with_columns(allowance.alias(ALLOWANCE), score=score)

    def radii(self, full: pl.Expr) -> dict[str, pl.Expr]:
        """Return the threshold plus the allowance, rounded up so that it holds a row that ties."""
        return {"radius_m": (full + self.allowance) * ROUNDING_GUARD}

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield the allowances."""
        yield rows[ALLOWANCE]

    def page_data(self, centers: pl.DataFrame, radii: list[pl.Series]) -> PageData:
        """Return each centre's allowance."""
        return PageData({"centerAllowance": centers[ALLOWANCE].cast(pl.Float32)})

    def with_table_columns(self, lines: pl.DataFrame, level: int) -> pl.DataFrame:
        """Return the lines, whose radius is also the smallest: half the rows have no allowance."""
        return lines.with_columns(nearest_miss_m="radius_m")

    def to_document(self) -> dict[str, Any]:
        """Return each group's median gap."""
        return {"median_gaps": self.medians.to_dicts()}

    def restored(self, document: Mapping[str, Any]) -> Self:
        """Return the region with its stored median gaps."""
        medians = pl.DataFrame(document["median_gaps"], MEDIAN_TYPES)
        is_distance = (pl.col(MEDIAN).is_finite() & pl.col(MEDIAN).ge(0)).fill_null(False)
        if not medians.select((is_distance & pl.struct(GROUP_KEY).is_unique()).all()).item():
            raise ValueError("a group's median gap is repeated, or is not a distance")
        return replace(self, medians=medians)
