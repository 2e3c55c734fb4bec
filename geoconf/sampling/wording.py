"""A plan as a table, and the sentences around it."""

from typing import Any

import polars as pl

from geoconf.errors import listed
from geoconf.model.fields import ALL
from geoconf.model.report import Cell, Line, Report
from geoconf.sampling.allocation import Rule
from geoconf.sampling.plan import Goal
from geoconf.units import counted, level_text

HEADERS = ["placed", "labelled", "to label", "calibrate", "bounded at", "true coverage"]


def report_of(
    plan: pl.DataFrame, rule: Rule, n_rows: int, n_unanswered: int, notices: list[str]
) -> Report:
    """What each stratum gets, and what that buys."""
    n_drawn, n_placed = plan.select("n_drawn", "n_placed").sum().row(0)
    noun = "group" if (plan["group_name"] != ALL).any() else "locale"
    n_bounded = len(plan) - len(_starved(plan, rule))
    facts = [
        f"Drew {counted(n_drawn)} at random from the {n_placed:,} placed, of {counted(n_rows)}.",
        f"Once they are labelled, {n_bounded:,} of {counted(len(plan), noun)} will have a radius at every level.",
    ]
    if n_unanswered:
        facts.insert(1, f"Also drew {counted(n_unanswered, 'unanswered row')}, for a scorecard.")
    key = (
        f"True coverage is what the {level_text(rule.levels[0])} radius will really cover, 9 times in 10, "
        "if every drawn row is labelled."
    )
    lines = [_line(stratum) for stratum in plan.iter_rows(named=True)]
    wordy = frozenset({0, 5})
    return Report(
        "Rows to label", facts, [noun, *HEADERS], lines, key, "--json", wordy, notices=notices
    )


def plan_notices(plan: pl.DataFrame, goal: Goal, rule: Rule) -> list[str]:
    """Where the plan falls short."""
    notices = []
    starved = _starved(plan, rule)
    if len(starved):
        names = [_name(stratum) for stratum in starved.iter_rows(named=True)]
        need = rule.labels_to_bound(max(rule.levels))
        notices.append(
            f"Too few labels for a radius at every level, which takes {need:,}: {listed(names)}. "
            "Raise --rows or, where the input has too few rows, audit with --pool-small."
        )
    n_drawn = int(plan["n_drawn"].sum())
    if goal.n_rows and n_drawn < goal.n_rows:
        notices.append(f"Only {counted(n_drawn, 'placed row')} could be drawn.")
    if goal.margin:
        notices += _margin_notices(plan, float(goal.margin), rule)
    return notices


def _margin_notices(plan: pl.DataFrame, margin: float, rule: Rule) -> list[str]:
    level = float(rule.levels[0])
    is_low = pl.col("coverage_low") < level - margin
    is_high = pl.col("coverage_high") > level + margin
    loose = plan.filter(is_low | is_high)
    if loose.is_empty():
        return []
    notice = (
        f"Too few rows calibrate to reach the margin in {listed(loose['locale'].unique().sort())}."
    )
    if rule.split.fraction != 1:
        notice += " With --calibration-fraction 100%, all labels do."
    return [notice]


def _starved(plan: pl.DataFrame, rule: Rule) -> pl.DataFrame:
    return plan.filter(pl.col("bounded_levels").list.len() < len(rule.levels))


def _name(stratum: dict[str, Any]) -> str:
    if stratum["group_name"] != ALL:
        return f"{stratum['locale']} / {stratum['group_name']}"
    return str(stratum["locale"])


def _line(stratum: dict[str, Any]) -> Line:
    counts = [
        f"{stratum[name]:,}" for name in ("n_placed", "n_labelled", "n_drawn", "n_calibration")
    ]
    levels = ", ".join(map(level_text, stratum["bounded_levels"]))
    coverage = "–"
    if stratum["coverage_low"] is not None:
        coverage = f"{stratum['coverage_low']:.1%} to {stratum['coverage_high']:.1%}"
    texts = [_name(stratum), *counts, levels or "none", coverage]
    return Line(stratum["locale"], list(map(Cell, texts)), stratum["n_placed"])
