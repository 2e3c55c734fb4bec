"""Signs that new rows, or the resolver, are not what the radii were calibrated on."""

import numpy as np
import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.conformal import intervals
from geoconf.errors import listed
from geoconf.jobs.checks.advice import MOST_NAMED, name_of
from geoconf.jobs.checks.gates import unanswered
from geoconf.layers.tally import Tally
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
    tested = _tested(radii)
    dropped = tested.filter(pl.col("p") * len(tested) < FALSE_ALARM_IN_ANY_GROUP)
    dropped = dropped.unique(GROUP_KEY, keep="first", maintain_order=True)
    if len(dropped):
        names = [
            f"{name_of(line, fitted)} ({share_text(line['realized'])} of {line['n_test']:,} at "
            f"{level_text(line['coverage'])})"
            for line in dropped.iter_rows(named=True)
        ]
        return dropped["locale"].to_list(), [f"Coverage has dropped in {listed(names, MOST_NAMED)}. {CURE}"]
    primary = tested.filter(pl.col("level_no") == 1)
    if len(primary) and intervals.combined_p_value(primary["p"].to_numpy()) < FALSE_ALARM_OVERALL:
        realized = share_text(int(primary["n_covered"].sum()) / int(primary["n_test"].sum()))
        failure = f"Coverage has dropped across the locales and groups together, to {realized}. {CURE}"
        return primary["locale"].to_list(), [failure]
    return [], []


def refutation(radii: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The locales of an audit whose own test rows are covered far less than chance explains, and the failure."""
    tested = _tested(radii)
    refuted = tested.filter(pl.col("p") * len(tested) < FALSE_REFUTATION)
    locales = refuted["locale"].unique(maintain_order=True).to_list()
    if not locales:
        return [], []
    failure = (
        f"The guarantee is withdrawn for {listed(locales, MOST_NAMED)}: the test rows are covered far less often than "
        "the calibration rows, so the two are unlike. Let geoconf split the rows at random."
    )
    return locales, [failure]


def _tested(radii: pl.DataFrame) -> pl.DataFrame:
    """The lines that have a radius and test rows, with the chance `p` of so few covered."""
    tested = radii.filter(pl.col("radius_m").is_not_null(), pl.col("n_test") > 0)
    counts = (tested[name].to_numpy() for name in ("n_covered", "n_test", "rank", "n_calibration"))
    return tested.with_columns(p=intervals.shortfall_p_value(*counts))


def abstention_notices(tally: Tally, fitted: Fitted) -> list[str]:
    """A note on the locales that leave clearly more rows unanswered than they did in the audit."""
    before = fitted.groups.group_by("locale").agg(was_all=pl.sum("n_rows"), was_abstained=pl.sum("n_abstained"))
    locales = unanswered(tally).join(before, "locale", maintain_order="left")
    hits, size, old_hits, old_size = (
        locales[name].to_numpy() for name in ("n_unanswered", "n_all", "was_abstained", "was_all")
    )
    p_values = intervals.excess_p_value(np.maximum(hits, 1), size, np.maximum(hits + old_hits, 1), size + old_size)
    locales = locales.with_columns(now=hits / size, was=old_hits / old_size, p=p_values)
    risen = locales.filter(
        pl.col("p") * len(locales) < FALSE_ABSTENTION_NOTICE,
        pl.col("now") > pl.col("was") + NOTABLE_ABSTENTION_RISE,
    )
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
