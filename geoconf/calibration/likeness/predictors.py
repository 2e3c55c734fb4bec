"""The input columns that predict error, each as a way to put rows in strata."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import special

from geoconf.arrays import Floats, Ints
from geoconf.conformal.association import association
from geoconf.conformal.bins import bin_of
from geoconf.options import Method
from geoconf.table.cells import as_text
from geoconf.table.fields import RESOLVED, TRUE
from geoconf.table.headings import words
from geoconf.table.input_columns import InputColumns
from geoconf.table.numbers import numbers
from geoconf.table.spelling import keys_of

BLANK_STRATUM, RARE_STRATUM = -1, -2
SAMPLE_ROWS = 20_000
MOST_PREDICTORS = 8
MOST_EDGES = 64
MOST_VALUES = 50
# Numbers with no more distinct values than this are codes.
MOST_CODES = 12
# A rarer value could be one person's, so nothing of it is stored.
FEWEST_ROWS_OF_A_VALUE = 5
FALSE_PREDICTOR = 0.01
TELLING_WORDS = frozenset({"population", "pop", "density", "accuracy", "precision", "confidence", "importance"})
# Where a row lies is tested apart, and the other roles name single rows.
SKIPPED_ROLES = ("id", "label", "locale", "split", "rank", "place", "place_id", *RESOLVED)


@dataclass(frozen=True)
class Predictor:
    """A numeric column with the edges of its bins, or any other with digests of its common values."""

    column: str
    edges: list[float] | None = None
    digests: list[int] | None = None
    # Whether the radius is computed from it, so that a blank changes the radius.
    sets_radius: bool = False

    def strata(self, cells: pl.Series) -> Ints:
        """Each row's bin or value, by number."""
        if self.edges is not None:
            values = _numbers(cells)
            return np.where(np.isnan(values), BLANK_STRATUM, bin_of(values, np.array(self.edges)))
        text = as_text(cells)
        distinct = text.drop_nulls().unique()
        known = {digest: at for at, digest in enumerate(self.digests or [])}
        codes = [known.get(digest, RARE_STRATUM) for digest in _digests(distinct)]
        return text.replace_strict(distinct, codes, default=BLANK_STRATUM, return_dtype=pl.Int64).to_numpy()


def find_predictors(labelled: pl.DataFrame, columns: InputColumns, method: Method) -> list[Predictor]:
    """The columns that bear on error by their nature, then those that the labelled rows show to, strongest first."""
    sample = _sample(labelled)
    closeness = (pl.col("score") / (pl.col("radius_m") + 1e-9)).rank()
    error_rank = sample.select(((closeness - 0.5) / pl.len() - 0.5).over("locale")).to_series().to_numpy()
    town = sample.select(pl.struct(*RESOLVED).rank("dense") - 1).to_series().to_numpy()
    presumed = _presumed(columns, method)
    adaptive = {column for name in method.adaptive for column in columns.find(name, "--adaptive")}
    found: list[tuple[float, str, Predictor]] = []
    for name in _candidates(columns, method):
        cells = columns.values(sample, name, "")
        predictor = replace(_predictor(name, cells), sets_radius=name in adaptive)
        p_value = 0.0
        if name not in presumed:
            p_value = _p_value(predictor, predictor.strata(cells), error_rank, town)
        if p_value < FALSE_PREDICTOR:
            found.append((p_value, name, predictor))
    return [predictor for _, _, predictor in sorted(found)[: MOST_PREDICTORS + len(presumed)]]


def _presumed(columns: InputColumns, method: Method) -> set[str]:
    """Labels from one end of such a column cannot show that it matters, and that is just when it does."""
    presumed = {name for name in columns.types if TELLING_WORDS & set(words(name))}
    presumed.update(columns.roles.get("tier", []), columns.roles.get("score", []))
    for flag, name in method.named_columns:
        presumed.update(columns.find(name, flag))
    return presumed


def _sample(labelled: pl.DataFrame) -> pl.DataFrame:
    """Chosen by the digits of the true point, so that the rows' order plays no part."""
    step = 1 + len(labelled) // SAMPLE_ROWS
    digits = ((pl.col(TRUE.lat) + 90) * 1e7).round() + ((pl.col(TRUE.lon) + 180) * 1e7).round()
    chosen = labelled.filter(digits.cast(pl.Int64) % 1_000_003 % step == 0)
    return chosen if len(chosen) else labelled.head(SAMPLE_ROWS)


def _candidates(columns: InputColumns, method: Method) -> list[str]:
    skipped = set(columns.from_truth)
    for role in SKIPPED_ROLES:
        skipped.update(columns.roles.get(role, []))
    for flag, name in method.named_columns:
        skipped.difference_update(columns.find(name, flag))
    if not method.pool_small:
        # Each of their values has its own radius, so their mix is free to change.
        for name in method.by:
            skipped.update(columns.find(name, "--by"))
    return [name for name in columns.types if name not in skipped]


def _predictor(name: str, cells: pl.Series) -> Predictor:
    values = _numbers(cells)
    values = values[~np.isnan(values)]
    is_numeric = len(values) >= 0.9 * as_text(cells).count()
    if is_numeric and len(np.unique(values)) > MOST_CODES:
        return Predictor(name, edges=_edges(values))
    counts = keys_of(as_text(cells)).drop_nulls().alias("key").value_counts()
    common = counts.filter(pl.col("count") >= FEWEST_ROWS_OF_A_VALUE)
    common = common.sort("count", "key", descending=[True, False]).head(MOST_VALUES)
    return Predictor(name, digests=_digests(common["key"]))


def _edges(values: Floats) -> list[float]:
    """Quantiles with three digits, so that none is a row's own value, and a last edge above every value."""
    quantiles = np.quantile(values, np.linspace(0, 1, MOST_EDGES))
    quantiles[0] -= 0.01 * abs(quantiles[0])
    quantiles[-1] += 0.01 * abs(quantiles[-1])
    return sorted({float(f"{edge:.3g}") for edge in quantiles})


def _p_value(predictor: Predictor, strata: Ints, error_rank: Floats, town: Ints) -> float:
    if predictor.edges is None:
        common = [BLANK_STRATUM, *range(min(len(predictor.digests or []), MOST_CODES))]
        features = [strata == stratum for stratum in common]
    else:
        low, high = np.quantile(strata, [0.15, 0.85])
        features = [strata, strata <= low, strata >= high, strata == BLANK_STRATUM]
    strongest = max(association(feature.astype(float), error_rank, town) for feature in features)
    return float(2 * special.ndtr(-strongest) * len(features))


def _numbers(cells: pl.Series) -> Floats:
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and values.null_count() > cells.null_count():
        values, _ = numbers(cells)
    return np.where(values.is_finite().fill_null(False), values.to_numpy(), np.nan)


def _digests(text: pl.Series) -> list[int]:
    return [zlib.crc32(key.encode()) for key in keys_of(text)]
