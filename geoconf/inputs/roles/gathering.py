"""The columns of all inputs, gathered into one description."""

from collections.abc import Sequence

import polars as pl

from geoconf import limits
from geoconf.inputs.containers.table import too_many_columns
from geoconf.inputs.roles import dialects
from geoconf.inputs.roles.layout import Layout
from geoconf.table import headings
from geoconf.table.fields import INPUT, ROW_FIELDS, TRUE
from geoconf.table.input_columns import InputColumns

TRUTH_WORDS = headings.TRUE_WORDS - {"ref", "reference"}
ERROR_NAMES = {"error", "errorm", "errorkm", "distance", "distancem", "distancekm", "dist", "distm", "distkm",
                 "covered", "missed", "iscorrect"}  # fmt: skip


def gather_columns(schemas: Sequence[pl.Schema], layouts: Sequence[Layout], source: str) -> InputColumns:
    types: dict[str, pl.DataType] = {}
    roles: dict[str, list[str]] = {}
    not_standing_in: set[str] = set()
    from_truth: set[str | None] = set()
    outcomes: set[str | None] = set()
    for schema, layout in zip(schemas, layouts, strict=True):
        own = {name.removeprefix(INPUT): kind for name, kind in schema.items() if name.startswith(INPUT)}
        types |= {name: kind if types.get(name, kind) == kind else pl.String() for name, kind in own.items()}
        for role, name in layout.played.items():
            roles[role] = list(dict.fromkeys([*roles.get(role, []), name]))
        not_standing_in |= set(own) - _stand_ins(layout)
        from_truth |= {dialects.find(list(own), name) for name in layout.dialect.from_truth}
        outcomes |= {dialects.find(list(own), name) for name in (layout.dialect.status, *layout.dialect.outcomes)}
    if len(types) > limits.COLUMNS:
        raise too_many_columns(source)
    errors = {name for name in types if headings.squashed(name) in ERROR_NAMES}
    outcomes |= errors
    from_truth |= {name for name in types if TRUTH_WORDS & set(headings.words(name))}
    from_truth |= {*errors, *roles.get(TRUE.lat, []), *roles.get(TRUE.lon, [])}
    stand_ins = {name: name.lower() for name in types if name not in not_standing_in}
    return InputColumns(
        types,
        roles,
        stand_ins,
        frozenset(filter(None, from_truth)),
        frozenset(filter(None, outcomes)),
        source,
    )


def _stand_ins(layout: Layout) -> set[str]:
    points = filter(None, (layout.true, layout.resolved))
    converted = {name for point in points if point.crs or point.lat == point.lon for name in (point.lat, point.lon)}
    return {name for role, name in layout.played.items() if name.lower() == role and role in ROW_FIELDS} - converted
