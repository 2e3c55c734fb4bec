"""Findings about slices of a locale in which abstentions or misses concentrate.

A slice is the rows of one locale that share a column's value, a range of a numeric column or a grid
cell. Each is compared with the rest of its locale by an upper bound on Fisher's exact test, with
Bonferroni's correction over all slices. Rows that were drawn at random are independent evidence,
however alike their neighbours are. Many slices describe the same failures, so forward selection
then keeps those that add to the stronger ones. tests/findings/test_findings_claims.py simulates both steps.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.special import bdtrc, xlogy

from geoconf.arrays import Bools, Floats, Ints
from geoconf.findings import unmatched_towns
from geoconf.findings.facets import Facet, area_facets, column_facets, is_target_leakage
from geoconf.findings.finding import MOST_OF_A_KIND, Finding, Kind, column_playing
from geoconf.findings.unmatched_towns import TownNames
from geoconf.geodesy.earth import SPHERE
from geoconf.geodesy.extent import box_around
from geoconf.model.fields import RESOLVED, TRUE, PointColumns, Status
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Count, Locale, Notice, Quote, Words
from geoconf.model.observations import is_abstained, n_sites
from geoconf.stats.intervals import excess_p_value

# The chance that an audit with no real concentration reports any, over all slices.
FALSE_ALARM = 0.002
FEWEST_FAILURES = 5
# A slice is reported only if over this share of its failures are in no stronger finding.
UNEXPLAINED = 0.25
# An area is said to be near a named pin within this distance.
NEAR_M = 50_000


@dataclass(frozen=True, eq=False)
class Failure:
    """One of the two ways in which a row can fail: it abstains, or its circle misses."""

    noun: str
    verb: str
    # As in "they lie in the area".
    area_verb: str
    column_kind: Kind
    area_kind: Kind
    # Null for rows that cannot fail in this way.
    failed: pl.Expr
    # The point that says where it happened.
    point: PointColumns


ABSTENTION = Failure(
    noun="abstentions",
    verb="abstain",
    area_verb="lie",
    column_kind=Kind.ABSTENTIONS,
    area_kind=Kind.ABSTENTION_AREA,
    failed=is_abstained,
    point=TRUE,
)
_is_checked = pl.col("status").is_in([Status.COVERED, Status.MISSED])
MISS = Failure(
    noun="misses",
    verb="miss",
    area_verb="are placed",
    column_kind=Kind.MISSES,
    area_kind=Kind.MISS_AREA,
    failed=pl.when(_is_checked).then(pl.col("status") == Status.MISSED),
    # By the true point, every town's outskirts would be a finding.
    point=RESOLVED,
)


@dataclass(frozen=True)
class Slice:
    """A slice whose rows fail significantly and notably more often than the rest of its locale."""

    failure: Failure
    facet: Facet
    locale: str
    value: Any
    rate: float
    p_value: float
    # The log likelihood ratio, times the facet's preference.
    strength: float


def find(rows: pl.DataFrame, columns: InputColumns, explained: pl.Series) -> Iterator[Finding]:
    """Find the concentrations. `explained` has the `row_no` of misses that other findings account for."""
    slices, alpha = _significant_slices(rows, columns)
    names = TownNames(rows, columns)
    for failure in (ABSTENTION, MISS):
        by_locale = defaultdict(list)
        for each in [each for each in slices if each.failure is failure][: 2 * MOST_OF_A_KIND]:
            by_locale[each.locale].append(each)
        at_risk = rows.select(
            pl.col("row_no", "locale", "place", "place_id", "is_repeat", *TRUE, *RESOLVED),
            failed=failure.failed,
            is_explained=pl.col("row_no").is_in(explained.implode()) & (failure is MISS),
        )
        at_risk = at_risk.with_row_index().drop_nulls("failed")
        for locale, candidates in by_locale.items():
            local = at_risk.filter(locale=locale)
            selected = list(_forward_selection(candidates, local, alpha))
            in_places = np.zeros(len(local), bool)
            for each, inside in selected:
                if failure is ABSTENTION and each.facet.names_places:
                    in_places |= inside
            named = names.unmatched(local, in_places)
            for each, inside in selected:
                yield _finding(each, local, inside, named, names.column, columns)


def slice_counts(rows: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """Count the `size` and the `failures` of each `locale` and `value`, leaving out null `failed`."""
    by_slice = rows.lazy().with_columns(value=values).group_by("locale", "value")
    counts = by_slice.agg(failures=pl.sum("failed"), size=pl.count("failed"))
    return counts.filter(pl.col("size") > 0).collect()


def fisher_tests(counts: pl.DataFrame) -> pl.DataFrame:
    """Test each of `slice_counts` that is large enough against the rest of its locale.

    Returns the slices with their one-sided `p`, their `log_likelihood_ratio`, their `rate` of
    failure and the rate `elsewhere`.
    """
    size = pl.col("size")
    tested = counts.with_columns(
        pl.col("failures", "size").sum().over("locale").name.prefix("all_")
    )
    tested = tested.filter(size >= FEWEST_FAILURES, size < pl.col("all_size"))
    tallies = (
        tested.select("failures", "size", "all_failures", "all_size").to_numpy().T.astype(np.int64)
    )
    k, n, all_k, all_n = tallies
    is_excess = (k >= FEWEST_FAILURES) & (k * all_n > n * all_k)
    p = np.ones(len(tested))
    p[is_excess] = excess_p_value(*tallies[:, is_excess])
    two_rates = _log_likelihood(k, n) + _log_likelihood(all_k - k, all_n - n)
    return tested.with_columns(
        p=p,
        log_likelihood_ratio=two_rates - _log_likelihood(all_k, all_n),
        rate=k / n,
        elsewhere=(all_k - k) / (all_n - n),
    )


def _log_likelihood(failures: Ints, size: Ints) -> Floats:
    rate = failures / size
    return np.asarray(xlogy(failures, rate) + xlogy(size - failures, 1 - rate))


def _notable_rate(usual: Any) -> Any:
    """The least rate worth an auditor's time: 2.5 times the usual odds, and 5% of the other rows."""
    return np.maximum(2.5 * usual / (1 + 1.5 * usual), usual + 0.05 * (1 - usual))


