"""Where rows came from: each input's plan, the files that were read, and the user's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from geoconf import limits
from geoconf.model import headings
from geoconf.model.fields import ANNOTATION, INPUT, ROW_FIELDS, TRUE
from geoconf.model.input_columns import InputColumns
from geoconf.reading import dialects
from geoconf.reading.batches import Input
from geoconf.reading.containers.table import too_many_columns
from geoconf.reading.plan import ReadPlan

TRUTH_WORDS = headings.TRUE_WORDS - {"ref", "reference"}
ERROR_NAMES = {
    "error", "errorm", "errorkm", "distance", "distancem", "distancekm", "dist", "distm", "distkm",
    "covered", "missed", "iscorrect",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a result keeps about its inputs, in place of the rows. It can be pickled."""

    inputs: tuple[ReadPlan, ...]
    truth_name: str | None
    gazetteer_name: str | None
    # Every file that was read, so that none is ever written over.
    paths: tuple[Path, ...]
    columns: InputColumns
    gazetteer_columns: frozenset[str]
    # Whether a row may have several candidates.
    ranked: bool

    @classmethod
    def of(cls, inputs: Sequence[Input], columns: InputColumns) -> Self:
        """Describe inputs that share one gazetteer and one truth file."""
        truth, gazetteer = inputs[0].plan.truth, inputs[0].plan.gazetteer
        paths = [path for each in inputs for path in each.plan.paths]
        gazetteer_columns: set[str] = set()
        if gazetteer:
            paths += gazetteer.paths
            own = {name for each in inputs for name in each.plan.columns}
            gazetteer_columns = set(columns.types) - own
        if truth:
            paths += truth.paths
        return cls(
            inputs=tuple(each.plan for each in inputs),
            truth_name=truth.name if truth else None,
            gazetteer_name=gazetteer.name if gazetteer else None,
            paths=tuple(dict.fromkeys(paths)),
            columns=columns,
            gazetteer_columns=frozenset(gazetteer_columns),
            ranked=any(each.plan.is_ranked for each in inputs),
        )

    @property
    def input_names(self) -> list[str]:
        """Each input as the user named it."""
        return [each.name for each in self.inputs]

    @property
    def title(self) -> str:
        """The first input's file name without its folder, like "a.csv and 2 more"."""
        first, *others = self.input_names
        title = Path(first).name
        if others:
            title += f" and {len(others)} more"
        return title


class _OneInput(NamedTuple):
    types: dict[str, pl.DataType]
    plan: ReadPlan


def gather_columns(
    schemas: Sequence[pl.Schema], plans: Sequence[ReadPlan], source: str
) -> InputColumns:
    """Describe the user's columns over all inputs, from each input's schema and plan.

    Besides types and roles, this records which columns are derived from the true point, since no
    radius may depend on those, and which only restate a row's outcome.
    """
    inputs = list(map(_OneInput, map(_users_types, schemas), plans))
    types = _common_types(inputs)
    if len(types) > limits.COLUMNS:
        raise too_many_columns(source)
    roles = _roles(plans)
    errors = {name for name in types if headings.squashed(name) in ERROR_NAMES}
    errors |= _earlier_results(types)
    named_as_truth = {name for name in types if TRUTH_WORDS.intersection(headings.words(name))}
    from_truth = errors | named_as_truth
    for field in TRUE:
        from_truth.update(roles.get(field, []))
    outcomes = set(errors)
    for each in inputs:
        dialect = each.plan.dialect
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


def _earlier_results(names: Collection[str]) -> set[str]:
    """Return the columns in which an earlier run judged these rows, in an annotated table or in `placed`."""
    results = set(filter(ANNOTATION.fullmatch, names))
    if {"center_id", "status"}.issubset(names):
        results.add("status")
    return results


def _users_types(schema: pl.Schema) -> dict[str, pl.DataType]:
    return {
        name.removeprefix(INPUT): kind for name, kind in schema.items() if name.startswith(INPUT)
    }


def _common_types(inputs: list[_OneInput]) -> dict[str, pl.DataType]:
    """Return each column's type, which is text where the inputs disagree."""
    types: dict[str, pl.DataType] = {}
    for each in inputs:
        for name, kind in each.types.items():
            agrees = types.get(name, kind) == kind
            types[name] = kind if agrees else pl.String()
    return types


def _roles(plans: Sequence[ReadPlan]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for plan in plans:
        for role, name in plan.all_roles.items():
            players = roles.setdefault(role, [])
            if name not in players:
                players.append(name)
    return roles


def _stand_ins(inputs: list[_OneInput], names: list[str]) -> dict[str, str]:
    """Map each column that is the same as one of geoconf's fields to that field.

    An example is a column `true_lat` that holds the true latitude in degrees in every input. The
    output needs it only once.
    """
    others: set[str] = set()
    for each in inputs:
        others |= set(each.types) - _namesakes_of_their_fields(each.plan)
    return {name: name.lower() for name in names if name not in others}


def _namesakes_of_their_fields(plan: ReadPlan) -> set[str]:
    namesakes = set()
    for role, name in plan.all_roles.items():
        if name.lower() == role and role in ROW_FIELDS:
            namesakes.add(name)
    for point in (plan.true, plan.resolved):
        if point and (point.crs or point.in_one_cell):
            namesakes.difference_update(point.columns)
    return namesakes
