"""An input's batches as finished rows: numbered, reviewed and of one schema."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from geoconf.reading.checks.queries import refuse_rival_answers
from geoconf.reading.checks.review import Review
from geoconf.reading.checks.shapes import shape_notices
from geoconf.reading.containers.table import QUERY, Table
from geoconf.reading.joins.trial import Trial
from geoconf.reading.row_maker import RowMaker
from geoconf.reading.uniform import UniformSchema


@dataclass(frozen=True)
class Input:
    """One file or frame, and the way to make rows of it."""

    table: Table
    maker: RowMaker
    # How its join to the truth file fared.
    trial: Trial | None
    is_id_named: bool

    def truth_notices(self) -> list[str]:
        """Remark on its true points, and refuse a guessed join that does no better than chance."""
        truth = self.maker.truth
        if truth is None or self.trial is None:
            return shape_notices(self.table, self.maker.assignment.true)
        own_id = self.maker.assignment.roles.get("id", "rows")
        join = f"the input's {own_id} to the truth file's {truth.key}"
        return truth.notices + self.trial.doubts(join, self.is_id_named)

    @property
    def ranked(self) -> bool:
        """Whether several of its lines may answer one query."""
        return QUERY in self.table.sample.columns or "rank" in self.maker.assignment.roles


class Batch(NamedTuple):
    """Some rows, with their locales as typed, and what they showed about their input."""

    rows: pl.DataFrame
    review: Review


@dataclass(frozen=True)
class Start:
    """Where a run of batches stands among the rows of all inputs."""

    input_no: int
    input_name: str
    rows_before: int


def finished(made: Iterable[pl.DataFrame], start: Start, schema: UniformSchema) -> Iterator[Batch]:
    """Number and review batches of rows that follow one another."""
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
    """A stretch of the rows that can be pickled, and read on any machine that sees its file."""

    _read: Callable[[], Iterator[pl.DataFrame]]
    _maker: RowMaker
    _start: Start
    _schema: UniformSchema

    def batches(self) -> Iterator[Batch]:
        """Its rows, as `Rows.batches` would give them."""
        made = map(self._maker.rows, self._read())
        return finished(made, self._start, self._schema)