def _significant_slices(rows: pl.DataFrame, columns: InputColumns) -> tuple[list[Slice], float]:
    """Return the slices that stand out, strongest first, and the corrected significance level."""
    by_column = list(column_facets(rows, columns))
    locale = pl.col("locale").cast(pl.Enum(rows["locale"].unique().sort()))
    found = []
    n_tests = 0
    for failure in (ABSTENTION, MISS):
        evidence = rows.select(locale, failed=pl.when(~pl.col("is_repeat")).then(failure.failed))
        if evidence["failed"].sum() < FEWEST_FAILURES:
            continue
        lat, lon = rows.select(failure.point)
        for facet in [*by_column, *area_facets(lat, lon)]:
            counts = slice_counts(evidence, facet.values)
            if facet.column is None:
                # A row whose position is unknown may lie in any area, so it is not "elsewhere".
                counts = counts.drop_nulls("value")
            tested = fisher_tests(counts)
            if not facet.tests_blanks:
                tested = tested.drop_nulls("value")
            n_tests += len(tested)
            strong = tested.filter(
                pl.col("p") * n_tests < FALSE_ALARM,
                pl.col("rate") >= pl.Series(_notable_rate(tested["elsewhere"].to_numpy())),
            )
            if strong.is_empty():
                continue
            if facet.column and is_target_leakage(facet.column, counts, rows, columns):
                continue
            strong = strong.sort("log_likelihood_ratio", "locale", "value", descending=True)
            for line in strong.head(MOST_OF_A_KIND).iter_rows(named=True):
                strength = line["log_likelihood_ratio"] * facet.preference
                found.append(
                    Slice(
                        failure,
                        facet,
                        line["locale"],
                        line["value"],
                        line["rate"],
                        line["p"],
                        strength,
                    )
                )
    alpha = FALSE_ALARM / max(1, n_tests)
    significant = [each for each in found if each.p_value < alpha]
    return sorted(significant, key=lambda each: -each.strength), alpha


