"""What changed in each locale of two paired audits, and whether chance could explain it."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from geoconf import progress
from geoconf.conformal import paired
from geoconf.conformal.paired import Evidence
from geoconf.jobs.compare.gains import with_gains
from geoconf.jobs.compare.pairing import was_placed
from geoconf.jobs.compare.shifts import Shifts, shifts_of
from geoconf.jobs.compare.towns import with_clusters
from geoconf.jobs.compare.weighing import with_weights
from geoconf.options import Method
from geoconf.units import counted

# The gate fails if the new audit lacks more than this share of a locale's placed rows.
MOST_ABSENT = 0.01


class Verdict(StrEnum):
    """What the evidence says of a locale."""

    BETTER = "better"
    WORSE = "worse"
    # More accurate, and abstains more.
    TRADE_OFF = "trade-off"
    # Any other gain together with a loss.
    MIXED = "mixed"
    UNCLEAR = "no clear change"


class Tests(NamedTuple):
    """The evidence on how often a locale's rows are placed, how near, and how seldom far off."""

    placing: Evidence
    nearness: Evidence
    tail: Evidence


@dataclass(frozen=True)
class Judgement:
    """All that is said of one locale."""

    verdict: Verdict
    shifts: Shifts
    n_paired: int
    n_changed: Counter[str]
    # Rows changed, but in so few towns that no outcome would have made a verdict.
    has_too_few_towns: bool


def judged(rows: pl.DataFrame, method: Method) -> dict[str, Judgement]:
    """For each locale that has paired rows, in order. `rows` are those of `pairing.paired`."""
    rows = rows.filter(pl.col("paired").any().over("locale"))
    rows = with_clusters(with_gains(with_weights(rows), method))
    locales = sorted(rows.partition_by("locale"), key=_locale_of)
    tests = [_tests(local) for local in locales]
    bar = paired.bar_for([test for three in tests for test in three])
    judgements = {}
    for local, local_tests in zip(locales, tests, strict=True):
        progress.checkpoint()
        judgements[_locale_of(local)] = _judgement(local, local_tests, bar, method)
    return judgements


def verdict_of(tests: Tests, bar: float) -> Verdict:
    """A test counts when it leans as far as `bar`, either way."""
    accuracy = (tests.nearness.lean, tests.tail.lean)
    is_nearer = max(accuracy) >= bar
    is_further = min(accuracy) <= -bar
    places_more = tests.placing.lean >= bar
    places_fewer = tests.placing.lean <= -bar
    if is_nearer and places_fewer and not is_further:
        return Verdict.TRADE_OFF
    gains = is_nearer or places_more
    loses = is_further or places_fewer
    if gains and loses:
        return Verdict.MIXED
    if gains:
        return Verdict.BETTER
    if loses:
        return Verdict.WORSE
    return Verdict.UNCLEAR


def failures(judgements: dict[str, Judgement]) -> list[str]:
    """A sentence for each locale that fails `--fail-if-worse`."""
    failed = []
    for locale, judgement in judgements.items():
        if judgement.verdict in (Verdict.WORSE, Verdict.MIXED):
            failed.append(f"{locale}: the verdict is {judgement.verdict} (--fail-if-worse).")
    return failed


def absences(rows: pl.DataFrame) -> list[str]:
    """A sentence for each locale that fails `--fail-if-worse` because its rows are gone."""
    failed = []
    locales = rows.filter(was_placed).group_by("locale")
    counts = locales.agg(n_absent=(~pl.col("paired")).sum(), n_placed=pl.len())
    lacking = counts.filter(pl.col("n_absent") > MOST_ABSENT * pl.col("n_placed"))
    for locale, n_absent, n_placed in lacking.sort("locale").iter_rows():
        placed = counted(n_placed, "placed row")
        failed.append(f"{locale}: the new audit lacks {n_absent:,} of {placed} (--fail-if-worse).")
    return failed


def change_counts(rows: pl.DataFrame) -> Counter[str]:
    """How many rows had each kind of change."""
    counts = rows["change"].drop_nulls().value_counts()
    return Counter(dict(counts.iter_rows()))


def _locale_of(rows: pl.DataFrame) -> str:
    return str(rows["locale"][0])


def _tests(rows: pl.DataFrame) -> Tests:
    def evidence(gains: pl.Series, clusters: str) -> Evidence:
        return paired.evidence(gains.to_numpy(), rows[clusters].to_numpy())

    # Abstention is known for every row, and accuracy only for the labelled ones.
    return Tests(
        placing=evidence(rows["placing"], "placing_unit"),
        nearness=evidence(rows["nearness"] * rows["weight"], "nearness_cluster"),
        tail=evidence(rows["tail"] * rows["weight"], "tail_cluster"),
    )


def _judgement(rows: pl.DataFrame, tests: Tests, bar: float, method: Method) -> Judgement:
    n_changed = change_counts(rows)
    is_out_of_reach = all(test.most < bar for test in tests)
    return Judgement(
        verdict=verdict_of(tests, bar),
        shifts=shifts_of(rows, method),
        n_paired=int(rows["paired"].sum()),
        n_changed=n_changed,
        has_too_few_towns=is_out_of_reach and n_changed.total() > 0,
    )
