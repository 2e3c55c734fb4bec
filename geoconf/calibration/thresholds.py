"""Each group's conformal thresholds, with its labels weighted by how they were drawn."""

from fractions import Fraction

import numpy as np
import polars as pl

from geoconf.arrays import ROUNDING_GUARD, Floats, Ints
from geoconf.calibration.fitted import sample_numbers
from geoconf.calibration.grouping import Grouping
from geoconf.model.fields import Split
from geoconf.model.observations import is_scored, true_point_key
from geoconf.model.sampling_design import (
    STRATUM,
    STRATUM_ROWS,
    UNANSWERED,
    SamplingDesign,
    columns_of,
)
from geoconf.options import Method
from geoconf.second_opinion.method import grouped_by
from geoconf.stats.ranks import OrderedScores, Strata, fewest_rows

PERCENTS = tuple(Fraction(percent, 100) for percent in range(1, 100))

calibrates = pl.col("split") == Split.CALIBRATION


def with_thresholds(
    groups: pl.DataFrame,
    rows: pl.DataFrame,
    method: Method,
    grouping: Grouping,
    design: SamplingDesign | None,
) -> pl.DataFrame:
    """Adds each level's threshold on the scaled scores, its interval, and `SAMPLE_TYPES`.

    A level is also unbounded if the group has too few distinct true points
    for it, since one address says no more by being repeated.
    """
    samples = sample_numbers(groups, method)
    lazily = rows.lazy().filter(is_scored())
    scored = lazily.select(
        "locale",
        STRATUM,
        "weight",
        sample=pl.lit(pl.Series(samples)).gather("group_no"),
        score=pl.when("is_skipped").then(np.inf).otherwise(pl.col("score") / pl.col("scale")),
        point=true_point_key(),
        calibrates=calibrates,
    ).collect()
    calibrating = scored.filter("calibrates")
    n_samples = len(groups) + 1
    if design is None:
        scores = OrderedScores.of(
            calibrating["score"].to_numpy(), calibrating["sample"].to_numpy(), n_samples
        )
    else:
        groups = groups.with_columns(is_pool=grouping.is_pool())
        scores, n_lacking = _stratified(scored, groups, samples, method, design)
        groups = groups.drop("is_pool").with_columns(
            pl.col("n_skipped") + pl.Series(n_lacking[samples])
        )
    distinct = calibrating.select("sample", "locale", "point").unique()
    n_distinct = np.bincount(distinct["sample"].to_numpy(), minlength=n_samples)

    def thresholds_at(levels: tuple[Fraction, ...]) -> Floats:
        fewest = np.array([fewest_rows(level, method.confidence) for level in levels])
        found = scores.thresholds(levels, method.confidence)
        return np.where(n_distinct[:, None] >= fewest, found, np.inf)

    thresholds = thresholds_at(method.levels)
    if method.adaptive:
        thresholds = thresholds * ROUNDING_GUARD
    low, high = scores.intervals(method.levels)
    # A threshold that `confidence` has raised must still lie in its interval.
    low = np.where(np.isfinite(thresholds), np.minimum(low, thresholds), np.inf)
    high = np.maximum(high, thresholds)
    highest = None
    if design is not None:
        highest = pl.Series(np.isfinite(thresholds_at(PERCENTS)).sum(axis=1)[samples] / 100)
    return groups.with_columns(
        thresholds=_finite_lists(thresholds[samples]),
        threshold_lows=_finite_lists(low[samples]),
        threshold_highs=_finite_lists(high[samples]),
        n_effective=np.minimum(scores.effective_sizes, n_distinct)[samples],
        highest_level=pl.lit(highest, pl.Float64),
    )


