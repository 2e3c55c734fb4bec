"""Slices of a locale in which abstentions or misses concentrate."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtrc

from geoconf.arrays import Bools, Floats
from geoconf.findings.facets import Facet, area_facets, column_facets
from geoconf.findings.finding import MOST_OF_A_KIND, Finding
from geoconf.findings.restating import restates
from geoconf.findings.slices import TROUBLES, Trouble, scored_slices, slice_counts
from geoconf.findings.towns import POINTS, Towns
from geoconf.geodesy.earth import SPHERE
from geoconf.layers.extent import box_around
from geoconf.table.fields import BLANK, RESOLVED
from geoconf.table.input_columns import InputColumns
from geoconf.units import counted

# The chance that an audit with no real concentration reports any, over all slices (Bonferroni).
FALSE_ALARM = 0.002
# The chance that it reports a value which towns hold at random, however much the towns differ.
FALSE_ALARM_BY_TOWN = 0.01
# A slice is news when over this share of its hits are in no stronger finding.
FRESH = 0.25
NEAR_M = 50_000
# No less than that, in latitude.
NEAR_DEGREES = 0.5


@dataclass(frozen=True)
class Lead:
    trouble: Trouble
    facet: Facet
    locale: str
    value: Any
    p_value: float
    weight: float


@dataclass(frozen=True)
class Bars:
    """The p-values to beat, with rows and with towns as the evidence."""

    rows: float
    towns: float


def find(rows: pl.DataFrame, columns: InputColumns, explained: Bools) -> Iterator[Finding]:
    """`explained` marks rows whose misses another finding already accounts for."""
    locales = pl.col("locale").cast(pl.Enum(rows["locale"].unique().sort()))
    hits = rows.select(locales, **{trouble.noun: trouble.hit for trouble in TROUBLES})
    leads, bars = _leads(rows, columns, hits)
    for trouble in TROUBLES:
        mine = [lead for lead in leads if lead.trouble is trouble][: 2 * MOST_OF_A_KIND]
        for locale in {lead.locale for lead in mine}:
            members = (hits["locale"].eq(locale) & hits[trouble.noun].is_not_null()).arg_true()
            known = explained[members.to_numpy()] & (trouble.side == "resolved")
            yield from _distinct([lead for lead in mine if lead.locale == locale], rows, members, known, bars)


def _leads(rows: pl.DataFrame, columns: InputColumns, hits: pl.DataFrame) -> tuple[list[Lead], Bars]:
    """The slices that stand out, strongest first, and the p-values that each must beat."""
    sliced = chain(
        ((facet, TROUBLES) for facet in column_facets(rows, columns)),
        ((facet, (t,)) for t in TROUBLES for facet in area_facets(rows[f"{t.side}_lat"], rows[f"{t.side}_lon"])),
    )
    leads: list[Lead] = []
    n_tests = n_town_tests = 0
    for facet, troubles in sliced:
        counts = slice_counts(hits, facet.values, [trouble.noun for trouble in troubles])
        for trouble in troubles:
            tested = scored_slices(counts, trouble.noun)
            tested = tested if facet.blank_tells else tested.drop_nulls("value")
            n_tests += len(tested)
            if not facet.names_places:
                n_town_tests += len(tested)
            notable = _notable_rate(tested["elsewhere"].to_numpy())
            stands_out = pl.col("hits") / pl.col("size") >= pl.Series(notable)
            strong = tested.filter(pl.col("p") * n_tests < FALSE_ALARM, stands_out)
            if strong.is_empty() or (facet.column and restates(facet.column, counts, trouble.noun, rows, columns)):
                continue
            top = strong.sort("deviance", "locale", "value", descending=True).head(MOST_OF_A_KIND)
            for locale, value, p, deviance in top.select("locale", "value", "p", "deviance").iter_rows():
                leads.append(Lead(trouble, facet, locale, value, p, deviance * facet.preference))
    bars = Bars(FALSE_ALARM / max(1, n_tests), FALSE_ALARM_BY_TOWN / max(1, n_town_tests))
    return sorted((lead for lead in leads if lead.p_value < bars.rows), key=lambda lead: -lead.weight), bars


def _notable_rate(usual: Any) -> Any:
    """Two and a half times the odds, and five points more: less is not worth an auditor's time."""
    by_odds, by_points = 2.5 * usual / (1 + 1.5 * usual), usual + 0.05 * (1 - usual)
    return np.maximum(by_odds, by_points)


