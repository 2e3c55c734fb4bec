"""Decide how a table is read: its geocoder, its points, the roles of its columns and its joins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geoconf.model.fields import ALL
from geoconf.model.headings import squashed
from geoconf.options import Reading
from geoconf.reading import dialects
from geoconf.reading.batches import Input
from geoconf.reading.candidates import (
    ids_hold_lines_together,
    with_line_roles,
    with_queries_numbered,
)
from geoconf.reading.checks.datum_columns import refuse_other_datums
from geoconf.reading.checks.swaps_and_copies import are_many_copies, count_copies
from geoconf.reading.columns import ColumnFinder, locale_column, may_be_returned
from geoconf.reading.containers.table import QUERY, Table
from geoconf.reading.joins.gazetteer import Gazetteer
from geoconf.reading.joins.ids import (
    JoinTrial,
    best_trial,
    joins_to_try,
    no_id_for_truth,
    require_place_id,
    with_row_numbers,
)
from geoconf.reading.joins.truth import DigestTruth, Truth
from geoconf.reading.plan import Join, ReadPlan
from geoconf.reading.point_roles import Needs, choose_points
from geoconf.reading.row_maker import RowMaker
from geoconf.reading.status import StatusColumns

GEOCODER_ROLES = ("place_id", "place", "tier", "score")
# These change how rows are counted, so a heading alone never gives them.
ONLY_BY_USER = ("split", "rank")
# Points that are nearer than this count as the same.
SAME_METRES = 1


def plan_input(
    table: Table,
    reading: Reading,
    gazetteer: Gazetteer | None,
    truth: Truth | None,
    *,
    locale: str | None = None,
    default_locale: str = ALL,
    prefers_truth_locale: bool = False,
) -> Input:
    """Decide how a table is read, and return it with its plan.

    The columns and points get their roles first. Then the id that joins the truth file is chosen,
    and last the columns that tell apart lines with one id: the rank and the geocoder.

    `locale` is one that the user gave to the whole input. `default_locale` serves if neither the
    input nor the truth file has a locale column. With `prefers_truth_locale`, the truth file's
    column is used even if the input has one.
    """
    table = with_row_numbers(table, reading)
    has_truth_locale = bool(truth and truth.locale)
    has_outside_locale = bool(locale) or (prefers_truth_locale and has_truth_locale)
    plan = _plan_columns(table, reading, gazetteer, truth is not None, has_outside_locale)
    if not locale and not has_truth_locale and "locale" not in plan.roles:
        locale = default_locale
    maker = RowMaker(replace(plan, locale=locale), gazetteer)

    trial = None
    if isinstance(truth, DigestTruth):
        maker, trial = _join_by_digest(table, maker, truth, reading)
    elif truth:
        maker, trial = _join_by_id(table, maker, truth, reading)
    is_id_named = "id" in reading.columns
    is_id_settled = is_id_named or (trial is not None and not maker.with_digests)

    roles = with_line_roles(table, reading, dict(maker.plan.roles), is_id_settled)
    copied_share = _copied_share(table, maker.plan, trial)
    plan = replace(maker.plan, roles=roles, copied_share=copied_share)
    if not ids_hold_lines_together(table, roles):
        table = with_queries_numbered(table, plan)
    plan = replace(plan, is_ranked=QUERY in table.first.columns or "rank" in roles)
    return Input(table, replace(maker, plan=plan), trial, is_id_named)


def _copied_share(table: Table, plan: ReadPlan, trial: JoinTrial | None) -> float | None:
    """Return the share of the sample in which the true point equals the pin, if that is many."""
    if trial:
        n_identical = int(np.sum(trial.metres < SAME_METRES))
        n_scored = int(np.isfinite(trial.metres).sum())
    elif plan.true and plan.resolved:
        n_identical, n_scored = count_copies(plan.true, plan.resolved, table.sample)
    else:
        return None
    return n_identical / n_scored if are_many_copies(n_identical, n_scored) else None


def _plan_columns(
    table: Table,
    reading: Reading,
    gazetteer: Gazetteer | None,
    has_truth_file: bool,
    has_outside_locale: bool,
) -> ReadPlan:
    """Recognise the geocoder, and find the points, their CRS and the column for each role."""
    finder = ColumnFinder.of(table, reading)
    roles = _find_roles(finder)
    join = None
    if gazetteer:
        require_place_id(table, roles)
        join = Join(gazetteer.name, tuple(gazetteer.paths), gazetteer.key, gazetteer.point)

    needs = Needs(true=not has_truth_file, resolved=gazetteer is None)
    chosen = choose_points(finder, needs, place_id=roles.get("place_id"))
    refuse_other_datums(table, chosen.chosen, reading.crs)
    true = chosen.true and chosen.true.with_crs(table, reading.crs)
    resolved = chosen.resolved and chosen.resolved.with_crs(table, reading.crs)
    dialect = finder.dialect
    if dialect is dialects.PLAIN and chosen.resolved and chosen.resolved_is_leftover:
        dialect = dialects.by_point(table.columns, chosen.resolved.columns)

    locale = None if has_outside_locale else locale_column(finder, true, resolved)
    unproven_locale = None
    if locale:
        roles["locale"] = locale
        is_guessed = not finder.by_user("locale") and may_be_returned(locale)
        if is_guessed and (has_truth_file or gazetteer):
            unproven_locale = locale

    return replace(
        ReadPlan.of_container(table),
        dialect=dialect,
        status=StatusColumns.find(table.columns, dialect),
        roles=roles,
        place_id_columns=_spellings_of(roles.get("place_id"), table.columns),
        true=true,
        resolved=resolved,
        true_is_leftover=chosen.true_is_leftover,
        spare=chosen.spare,
        unproven_locale=unproven_locale,
        gazetteer=join,
    )


def _find_roles(finder: ColumnFinder) -> dict[str, str]:
    """Return the column for each role that names alone can settle."""
    found = {}
    # For the id and the query, the user's own column outranks one that the geocoder added.
    for role in ("id", "label"):
        found[role] = finder.by_user(role) or finder.by_heading(role) or finder.by_geocoder(role)
    for role in GEOCODER_ROLES:
        found[role] = finder.by_user(role) or finder.by_geocoder(role) or finder.by_heading(role)
    for role in ONLY_BY_USER:
        found[role] = finder.by_user(role)
    return {role: column for role, column in found.items() if column}


def _spellings_of(column: str | None, columns: Sequence[str]) -> tuple[str, ...]:
    """Return the columns whose names differ from this one only in case or punctuation."""
    if column is None:
        return ()
    return tuple(name for name in columns if squashed(name) == squashed(column))


def _join_by_digest(
    table: Table, maker: RowMaker, truth: DigestTruth, reading: Reading
) -> tuple[RowMaker, JoinTrial]:
    """Join by digests. An input with no id of a usual name takes the one that the truth has."""
    roles = dict(maker.plan.roles)
    pairs = joins_to_try(table, roles, [truth.key], reading)
    if pairs:
        roles.setdefault("id", pairs[0][0])
    maker = replace(_with_truth(maker, roles, truth), with_digests=True)
    return maker, JoinTrial.of(maker.rows(table.sample))


def _join_by_id(
    table: Table, maker: RowMaker, truth: Truth, reading: Reading
) -> tuple[RowMaker, JoinTrial]:
    """Try each likely pair of id columns on a sample, and keep the one that joins best."""
    roles = dict(maker.plan.roles)
    pairs = joins_to_try(table, roles, truth.ids.columns, reading)
    if not pairs:
        raise no_id_for_truth(table, truth.name)
    keyed = {key: replace(truth, key=key) for _, key in pairs}
    makers = [_with_truth(maker, roles | {"id": own}, keyed[key]) for own, key in pairs]
    trials = [JoinTrial.of(each.rows(table.sample)) for each in makers]
    chosen = best_trial(trials)
    _, key = pairs[chosen]
    keyed[key].refuse_duplicates()
    return makers[chosen], trials[chosen]


def _with_truth(maker: RowMaker, roles: dict[str, str], truth: Truth) -> RowMaker:
    join = Join(truth.name, truth.paths, truth.key, truth.point)
    return replace(maker, plan=replace(maker.plan, roles=roles, truth=join), truth=truth)
