"""`Rows`: the rows of all inputs, to be taken whole, in batches, or in parts for a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
import pyarrow as pa

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import TRUE, UNKNOWN
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Message, Notice
from geoconf.model.number_types import compacted
from geoconf.model.sampling_design import SamplingDesign
from geoconf.model.spelling import Spellings
from geoconf.options import Reading
from geoconf.reading.batches import Batch, BatchOffset, Input, Part, RowSchema, finish_batches
from geoconf.reading.candidates import fold_candidates
from geoconf.reading.checks.repeated_queries import (
    mixed_geocoder_notices,
    refuse_rival_answers,
)
from geoconf.reading.checks.review import Review
from geoconf.reading.containers.table import QUERY
from geoconf.reading.originals import Original
from geoconf.reading.provenance import Provenance, gather_columns


@dataclass(frozen=True, eq=False)
class LoadedRows:
    """All rows in memory, with each locale put in its commonest spelling."""

    rows: pl.DataFrame
    # The second and later candidates, with the `row_no` they belong to.
    further: pl.DataFrame | None
    notices: list[Message]
    # The same rows with their locales as typed. It shares the other columns' memory.
    as_batch: Batch


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """What `read` returns, to be passed to `audit`, `sweep` or `Calibration.apply`.

    It never changes, and can be used any number of times. Large CSV and Parquet files stay on disk until
    they are needed. `len(rows)` counts the rows, and `rows.descriptions` says how each input is read.
    """

    _inputs: Sequence[Input]
    _keeps_digests: bool = False
    # Polygon layers that go with the rows are read the same way.
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return len(self.whole.rows)

    def __repr__(self) -> str:
        return f"<geoconf.Rows from {self._name}>"

    def __dir__(self) -> list[str]:
        # Completion offers users their one name. The other members are for geoconf's own jobs.
        special = [name for name in super().__dir__() if name.startswith("__")]
        return [*special, "descriptions"]

    @property
    def descriptions(self) -> list[str]:
        """One line for each input that says how it is read."""
        return [each.plan.describe() for each in self._inputs]

    @cached_property
    def columns(self) -> InputColumns:
        """The types and roles of the user's own columns, over all inputs."""
        plans = [each.plan for each in self._inputs]
        empty = [each.maker.rows(each.table.sample.clear()) for each in self._inputs]
        return gather_columns([rows.schema for rows in empty], plans, self._name)

    @cached_property
    def source(self) -> Provenance:
        """Where the rows came from. A result holds this in place of the rows."""
        return Provenance.of(self._inputs, self.columns)

    @cached_property
    def originals(self) -> tuple[Original, ...]:
        """Each input as the user has it, to be given back with its radii."""
        return tuple(map(Original.of, self._inputs))

    @cached_property
    def whole(self) -> LoadedRows:
        """All rows, read into memory and checked on first use."""
        further: list[pl.DataFrame] = []
        batches = self._stream(further)
        compact = (Batch(compacted(rows, self.columns), review) for rows, review in batches)
        rows, review = _in_one_piece(compact)
        if rows.height > self._inputs[0].table.first.height:
            # Each batch was checked by itself, but an id's lines can lie far apart.
            apart = [self._schema.geocoder, pl.col("locale")]
            refuse_rival_answers(rows, apart, self._name)
        spellings = self.spellings().with_commonest(rows["locale"])
        return LoadedRows(
            rows=rows.with_columns(spellings.unify(rows["locale"], UNKNOWN)),
            further=pl.concat(further) if further else None,
            notices=self.notices_from(review),
            as_batch=Batch(rows, review),
        )

    @property
    def streams(self) -> bool:
        """Whether the input is left on disk, to be read a batch at a time."""
        is_large = any(each.table.streams for each in self._inputs)
        return is_large and not self.source.ranked

    @property
    def design(self) -> SamplingDesign | None:
        """The sampling design, if the truth comes from `geoconf sample`, and otherwise None.

        With a design, each row also has the design's `LINE_TYPES` and its `PARTNER`.
        """
        truth = self._inputs[0].maker.truth
        return truth.design if truth else None

    def with_digests(self) -> "Rows":
        """Return the same rows with their digests and `PARTNER`."""
        inputs = []
        for each in self._inputs:
            inputs.append(replace(each, maker=replace(each.maker, with_digests=True)))
        return Rows(inputs, _keeps_digests=True)

    def labelled(self) -> pl.DataFrame:
        """Return all rows, labelled or not. Refuse the input if no row has a true point."""
        rows = self.whole.rows
        if rows[TRUE.lat].count():
            return rows
        if self.source.truth_name is not None:
            raise GeoconfError(
                f"{self.source.truth_name} gives no row of {self._name} a true point. Fill in true_lat "
                "and true_lon, or place the points in QGIS, and save the file."
            )
        spare = [point for each in self._inputs for point in each.plan.spare]
        flags = " or ".join(point.flags("true") for point in spare)
        flags = flags or "--column true_lat=NAME --column true_lon=NAME"
        raise GeoconfError(
            f"{self._name} has no true points, so no error can be measured. Pass a file of them with --truth PATH "
            f"(joined by id), or name their columns with {flags}. To choose rows to label, use "
            "`geoconf sample INPUT --rows 600`. To put saved radii on rows that have no truth, use `geoconf apply`."
        )

    def check_geocoder_mix(self, by: Sequence[str]) -> list[Notice]:
        """Check that no group formed `by` these columns mixes geocoders, and return any notice."""
        return mixed_geocoder_notices(self.whole.rows, self.columns, by)

    def spellings(self, known: Iterable[str] = ()) -> Spellings:
        """Return the spellings with which to unify the locales of `batches`.

        A `known` spelling outranks one that the user gave to an input, as in `fr=a.csv`.
        """
        named = [each.plan.locale for each in self._inputs if each.plan.locale]
        return Spellings([*named, *known], capital_codes=True)

    def batches(self) -> Iterator[Batch]:
        """Yield every row once, in batches.

        The caller must add up the batches' reviews and pass the sum to `notices_from`, since some
        mistakes show only in the input as a whole.
        """
        is_loaded = "whole" in vars(self)
        if self.streams and not is_loaded:
            return self._stream(further=[])
        return iter([self.whole.as_batch])

    def parts(self) -> list[Part]:
        """Split the rows into parts that the workers of a cluster can read by themselves."""
        if not self._has_parts:
            raise GeoconfError(
                "--scheduler reads Parquet files, or folders of them, with one line a row and no --truth. "
                "Convert the input, or leave the flag out."
            )
        parts = []
        rows_before = 0
        for input_no, each in enumerate(self._inputs):
            for stretch in each.table.parts:
                start = BatchOffset(input_no, each.table.name, rows_before)
                parts.append(Part(stretch.batches, each.maker, start, self._schema))
                rows_before += stretch.n_rows
        return parts

    def notices_from(self, review: Review) -> list[Message]:
        """Return the notices that follow from the review of all batches, or refuse the input."""
        makers = [each.maker for each in self._inputs]
        notices = review.conclude(makers)
        for each in self._inputs:
            notices += each.truth_notices()
        return [*dict.fromkeys(notices), *self.columns.notices]

    @property
    def _name(self) -> str:
        return listed((each.table.name for each in self._inputs), 3)

    @cached_property
    def _schema(self) -> RowSchema:
        schema = RowSchema.of(
            self.columns, self.source.ranked, several_inputs=len(self._inputs) > 1
        )
        if self._keeps_digests:
            return schema.with_digests()
        return schema if self.design is None else schema.with_design()

    @property
    def _has_parts(self) -> bool:
        if self.source.ranked or self.source.truth_name is not None:
            return False
        return all(each.table.parts and "zip" not in each.table.form for each in self._inputs)

    def _stream(self, further: list[pl.DataFrame]) -> Iterator[Batch]:
        """Yield the batches of each input. Second and later candidates are appended to `further`."""
        done = 0
        for input_no, each in enumerate(self._inputs):
            start = BatchOffset(input_no, each.table.name, done)
            made: Iterable[pl.DataFrame] = map(each.maker.rows, each.table.every_batch())
            if each.plan.is_ranked:
                folded, lines = fold_candidates(pl.concat(made), each.plan)
                further.append(self._finished_lines(lines, start))
                made = [folded]
            for batch in finish_batches(made, start, self._schema):
                yield batch
                done += len(batch.rows)
                progress.report(f"Reading {start.input_name}: {done:,} rows")

    def _finished_lines(self, lines: pl.DataFrame, start: BatchOffset) -> pl.DataFrame:
        numbered = lines.with_columns(
            row_no=pl.col(QUERY) + start.rows_before + 1,
            input_file=pl.lit(start.input_name),
        )
        return self._schema.with_rank().conform(numbered)


def _in_one_piece(batches: Iterable[Batch]) -> Batch:
    """Concatenate batches a column at a time, so that the table is never in memory twice."""
    columns, review = _chunked_columns(list(batches))
    for at in range(len(columns)):
        columns[at] = columns[at].rechunk()
    pa.default_memory_pool().release_unused()
    return Batch(pl.DataFrame(columns), review)


def _chunked_columns(batches: list[Batch]) -> tuple[list[pl.Series], Review]:
    # A column that is compact in only some batches becomes text again.
    rows = pl.concat((batch.rows for batch in batches), how="vertical_relaxed")
    review = sum((batch.review for batch in batches), Review())
    return rows.get_columns(), review
