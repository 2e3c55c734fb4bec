"""The users' own columns across all inputs: their types, and what each is called in the output."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model import headings
from geoconf.model.fields import GEOMETRY_FIELDS, INPUT, ROW_FIELDS, TRUE
from geoconf.model.notice import Listed, Notice, Words

RESERVED = frozenset({*ROW_FIELDS, *GEOMETRY_FIELDS})
# Polars would take these names for patterns.
PATTERN_LIKE = re.compile(r"\*|\^.*\$", re.DOTALL)


@dataclass(frozen=True)
class InputColumns:
    """The user's columns, by their names in the input, without the prefix `INPUT`."""

    types: dict[str, pl.DataType]
    # The columns that play each role, over all inputs.
    roles: dict[str, list[str]]
    # Columns such as `true_lat` that hold just what geoconf's field of that name holds.
    stand_ins: dict[str, str]
    from_truth: frozenset[str]
    # Columns that state whether, or how well, a row was placed.
    outcomes: frozenset[str]
    source: str
    # Fields that only some runs have, and that an input column must then give way to.
    also_reserved: frozenset[str] = frozenset()

    @cached_property
    def output_names(self) -> dict[str, str]:
        """Each column's name in the output. One that clashes in any letter case becomes `input_NAME`."""
        chosen = dict(self.stand_ins)
        taken = {*self.stand_ins.values(), *self.also_reserved}
        typed = {name.lower() for name in self.types}
        for name in self.types:
            if name in chosen:
                continue
            is_free = _is_allowed(name) and name.lower() not in taken
            chosen[name] = name if is_free else _prefixed(name, taken | typed)
            taken.add(chosen[name].lower())
        return {name: chosen[name] for name in self.types}

    @property
    def label(self) -> str | None:
        """The output name of the column that holds the query, such as the address."""
        labels = self.roles.get("label")
        return self.output_names[labels[0]] if labels else None

    @property
    def notices(self) -> list[Notice]:
        """A notice that lists the columns that were renamed, if any were."""
        renamed = []
        for old, new in self.output_names.items():
            if old.lower() != new.lower():
                renamed.append(Notice("renamed", "{old} is {new}", old=Words(old), new=Words(new)))
        if not renamed:
            return []
        notice = Notice(
            "renamed_columns",
            "Input columns were renamed where their names clash: {names}.",
            names=Listed(renamed, most=len(renamed)),
        )
        return [notice]

    def find(self, name: str, flag: str) -> list[str]:
        """The column that a user names or, for a role such as `tier`, the columns that play it."""
        is_column = headings.first_named(self.types, [name]) is not None
        if not is_column and name.lower() in self.roles:
            return self.roles[name.lower()]
        return [headings.column_named(list(self.types), name, flag, self.source)]

    def expression(self, name: str, flag: str) -> pl.Expr:
        """The cells of the column that a user names with `flag`."""
        columns = self.find(name, flag)
        return pl.coalesce(self.stand_ins.get(column, INPUT + column) for column in columns)

    def values(self, rows: pl.DataFrame, name: str, flag: str) -> pl.Series:
        """Return the cells in `rows` of the column that a user names with `flag`."""
        return rows.select(values=self.expression(name, flag)).to_series()

    def refuse_truth(self, wanted: Iterable[str], flag: str) -> None:
        """Stop if a radius would be chosen by a column that knows the true point."""
        for name in wanted:
            is_result = name.lower() in ("error_m", "status", *TRUE) and name not in self.types
            if is_result or self.from_truth & set(self.find(name, flag)):
                raise GeoconfError(
                    f"{flag} {name}: that column is derived from the true point, which new rows will not have, "
                    "so a radius chosen by it would guarantee nothing. Use what the resolver knows by itself."
                )


def _is_allowed(name: str) -> bool:
    return name.lower() not in RESERVED and not PATTERN_LIKE.fullmatch(name)


def _prefixed(name: str, taken: set[str]) -> str:
    new = f"input_{name}"
    copies = count(2)
    while new.lower() in taken:
        new = f"input_{name}_{next(copies)}"
    return new
