"""`read`: any number of inputs as one sequence of rows."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.inputs.checks.review import Review
from geoconf.inputs.containers.opening import open_table
from geoconf.inputs.containers.table import QUERY, Table
from geoconf.inputs.interpret import Interpreter
from geoconf.inputs.joins import candidates
from geoconf.inputs.joins.gazetteer import Gazetteer, open_gazetteer
from geoconf.inputs.joins.truth import Truth
from geoconf.inputs.roles.gathering import gather_columns
from geoconf.inputs.roles.layout import find_layout
from geoconf.inputs.shaper import Shaper
from geoconf.options import Reading
from geoconf.table.fields import ALL, TRUE, UNKNOWN
from geoconf.table.schema import RANK
from geoconf.table.spelling import Spellings


def read(
    *inputs: Any,
    gazetteer: Any = None,
    truth: Any = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    crs: Any = None,
    encoding: str | None = None,
) -> "Rows":
    """Read geocoder output from paths or DataFrames.

    `"FR=fr.json"` or `{"FR": frame}` names an input's locale. `columns` maps roles to column names.
    """
    reading = Reading(dict(columns or {}), sheet, layer, None if crs is None else str(crs), encoding)
    named = list(_with_locales(inputs))
    if not named:
        raise GeoconfError("There is nothing to read. Give a path or a DataFrame.")
    tables = [open_table(given, reading) for _, given in named]
    paths = [table.paths[-1].resolve() for table in tables if table.paths]
    if twice := {path for path in paths if paths.count(path) > 1}:
        raise GeoconfError(f"{listed(twice)} is given twice, which would count each row twice. Give it once.")
    places = None if gazetteer is None else open_gazetteer(gazetteer, reading)
    true_points = None if truth is None else Truth(truth, reading)
    locales = [locale for locale, _ in named]
    defaults = _default_locales(tables)
    rows = Rows([_input(*each, reading, places, true_points) for each in zip(tables, locales, defaults, strict=True)])
    if not rows.streams:
        _ = rows.whole  # small input is checked at once
    return rows


def as_rows(given: Any) -> "Rows":
    return given if isinstance(given, Rows) else read(given)


@dataclass(frozen=True)
class Input:
    table: Table
    interpreter: Interpreter

    @property
    def ranked(self) -> bool:
        return QUERY in self.table.sample.columns or "rank" in self.interpreter.layout.roles


@dataclass(frozen=True)
class Whole:
    rows: pl.DataFrame
    # The second and later candidates, with the `row_no` they belong to.
    further: pl.DataFrame | None


class Rows:
    """Rows from `read`. Large CSV and Parquet files stay on disk until they are needed."""

    def __init__(self, inputs: list[Input]) -> None:
        self.inputs = inputs
        self.name = listed((each.table.name for each in inputs), 3)
        # For files that are sent on, where a path would say more than it should.
        self.title = Path(inputs[0].table.name).name + f" and {len(inputs) - 1} more" * (len(inputs) > 1)
        schemas = [each.interpreter.rows(each.table.sample.clear()).schema for each in inputs]
        self.columns = gather_columns(schemas, [each.interpreter.layout for each in inputs], self.name)
        own = {name for each in inputs for name in each.table.columns}
        self.gazetteer_columns = set(self.columns.types) - own if inputs[0].interpreter.gazetteer else set()
        self.ranked = any(each.ranked for each in inputs)
        self.streams = any(each.table.streams for each in inputs) and not self.ranked
        self.shaper = Shaper.of(self.columns, self.ranked, several_inputs=len(inputs) > 1)
        self.notices: list[str] = []

    def __len__(self) -> int:
        return len(self.whole.rows)

    def __repr__(self) -> str:
        return f"<geoconf.Rows from {self.name}>"

    @property
    def descriptions(self) -> list[str]:
        """How each input is read, in a line."""
        return [f"Read {each.table.name} as {each.table.form}{each.interpreter}." for each in self.inputs]

    @property
    def paths(self) -> list[Path]:
        """Every file that was read, so that none is ever written over."""
        first = self.inputs[0].interpreter
        sources = [*(each.table for each in self.inputs), first.gazetteer, first.truth]
        return [path for source in sources if source for path in source.paths]

    @cached_property
    def whole(self) -> Whole:
        further: list[pl.DataFrame] = []
        rows = _in_one_piece(pl.concat(self._stream(further)).get_columns())
        rows = rows.with_columns(self.spellings().unify(rows["locale"], UNKNOWN))
        return Whole(rows, pl.concat(further) if further else None)

    def labelled(self) -> pl.DataFrame:
        """All the rows, if any has a true point."""
        table = self.whole.rows
        if table[TRUE.lat].count():
            return table
        spare = [point.flags("true") for each in self.inputs for point in each.interpreter.layout.spare]
        naming = " or ".join(spare) or "--column true_lat=NAME --column true_lon=NAME"
        raise GeoconfError(
            f"{self.name} has no true points, so no error can be measured. Pass a file of them with --truth PATH "
            f"(joined by id), or name their columns with {naming}. To put saved radii on rows that have no truth, "
            "use `geoconf apply`."
        )

    def spellings(self, known: Iterable[str] = ()) -> Spellings:
        named = [each.interpreter.locale for each in self.inputs if each.interpreter.locale]
        return Spellings([*named, *known], capital_codes=True)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Every row once. Locales may still need `spellings`."""
        return self._stream([]) if self.streams and "whole" not in vars(self) else iter([self.whole.rows])

    def _stream(self, further: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        done, reviews = 0, []
        for each in self.inputs:
            reviews.append(Review())
            batches: Iterable[pl.DataFrame] = map(each.interpreter.rows, each.table.every_batch())
            if each.ranked:
                folded, lines = candidates.fold(pl.concat(batches), each.table.name)
                lines = lines.with_columns(row_no=pl.col(QUERY) + done + 1, input_file=pl.lit(each.table.name))
                further.append(self.shaper.shaped(lines, **{RANK: pl.Int64}))
                batches = [folded]
            for batch in batches:
                yield self.shaper.finished(batch, done, each.table.name, reviews[-1])
                done += len(batch)
                progress.report(f"Reading {each.table.name}: {done:,} rows")
        self.conclude(reviews)

    def conclude(self, reviews: list[Review]) -> None:
        notices = [
            notice
            for each, review in zip(self.inputs, reviews, strict=True)
            for notice in review.conclude(each.interpreter)
        ]
        if truth := self.inputs[0].interpreter.truth:
            notices += truth.report_unused(np.concatenate([review.partners for review in reviews]))
        self.notices = notices + self.columns.notices


def _in_one_piece(columns: list[pl.Series]) -> pl.DataFrame:
    """A column at a time, so that the table is never in memory twice."""
    for at in range(len(columns)):
        columns[at] = columns[at].rechunk()
    pa.default_memory_pool().release_unused()
    return pl.DataFrame(columns)


def _with_locales(inputs: Iterable[Any]) -> Iterator[tuple[str | None, Any]]:
    for given in inputs:
        if isinstance(given, Mapping):
            yield from given.items()
        elif isinstance(given, list | tuple):
            yield from _with_locales(given)
        elif isinstance(given, str) and "=" in given and not Path(given).exists():
            locale, _, path = given.partition("=")
            is_folder = os.sep in locale and not Path(path).exists()
            yield (None, given) if is_folder else (locale.strip() or None, path)
        else:
            yield None, given


def _default_locales(tables: list[Table]) -> list[str]:
    """For inputs that name no locale: `all` for one, and for several their stems, or paths if those clash."""
    if len(tables) == 1:
        return [ALL]
    stems = [Path(Path(table.name).name.removesuffix(".gz")).stem if table.paths else ALL for table in tables]
    return [stem if stems.count(stem) == 1 or stem == ALL else t.name for stem, t in zip(stems, tables, strict=True)]


def _input(
    table: Table,
    locale: str | None,
    default: str,
    reading: Reading,
    gazetteer: Gazetteer | None,
    truth: Truth | None,
) -> Input:
    layout = find_layout(table, reading, gazetteer is not None, truth is not None)
    if truth and "id" not in layout.roles:
        raise GeoconfError(
            f"{table.name} has no id column to join {truth.name} on. Name it with --column id=NAME. "
            f"It has: {listed(table.columns, 40)}."
        )
    if locale:
        layout.roles.pop("locale", None)
    elif "locale" not in layout.roles and not (truth and truth.locale):
        locale = default
    return Input(table, Interpreter(table.name, table.columns, layout, locale, gazetteer, truth))
