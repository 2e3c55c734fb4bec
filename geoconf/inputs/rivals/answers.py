"""Each geocoder's answers, from a file of its own or from a table of several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.inputs.batches import Input
from geoconf.inputs.checks.pairs import count_pairs, pair_notices
from geoconf.inputs.containers.opening import open_table
from geoconf.inputs.containers.table import Table
from geoconf.inputs.identity import identified
from geoconf.inputs.joins.gazetteer import Gazetteer, open_gazetteer
from geoconf.inputs.joins.labels import read_truth
from geoconf.inputs.joins.truth import PARTNER, Truth
from geoconf.inputs.rivals import long, wide
from geoconf.inputs.roles.assignment import assign_roles
from geoconf.inputs.roles.locales import default_locales, truth_locale_column
from geoconf.inputs.row_maker import RowMaker
from geoconf.inputs.rows import Rows
from geoconf.options import Reading
from geoconf.table.fields import ALL, COORDINATES, INPUT
from geoconf.units import counted

FIELDS = ("row_no", "id", "label", "locale", "reason", *COORDINATES)


@dataclass(frozen=True, eq=False)
class Answers:
    """What one geocoder said."""

    name: str
    # The file or folder, as the user named it.
    source: str
    # `FIELDS`, `outcome`, `is_copy`, `line`, and `own_locale`, which the truth file has no say in.
    # Rows of any geocoder that share a `line`, of the truth file or of a wide table, are one query.
    rows: pl.DataFrame
    paths: Sequence[Path]
    description: str
    notices: Sequence[str] = ()
    model_version: str | None = None


@dataclass(frozen=True)
class AnswerReader:
    """Reads inputs that share their options, their gazetteer and their truth file."""

    _reading: Reading
    _gazetteer: Gazetteer | None
    _truth: Truth | None

    @classmethod
    def open(cls, reading: Reading, gazetteer: Any, truth: Any) -> "AnswerReader":
        """Either of `gazetteer` and `truth` may be None."""
        places = None if gazetteer is None else open_gazetteer(gazetteer, reading)
        true_points = None if truth is None else read_truth(truth, reading)
        return cls(reading, places, true_points)

    def read(self, given: Any, name: str | None, is_alone: bool) -> list[Answers]:
        """The geocoders in a file or frame. Only an input that `is_alone` can be a wide table.

        `name` is the geocoder's or, for a table that names its own geocoders, the locale.
        """
        table = open_table(given, self._reading)
        if name and not table.paths:
            table = replace(table, name=name)
        readings = wide.readings(table, self._reading, self._truth is not None)
        if is_alone and readings:
            return _in_locale(name, list(self._of_wide(table, readings)))
        opened = self._input(table, self._reading)
        rows = Rows([opened]).with_digests()
        lines = rows.labelled()
        parts = self._parts(opened, lines)
        if parts:
            return _in_locale(name, self._of_long(opened, rows, parts))
        # A lone input would be called `all`, and only one among several goes by its stem.
        stem, _ = default_locales([table, replace(table, paths=())])
        own_name = name or (stem if table.paths else "")
        return [self._answers(own_name, opened, rows, lines)]

    @property
    def truth_name(self) -> str | None:
        """The truth file, as messages name it."""
        return self._truth.name if self._truth else None

    @property
    def strata(self) -> pl.DataFrame | None:
        """What a sheet of `sample` says of each `line`."""
        return self._truth.strata if self._truth else None

    def unused_notices(self, answers: Sequence[Answers]) -> list[str]:
        """Say which rows of the truth file no geocoder was asked about."""
        if self._truth is None:
            return []
        lines = pl.concat(each.rows["line"] for each in answers)
        return self._truth.unused_notices(lines.drop_nulls().to_numpy())

    def _of_wide(self, table: Table, readings: list[tuple[str, Reading]]) -> Iterator[Answers]:
        names = ", ".join(name for name, _ in readings)
        for name, reading in readings:
            opened = self._input(replace(table, name=f"{table.name} ({name})"), reading)
            rows = Rows([opened]).with_digests()
            answers = self._answers(name, opened, rows, rows.labelled())
            (facts,) = rows.source.inputs
            sentence = replace(facts, name=table.name, resolved=f"of each of {names}").sentence
            lines = answers.rows
            if self._truth is None:
                lines = lines.with_columns(line="row_no")
            yield replace(answers, source=table.name, rows=lines, description=sentence)

    def _parts(self, opened: Input, lines: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Empty unless the table is long."""
        column = opened.maker.assignment.roles.get("geocoder")
        if column is None:
            return {}
        parts = long.by_geocoder(lines, column)
        is_named = "geocoder" in self._reading.columns
        return parts if is_named or long.share_queries(parts) else {}

    def _of_long(self, opened: Input, rows: Rows, parts: dict[str, pl.DataFrame]) -> list[Answers]:
        notices = []
        if "" in parts:
            nameless = counted(len(parts[""]))
            notices.append(f"Left out, with no geocoder named: {nameless} of {opened.table.name}.")
        found = []
        for name, lines in parts.items():
            if name:
                maker = replace(opened.maker, name=f"{opened.table.name} ({name})")
                answers = self._answers(name, replace(opened, maker=maker), rows, lines)
                found.append(replace(answers, notices=[*answers.notices, *notices]))
        return found

    def _input(self, table: Table, reading: Reading) -> Input:
        """The truth file's locale outranks a column that may be the geocoder's answer."""
        truth = self._truth
        is_locale_in_truth = bool(truth and truth.locale) and "locale" not in reading.columns
        assignment = assign_roles(
            table,
            reading,
            has_gazetteer=self._gazetteer is not None,
            has_truth_file=truth is not None,
            has_named_locale=is_locale_in_truth,
        )
        has_locale = is_locale_in_truth or "locale" in assignment.roles
        locale = None if has_locale else ALL
        maker = RowMaker(table.name, table.columns, assignment, locale, self._gazetteer, truth)
        return identified(table, maker, reading)

    def _own_locale(self, opened: Input) -> pl.Expr:
        """The locale that the input itself gives each row, labelled or not."""
        if not (self._truth and self._truth.locale):
            return pl.col("locale")
        roles = opened.maker.assignment.roles
        column = roles.get("locale") or truth_locale_column(opened.table)
        return pl.col(INPUT + column).cast(pl.String) if column else pl.lit(ALL)

    def _answers(self, name: str, opened: Input, rows: Rows, lines: pl.DataFrame) -> Answers:
        maker = opened.maker
        on_points = pair_notices(count_pairs(lines), maker.name, maker.crs)
        contents = pl.struct(*COORDINATES, pl.selectors.starts_with(INPUT))
        kept = lines.select(
            *FIELDS,
            pl.col("outcome").cast(pl.String),
            own_locale=self._own_locale(opened),
            is_copy=~contents.is_first_distinct(),
            line=pl.col(PARTNER).cast(pl.Int64),
        )
        return Answers(
            name=name,
            source=opened.table.name,
            rows=kept,
            paths=rows.source.paths,
            description=rows.descriptions[0],
            notices=on_points + opened.truth_notices(),
        )


def _in_locale(locale: str | None, answers: list[Answers]) -> list[Answers]:
    if not locale:
        return answers
    return [replace(each, rows=each.rows.with_columns(locale=pl.lit(locale))) for each in answers]