def strata_of(scored: pl.DataFrame, design: SamplingDesign, is_plain: pl.Expr) -> Strata:
    """Each scored row's stratum number, its weight, and the share of its stratum's draws that are at hand.

    A `sample` is the rows that share a threshold: a group or a pool. It is treated as one stratum where
    `is_plain` holds, or where it has just one stratum from each draw and so is a simple random sample.
    """
    n_draws = pl.col("n_reached") + pl.col("n_lacking")
    strata = design.strata.select(STRATUM, "kind", present=pl.col("n_reached") / n_draws)
    scored = scored.join(strata, STRATUM, "left", maintain_order="left")
    is_one_each = pl.col(STRATUM).n_unique() == pl.col("kind").n_unique()
    is_plain |= (is_one_each & pl.col("kind").ne_missing(UNANSWERED).all()).over("sample")
    drawn = scored.select(
        number=pl.when(~is_plain).then(pl.col(STRATUM).rank("dense")).fill_null(0).cast(pl.Int64),
        weight="weight",
        present=pl.col("present").fill_null(1.0),
    )
    return Strata(*_arrays(drawn, "number", "weight", "present"))


def _stratified(
    scored: pl.DataFrame,
    groups: pl.DataFrame,
    samples: Ints,
    method: Method,
    design: SamplingDesign,
) -> tuple[OrderedScores, Ints]:
    """The weighted scores, and how many of each sample's draws are not at hand."""
    # A pool is promised only for its labelled mix.
    in_pool = pl.col("sample").is_in(samples[groups["is_pool"].to_numpy()].tolist())
    strata = strata_of(scored, design, is_plain=in_pool)
    scores, sample, calibrating = _arrays(scored, "score", "sample", "calibrates")
    undrawn = np.append(_undrawn_rows(scored, groups, method, design), 0.0)
    n_lacking = np.bincount(sample, 1 / strata.present - 1, len(undrawn)).round().astype(np.int64)
    return OrderedScores.stratified(scores, sample, calibrating, strata, undrawn), n_lacking


def _undrawn_rows(
    scored: pl.DataFrame, groups: pl.DataFrame, method: Method, design: SamplingDesign
) -> Floats:
    """Count each group's rows that lie in strata with no label.

    They are the placed rows beyond those that the labels' weights add up to. Where the audit groups
    by the draw's columns, such a stratum is a group of its own, and costs the others nothing.
    """
    by = {name.casefold() for name in grouped_by(method)}
    mixed_kinds = [kind for kind in design.strata["kind"].unique() if not columns_of(kind) <= by]
    labelled = scored.select("locale", STRATUM).unique()
    labelled = labelled.join(design.strata.drop("locale"), STRATUM, "left")
    in_draw = labelled.group_by("locale", "kind").agg(pl.sum(STRATUM_ROWS))
    locales = in_draw.group_by("locale").agg(
        n_in_draw=pl.col(STRATUM_ROWS).filter(pl.col("kind") != UNANSWERED).max(),
        is_mixed=pl.col("kind").is_in([*mixed_kinds, UNANSWERED]).fill_null(False).all(),
    )
    sample, weight = _arrays(scored, "sample", "weight")
    stood_for = np.bincount(sample, weight, len(groups) + 1)[:-1]
    n_placed = pl.col("n_rows") - pl.col("n_abstained")
    undrawn = pl.min_horizontal(
        n_placed - pl.Series(stood_for), n_placed.sum().over("locale") - pl.col("n_in_draw")
    )
    groups = groups.join(locales, "locale", "left", maintain_order="left")
    counts = pl.when(pl.col("is_mixed") & ~pl.col("is_pool")).then(undrawn.clip(0)).otherwise(0.0)
    return groups.select(counts).to_series().to_numpy()


def _arrays(table: pl.DataFrame, *names: str) -> tuple[np.ndarray, ...]:
    return tuple(table[name].to_numpy() for name in names)


def _finite_lists(table: Floats) -> pl.Series:
    """A list for each line, with null for infinity."""
    value = pl.element()
    lists = pl.Series(table).arr.to_list()
    return lists.list.eval(pl.when(value.is_finite()).then(value))
