"""The same columns, of the same types, for the rows of every input and batch."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.inputs.checks.review import Review
from geoconf.table.fields import COORDINATES, INPUT
from geoconf.table.input_columns import InputColumns
from geoconf.table.schema import OTHER_LATS, OTHER_LONS, ROW_TYPES


@dataclass(frozen=True)
class Shaper:
    types: dict[str, Any]
    # Text columns such as `true_lat`, with their fields. The text is kept only where the number is lacking.
    parsed: dict[str, str]

    @classmethod
    def of(cls, columns: InputColumns, ranked: bool, several_inputs: bool) -> Self:
        types = ROW_TYPES | dict.fromkeys(["input_file"] * several_inputs, pl.String)
        types |= dict.fromkeys([OTHER_LATS, OTHER_LONS] * ranked, pl.List(pl.Float64))
        types |= {INPUT + name: kind for name, kind in columns.types.items()}
        stand_ins = {INPUT + name: field for name, field in columns.stand_ins.items()}
        parsed = {name: field for name, field in stand_ins.items() if field in COORDINATES and types[name] == pl.String}
        return cls(types, parsed)

    def finished(self, batch: pl.DataFrame, rows_before: int, source: str, review: Review) -> pl.DataFrame:
        """Numbered, reviewed and shaped."""
        numbers = pl.int_range(rows_before + 1, rows_before + 1 + pl.len(), dtype=pl.Int64)
        batch = batch.with_columns(row_no=numbers, input_file=pl.lit(source))
        review.observe(batch)
        return self.shaped(batch)

    def shaped(self, rows: pl.DataFrame, **extra: Any) -> pl.DataFrame:
        present = set(rows.columns)
        if unexpected := [name.removeprefix(INPUT) for name in present - set(self.types) if name.startswith(INPUT)]:
            raise GeoconfError(
                f"Only some parts of the input have the column {listed(unexpected)}. Give every part the same columns."
            )
        try:
            rows = rows.select(
                (pl.col(name) if name in present else pl.repeat(None, pl.len())).cast(kind).alias(name)
                for name, kind in (self.types | extra).items()
            )
        except pl.exceptions.InvalidOperationError as error:
            raise GeoconfError(f"The input's parts differ in a column's type. Make them agree. {error}") from error
        return rows.with_columns(
            pl.when(pl.col(field).is_null()).then(name).cast(pl.Categorical) for name, field in self.parsed.items()
        )