def _distinct(leads: list[Lead], rows: pl.DataFrame, members: pl.Series, known: Bools, bars: Bars) -> Iterator[Finding]:
    """Strongest first, each lead that still stands out once the earlier ones are allowed for."""
    trouble = leads[0].trouble
    local = rows.select("place", *POINTS, hit=trouble.hit)[members]
    hit = local["hit"].to_numpy()
    expected = np.where(known, hit, np.nan)
    unexplained = ~known
    values: dict[int, pl.Series] = {}
    towns = Towns(local, trouble)
    by_town: dict[int, pl.Series] = {}

    def holds_by_town(lead: Lead, inside: Bools) -> bool:
        if lead.facet.names_places and lead.value is not None and towns.is_troubled_place(inside):
            return True
        if id(lead.facet) not in by_town:
            by_town[id(lead.facet)] = towns.beyond_chance(values[id(lead.facet)], bars.towns)
        return bool(by_town[id(lead.facet)].eq_missing(lead.value).any())

    for lead in leads:
        if id(lead.facet) not in values:
            values[id(lead.facet)] = lead.facet.values.gather(members)
        inside = values[id(lead.facet)].eq_missing(lead.value).to_numpy()
        at = np.flatnonzero(inside)
        hits_at = at[hit[at]]
        if unexplained[hits_at].mean() <= FRESH:
            continue
        rest = unexplained & ~inside
        rate_in_rest = np.count_nonzero(rest & hit) / max(1, int(np.count_nonzero(rest)))
        usual = np.nan_to_num(expected[at], nan=rate_in_rest).mean()
        n_hits, size = len(hits_at), len(at)
        stands_out = n_hits / size >= _notable_rate(usual) and bdtrc(n_hits - 1, size, usual) < bars.rows
        if stands_out and holds_by_town(lead, inside):
            expected[at] = np.fmax(expected[at], n_hits / size)
            unexplained[at] = False
            yield _finding(lead, local, inside)


def _finding(lead: Lead, local: pl.DataFrame, inside: Bools) -> Finding:
    trouble, column = lead.trouble, lead.facet.column
    affected = local.filter(inside, "hit")
    n_hits, size, all_hits = len(affected), int(inside.sum()), int(local["hit"].sum())
    elsewhere = (all_hits - n_hits) / (len(local) - size)
    lat, lon = (
        affected.select(pl.coalesce(f"{trouble.side}_{axis}", f"true_{axis}")).to_series().to_numpy()
        for axis in ("lat", "lon")
    )

    def sentence(where: str) -> str:
        return (
            f"{lead.locale}: {n_hits / all_hits:.0%} of {trouble.noun} {where}: {n_hits:,} of those "
            f"{counted(size)} {trouble.verb} ({n_hits / size:.0%}), against {elsewhere:.0%} elsewhere."
        )

    value = lead.facet.describe(lead.value)
    if column is None:
        verb = "lie" if trouble.side == "true" else "are placed"
        where, discreet = f"{verb} in the area {value}{_near(local, lat, lon)}", f"{verb} in one area"
    else:
        where = f"have {column} {'' if lead.facet.is_band else '= '}{value}"
        discreet = f"share a {'range' if lead.facet.is_band else 'value'} of {column} (named in findings.csv)"
        if value == BLANK:
            where = discreet = f"have no {column}"
    return Finding(
        kind=trouble.kinds[column is None],
        locale=lead.locale,
        column=column,
        value=value,
        n_rows=n_hits,
        n_total=size,
        rate_elsewhere=elsewhere,
        box=box_around(lat, lon, trim=0.02),
        sentence=sentence(where),
        discreet_sentence=sentence(discreet),
    )


def _near(local: pl.DataFrame, lat: Floats, lon: Floats) -> str:
    middle_lat, middle_lon = np.median(lat), np.median(lon)
    in_reach = (pl.col(RESOLVED.lat) - middle_lat).abs() < NEAR_DEGREES
    named = local.select("place", *RESOLVED).filter(in_reach).drop_nulls()
    middle = (np.full(len(named), degrees) for degrees in (middle_lat, middle_lon))
    gaps = SPHERE.distance(named[RESOLVED.lat].to_numpy(), named[RESOLVED.lon].to_numpy(), *middle)
    return f" (near {named['place'][int(gaps.argmin())]})" if len(gaps) and gaps.min() < NEAR_M else ""
