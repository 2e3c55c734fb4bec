"""Rows that the geocoder gave no pin. A radius has no use for them, but another geocoder may place them."""

from dataclasses import replace

import polars as pl

from geoconf.model.design import UNANSWERED
from geoconf.model.schema import is_placed
from geoconf.options import Method
from geoconf.reading.read import Rows
from geoconf.sampling.census import STRATUM, Census
from geoconf.sampling.plan import Goal, planned, rule_of
from geoconf.sampling.sheet import named_strata


def draw_unanswered(
    rows: Rows, placed: Census, goal: Goal, method: Method
) -> tuple[pl.DataFrame, Goal]:
    """Enough to make up their share of all labels, and the goal that is left for the placed rows."""
    plan = planned(placed.strata, goal, rule_of(method))
    n_placed, n_labelled, n_drawn = plan.select("n_placed", "n_labelled", "n_drawn").sum().row(0)
    n_unanswered = placed.n_rows - n_placed
    if n_unanswered == 0:
        return placed.leaders.clear(), goal
    for_margin = round((n_labelled + n_drawn) * n_unanswered / n_placed)
    census = Census.of(rows, replace(method, by=()), goal.n_rows or for_margin, ~is_placed)
    n_earlier = int(census.strata["n_labelled"].sum())
    due = for_margin
    if goal.n_rows:
        n_labels = n_labelled + n_earlier + goal.n_rows
        due = min(round(n_labels * n_unanswered / placed.n_rows), n_earlier + goal.n_rows)

    # Every locale gets one before any gets two, and then they follow their sizes.
    sampled_share = (pl.col("n_labelled") + pl.col("turn") - 1) / pl.col("n_placed")
    queue = census.leaders.join(census.strata, STRATUM).sort(
        sampled_share, -pl.col("n_placed"), "locale"
    )
    drawn = queue.head(max(0, due - n_earlier)).select(census.leaders.columns)
    drawn = drawn.join(named_strata(census.strata, UNANSWERED, rows.design), STRATUM)
    if goal.n_rows:
        goal = replace(goal, n_rows=goal.n_rows - len(drawn))
    return drawn, goal
