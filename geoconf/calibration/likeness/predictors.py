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

BLANK_STRATUM = -1
RARE_STRATUM = -2
SAMPLE_ROWS = 20_000
MOST_PREDICTORS = 8
MOST_EDGES = 64
MOST_VALUES = 50
# Numbers with no more distinct values than this are codes.
MOST_CODES = 12
# A rarer value could be one person's, so nothing of it is stored.
FEWEST_ROWS_OF_A_VALUE = 5
FALSE_PREDICTOR = 0.01
# A column is numeric if this share of its filled cells are numbers.
MOSTLY = 0.9
TELLING_WORDS = frozenset(
    {"population", "pop", "density", "accuracy", "precision", "confidence", "importance"}
)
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
            bins = bin_of(values, np.array(self.edges))
            return np.where(np.isnan(values), BLANK_STRATUM, bins)
        text = as_text(cells)
        distinct = text.drop_nulls().unique()
        known = {digest: at for at, digest in enumerate(self.digests or [])}
        codes = [known.get(digest, RARE_STRATUM) for digest in _digests(distinct)]
        strata = text.replace_strict(distinct, codes, default=BLANK_STRATUM, return_dtype=pl.Int64)
        return strata.to_numpy()


def find_predictors(
    rows: pl.DataFrame, is_labelled: pl.Series, columns: InputColumns, method: Method
) -> list[Predictor]:
    """The columns that bear on error by their nature, then those that the labelled rows show to, strongest first."""
    sample = _sample(rows, is_labelled)
    error_rank = _centred_ranks(sample)
    town = _town_numbers(sample)
    presumed = _presumed(columns, method)
    adaptive = _columns_named(columns, method, "--adaptive")
    found: list[tuple[float, str, Predictor]] = []
    for name in _eligible_columns(columns, method):
        cells = columns.values(sample, name, "")
        predictor = replace(_predictor(name, cells), sets_radius=name in adaptive)
        p_value = 0.0
        if name not in presumed:
            p_value = _p_value(predictor, predictor.strata(cells), error_rank, town)
        if p_value < FALSE_PREDICTOR:
            found.append((p_value, name, predictor))
    strongest = sorted(found)[: MOST_PREDICTORS + len(presumed)]
    return [predictor for _, _, predictor in strongest]


def _centred_ranks(sample: pl.DataFrame) -> Floats:
    """How near each row comes to its radius, ranked within its locale from -0.5 to 0.5."""
    radius = "full_radius_m" if "full_radius_m" in sample.columns else "radius_m"
    closeness = pl.col("score") / (pl.col(radius) + 1e-9)
    quantile = (closeness.rank() - 0.5) / pl.len()
    centred = (quantile - 0.5).over("locale")
    return sample.select(centred).to_series().to_numpy()


def _town_numbers(sample: pl.DataFrame) -> Ints:
    """From zero, the same for rows that share a pin."""
    pins = sample.select(RESOLVED).to_struct()
    return (pins.rank("dense") - 1).to_numpy()


def _columns_named(columns: InputColumns, method: Method, only_flag: str | None = None) -> set[str]:
    """The input columns that the method's flags name, or that one of them does."""
    named: set[str] = set()
    for flag, name in method.named_columns:
        if only_flag in (None, flag):
            named.update(columns.find(name, flag))
    return named


def _presumed(columns: InputColumns, method: Method) -> set[str]:
    """Labels from one end of such a column cannot show that it matters, and that is just when it does."""
    presumed = {name for name in columns.types if TELLING_WORDS & set(words(name))}
    for role in ("tier", "score"):
        presumed.update(columns.roles.get(role, []))
    return presumed | _columns_named(columns, method)


def _sample(rows: pl.DataFrame, is_labelled: pl.Series) -> pl.DataFrame:
    """Chosen by the digits of the true point, so that the rows' order plays no part."""
    labelled = rows.select(TRUE).with_row_index().filter(is_labelled)
    step = 1 + len(labelled) // SAMPLE_ROWS
    north = (pl.col(TRUE.lat) + 90) * 1e7
    east = (pl.col(TRUE.lon) + 180) * 1e7
    digits = (north.round() + east.round()).cast(pl.Int64)
    chosen = labelled.filter(digits % 1_000_003 % step == 0)
    if chosen.is_empty():
        chosen = labelled.head(SAMPLE_ROWS)
    return rows[chosen["index"]]


def _eligible_columns(columns: InputColumns, method: Method) -> list[str]:
    skipped = set(columns.from_truth)
    for role in SKIPPED_ROLES:
        skipped.update(columns.roles.get(role, []))
    skipped -= _columns_named(columns, method)
    if not method.pool_small:
        # Each of their values has its own radius, so their mix is free to change.
        skipped |= _columns_named(columns, method, "--by")
    return [name for name in columns.types if name not in skipped]


def _predictor(name: str, cells: pl.Series) -> Predictor:
    values = _numbers(cells)
    values = values[~np.isnan(values)]
    text = as_text(cells)
    is_numeric = len(values) >= MOSTLY * text.count()
    if is_numeric and len(np.unique(values)) > MOST_CODES:
        return Predictor(name, edges=_edges(values))
    counts = keys_of(text).drop_nulls().alias("key").value_counts()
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
    """The chance of so strong a link with the errors, in any of the ways that are tried, if there is none."""
    features = _features(predictor, strata)
    strengths = [association(feature.astype(float), error_rank, town) for feature in features]
    two_sided = 2 * special.ndtr(-max(strengths))
    return float(two_sided * len(features))


def _features(predictor: Predictor, strata: Ints) -> list[np.ndarray]:
    """Being blank; and each common value, or else the trend and the two ends."""
    is_blank = strata == BLANK_STRATUM
    if predictor.edges is None:
        n_common = min(len(predictor.digests or []), MOST_CODES)
        has_value = [strata == stratum for stratum in range(n_common)]
        return [is_blank, *has_value]
    low, high = np.quantile(strata, [0.15, 0.85])
    return [strata, strata <= low, strata >= high, is_blank]


def _numbers(cells: pl.Series) -> Floats:
    """NaN for any cell that is not a finite number. The plain cast comes first, as it is much faster."""
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and values.null_count() > cells.null_count():
        values, _ = numbers(cells)
    is_number = values.is_finite().fill_null(False)
    return np.where(is_number, values.to_numpy(), np.nan)


def _digests(text: pl.Series) -> list[int]:
    return [zlib.crc32(key.encode()) for key in keys_of(text)]
