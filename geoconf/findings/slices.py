"""Abstentions and misses, counted and tested in each slice of a locale."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import xlogy

from geoconf.calibration.copies import POSITION
from geoconf.conformal.intervals import excess_p_value
from geoconf.findings.finding import Kind
from geoconf.table.fields import RESOLVED, TRUE, Split, Status
from geoconf.table.schema import is_readable

FEWEST_HITS = 5


@dataclass(frozen=True)
class Trouble:
    noun: str
    verb: str
    kinds: tuple[Kind, Kind]
    # True, False, or null for rows that it cannot befall.
    hit: pl.Expr
    # Misses are mapped by their resolved point: by the true one, every town's outskirts would be a finding.
    side: str


TROUBLES = (
    Trouble("abstentions", "abstain", (Kind.ABSTENTIONS, Kind.ABSTENTION_AREA), pl.col(RESOLVED.lat).is_null(), "true"),
    Trouble(
        "misses",
        "miss",
        (Kind.MISSES, Kind.MISS_AREA),
        pl.when(pl.col("status").is_in([Status.COVERED, Status.MISSED])).then(pl.col("status") == Status.MISSED),
        "resolved",
    ),
)


def evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that can be read, without the copies of any."""
    counts = (is_readable) & pl.col("split").ne_missing(Split.COPY)
    kept = rows.select(counts).to_series().scatter(_copied_abstentions(rows), False)
    return rows if kept.all() else rows.filter(kept)


def _copied_abstentions(rows: pl.DataFrame) -> pl.Series:
    """Their positions. The split marks only the copies that have an error."""
    points = rows.select(*TRUE, RESOLVED.lat).with_row_index()
    points = points.filter(pl.col(RESOLVED.lat).is_null(), pl.col(TRUE.lat).is_not_null())
    suspects = points["index"].filter(points.drop("index").hash_rows().is_duplicated())
    contents = rows.drop(POSITION, strict=False)[suspects]
    is_first = contents.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    return suspects.filter(~is_first)


def slice_counts(hits: pl.DataFrame, values: pl.Series, nouns: list[str]) -> pl.DataFrame:
    sums = [pl.col(nouns).sum().cast(pl.Int64), pl.col(nouns).count().cast(pl.Int64).name.suffix("_size")]
    return hits.with_columns(value=values).group_by("locale", "value").agg(sums)


def scored_slices(counts: pl.DataFrame, noun: str) -> pl.DataFrame:
    """Each slice large enough to test, with the rate in the rest of its locale and the evidence against it."""
    slices = counts.select("locale", "value", hits=noun, size=f"{noun}_size")
    slices = slices.join(slices.group_by("locale").agg(all_hits=pl.sum("hits"), all_size=pl.sum("size")), "locale")
    slices = slices.filter(pl.col("size") >= FEWEST_HITS, pl.col("size") < pl.col("all_size"))
    hits, size, all_hits, all_size = (slices[name].to_numpy() for name in ("hits", "size", "all_hits", "all_size"))
    p, deviance = np.ones(len(slices)), np.zeros(len(slices))
    enough = (hits >= FEWEST_HITS) & (hits * all_size > size * all_hits)
    hits, size, all_hits, all_size = hits[enough], size[enough], all_hits[enough], all_size[enough]
    p[enough] = excess_p_value(hits, size, all_hits, all_size)
    split_fit = _log_likelihood(hits, size) + _log_likelihood(all_hits - hits, all_size - size)
    deviance[enough] = split_fit - _log_likelihood(all_hits, all_size)
    elsewhere = (pl.col("all_hits") - pl.col("hits")) / (pl.col("all_size") - pl.col("size"))
    return slices.with_columns(p=p, deviance=deviance, elsewhere=elsewhere)


def _log_likelihood(hits: Any, size: Any) -> Any:
    return xlogy(hits, hits / size) + xlogy(size - hits, 1 - hits / size)
