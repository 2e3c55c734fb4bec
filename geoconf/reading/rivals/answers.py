"""Each geocoder's answers, from a file of its own or from a table of several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.model.cells import as_text
from geoconf.model.fields import ALL, COORDINATES, INPUT
from geoconf.model.schema import NO_TEXT
from geoconf.model.spelling import keys_of
from geoconf.options import Reading
from geoconf.reading.batches import Input
from geoconf.reading.checks.pairs import count_pairs, pair_notices
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import Table
from geoconf.reading.identity import identified
from geoconf.reading.joins.gazetteer import Gazetteer, open_gazetteer
from geoconf.reading.joins.labels import read_truth
from geoconf.reading.joins.truth import PARTNER, Truth
from geoconf.reading.rivals import long, wide
from geoconf.reading.roles.assignment import assign_roles
from geoconf.reading.roles.locales import default_locales, truth_locale_column
from geoconf.reading.row_maker import RowMaker
from geoconf.reading.rows import Rows
from geoconf.units import counted

FIELDS = ("row_no", "id", "label", "locale", "outcome", "reason", *COORDINATES)


@dataclass(frozen=True, eq=False)
class Answers:
    """What one geocoder said."""

    name: str
    # The file or folder, as the user named it.
    source: str
    # `FIELDS`, `line`, `cluster`, and the `weight` and `is_skipped` of the sampling design, if any.
    # Rows of any geocoder that share a `line`, of the truth file or of a wide table, are one query.
    rows: pl.DataFrame
    paths: Sequence[Path]
    description: str
    notices: Sequence[str]


@dataclass(frozen=True)
class AnswerReader:
    """Reads inputs that share their options, their gazetteer and their truth file."""

    _reading: Reading
    _gazetteer: Gazetteer | None
    _truth: Truth | None
    clustered_by: str | None

    @classmethod
    def open(
        cls, reading: Reading, gazetteer: Any, truth: Any, clustered_by: str | None
    ) -> "AnswerReader":
        """Either of `gazetteer` and `truth` may be None."""
        places = None if gazetteer is None else open_gazetteer(gazetteer, reading)
        true_points = None if truth is None else read_truth(truth, reading)
        return cls(reading, places, true_points, clustered_by)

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
        rows = self._rows(opened)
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

    def truth_rows(self) -> pl.DataFrame | None:
        """The `line` of each true point in the truth file, with the fields that describe its row."""
        truth = self._truth
        if truth is None:
            return None
        points = truth._points.with_columns(id=truth.ids[truth.key])
        usable = points.drop_nulls(["id", "lat", "lon"]).filter(pl.col("problem").is_null())
        return usable.select(
            "id",
            "locale",
            label=NO_TEXT,
            cluster=NO_TEXT,
            true_lat="lat",
            true_lon="lon",
            line=pl.col(PARTNER).cast(pl.Int64),
        )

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
            rows = self._rows(opened)
            answers = self._answers(name, opened, rows, rows.labelled())
            (facts,) = rows.source.inputs
            sentence = replace(facts, name=table.name, resolved=f"of each of {names}").sentence
            lines = answers.rows
            if self._truth is None:
                lines = lines.with_columns(line=pl.col("row_no").cast(pl.Int64))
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

    def _rows(self, opened: Input) -> Rows:
        """Rows know their line of the truth file only with their digests, which are slow to make."""
        return Rows([opened]) if self._truth is None else Rows([opened]).with_digests()

    def _with_truth(self, opened: Input, lines: pl.DataFrame) -> pl.DataFrame:
        """Adds each row's `line` of the truth file, and blanks for the sampling design if there is none."""
        truth = self._truth
        line = pl.col(PARTNER) if truth else pl.lit(None)
        lines = lines.with_columns(line=line.cast(pl.Int64))
        if truth is None or truth.design is None:
            lines = lines.with_columns(
                weight=pl.lit(None, pl.Float64), is_skipped=pl.lit(None, pl.Boolean)
            )
        if not (truth and truth.locale):
            return lines
        # Rows outside the truth file tell the size of its locales only if they name the same ones.
        column = opened.maker.assignment.roles.get("locale") or truth_locale_column(opened.table)
        own = pl.col(INPUT + column).cast(pl.String) if column else NO_TEXT
        has_line = lines["line"].is_not_null()
        lines = lines.with_columns(locale=pl.when(has_line).then("locale").otherwise(own))
        labelled = keys_of(lines["locale"].filter(has_line).unique())
        others = keys_of(lines["locale"].filter(~has_line).unique())
        return lines if others.is_in(labelled.implode()).any() else lines.filter(has_line)

    def _answers(self, name: str, opened: Input, rows: Rows, lines: pl.DataFrame) -> Answers:
        maker = opened.maker
        on_points = pair_notices(count_pairs(lines), maker.name, maker.crs)
        column = f"{INPUT}{self.clustered_by}"
        cluster = (
            as_text(lines[column]) if self.clustered_by and column in lines.columns else NO_TEXT
        )
        lines = self._with_truth(opened, lines.with_columns(cluster=cluster))
        kept = lines.select(*FIELDS, "line", "cluster", "weight", "is_skipped")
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
