"""Read the answers of several geocoders to the same queries, for a comparison.

Each may have its own file. Or they share a wide table, with a line for each query and a pin for
each geocoder, or a long table, with a line for each query and geocoder.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.model import headings
from geoconf.model.cells import as_text
from geoconf.model.fields import COORDINATES, INPUT, TRUE
from geoconf.model.headings import NEUTRAL_WORDS, RESOLVED_WORDS, TRUE_WORDS
from geoconf.model.notice import Count, File, Notice
from geoconf.model.observations import NO_TEXT, PARTNER
from geoconf.model.sampling_design import STRATUM_ROWS
from geoconf.model.spelling import Spellings, keys_of
from geoconf.options import Reading
from geoconf.paths import is_database
from geoconf.reading import dialects
from geoconf.reading.batches import Input
from geoconf.reading.candidates import GEOCODER_NAMES
from geoconf.reading.checks.repeated_queries import QUERY_NAME
from geoconf.reading.checks.swaps_and_copies import count_pairs, pair_notices
from geoconf.reading.columns import default_locales, truth_locale_column
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import Table
from geoconf.reading.joins.gazetteer import Gazetteer, open_gazetteer
from geoconf.reading.joins.truth import Truth, read_truth
from geoconf.reading.planning import plan_input
from geoconf.reading.point_roles import named_point, only_point
from geoconf.reading.points import Point, points_in
from geoconf.reading.rows import Rows

FIELDS = ("row_no", "id", "label", "locale", "outcome", "reason", *COORDINATES)

TRUTH_CURE = (
    "Name the true point with --column true_lat=NAME --column true_lon=NAME, or pass --truth PATH."
)


@dataclass(frozen=True, eq=False)
class Answers:
    """One geocoder's rows, and where they were read from."""

    name: str
    # The file or folder, as the user named it.
    source: str
    # `FIELDS`, `line`, `cluster`, and the `weight` and `is_skipped` of the sampling design, if any.
    # Rows of any geocoder that share a `line`, of the truth file or of a wide table, are one query.
    rows: pl.DataFrame
    paths: Sequence[Path]
    description: str
    notices: Sequence[Notice]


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
        """Open the gazetteer and the truth file, either of which may be None."""
        places = None if gazetteer is None else open_gazetteer(gazetteer, reading)
        true_points = None if truth is None else read_truth(truth, reading)
        return cls(reading, places, true_points, clustered_by)

    def read(self, given: Any, name: str | None, is_alone: bool) -> list[Answers]:
        """Return the answers of each geocoder in a file or frame.

        Only an input that `is_alone` can be a wide table. `name` names the geocoder or, for a
        table that names its own geocoders, the locale.
        """
        table = open_table(given, self._reading)
        if name and not table.paths:
            table = replace(table, name=name)
        readings = wide_readings(table, self._reading, self._truth is not None)
        if is_alone and readings:
            return _in_locale(name, list(self._of_wide(table, readings)))
        opened = self._input(table, self._reading)
        rows = self._rows(opened)
        lines = rows.labelled()
        parts = self._parts(opened, lines)
        if parts:
            return _in_locale(name, self._of_long(opened, rows, parts))
        # A lone input would be called `all`, and only one among several goes by its stem.
        stem, _ = default_locales([table, replace(table, name="", paths=())])
        own_name = name or (stem if table.paths or is_database(given) else "")
        return [self._answers(own_name, opened, rows, lines)]

    @property
    def truth_name(self) -> str | None:
        """The truth file, as messages name it."""
        return self._truth.name if self._truth else None

    def truth_rows(self) -> pl.DataFrame | None:
        """Return the truth file's usable points, each with its `line`, or None if there is no
        file.
        """
        truth = self._truth
        if truth is None:
            return None
        return truth.usable_points().select(
            "id",
            "locale",
            label=NO_TEXT,
            cluster=NO_TEXT,
            true_lat="lat",
            true_lon="lon",
            line=pl.col(PARTNER).cast(pl.Int64),
        )

    def unused_notices(self, answers: Sequence[Answers]) -> list[Notice]:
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
            sentence = replace(opened.plan, name=table.name).describe(f"of each of {names}")
            lines = answers.rows
            if self._truth is None:
                lines = lines.with_columns(line=pl.col("row_no").cast(pl.Int64))
            yield replace(answers, source=table.name, rows=lines, description=sentence)

    def _parts(self, opened: Input, lines: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Split a long table's lines by geocoder. Any other table gives an empty dict."""
        column = opened.plan.roles.get("geocoder")
        if column is None:
            return {}
        parts = by_geocoder(lines, column)
        is_named = "geocoder" in self._reading.columns
        return parts if is_named or share_queries(parts) else {}

    def _of_long(self, opened: Input, rows: Rows, parts: dict[str, pl.DataFrame]) -> list[Answers]:
        notices = []
        if "" in parts:
            notice = Notice(
                "rows_without_geocoder",
                "Left out, with no geocoder named: {rows} of {file}.",
                rows=Count(len(parts[""]), "row"),
                file=File(opened.plan.name),
            )
            notices.append(notice)
        found = []
        for name, lines in parts.items():
            if name:
                plan = replace(opened.plan, name=f"{opened.plan.name} ({name})")
                maker = replace(opened.maker, plan=plan)
                answers = self._answers(name, replace(opened, maker=maker), rows, lines)
                found.append(replace(answers, notices=[*answers.notices, *notices]))
        return found

    def _input(self, table: Table, reading: Reading) -> Input:
        """Plan a table. The truth file's locale outranks a column that may be the geocoder's answer."""
        prefers_truth = "locale" not in reading.columns
        return plan_input(
            table, reading, self._gazetteer, self._truth, prefers_truth_locale=prefers_truth
        )

    def _rows(self, opened: Input) -> Rows:
        """Return the rows. With a truth file they need their digests, which bring `PARTNER` along."""
        return Rows([opened]) if self._truth is None else Rows([opened]).with_digests()

    def _with_truth(self, opened: Input, lines: pl.DataFrame) -> pl.DataFrame:
        """Add each row's `line` in the truth file, its design's fields, and its locale."""
        truth = self._truth
        line = pl.col(PARTNER) if truth else pl.lit(None)
        lines = lines.with_columns(line=line.cast(pl.Int64))
        if truth is None or truth.design is None:
            lines = lines.with_columns(
                weight=pl.lit(None, pl.Float64), is_skipped=pl.lit(None, pl.Boolean)
            )
        elif truth.design.lines[STRATUM_ROWS].is_null().all():
            # Without the sizes of the strata, the design's weights stand for no number of rows.
            lines = lines.with_columns(weight=pl.lit(None, pl.Float64))
        if not (truth and truth.locale):
            return lines
        # Rows outside the truth file tell the size of its locales only if they name the same ones.
        column = opened.plan.roles.get("locale") or truth_locale_column(opened.table)
        own = pl.col(INPUT + column).cast(pl.String) if column else NO_TEXT
        has_line = lines["line"].is_not_null()
        lines = lines.with_columns(locale=pl.when(has_line).then("locale").otherwise(own))
        labelled = keys_of(lines["locale"].filter(has_line).unique())
        others = keys_of(lines["locale"].filter(~has_line).unique())
        return lines if others.is_in(labelled.implode()).any() else lines.filter(has_line)

    def _answers(self, name: str, opened: Input, rows: Rows, lines: pl.DataFrame) -> Answers:
        on_points = pair_notices(count_pairs(lines), opened.plan.name, opened.plan.crs)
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


def wide_readings(
    table: Table, reading: Reading, has_truth_file: bool
) -> list[tuple[str, Reading]]:
    """Return each geocoder's name, and options that read its pin. Empty unless the table is wide."""
    if named_point(table, reading, "resolved"):
        return []
    true = None if has_truth_file else named_point(table, reading, "true")
    points = [point for point in points_in(table) if point != true and _is_a_geocoders(point)]
    if len(points) < 2 or _is_one_geocoders(table, points) or _is_long(table, points):
        return []
    columns = dict(reading.columns)
    if not has_truth_file:
        columns |= _column_flags("true", true or only_point(table, TRUE_WORDS, TRUTH_CURE))
    found = []
    for point in points:
        own = columns | _column_flags("resolved", point)
        found.append((name_of(point), replace(reading, columns=own)))
    return found


def name_of(point: Point) -> str:
    """Name a geocoder after its pin's heading, without the word for the axis.

    >>> [name_of(Point(lat, "")) for lat in ("BingBatch.lat", "lat_census", "here_v7_y")]
    ['BingBatch', 'census', 'here_v7']
    """
    heading = headings.axis_of(point.lat)
    if point.in_one_cell or heading is None:
        return point.lat
    north_words, _ = headings.AXES[heading.family]
    axis = "|".join(north_words)
    for pattern in (rf"[\W_]*({axis})\W*$", rf"^({axis})[\W_]*"):
        name = re.sub(pattern, "", point.lat, flags=re.IGNORECASE)
        if headings.squashed(name) == headings.squashed(heading.rest):
            return name
    return heading.rest


def _is_one_geocoders(table: Table, points: list[Point]) -> bool:
    """Whether these points all belong to one known geocoder's output, which is no wide table."""
    dialect = dialects.recognise(table.columns)
    if dialect is dialects.PLAIN:
        return False
    own_words = set(headings.words(dialect.name))
    return bool(dialect.status) or not any(point.words & own_words for point in points)


def _is_long(table: Table, points: list[Point]) -> bool:
    has_geocoder_column = headings.first_named(table.columns, GEOCODER_NAMES) is not None
    return has_geocoder_column and any(point.words <= RESOLVED_WORDS for point in points)


def _is_a_geocoders(point: Point) -> bool:
    return not point.words & TRUE_WORDS and not point.words <= NEUTRAL_WORDS


def _column_flags(side: str, point: Point) -> dict[str, str]:
    return {f"{side}_lat": point.lat, f"{side}_lon": point.lon}


def by_geocoder(rows: pl.DataFrame, column: str) -> dict[str, pl.DataFrame]:
    """Split lines by geocoder, in order of appearance. Lines that name none go under ""."""
    typed = as_text(rows[INPUT + column])
    names = Spellings().with_commonest(typed).unify(typed, blank="")
    parts = rows.with_columns(geocoder=names).partition_by("geocoder", as_dict=True)
    return {str(name): part for (name,), part in parts.items()}


def share_queries(parts: dict[str, pl.DataFrame]) -> bool:
    """Whether any query has several geocoders' answers. In a cascade, each query has just one."""
    true_point = pl.format("{} {}", *TRUE)
    query = pl.coalesce(QUERY_NAME, true_point)
    queries = pl.concat(part.select(query.drop_nulls().unique()) for part in parts.values())
    return queries.is_duplicated().any()
