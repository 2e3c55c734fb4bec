"""The users' own columns across all inputs: their types, and what each is called in the output."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.table import headings
from geoconf.table.fields import GEOMETRY_FIELDS, INPUT, ROW_FIELDS, TRUE


@dataclass(frozen=True)
class InputColumns:
    """Names here carry no prefix."""

    types: dict[str, pl.DataType]
    # The columns that play each role, over all inputs.
    roles: dict[str, list[str]]
    # Columns such as `true_lat` that hold just what geoconf's field of that name holds.
    stand_ins: dict[str, str]
    from_truth: frozenset[str]
    # Columns that state whether, or how well, a row was placed.
    outcomes: frozenset[str]
    source: str

    @cached_property
    def output_names(self) -> dict[str, str]:
        """Names that differ from geoconf's and from each other in any letter case, as a GeoPackage needs."""
        reserved = {*ROW_FIELDS, *GEOMETRY_FIELDS}
        typed = {name.lower() for name in self.types}
        chosen: dict[str, str] = {}
        taken: set[str] = set()
        for name in sorted(self.types, key=lambda name: name not in self.stand_ins):
            # Polars would take the last two forms for patterns.
            free = name in self.stand_ins or (
                name.lower() not in reserved and not re.fullmatch(r"\*|\^.*\$", name, re.DOTALL)
            )
            new = self.stand_ins.get(name, name)
            if not free or new.lower() in taken:
                options = (f"input_{name}" + (f"_{copy}" if copy > 1 else "") for copy in range(1, len(typed) + 9))
                new = new if name in self.stand_ins else next(o for o in options if o.lower() not in taken | typed)
            taken.add(new.lower())
            chosen[name] = new
        return {name: chosen[name] for name in self.types}

    @property
    def label(self) -> str | None:
        return next((self.output_names[name] for name in self.roles.get("label", [])), None)

    @property
    def notices(self) -> list[str]:
        renamed = [f"{old} is {new}" for old, new in self.output_names.items() if old.lower() != new.lower()]
        return [f"Input columns were renamed where their names clash: {', '.join(renamed)}."] * bool(renamed)

    def find(self, name: str, flag: str) -> list[str]:
        """The column that a user names or, for a role such as `tier`, the columns that play it."""
        if headings.first_named(self.types, [name]) is None and name.lower() in self.roles:
            return self.roles[name.lower()]
        return [headings.column_named(list(self.types), name, flag, self.source)]

    def expression(self, name: str, flag: str) -> pl.Expr:
        return pl.coalesce(self.stand_ins.get(column, INPUT + column) for column in self.find(name, flag))

    def values(self, rows: pl.DataFrame, name: str, flag: str) -> pl.Series:
        return rows.select(self.expression(name, flag).alias("values")).to_series()

    def refuse_truth(self, wanted: Iterable[str], flag: str) -> None:
        for name in wanted:
            is_result = name.lower() in ("error_m", "status", *TRUE) and name not in self.types
            if is_result or self.from_truth & set(self.find(name, flag)):
                raise GeoconfError(
                    f"{flag} {name}: that column is derived from the true point, which new rows will not have, "
                    "so a radius chosen by it would guarantee nothing. Use what the resolver knows by itself."
                )
