"""Tests for drift: coverage that has dropped, or abstention that has risen, since the calibration."""

from itertools import chain

import numpy as np
import polars as pl

from geoconf.auditing.checks.gates import unanswered
from geoconf.auditing.checks.lines import MOST_NAMED, name_of, with_figure
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import RadiiLine, is_primary
from geoconf.calibration.tally import Tally
from geoconf.model.fields import GROUP_KEY, POOL
from geoconf.model.notice import Count, Listed, Locale, Notice, Words
from geoconf.stats import intervals
from geoconf.units import level_text, share_text

# Together, the chance that undrifted data raises the alarm.
FALSE_ALARM_IN_ANY_GROUP = 0.007
FALSE_ALARM_OVERALL = 0.002
FALSE_REFUTATION = 0.00001
FALSE_ABSTENTION_NOTICE = 0.005
NOTABLE_ABSTENTION_RISE = 0.05
CURE = Words("These rows, or the resolver, differ from the calibration's. Audit again.")


def coverage_drop(radii: pl.DataFrame, fitted: Fitted) -> tuple[list[str], list[Notice]]:
    """Test whether the labelled rows of a batch are covered less often than chance explains.

    Each group and level is tested, with Bonferroni's correction, and then all groups together.
    Returns the locales that fail and the failure to report, or two empty lists.
    """
    tested = _tested(radii, fitted)
    dropped = _beyond_chance(tested, FALSE_ALARM_IN_ANY_GROUP)
    if len(dropped):
        dropped = dropped.unique(GROUP_KEY, keep="first", maintain_order=True)
        names = [_drop_text(line, fitted) for line in dropped.iter_rows(named=True)]
        failure = Notice(
            "coverage-drop",
            "Coverage has dropped in {names}. {cure}",
            names=Listed(names, MOST_NAMED),
            cure=CURE,
        )
        return _locales_of(dropped), [failure]
    return _combined_drop(tested.filter(is_primary))


def _combined_drop(primary: pl.DataFrame) -> tuple[list[str], list[Notice]]:
    """Test all groups together, which finds a drop that is too small to see in any one of them."""
    if primary.is_empty():
        return [], []
    if intervals.combined_p_value(primary["p"].to_numpy()) >= FALSE_ALARM_OVERALL:
        return [], []
    n_covered, n_test = primary.select("n_covered", "n_tested").sum().row(0)
    realized = share_text(n_covered / n_test)
    failure = Notice(
        "combined-coverage-drop",
        "Coverage has dropped across the locales and groups together, to {realized}. {cure}",
        realized=Words(realized),
        cure=CURE,
    )
    return _locales_of(primary), [failure]


def _drop_text(line: RadiiLine, fitted: Fitted) -> Notice:
    return Notice(
        "dropped-group",
        "{name} ({realized} of {n_tested} at {level})",
        name=Words("the pooled locales") if line["locale"] is None else name_of(line, fitted),
        realized=Words(share_text(line["n_covered"] / line["n_tested"])),
        n_tested=Count(line["n_tested"]),
        level=Words(level_text(line["coverage"])),
    )


def refutation(radii: pl.DataFrame, fitted: Fitted) -> tuple[list[str], list[Notice]]:
    """Test an audit's own test rows, as `coverage_drop` does a batch's, but at a far stricter level."""
    refuted = _beyond_chance(_tested(radii, fitted), FALSE_REFUTATION)
    locales = _locales_of(refuted)
    if not locales:
        return [], []
    failure = Notice(
        "refuted",
        "The guarantee is withdrawn for {locales}: the test rows are covered far less often than "
        "the calibration rows, so the two are unlike. Let geoconf split the rows at random.",
        locales=Listed(map(Locale, locales), MOST_NAMED),
    )
    return locales, [failure]


def _tested(radii: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    """Return a line for each radius that has test rows, with its locales as `members` and its p-value `p`.

    Nothing is promised for one pooled locale, so those make a single line, whose locale is null.
    """
    lines = radii.drop_nulls("radius_m")
    lines = lines.with_columns(members="locale")
    if not fitted.method.grouped:
        stands_alone = pl.col("group_name") != POOL
        lines = lines.with_columns(pl.when(stands_alone).then("locale"))
    promises = lines.group_by(*GROUP_KEY, "level_no", maintain_order=True).agg(
        "members",
        pl.sum("n_covered", "n_tested"),
        pl.first("coverage", "rank", "n_effective"),
    )
    tested = promises.filter(pl.col("n_tested") > 0)
    counts = tested.select("n_covered", "n_tested", "rank", "n_effective")
    p_values = intervals.shortfall_p_value(*counts.to_numpy().T)
    return tested.with_columns(p=p_values)


def _beyond_chance(tests: pl.DataFrame, false_alarm: float) -> pl.DataFrame:
    """Keep the lines whose p-value is under `false_alarm` after Bonferroni's correction."""
    return tests.filter(pl.col("p") * len(tests) < false_alarm)


def _locales_of(tested: pl.DataFrame) -> list[str]:
    members = chain.from_iterable(tested["members"].to_list())
    return list(dict.fromkeys(members))


def abstention_notices(tally: Tally, fitted: Fitted) -> list[Notice]:
    """A note on the locales that leave clearly more rows unanswered than they did in the audit."""
    risen = _beyond_chance(_abstention_rates(tally, fitted), FALSE_ABSTENTION_NOTICE)
    risen = risen.filter(pl.col("now") > pl.col("was") + NOTABLE_ABSTENTION_RISE)
    if risen.is_empty():
        return []
    names = [
        with_figure(locale, f"from {share_text(was)} to {share_text(now)}")
        for locale, was, now in risen.select("locale", "was", "now").iter_rows()
    ]
    return [
        Notice(
            "abstention-rise",
            "Abstention, with any invalid rows, has risen since the audit in {locales}. "
            "Check that the resolver and its input are unchanged; --max-abstention makes this a failure.",
            locales=Listed(names, MOST_NAMED),
        )
    ]


def _abstention_rates(tally: Tally, fitted: Fitted) -> pl.DataFrame:
    """Each locale's rate as it `was` and is `now`, with the chance `p` of such a rise."""
    before = fitted.groups.group_by("locale").agg(
        was_abstained=pl.sum("n_abstained"),
        was_all=pl.sum("n_rows"),
    )
    locales = unanswered(tally).join(before, "locale", maintain_order="left")
    counts = locales.select("n_unanswered", "n_all", "was_abstained", "was_all")
    hits, size, old_hits, old_size = counts.to_numpy().T
    p_values = intervals.excess_p_value(
        np.maximum(hits, 1),
        size,
        np.maximum(hits + old_hits, 1),
        size + old_size,
    )
    return locales.with_columns(now=hits / size, was=old_hits / old_size, p=p_values)
