"""What a calibration remembers of its labelled rows: counts by area and by the columns that predict error."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import polars as pl

from geoconf.calibration.likeness import areas
from geoconf.calibration.likeness.predictors import Predictor, find_predictors
from geoconf.options import Method
from geoconf.table import headings
from geoconf.table.fields import GROUP_KEY, RESOLVED, Split, Status
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import has_radius
from geoconf.threads import side_by_side

# A facet is a predictor's position, or this.
AREA = -1
STRATUM_KEY = ["locale", "facet", "stratum"]
UNLABELLED_KEY = [*STRATUM_KEY, "group_name"]
COUNT_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "facet": pl.Int64,
    "stratum": pl.Int64,
    "n_rows": pl.Int64,
    "n_missed": pl.Int64,
}
# The columns that calibration.json holds as strings of numbers.
JOINED = ["stratum", "n_rows", "n_missed"]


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
        is_evidence = pl.col("split").is_in([Split.CALIBRATION, Split.TEST])
        is_labelled = judged.select(is_evidence & has_radius).to_series()
        if not is_labelled.any():
            return cls()
        grids, predictors = side_by_side(
            lambda: _grids(judged.select("locale", *RESOLVED).filter(is_labelled)),
            lambda: find_predictors(judged, is_labelled, columns, method),
        )
        counts = cls(predictors, grids)._counted(judged, is_labelled, columns)
        counts = counts.drop("group_name").group_by(STRATUM_KEY).sum()
        return cls(predictors, grids, counts.sort(STRATUM_KEY))

    def count_unlabelled(self, judged: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """The same counts, by group, for the rows that have a radius and no true point. They add up over batches."""
        is_unchecked = judged["status"] == Status.UNCHECKED
        if not is_unchecked.any() or not self.grids:
            return pl.DataFrame(schema=COUNT_TYPES | {"group_name": pl.String})
        return self._counted(judged, is_unchecked, columns)

    def to_document(self) -> dict[str, Any]:
        """As plain data for calibration.json. Each list of numbers is one string, or it would take a line a number."""
        joined = pl.col(JOINED).cast(pl.String).str.join(" ")
        counts = self.counts.group_by("locale", "facet", maintain_order=True).agg(joined)
        return {
            "predictors": [asdict(predictor) for predictor in self.predictors],
            "grids": self.grids,
            "counts": counts.to_dicts(),
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """The reverse of `to_document`."""
        if not document["counts"]:
            return cls()
        joined = pl.DataFrame(document["counts"])
        lists = joined.with_columns(pl.col(JOINED).str.split(" "))
        counts = lists.explode(JOINED).select(_typed_counts())
        predictors = [Predictor(**each) for each in document["predictors"]]
        is_sound = pl.all_horizontal(
            pl.col("n_missed").is_between(0, "n_rows"),
            pl.col("facet").is_between(AREA, len(predictors) - 1),
        )
        if not counts.select(is_sound.all()).item():
            raise ValueError("the counts of labelled rows contradict each other")
        grids = {locale: int(grid) for locale, grid in document["grids"].items()}
        return cls(predictors, grids, counts)

    def _counted(
        self, rows: pl.DataFrame, wanted: pl.Series, columns: InputColumns
    ) -> pl.DataFrame:
        """Only the columns in use are filtered, as a wide table's copy would double the memory."""
        outcomes = rows.select(*GROUP_KEY, *RESOLVED, missed=pl.col("status") == Status.MISSED)
        outcomes = outcomes.filter(wanted)
        coarsest = areas.GRIDS - 1
        grid = pl.col("locale").replace_strict(self.grids, default=coarsest, return_dtype=pl.Int64)
        queries = [_by_stratum(outcomes, AREA, areas.pin_cell(grid))]
        for facet, predictor in enumerate(self.predictors):
            if headings.first_named(columns.types, [predictor.column]):
                cells = columns.values(rows, predictor.column, "").filter(wanted)
                queries.append(_by_stratum(outcomes, facet, pl.Series(predictor.strata(cells))))
        return pl.concat(pl.collect_all(queries))


def _by_stratum(outcomes: pl.DataFrame, facet: int, strata: pl.Expr | pl.Series) -> pl.LazyFrame:
    by_stratum = outcomes.with_columns(stratum=strata).lazy().group_by(*GROUP_KEY, "stratum")
    counts = by_stratum.agg(facet=pl.lit(facet), n_rows=pl.len(), n_missed=pl.sum("missed"))
    return counts.select(*_typed_counts(), "group_name")


def _grids(labelled: pl.DataFrame) -> dict[str, int]:
    finest = areas.pin_cell(pl.lit(0))
    cells = labelled.group_by("locale", cell=finest).len().sort("locale")
    grids = {}
    for (locale,), own in cells.group_by("locale", maintain_order=True):
        n_rows = int(own["len"].sum())
        grids[locale] = areas.grid_for(own["cell"].to_numpy(), n_rows)
    return grids


def _typed_counts() -> list[pl.Expr]:
    return [pl.col(name).cast(kind) for name, kind in COUNT_TYPES.items()]
