"""The same columns, of the same types, for the rows of every input and batch."""

from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.design import LINE_TYPES
from geoconf.model.fields import COORDINATES, INPUT
from geoconf.model.input_columns import InputColumns
from geoconf.model.schema import OTHER_LATS, OTHER_LONS, RANK, ROW_TYPES
from geoconf.reading.checks.queries import geocoder_of
from geoconf.reading.digests import CONTENT_DIGEST, ID_DIGEST
from geoconf.reading.joins.truth import PARTNER


@dataclass(frozen=True)
class UniformSchema:
    """The columns that all rows are given, whichever input they come from."""

    types: dict[str, Any]
    # Text columns such as `true_lat`, with their fields. The text is kept only where the number is lacking.
    coordinate_texts: dict[str, str]
    geocoder_columns: list[str]

    @classmethod
    def of(cls, columns: InputColumns, ranked: bool, several_inputs: bool) -> Self:
        """geoconf's own columns, then the users'."""
        types = dict(ROW_TYPES)
        if several_inputs:
            types["input_file"] = pl.String
        if ranked:
            types[OTHER_LATS] = pl.List(pl.Float64)
            types[OTHER_LONS] = pl.List(pl.Float64)
        for name, kind in columns.types.items():
            types[INPUT + name] = kind
        coordinate_texts = {}
        for name, field in columns.stand_ins.items():
            if field in COORDINATES and columns.types[name] == pl.String:
                coordinate_texts[INPUT + name] = field
        return cls(types, coordinate_texts, columns.roles.get("geocoder", []))

    @property
    def geocoder(self) -> pl.Expr:
        """The geocoder of each row that has this schema."""
        return geocoder_of(self.geocoder_columns)

    def with_rank(self) -> Self:
        """The schema of the lines that hold further candidates."""
        return replace(self, types=self.types | {RANK: pl.Int64})

    def with_design(self) -> Self:
        """The schema of rows that keep their line of the truth file, and how it was drawn."""
        return replace(self, types=self.types | {PARTNER: pl.UInt64} | LINE_TYPES)

    def with_digests(self) -> Self:
        """The schema of rows that are to be sampled."""
        added = dict.fromkeys((CONTENT_DIGEST, ID_DIGEST), pl.UInt64)
        return replace(self, types=self.types | added).with_design()

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` with exactly these columns. Those that it lacks are null."""
        present = set(rows.columns)
        self._refuse_new_columns(present)
        columns = []
        for name, kind in self.types.items():
            cells = pl.col(name) if name in present else pl.repeat(None, pl.len())
            columns.append(cells.cast(kind).alias(name))
        try:
            rows = rows.select(columns)
        except pl.exceptions.InvalidOperationError as error:
            raise GeoconfError(
                f"The input's parts differ in a column's type. Make them agree. {error}"
            ) from error
        return rows.with_columns(
            _unread_text(name, field) for name, field in self.coordinate_texts.items()
        )

    def _refuse_new_columns(self, present: set[str]) -> None:
        unknown = present - set(self.types)
        new = [name.removeprefix(INPUT) for name in unknown if name.startswith(INPUT)]
        if new:
            raise GeoconfError(
                f"Only some parts of the input have the column {listed(new)}. Give every part the same columns."
            )


def _unread_text(name: str, field: str) -> pl.Expr:
    is_lacking = pl.col(field).is_null()
    return pl.when(is_lacking).then(name).cast(pl.Categorical)
