"""What a calibration remembers of its labelled rows: counts by cell and by each covariate's strata."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import polars as pl

from geoconf.calibration.covariate_shift.covariates import (
    GRIDS,
    Covariate,
    find_covariates,
    grid_for,
    pin_cell,
)
from geoconf.model import headings
from geoconf.model.fields import GROUP_KEY, TRUE, Split, Status
from geoconf.model.input_columns import InputColumns
from geoconf.model.observations import is_placed
from geoconf.options import Method

# A facet is one way to divide rows: by a covariate, whose position it is, or by cell.
AREA = -1
UNLABELLED_KEY = [*GROUP_KEY, "facet", "stratum"]
KEY_TYPES: dict[str, Any] = {
    "locale": pl.String,
    # Null in a profile of 0.2.0, which counted whole locales.
    "group_name": pl.String,
    "facet": pl.Int64,
    "stratum": pl.Int64,
}
# `n_rows` and `n_missed` count each label by its weight, as a share of the largest in its group.
# `weight` is the sum of the weights themselves: the input rows that the labels stand for.
COUNT_TYPES: dict[str, Any] = KEY_TYPES | dict.fromkeys(
    ["n_rows", "n_missed", "weight"], pl.Float64
)
# calibration.json holds each list of these as one string, or it would take a line a number.
JOINED = ["stratum", "n_rows", "n_missed", "weight"]
MOST_ROWS_SEARCHED = 20_000


@dataclass(frozen=True, eq=False)
class Profile:
    """Coarse counts of labelled rows and their misses. It holds no true point."""

    covariates: list[Covariate] = field(default_factory=list)
    # Each locale's finest grid.
    grids: dict[str, int] = field(default_factory=dict)
    counts: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=COUNT_TYPES))

    @classmethod
    def of(cls, judged: pl.DataFrame, columns: InputColumns, method: Method) -> Self:
        """Count the labelled rows of an audit, once they have their radius and status."""
        is_labelled = is_placed & pl.col("split").is_in([Split.CALIBRATION, Split.TEST])
        grids = _grids(judged, is_labelled)
        if not grids:
            return cls()
        covariates = find_covariates(_searched(judged, is_labelled), columns, method)
        weight = pl.col("weight")
        count = weight / weight.max().over(GROUP_KEY)
        is_missed = (pl.col("status") == Status.MISSED) | pl.col("score").is_infinite()
        counts = cls(covariates, grids)._sums(
            judged, is_labelled, columns, n_rows=count, n_missed=count * is_missed, weight=weight
        )
        counts = counts.cast(pl.Schema(COUNT_TYPES)).with_columns(
            pl.col(pl.Float64).round_sig_figs(7)
        )
        return cls(covariates, grids, counts.sort(UNLABELLED_KEY))

    def count_unlabelled(self, judged: pl.DataFrame, columns: InputColumns) -> pl.DataFrame:
        """Count `n_unlabelled`, the placed rows that the labels stand for, by stratum.

        The repeats of a drawn row that were not themselves drawn are among them, though they share
        its true point. The counts of several batches may be added up.
        """
        is_copy = pl.col("split").eq_missing(Split.COPY)
        is_unlabelled = is_placed & (pl.col("score").is_null() | is_copy)
        if not self.grids or not judged.select(is_unlabelled.any()).item():
            return pl.DataFrame(schema=KEY_TYPES | {"n_unlabelled": pl.Float64})
        return self._sums(judged, is_unlabelled, columns, n_unlabelled=pl.lit(1.0))

    def to_document(self) -> dict[str, Any]:
        """As plain data for calibration.json."""
        texts = pl.col(JOINED).cast(pl.String).str.strip_suffix(".0")
        facets = self.counts.group_by(*GROUP_KEY, "facet", maintain_order=True)
        return {
            "covariates": [asdict(covariate) for covariate in self.covariates],
            "grids": self.grids,
            "counts": facets.agg(texts.str.join(" ")).to_dicts(),
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """The reverse of `to_document`. It also reads the form of 0.2.0, which has `predictors`."""
        if not document["counts"]:
            return cls()
        joined = pl.DataFrame(document["counts"])
        if "predictors" in document:
            joined = joined.with_columns(group_name=None, weight="n_rows")
        stored = document["predictors" if "predictors" in document else "covariates"]
        covariates = [Covariate(each["column"], each["edges"], each["digests"]) for each in stored]
        lists = joined.with_columns(pl.col(JOINED).str.split(" "))
        counts = lists.explode(JOINED).select(list(COUNT_TYPES)).cast(pl.Schema(COUNT_TYPES))
        grids = {locale: int(grid) for locale, grid in document["grids"].items()}
        is_sound = pl.all_horizontal(
            pl.col("n_missed").is_between(0, "n_rows"),
            pl.col("n_rows").is_finite() & pl.col("n_rows").gt(0),
            pl.col("facet").is_between(AREA, len(covariates) - 1),
            pl.col("locale").is_in(list(grids)),
        )
        if not counts.select(is_sound.all()).item():
            raise ValueError("the counts of labelled rows contradict each other")
        return cls(covariates, grids, counts)

    def _sums(
        self, rows: pl.DataFrame, wanted: pl.Expr, columns: InputColumns, **terms: pl.Expr
    ) -> pl.DataFrame:
        """The sums of `terms` over the wanted rows, by group, facet and stratum."""
        grid = pl.col("locale").replace_strict(self.grids, default=GRIDS - 1, return_dtype=pl.Int64)
        # Lazily, as a wide table's filtered copy would double the memory.
        kept = rows.lazy().filter(wanted)
        narrow = kept.select(*GROUP_KEY, cell=pin_cell(grid), **terms).collect()
        strata = {AREA: narrow["cell"]}
        for facet, covariate in enumerate(self.covariates):
            name = covariate.column
            if headings.first_named(columns.types, [name]) or name.lower() in columns.roles:
                cells = kept.select(columns.expression(name, "")).collect().to_series()
                strata[facet] = pl.Series(covariate.strata(cells), dtype=pl.Int64)
        queries = [
            narrow.with_columns(stratum=stratum)
            .lazy()
            .group_by(*GROUP_KEY, "stratum")
            .agg(pl.col(list(terms)).sum())
            .with_columns(facet=pl.lit(facet, pl.Int64))
            for facet, stratum in strata.items()
        ]
        return pl.concat(pl.collect_all(queries)).select(*UNLABELLED_KEY, *terms)


def _grids(rows: pl.DataFrame, is_labelled: pl.Expr) -> dict[str, int]:
    labelled = rows.lazy().filter(is_labelled)
    cells = labelled.group_by("locale", cell=pin_cell(pl.lit(0))).len().collect()
    return {
        locale: grid_for(own["cell"].to_numpy(), int(own["len"].sum()))
        for (locale,), own in sorted(cells.partition_by("locale", as_dict=True).items())
    }


def _searched(rows: pl.DataFrame, is_labelled: pl.Expr) -> pl.DataFrame:
    """Enough labelled rows to find covariates in, chosen so that the rows' order plays no part."""
    labelled = rows.select(*TRUE, is_labelled=is_labelled).with_row_index().filter("is_labelled")
    digits = (pl.sum_horizontal(TRUE) * 1e7).round() % 1009
    return rows[labelled.bottom_k(MOST_ROWS_SEARCHED, by=[digits, *TRUE])["index"].sort()]
