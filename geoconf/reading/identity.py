"""Which lines belong together: with a row of the truth file, and with each other."""

from dataclasses import replace

from geoconf.options import Reading
from geoconf.reading.batches import Input
from geoconf.reading.containers.table import Table
from geoconf.reading.joins import trial
from geoconf.reading.joins.labels import Labels
from geoconf.reading.joins.truth import Truth
from geoconf.reading.roles import ids, lines, runs
from geoconf.reading.row_maker import RowMaker


def identified(table: Table, maker: RowMaker, reading: Reading) -> Input:
    """The input, with the roles `id`, `rank` and `geocoder` checked against its cells."""
    is_id_named = "id" in reading.columns
    tried = None
    if isinstance(maker.truth, Labels):
        maker = _joined_by_digest(table, maker, maker.truth, reading)
        tried = trial.Trial.of(maker.rows(table.sample))
    elif maker.truth:
        maker, tried = _best_join(table, maker, maker.truth, reading)
    is_id_settled = is_id_named or (tried is not None and not maker.with_digests)
    roles = lines.with_line_roles(table, reading, maker.assignment.roles, is_id_settled)
    truth = maker.truth
    if truth and "geocoder" in roles:
        truth = replace(truth, is_shared=True)
    maker = _with_roles(maker, roles, truth)
    if not lines.ids_hold_lines_together(table, roles):
        table = runs.with_queries_numbered(table, maker.assignment)
    return Input(table, maker, tried, is_id_named)


def _joined_by_digest(table: Table, maker: RowMaker, labels: Labels, reading: Reading) -> RowMaker:
    """An input with no id of a usual name may have the one that the truth file has."""
    roles = maker.assignment.roles
    pairs = ids.joins_to_try(table, roles, [labels.key], reading)
    if pairs and "id" not in roles:
        roles = roles | {"id": pairs[0][0]}
    return replace(_with_roles(maker, roles, labels), with_digests=True)


def _best_join(
    table: Table, maker: RowMaker, truth: Truth, reading: Reading
) -> tuple[RowMaker, trial.Trial]:
    """By the pair of id columns that the names suggest and the points bear out."""
    roles = maker.assignment.roles
    pairs = ids.joins_to_try(table, roles, truth.ids.columns, reading)
    if not pairs:
        raise ids.no_id_for_truth(table, truth.name)
    keyed = {key: replace(truth, key=key) for _, key in pairs}
    makers = [_with_roles(maker, roles | {"id": own}, keyed[key]) for own, key in pairs]
    trials = [trial.Trial.of(each.rows(table.sample)) for each in makers]
    chosen = trial.best(trials)
    _, key = pairs[chosen]
    keyed[key].refuse_duplicates()
    return makers[chosen], trials[chosen]


def _with_roles(maker: RowMaker, roles: dict[str, str], truth: Truth | None) -> RowMaker:
    assignment = replace(maker.assignment, roles=roles)
    return replace(maker, assignment=assignment, truth=truth)
