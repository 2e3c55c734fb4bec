"""What is known of a row before its true point is, as numbered strata: its pin's cell, and its columns."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Floats, Ints
from geoconf.model.cells import as_text
from geoconf.model.fields import GROUP_KEY, RESOLVED
from geoconf.model.headings import words
from geoconf.model.input_columns import InputColumns
from geoconf.model.numbers import floats
from geoconf.model.spelling import keys_of
from geoconf.options import Method
from geoconf.stats.bins import bin_of

# Grid 0 has cells of 1/32°. Each further grid joins four by four cells of the one before.
FINEST_PER_DEGREE = 32
GRIDS = 5
# A cell's number is its row times this, plus its column.
ROW_LENGTH = 2**14
MOST_CELLS = 2_000
# Anything rarer could be one person's, so it is not stored.
FEWEST_ROWS_STORED = 5

BLANK_STRATUM = -1
RARE_STRATUM = -2
MOST_EDGES = 64
# A raster's NoData value can be the lowest float, and no edge lies beyond that.
WIDEST_EDGE = 1e300
MOST_VALUES = 50
# Numbers with no more distinct values than this are codes.
MOST_CODES = 12
# A column is numeric if this share of its filled cells are numbers.
MOSTLY = 0.9

MOST_FOUND = 8
FALSE_COVARIATE = 0.01
# Labels from one end of such a column cannot show that it matters, and that is just when it does.
PRESUMED_ROLES = ("tier", "score")
PRESUMED_WORDS = frozenset(
    {"population", "pop", "density", "accuracy", "precision", "confidence", "importance"}
)
# Where a row lies is tested by its cell, and the other roles name single rows.
SKIPPED_ROLES = ("id", "label", "locale", "split", "rank", "place", "place_id", *RESOLVED)


def pin_cell(grid: pl.Expr) -> pl.Expr:
    """The cell of a row's resolved point in this grid."""
    per_degree = FINEST_PER_DEGREE / pl.lit(4.0).pow(grid)
    row = ((pl.col(RESOLVED.lat) + 90) * per_degree).cast(pl.Int64)
    column = ((pl.col(RESOLVED.lon) + 180) * per_degree).cast(pl.Int64)
    return row * ROW_LENGTH + column


def coarser(cells: Ints, steps: int) -> Ints:
    """The cells that hold these, so many grids further on."""
    row, column = np.divmod(cells, ROW_LENGTH)
    return np.asarray(row // 4**steps * ROW_LENGTH + column // 4**steps)


def grid_for(finest_cells: Ints, n_rows: int) -> int:
    """The finest grid whose counts may be stored, for rows that lie in these distinct cells."""
    first = 0 if len(finest_cells) * FEWEST_ROWS_STORED <= n_rows else 1
    for grid in range(first, GRIDS - 1):
        if len(np.unique(coarser(finest_cells, grid))) <= MOST_CELLS:
            return grid
    return GRIDS - 1


@dataclass(frozen=True)
class Covariate:
    """A numeric column with the edges of its bins, or any other with digests of its common values."""

    column: str
    edges: list[float] | None = None
    digests: list[int] | None = None

    @classmethod
    def of(cls, column: str, cells: pl.Series) -> Self:
        """Choose the bins or the common values of a column from the labelled rows' cells."""
        values = floats(cells).to_numpy()
        values = values[~np.isnan(values)]
        text = as_text(cells)
        if len(values) >= MOSTLY * text.count() and len(np.unique(values)) > MOST_CODES:
            return cls(column, edges=_edges(values))
        counts = keys_of(text).drop_nulls().alias("key").value_counts()
        common = counts.filter(pl.col("count") >= FEWEST_ROWS_STORED)
        common = common.sort("count", "key", descending=[True, False]).head(MOST_VALUES)
        return cls(column, digests=_digests(common["key"]))

    def strata(self, cells: pl.Series) -> Ints:
        """Each row's bin or value, by number."""
        if self.edges is not None:
            values = floats(cells).to_numpy()
            return np.where(np.isnan(values), BLANK_STRATUM, bin_of(values, np.array(self.edges)))
        text = as_text(cells)
        distinct = text.drop_nulls().unique()
        known = {digest: at for at, digest in enumerate(self.digests or [])}
        codes = [known.get(digest, RARE_STRATUM) for digest in _digests(distinct)]
        strata = text.replace_strict(distinct, codes, default=BLANK_STRATUM, return_dtype=pl.Int64)
        return strata.to_numpy()


def find_covariates(
    labelled: pl.DataFrame, columns: InputColumns, method: Method
) -> list[Covariate]:
    """The columns that bear on error: by the method, by their name, or by the labelled rows' errors."""
    needed = list(dict.fromkeys(name for _, name in method.named_columns))
    skipped = set(columns.from_truth)
    skipped.update(found for name in needed for found in columns.find(name, ""))
    skipped.update(name for role in SKIPPED_ROLES for name in columns.roles.get(role, []))
    presumed = {name for role in PRESUMED_ROLES for name in columns.roles.get(role, [])}

    rank = (pl.col("score") / pl.col("scale")).rank()
    error_rank = labelled.select(((rank - 0.5) / pl.len()).over(GROUP_KEY)).to_series().to_numpy()
    pin = (labelled.select(RESOLVED).to_struct().rank("dense") - 1).to_numpy()

    kept, tested = [], []
    for name in [*needed, *(name for name in columns.types if name not in skipped)]:
        cells = columns.values(labelled, name, "")
        covariate = Covariate.of(name, cells)
        if name in needed or name in presumed or PRESUMED_WORDS & set(words(name)):
            kept.append(covariate)
        else:
            tested.append((_p_value(covariate, cells, error_rank, pin), name, covariate))
    strongest = sorted(tested)[:MOST_FOUND]
    return kept + [covariate for p_value, _, covariate in strongest if p_value < FALSE_COVARIATE]


def _p_value(covariate: Covariate, cells: pl.Series, error_rank: Floats, pin: Ints) -> float:
    """Test that a column says nothing of the error: by its trend or common values, or by a blank.

    Each is a score test, with the cluster-robust variance of rows that share a pin (Liang and Zeger,
    1986), so that a column that merely names towns is not taken. Bonferroni's correction joins them.
    """
    strata = covariate.strata(cells)
    features: list[np.ndarray] = [strata == BLANK_STRATUM]
    if covariate.edges is not None:
        features.append(strata)
    features += [strata == at for at in range(min(len(covariate.digests or []), MOST_CODES))]
    scores = np.array(
        [np.bincount(pin, (each - each.mean()) * (error_rank - 0.5)) for each in features]
    )
    z = np.abs(scores.sum(axis=1)) / np.linalg.norm(scores, axis=1).clip(1e-9)
    return float(2 * special.ndtr(-z.max()) * len(features))


def _edges(values: Floats) -> list[float]:
    """Quantiles with three digits, so that none is a row's own value, between edges beyond every value."""
    quantiles = np.quantile(values.clip(-WIDEST_EDGE, WIDEST_EDGE), np.linspace(0, 1, MOST_EDGES))
    quantiles[0] -= 0.01 * abs(quantiles[0])
    quantiles[-1] += 0.01 * abs(quantiles[-1])
    return sorted({float(f"{edge:.3g}") for edge in quantiles})


def _digests(text: pl.Series) -> list[int]:
    return [zlib.crc32(key.encode()) for key in keys_of(text)]
