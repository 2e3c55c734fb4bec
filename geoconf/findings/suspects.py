"""The first pass over all slices: those whose rows fail more often than chance allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from geoconf.findings.facets import Facet, area_facets, column_facets
from geoconf.findings.failures import FAILURES, Failure
from geoconf.findings.finding import MOST_OF_A_KIND
from geoconf.findings.outcomes import restates_outcome
from geoconf.findings.slice_counts import SliceCounter
from geoconf.findings.slices import scored_slices
from geoconf.model.input_columns import InputColumns

# The chance that an audit with no real concentration reports any, over all slices (Bonferroni).
FALSE_ALARM = 0.002
# The chance that it reports a value which towns hold at random, however much the towns differ.
FALSE_ALARM_BY_TOWN = 0.01


@dataclass(frozen=True)
class Suspect:
    """A slice that stands out, before towns and stronger findings are allowed for."""

    failure: Failure
    facet: Facet
    locale: str
    value: Any
    p_value: float
    weight: float


@dataclass(frozen=True)
class Significance:
    """The p-values to beat, with rows and with towns as the evidence."""

    rows: float
    towns: float


def find(
    rows: pl.DataFrame, columns: InputColumns, hits: pl.DataFrame
) -> tuple[list[Suspect], Significance]:
    """The slices that stand out, strongest first. `hits` has `locale`, and a column for each failure's noun."""
    found: list[Suspect] = []
    n_tests = 0
    n_town_tests = 0
    for facet, failure, counts in _counted_slices(rows, columns, hits):
        tested = scored_slices(counts, failure.noun)
        if not facet.blank_tells and tested["value"].has_nulls():
            tested = tested.drop_nulls("value")
        n_tests += len(tested)
        if not facet.names_places:
            n_town_tests += len(tested)
        strongest = _strongest(tested, n_tests)
        if strongest.is_empty():
            continue
        if facet.column and restates_outcome(facet.column, counts, failure.noun, rows, columns):
            continue
        for locale, value, p, deviance in strongest.iter_rows():
            found.append(Suspect(failure, facet, locale, value, p, deviance * facet.preference))

    significance = Significance(
        rows=FALSE_ALARM / max(1, n_tests),
        towns=FALSE_ALARM_BY_TOWN / max(1, n_town_tests),
    )
    found = [suspect for suspect in found if suspect.p_value < significance.rows]
    found.sort(key=lambda suspect: -suspect.weight)
    return found, significance


def notable_rate(usual: Any) -> Any:
    """Two and a half times the odds, and five points more: less is not worth an auditor's time."""
    by_odds = 2.5 * usual / (1 + 1.5 * usual)
    by_points = usual + 0.05 * (1 - usual)
    return np.maximum(by_odds, by_points)


def _counted_slices(
    rows: pl.DataFrame, columns: InputColumns, hits: pl.DataFrame
) -> Iterator[tuple[Facet, Failure, pl.DataFrame]]:
    counter = SliceCounter(hits)
    for facet in column_facets(rows, columns):
        counts = counter.counts(facet.values)
        for failure in FAILURES:
            yield facet, failure, counts
    for failure in FAILURES:
        point = failure.point
        for facet in area_facets(rows[point.lat], rows[point.lon]):
            yield facet, failure, counter.counts(facet.values)


def _strongest(tested: pl.DataFrame, n_tests_so_far: int) -> pl.DataFrame:
    is_unlikely = tested["p"].to_numpy() * n_tests_so_far < FALSE_ALARM
    is_notable = tested["rate"].to_numpy() >= notable_rate(tested["elsewhere"].to_numpy())
    strong = tested[np.flatnonzero(is_unlikely & is_notable)]
    if strong.is_empty():
        return strong
    ranked = strong.sort("deviance", "locale", "value", descending=True)
    return ranked.head(MOST_OF_A_KIND).select("locale", "value", "p", "deviance")
