"""What a calibration remembers of its labelled rows: counts by area and by the columns that predict error."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import polars as pl

from geoconf.calibration.likeness import areas
from geoconf.calibration.likeness.predictors import Predictor, find_predictors
from geoconf.options import Method
from geoconf.table import headings
from geoconf.table.fields import Split, Status
from geoconf.table.input_columns import InputColumns

# A facet is a predictor's position, or this.
AREA = -1
STRATUM_KEY = ["locale", "facet", "stratum"]
COUNT_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "facet": pl.Int64,
    "stratum": pl.Int64,
    "n_rows": pl.Int64,
    "n_missed": pl.Int64,
}


@dataclass(frozen=True, eq=False)
class Profile:
    """Coarse counts of labelled rows and their misses. It holds no true point, and no text of any row."""

    predictors: list[Predictor] = field(default_factory=list)
    # Each locale's grid of areas.
    grids: dict[str, int] = field(default_factory=dict)
    counts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=COUNT_TYPES))

    @classmethod
    def of(cls, judged: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        """From an audit's rows, once they have their radius and status."""
        is_evidence = pl.col("split").is_in([Split.CALIBRATION, Split.TEST]) & pl.col("radius_m").is_not_null()
        labelled = judged.filter(is_evidence)
        if labelled.is_empty():
            return cls()
        cells = labelled.group_by("locale", cell=areas.pin_cell(pl.lit(0))).len()
        grids = {
            locale: areas.grid_for(own["cell"].to_numpy(), int(own["len"].sum()))
            for (locale,), own in cells.sort("locale").group_by("locale", maintain_order=True)
        }
        predictors = find_predictors(labelled, columns, method)
        counts = cls(predictors, grids)._counted(labelled, columns)
        return cls(predictors, grids, counts.sort(STRATUM_KEY))

    def count_unlabelled(self, judged: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """The same counts for the rows that have a radius and no true point. They add up over batches."""
        unchecked = judged.filter(pl.col("status") == Status.UNCHECKED)
        if unchecked.is_empty() or not self.grids:
            return pl.DataFrame(schema=COUNT_TYPES)
        return self._counted(unchecked, columns)

    def _counted(self, rows: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        grid = pl.col("locale").replace_strict(self.grids, default=areas.GRIDS - 1, return_dtype=pl.Int64)
        strata = {AREA: rows.select(areas.pin_cell(grid)).to_series()}
        for facet, predictor in enumerate(self.predictors):
            if headings.first_named(columns.types, [predictor.column]):
                strata[facet] = pl.Series(predictor.strata(columns.values(rows, predictor.column, "")))
        outcomes = rows.select("locale", missed=pl.col("status") == Status.MISSED)
        counts = [
            outcomes.with_columns(stratum=stratum)
            .lazy()
            .group_by("locale", "stratum")
            .agg(facet=pl.lit(facet), n_rows=pl.len(), n_missed=pl.sum("missed"))
            .select(pl.col(name).cast(kind) for name, kind in COUNT_TYPES.items())
            for facet, stratum in strata.items()
        ]
        return pl.concat(pl.collect_all(counts))

    def to_document(self) -> dict[str, Any]:
        """As plain data for calibration.json. Each list of numbers is one string, or it would take a line a number."""
        numbers = pl.col("stratum", "n_rows", "n_missed").cast(pl.String).str.join(" ")
        counts = self.counts.group_by("locale", "facet", maintain_order=True).agg(numbers)
        return {"predictors": list(map(asdict, self.predictors)), "grids": self.grids, "counts": counts.to_dicts()}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """The reverse of `to_document`."""
        if not document["counts"]:
            return cls()
        numbers = ["stratum", "n_rows", "n_missed"]
        counts = pl.DataFrame(document["counts"]).with_columns(pl.col(numbers).str.split(" ")).explode(numbers)
        counts = counts.select(pl.col(name).cast(kind) for name, kind in COUNT_TYPES.items())
        predictors = [Predictor(**each) for each in document["predictors"]]
        is_sound = pl.col("n_missed").is_between(0, "n_rows") & pl.col("facet").is_between(AREA, len(predictors) - 1)
        if not counts.select(is_sound.all()).item():
            raise ValueError("the counts of labelled rows contradict each other")
        return cls(predictors, {locale: int(grid) for locale, grid in document["grids"].items()}, counts)