def _forward_selection(
    slices: list[Slice], local: pl.DataFrame, alpha: float
) -> Iterator[tuple[Slice, Bools]]:
    """Yield each slice that still stands out after the stronger ones, with a mask of its `local` rows."""
    is_first = ~local["is_repeat"].to_numpy()
    failed = local["failed"].to_numpy()[is_first]
    # Each row's chance of failing by the findings so far, or NaN where none speaks of it.
    expected = np.where(local["is_explained"].to_numpy()[is_first], failed, np.nan)
    values = {
        facet: facet.values.gather(local["index"]) for facet in {each.facet for each in slices}
    }
    area_rates = _highest_area_rates(slices, values, len(local))[is_first]
    for each in slices:
        with_repeats = values[each.facet].eq_missing(each.value).to_numpy()
        inside = with_repeats[is_first]
        if each.facet.column and _is_confounded_by_area(inside, failed, area_rates):
            continue
        if _exceeds_expected(inside, failed, expected, alpha):
            expected[inside] = np.fmax(expected[inside], failed[inside].mean())
            yield each, with_repeats


def _highest_area_rates(slices: list[Slice], values: dict[Facet, pl.Series], n_rows: int) -> Floats:
    """For each row, the highest rate of failure among the significant areas that hold it, or 0."""
    highest = np.zeros(n_rows)
    for facet, cells in values.items():
        if facet.column is None:
            rates = {each.value: each.rate for each in slices if each.facet is facet}
            highest = np.maximum(highest, cells.replace_strict(rates, default=0.0).to_numpy())
    return highest


def _is_confounded_by_area(inside: Bools, failed: Bools, area_rates: Floats) -> bool:
    """Whether a slice is ordinary outside the areas that are notably worse than it is.

    This heuristic keeps a state from being blamed for its one failing city.
    """
    remainder = inside & (area_rates <= _notable_rate(failed[inside].mean()))
    if not remainder.any() or np.array_equal(remainder, inside):
        return False
    return bool(failed[remainder].mean() < _notable_rate(failed[~inside].mean()))


def _exceeds_expected(inside: Bools, failed: Bools, expected: Floats, alpha: float) -> bool:
    """Binomial test of a slice against the rate that earlier findings and its locale predict."""
    is_unexplained = np.isnan(expected)
    if is_unexplained[failed & inside].mean() <= UNEXPLAINED:
        return False
    rest = failed[is_unexplained & ~inside]
    usual = np.nan_to_num(expected[inside], nan=rest.sum() / max(1, len(rest))).mean()
    n_failed, size = np.count_nonzero(failed & inside), np.count_nonzero(inside)
    is_notable = n_failed / size >= _notable_rate(usual)
    return bool(is_notable and bdtrc(n_failed - 1, size, usual) < alpha)


