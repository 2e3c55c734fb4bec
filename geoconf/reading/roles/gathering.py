"""The columns of all inputs, gathered into one description."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from geoconf import limits
from geoconf.model import headings
from geoconf.model.fields import INPUT, ROW_FIELDS, TRUE
from geoconf.model.input_columns import InputColumns
from geoconf.reading.containers.table import too_many_columns
from geoconf.reading.roles import dialects
from geoconf.reading.roles.assignment import Assignment

TRUTH_WORDS = headings.TRUE_WORDS - {"ref", "reference"}
ERROR_NAMES = {
    "error", "errorm", "errorkm", "distance", "distancem", "distancekm", "dist", "distm", "distkm",
    "covered", "missed", "iscorrect",
}  # fmt: skip


class _OneInput(NamedTuple):
    types: dict[str, pl.DataType]
    assignment: Assignment


def gather_columns(
    schemas: Sequence[pl.Schema], assignments: Sequence[Assignment], source: str
) -> InputColumns:
    """From the schema of each input's rows, and the roles of its columns."""
    inputs = list(map(_OneInput, map(_users_types, schemas), assignments))
    types = _common_types(inputs)
    if len(types) > limits.COLUMNS:
        raise too_many_columns(source)
    roles = _roles(assignments)
    errors = {name for name in types if headings.squashed(name) in ERROR_NAMES}
    named_as_truth = {name for name in types if TRUTH_WORDS.intersection(headings.words(name))}
    from_truth = errors | named_as_truth
    for field in TRUE:
        from_truth.update(roles.get(field, []))
    outcomes = set(errors)
    for each in inputs:
        dialect = each.assignment.dialect
        from_truth |= dialects.find_all(list(each.types), dialect.from_truth)
        outcomes |= dialects.find_all(list(each.types), (dialect.status, *dialect.outcomes))
    return InputColumns(
        types=types,
        roles=roles,
        stand_ins=_stand_ins(inputs, list(types)),
        from_truth=frozenset(from_truth),
        outcomes=frozenset(outcomes),
        source=source,
    )


def _users_types(schema: pl.Schema) -> dict[str, pl.DataType]:
    return {
        name.removeprefix(INPUT): kind for name, kind in schema.items() if name.startswith(INPUT)
    }


def _common_types(inputs: list[_OneInput]) -> dict[str, pl.DataType]:
    """A column is text where the inputs disagree on its type."""
    types: dict[str, pl.DataType] = {}
    for each in inputs:
        for name, kind in each.types.items():
            agrees = types.get(name, kind) == kind
            types[name] = kind if agrees else pl.String()
    return types


def _roles(assignments: Sequence[Assignment]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for assignment in assignments:
        for role, name in assignment.played.items():
            players = roles.setdefault(role, [])
            if name not in players:
                players.append(name)
    return roles


def _stand_ins(inputs: list[_OneInput], names: list[str]) -> dict[str, str]:
    """The columns that, in every input that has them, hold just what geoconf's field of that name holds."""
    others: set[str] = set()
    for each in inputs:
        others |= set(each.types) - _namesakes_of_their_fields(each.assignment)
    return {name: name.lower() for name in names if name not in others}


def _namesakes_of_their_fields(assignment: Assignment) -> set[str]:
    namesakes = set()
    for role, name in assignment.played.items():
        if name.lower() == role and role in ROW_FIELDS:
            namesakes.add(name)
    for point in (assignment.true, assignment.resolved):
        if point and (point.crs or point.in_one_cell):
            namesakes.difference_update(point.columns)
    return namesakes
