"""`sample`: a stratified random sample of rows to label. It counts the strata, allocates and draws."""

from dataclasses import replace
from threading import Event
from typing import Any

import polars as pl

from geoconf import progress
from geoconf.calibration.grouping import with_tier_as_group
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import TRUE
from geoconf.model.observations import is_placed
from geoconf.model.sampling_design import UNANSWERED, kind_of
from geoconf.options import DEFAULT_COVERAGE, DEFAULT_SEED, Levels, Method, Names
from geoconf.progress import OnProgress
from geoconf.reading.read import Rows, as_rows
from geoconf.sampling.allocation import Goal, planned, rule_of
from geoconf.sampling.census import STRATUM, Census
from geoconf.sampling.result import Sample, plan_notices, report_of
from geoconf.sampling.sheet import key_notices, named_strata, sheet_of
from geoconf.second_opinion.join import Join
from geoconf.second_opinion.method import grouped_by
from geoconf.units import Share, level_text


def sample(
    rows: Any,
    n_rows: int | None = None,
    *,
    margin: Share | None = None,
    unanswered: bool = False,
    by: Names = (),
    flat: bool = False,
    second_opinion: Any = None,
    coverage: Levels = DEFAULT_COVERAGE,
    confidence: Share | None = None,
    calibration_fraction: Share | None = None,
    seed: int = DEFAULT_SEED,
    on_progress: OnProgress | None = None,
    cancel: Event | None = None,
) -> Sample:
    """Draw the placed rows to label, at random within each locale, tier or group. Large files are read in batches.

    Parameters
    ----------
    rows : Rows, path or DataFrame
        What `read` returns, or anything that it reads. If it was read with `truth`, the draw tops that up.
    n_rows : int, optional
        How many rows to draw. They bound as many strata as they can; the rest go mainly to the largest.
    margin : float or str, optional
        In place of `n_rows`: draw enough for true coverage this near the primary level, like "3%".
    unanswered : bool, default False
        Draw rows without a pin too, in their share of all rows, as `scorecard` needs.
    by, flat, second_opinion, coverage, confidence, calibration_fraction
        As the audit will be given them. `audit_options` repeats all but the second opinion.
    seed : int, default 20260607
        For the draw.
    on_progress, cancel
        As for `geoconf.audit`.

    Returns
    -------
    Sample
        The rows to label, and what they will buy.

    Raises
    ------
    GeoconfError
        For bad input or options.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"id": range(1000), "resolved_lat": 45.0, "resolved_lon": 2.0})
    >>> rows["locale"] = ["FR"] * 970 + ["MC"] * 30
    >>> geoconf.sample(rows, 150).plan.n_drawn.tolist()
    [126, 24]
    """
    goal = Goal.parse(n_rows, margin)
    method = Method.parse(
        by=by,
        flat=flat,
        coverage=coverage,
        confidence=confidence,
        calibration_fraction=calibration_fraction,
        seed=seed,
        second_opinion=second_opinion,
    )
    with progress.watched(on_progress, cancel):
        rows = as_rows(rows)
        join = None if second_opinion is None else Join(second_opinion, rows)
        return _sample(rows.with_digests(), goal, method, unanswered, join)


def _sample(rows: Rows, goal: Goal, method: Method, unanswered: bool, join: Join | None) -> Sample:
    audit_options = _audit_options(method)
    method = with_tier_as_group(method, rows.columns)
    rows.columns.refuse_truth(method.by, "--by")
    rule = rule_of(method)
    census = Census.of(rows, method, goal.most_in_a_stratum(rule), join=join)
    if census.strata.is_empty():
        raise GeoconfError(
            f"{listed(rows.source.input_names, 3)} has no placed row, so there is nothing to label. "
            "See how it is read with `geoconf inspect`."
        )
    pinless = census.candidates.clear()
    if unanswered:
        pinless, goal = _draw_unanswered(rows, census, goal, method)
    plan = planned(census.strata, goal, rule)
    progress.report("Drawing")
    quotas = plan.select(*STRATUM, "n_drawn")
    drawn = census.candidates.join(quotas, STRATUM).filter(pl.col("turn") <= pl.col("n_drawn"))
    drawn = drawn.join(
        named_strata(census.strata, kind_of(grouped_by(method)), rows.design), STRATUM
    )
    drawn = pl.concat([drawn, pinless], how="diagonal")
    sheet = sheet_of(drawn, rows)
    notices = [*census.notices, *plan_notices(plan, goal, rule)]
    notices += _own_truth_notices(rows) + _label_notices(rows, sheet) + key_notices(drawn, sheet)
    return Sample(
        _inputs=(join.source if join else rows.source).paths,
        _plan=plan,
        _sheet=sheet,
        _audit_options=audit_options,
        _report=report_of(plan, rule, census.n_rows, len(pinless), notices),
    )


def _audit_options(method: Method) -> dict[str, Any]:
    options: dict[str, Any] = {
        "coverage": list(map(level_text, method.levels)),
        "by": list(method.by),
    }
    if method.confidence:
        options["confidence"] = level_text(method.confidence)
    if method.flat:
        options["flat"] = True
    if method.calibration_fraction:
        options["calibration_fraction"] = level_text(method.calibration_fraction)
    return options


def _label_notices(rows: Rows, sheet: pl.DataFrame) -> list[str]:
    if sheet.is_empty() or "label" in rows.columns.roles:
        return []
    return [
        "No column is known to hold the query, so the column `label` may be blank or come from the geocoder's "
        "answer. Label what was asked, not what was answered: name it with --column label=NAME."
    ]


def _own_truth_notices(rows: Rows) -> list[str]:
    if TRUE.lat not in rows.columns.roles:
        return []
    return [
        "The input's own true points were not counted, as an audit with --truth does not read them. "
        "To top them up, pass them as --truth."
    ]


def _draw_unanswered(
    rows: Rows, placed: Census, goal: Goal, method: Method
) -> tuple[pl.DataFrame, Goal]:
    """Draw rows that have no pin, in proportion to their share of all rows.

    A scorecard needs them, since another geocoder may place them. Returns the drawn rows, and the
    goal that is left for the placed ones.
    """
    plan = planned(placed.strata, goal, rule_of(method))
    n_placed, n_labelled, n_drawn = plan.select("n_placed", "n_labelled", "n_drawn").sum().row(0)
    n_unanswered = placed.n_rows - n_placed
    if n_unanswered == 0:
        return placed.candidates.clear(), goal
    for_margin = round((n_labelled + n_drawn) * n_unanswered / n_placed)
    census = Census.of(rows, replace(method, by=()), goal.n_rows or for_margin, ~is_placed)
    n_earlier = int(census.strata["n_labelled"].sum())
    due = for_margin
    if goal.n_rows:
        n_labels = n_labelled + n_earlier + goal.n_rows
        due = min(round(n_labels * n_unanswered / placed.n_rows), n_earlier + goal.n_rows)

    # Every locale gets one before any gets two, and then they follow their sizes.
    sampled_share = (pl.col("n_labelled") + pl.col("turn") - 1) / pl.col("n_placed")
    queue = census.candidates.join(census.strata, STRATUM).sort(
        sampled_share, -pl.col("n_placed"), "locale"
    )
    drawn = queue.head(max(0, due - n_earlier)).select(census.candidates.columns)
    drawn = drawn.join(named_strata(census.strata, UNANSWERED, rows.design), STRATUM)
    if goal.n_rows:
        goal = replace(goal, n_rows=goal.n_rows - len(drawn))
    return drawn, goal
