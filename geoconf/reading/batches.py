"""Batches of rows: their shared schema, their row numbers, and their parts for a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import polars as pl

from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import COORDINATES, INPUT
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Notice
from geoconf.model.observations import OTHER_LATS, OTHER_LONS, PARTNER, RANK, ROW_TYPES
from geoconf.model.sampling_design import LINE_TYPES
from geoconf.reading.checks.repeated_queries import geocoder_of, refuse_rival_answers
from geoconf.reading.checks.review import Review
from geoconf.reading.containers.table import Table
from geoconf.reading.digests import BY_PRECEDENCE
from geoconf.reading.joins.ids import JoinTrial, check_counts_agree
from geoconf.reading.plan import ReadPlan
from geoconf.reading.points import shape_notices
from geoconf.reading.row_maker import RowMaker


@dataclass(frozen=True)
class Input:
    """One opened file or frame, with the `RowMaker` that follows its plan."""

    table: Table
    maker: RowMaker
    # How well its join to the truth file did on a sample, and whether the user chose the id.
    trial: JoinTrial | None
    is_id_named: bool

    def truth_notices(self) -> list[Notice]:
        """Return the notices about its true points. Refuse a guessed join that is no better than chance."""
        truth = self.maker.truth
        if truth is None or self.trial is None:
            return shape_notices(self.table, self.plan.true)
        if self.table.is_numbered:
            check_counts_agree(self.table, truth.name, len(truth.ids))
        own_id = self.plan.roles.get("id", "rows")
        return truth.notices + self.trial.check(own_id, truth.key, self.is_id_named)

    @property
    def plan(self) -> ReadPlan:
        """The record of how this input is read."""
        return self.maker.plan


class Batch(NamedTuple):
    """Some rows, with their locales as typed, and the review of those rows."""

    rows: pl.DataFrame
    review: Review


@dataclass(frozen=True)
class RowSchema:
    """The names and types of the columns that all rows get, whichever input they come from."""

    types: dict[str, Any]
    # Text columns such as `true_lat`, with their fields. The text is kept only where the number is lacking.
    coordinate_texts: dict[str, str]
    geocoder_columns: list[str]

    @classmethod
    def of(cls, columns: InputColumns, ranked: bool, several_inputs: bool) -> Self:
        """Build the schema: geoconf's own columns, followed by the user's."""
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
        """An expression for the name of each row's geocoder."""
        return geocoder_of(self.geocoder_columns)

    def with_rank(self) -> Self:
        """Add the rank, for the lines that hold second and later candidates."""
        return replace(self, types=self.types | {RANK: pl.Int64})

    def with_design(self) -> Self:
        """Add each row's position in the truth file and the fields of the sampling design."""
        return replace(self, types=self.types | {PARTNER: pl.UInt64} | LINE_TYPES)

    def with_digests(self) -> Self:
        """Add the digests, and the columns of `with_design`."""
        added = dict.fromkeys(BY_PRECEDENCE, pl.UInt64)
        return replace(self, types=self.types | added).with_design()

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `rows` with exactly this schema. Columns that it lacks are filled with nulls."""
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


@dataclass(frozen=True)
class BatchOffset:
    """The input that some batches come from, and how many rows come before them."""

    input_no: int
    input_name: str
    rows_before: int


def finish_batches(
    made: Iterable[pl.DataFrame], start: BatchOffset, schema: RowSchema
) -> Iterator[Batch]:
    """Give consecutive batches their `row_no` and the shared schema, and review each one."""
    first = start.rows_before + 1
    for rows in made:
        numbered = rows.with_columns(
            row_no=pl.int_range(first, first + pl.len(), dtype=pl.Int64),
            input_file=pl.lit(start.input_name),
        )
        conformed = schema.conform(numbered)
        refuse_rival_answers(conformed, [schema.geocoder], start.input_name)
        yield Batch(conformed, Review.of(numbered, start.input_no))
        first += len(rows)


@dataclass(frozen=True)
class Part:
    """A range of rows that can be pickled, and read on any machine that sees its file."""

    _read: Callable[[], Iterator[pl.DataFrame]]
    _maker: RowMaker
    _start: BatchOffset
    _schema: RowSchema

    def batches(self) -> Iterator[Batch]:
        """Yield the rows of this part, as `Rows.batches` would."""
        made = map(self._maker.rows, self._read())
        return finish_batches(made, self._start, self._schema)
