"""Slices of a locale in which abstentions or misses concentrate."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from scipy.special import bdtrc

from geoconf.arrays import Bools, Floats
from geoconf.findings import suspects
from geoconf.findings.facets import Facet
from geoconf.findings.failures import FAILURES, MISS, Failure
from geoconf.findings.finding import MOST_OF_A_KIND, Finding
from geoconf.findings.slice_findings import findings_of
from geoconf.findings.suspects import Significance, Suspect, notable_rate
from geoconf.findings.town_names import TownNames
from geoconf.findings.towns import POINTS, Towns
from geoconf.model.input_columns import InputColumns

# A slice is news when over this share of its hits are in no stronger finding.
FRESH = 0.25


def find(rows: pl.DataFrame, columns: InputColumns, is_explained: Bools) -> Iterator[Finding]:
    """`is_explained` marks rows whose misses another finding already accounts for."""
    locales = pl.Enum(rows["locale"].unique().sort())
    hit_columns = [failure.hit.alias(failure.noun) for failure in FAILURES]
    hits = rows.select(pl.col("locale").cast(locales), *hit_columns)
    found, significance = suspects.find(rows, columns, hits)
    names = TownNames(rows, columns)
    for failure in FAILURES:
        is_known = is_explained if failure is MISS else np.zeros_like(is_explained)
        is_at_risk = hits[failure.noun].is_not_null()
        for locale, local in _by_locale(found, failure).items():
            members = (hits["locale"].eq(locale) & is_at_risk).arg_true()
            yield from _confirmed(local, rows, members, is_known, significance, names)


def _by_locale(found: list[Suspect], failure: Failure) -> dict[str, list[Suspect]]:
    of_failure = [suspect for suspect in found if suspect.failure is failure]
    by_locale = defaultdict(list)
    for suspect in of_failure[: 2 * MOST_OF_A_KIND]:
        by_locale[suspect.locale].append(suspect)
    return by_locale


def _confirmed(
    found: list[Suspect],
    rows: pl.DataFrame,
    members: pl.Series,
    is_known: Bools,
    significance: Significance,
    names: TownNames,
) -> Iterator[Finding]:
    """Strongest first, each suspect of one locale that still stands out once the earlier ones are allowed for."""
    failure = found[0].failure
    local = rows.select("row_no", "place", "place_id", *POINTS, hit=failure.hit)[members]
    local = local.with_columns(index=members)
    towns = Towns(local, failure)
    hit = local["hit"].to_numpy()
    # Each row's chance of a hit by the findings so far; NaN where none speaks of it.
    expected = np.where(is_known[members.to_numpy()], hit, np.nan)

    @cache
    def values_of(facet: Facet) -> pl.Series:
        return facet.values.gather(members)

    @cache
    def beyond_chance(facet: Facet) -> pl.Series:
        return towns.beyond_chance(values_of(facet), significance.towns)

    def holds_by_town(suspect: Suspect, inside: Bools) -> bool:
        is_a_place = suspect.facet.names_places and suspect.value is not None
        if is_a_place and towns.is_failing_place(inside):
            return True
        confirmed: pl.Series = beyond_chance(suspect.facet)
        return bool(confirmed.eq_missing(suspect.value).any())

    slices = []
    for suspect in found:
        inside = values_of(suspect.facet).eq_missing(suspect.value).to_numpy()
        if _is_news(inside, hit, expected, significance.rows) and holds_by_town(suspect, inside):
            expected[inside] = np.fmax(expected[inside], hit[inside].mean())
            slices.append((suspect, np.flatnonzero(inside)))
    return findings_of(slices, local, names)


def _is_news(inside: Bools, hit: Bools, expected: Floats, p_to_beat: float) -> bool:
    """Whether a slice has notably more hits than earlier findings and the rest of its locale lead one to expect."""
    is_unexplained = np.isnan(expected)
    hits_inside = hit & inside
    if is_unexplained[hits_inside].mean() <= FRESH:
        return False
    rest = is_unexplained & ~inside
    n_rest = int(np.count_nonzero(rest))
    rate_in_rest = np.count_nonzero(rest & hit) / max(1, n_rest)
    usual = np.nan_to_num(expected[inside], nan=rate_in_rest).mean()
    n_hits = np.count_nonzero(hits_inside)
    size = np.count_nonzero(inside)
    is_notable = n_hits / size >= notable_rate(usual)
    return bool(is_notable and bdtrc(n_hits - 1, size, usual) < p_to_beat)