def _finding(
    found: Slice,
    local: pl.DataFrame,
    inside: Bools,
    named: pl.DataFrame | None,
    town_column: str | None,
    columns: InputColumns,
) -> Finding:
    """Describe a slice. `named` is from `TownNames.unmatched`, which read it from `town_column`."""
    failure, facet = found.failure, found.facet
    members = local.filter(inside)
    affected = members.filter("failed")
    compared = local if facet.column else local.drop_nulls(failure.point.lat)
    n_failed, n_in_locale = len(affected), int(compared["failed"].sum())
    elsewhere = (n_in_locale - n_failed) / (len(compared) - len(members))
    lat, lon = (affected[name].to_numpy() for name in failure.point)
    middle_lat, middle_lon = _midmost(lat, lon)
    towns = None
    if named is not None and facet.names_places:
        towns = unmatched_towns.ranked(named, affected["index"])

    value = facet.describe(found.value)
    n_points = members.select(n_sites()).item()
    if facet.column is not None:
        where = _in_column(found, facet.column, value, n_points)
    elif towns is not None and 2 * towns["n_rows"].sum() >= n_failed:
        where = unmatched_towns.notice(towns, town_column)
    else:
        position_column = column_playing(columns, failure.point.lat)
        where = Notice(
            "in_area",
            "{verb} in {area}{near}",
            verb=Words(failure.area_verb),
            area=Quote(f"the area {value}", "one area", position_column, n_points),
            near=_near(local, lat, lon, column_playing(columns, "place")),
        )
    notice = Notice(
        "concentration",
        "{locale}: {share:.0%} of {noun} {where}: {failed} of those {rows} {verb} ({rate:.0%}), "
        "against {elsewhere:.0%} elsewhere.",
        locale=Locale(found.locale),
        share=n_failed / n_in_locale,
        noun=Words(failure.noun if len(compared) == len(local) else f"labelled {failure.noun}"),
        where=where,
        failed=Count(n_failed),
        rows=Count(len(members), "row"),
        verb=Words(failure.verb),
        rate=n_failed / len(members),
        elsewhere=elsewhere,
    )
    return Finding(
        kind=failure.area_kind if facet.column is None else failure.column_kind,
        locale=found.locale,
        notice=notice,
        column=facet.column,
        value=value,
        n_rows=n_failed,
        n_total=len(members),
        rate_elsewhere=elsewhere,
        place_id=_only_value(affected["place_id"]),
        place=_only_value(affected["place"]),
        lat=middle_lat,
        lon=middle_lon,
        box=box_around(lat, lon, trim=0.02),
        towns=towns,
        row_numbers=affected["row_no"].cast(pl.Int64),
    )


def _in_column(found: Slice, name: str, text: str, n_points: int) -> Notice:
    """The phrase that says what the rows of a column's slice have in common."""
    column = Words(name)
    if found.value is None or found.value == "":
        return Notice("blank", "have no {column}", column=column)
    if found.facet.is_band:
        ends = {0: "its lowest", found.facet.values.max(): "its highest"}
        band = Quote(text, f"in {ends.get(found.value, 'a middle')} range", name, n_points)
        return Notice("in_range", "have {column} {value}", column=column, value=band)
    value = Quote(text, "(withheld)", name, n_points)
    return Notice("with_value", "have {column} = {value}", column=column, value=value)


def _near(local: pl.DataFrame, lat: Floats, lon: Floats, column: str | None) -> Quote | Words:
    """Words like " (near Ashby)" for the named pin nearest to these points, or none if it is far."""
    middle_lat, middle_lon = np.median(lat), np.median(lon)
    # A degree of latitude is over 100 km, so this spares measuring to most pins.
    in_reach = (pl.col(RESOLVED.lat) - middle_lat).abs() < NEAR_M / 100_000
    named = local.filter(in_reach, pl.col("place").is_not_null())
    gaps = SPHERE.distance(
        named[RESOLVED.lat].to_numpy(),
        named[RESOLVED.lon].to_numpy(),
        np.full(len(named), middle_lat),
        np.full(len(named), middle_lon),
    )
    if not (gaps < NEAR_M).any():
        return Words("")
    place = named["place"][int(gaps.argmin())]
    n_points = named.filter(place=place).select(n_sites()).item()
    return Quote(f" (near {place})", "", column, n_points)


def _only_value(cells: pl.Series) -> str | None:
    return cells[0] if cells.n_unique() == 1 else None


def _midmost(lat: Floats, lon: Floats) -> tuple[float | None, float | None]:
    """The point nearest to the median of these points, since the median itself may lie at sea."""
    if np.isnan(lat).all():
        return None, None
    nearest = np.nanargmin(np.hypot(lat - np.nanmedian(lat), lon - np.nanmedian(lon)))
    return float(lat[nearest]), float(lon[nearest])
