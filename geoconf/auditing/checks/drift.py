"""Signs that new rows, or the resolver, are not what the radii were calibrated on."""

from itertools import chain

import numpy as np
import polars as pl

from geoconf.auditing.checks.gates import unanswered
from geoconf.auditing.checks.lines import MOST_NAMED, RadiiLine, is_primary, name_of
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.tally import Tally
from geoconf.errors import listed
from geoconf.model.fields import GROUP_KEY, POOL
from geoconf.stats import intervals
from geoconf.units import level_text, share_text

# Together, the chance that undrifted data raises the alarm.
FALSE_ALARM_IN_ANY_GROUP = 0.007
FALSE_ALARM_OVERALL = 0.002
FALSE_REFUTATION = 0.00001
FALSE_ABSTENTION_NOTICE = 0.005
NOTABLE_ABSTENTION_RISE = 0.05
CURE = "These rows, or the resolver, differ from the calibration's. Audit again."


def coverage_drop(radii: pl.DataFrame, fitted: Fitted) -> tuple[list[str], list[str]]:
    """The locales where new rows with a true point are covered less than chance explains, and the failure."""
    tested = _tested(radii, fitted)
    dropped = _beyond_chance(tested, FALSE_ALARM_IN_ANY_GROUP)
    if len(dropped):
        dropped = dropped.unique(GROUP_KEY, keep="first", maintain_order=True)
        names = [_drop_text(line, fitted) for line in dropped.iter_rows(named=True)]
        failure = f"Coverage has dropped in {listed(names, MOST_NAMED)}. {CURE}"
        return _locales_of(dropped), [failure]
    return _combined_drop(tested.filter(is_primary))


def _combined_drop(primary: pl.DataFrame) -> tuple[list[str], list[str]]:
    """A drop that is too small to see in any one group can be plain in all together."""
    if primary.is_empty():
        return [], []
    if intervals.combined_p_value(primary["p"].to_numpy()) >= FALSE_ALARM_OVERALL:
        return [], []
    n_covered, n_test = primary.select("n_covered", "n_tested").sum().row(0)
    realized = share_text(n_covered / n_test)
    failure = f"Coverage has dropped across the locales and groups together, to {realized}. {CURE}"
    return _locales_of(primary), [failure]


def _drop_text(line: RadiiLine, fitted: Fitted) -> str:
    name = "the pooled locales" if line["locale"] is None else name_of(line, fitted)
    realized = share_text(line["n_covered"] / line["n_tested"])
    level = level_text(line["coverage"])
    return f"{name} ({realized} of {line['n_tested']:,} at {level})"


def refutation(radii: pl.DataFrame, fitted: Fitted) -> tuple[list[str], list[str]]:
    """The locales of an audit whose own test rows are covered far less than chance explains, and the failure."""
    refuted = _beyond_chance(_tested(radii, fitted), FALSE_REFUTATION)
    locales = _locales_of(refuted)
    if not locales:
        return [], []
    failure = (
        f"The guarantee is withdrawn for {listed(locales, MOST_NAMED)}: the test rows are covered far less often than "
        "the calibration rows, so the two are unlike. Let geoconf split the rows at random."
    )
    return locales, [failure]


def _tested(radii: pl.DataFrame, fitted: Fitted) -> pl.DataFrame:
    """A line for each promise that has test rows, with its `members` and the chance `p` of so few covered.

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
    """The lines whose `p` stays under `false_alarm` when their number is allowed for (Bonferroni)."""
    return tests.filter(pl.col("p") * len(tests) < false_alarm)


def _locales_of(tested: pl.DataFrame) -> list[str]:
    members = chain.from_iterable(tested["members"].to_list())
    return list(dict.fromkeys(members))


def abstention_notices(tally: Tally, fitted: Fitted) -> list[str]:
    """A note on the locales that leave clearly more rows unanswered than they did in the audit."""
    risen = _beyond_chance(_abstention_rates(tally, fitted), FALSE_ABSTENTION_NOTICE)
    risen = risen.filter(pl.col("now") > pl.col("was") + NOTABLE_ABSTENTION_RISE)
    if risen.is_empty():
        return []
    names = [
        f"{locale} (from {share_text(was)} to {share_text(now)})"
        for locale, was, now in risen.select("locale", "was", "now").iter_rows()
    ]
    return [
        f"Abstention, with any invalid rows, has risen since the audit in {listed(names, MOST_NAMED)}. "
        "Check that the resolver and its input are unchanged; --max-abstention makes this a failure."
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
