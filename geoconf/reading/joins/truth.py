"""Truth files: true points that are kept apart from the input, and joined to it.

One ordinary file is joined by id (`Truth`). The sheets of `geoconf sample`, and any list of
several files, are joined by digest (`DigestTruth`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf.arrays import Ints
from geoconf.errors import GeoconfError, listed
from geoconf.model import headings
from geoconf.model.cells import as_key, as_text, repeated
from geoconf.model.fields import INPUT, SAMPLE_ID, TRUE
from geoconf.model.notice import Count, File, Notice, Quote
from geoconf.model.observations import NO_TEXT, PARTNER
from geoconf.model.sampling_design import NOT_FOUND, SamplingDesign, draws_of_sheet
from geoconf.options import Reading
from geoconf.reading import digests
from geoconf.reading.checks.datum_columns import refuse_other_datums
from geoconf.reading.checks.repeated_queries import REPEATED_IDS_CURE
from geoconf.reading.columns import truth_locale_column
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import Table
from geoconf.reading.joins.ids import Keys, numbered_truth, truth_id_columns
from geoconf.reading.joins.sample_sheet import (
    loss_notices,
    records_a_draw,
    sheet_fields,
    with_added_lines_merged,
    with_pairs_split,
)
from geoconf.reading.plan import ReadPlan
from geoconf.reading.point_roles import named_point, only_point
from geoconf.reading.points import Point, points_in, points_of, refuse_misread_point, shape_notices
from geoconf.units import counted

CURE = "Name the true point with --column true_lat=NAME --column true_lon=NAME."

IS_GIVEN = pl.col("absence").is_null()
IS_LABELLED = IS_GIVEN & pl.col("problem").is_null()

# About 11 m: two points for one row may differ by rounding.
SAME_DEGREES = 1e-4

# `sample` writes each sheet in both formats, under one name.
TWIN_SUFFIXES = {".csv": ".gpkg", ".gpkg": ".csv"}


@dataclass(frozen=True, eq=False)
class Truth:
    """A truth file, read whole, to be joined by its column `key`."""

    name: str
    paths: tuple[Path, ...]
    point: Point
    locale: str | None
    key: str
    # The cells of each column that could be the key.
    ids: pl.DataFrame
    _points: pl.DataFrame
    notices: list[Notice]
    # What sheets of `sample` say of the draw, as `SamplingDesign.of` takes it. None for other files.
    draws: pl.DataFrame | None

    @classmethod
    def of_table(cls, table: Table, reading: Reading, is_drawn: bool = False) -> Self:
        """Read a truth table, keyed by its likeliest id column.

        A sheet that `is_drawn` by `sample` may have no point filled in yet.
        """
        table = numbered_truth(table, reading)
        id_columns = truth_id_columns(table, reading)
        locale = truth_locale_column(table)
        point = named_point(table, reading, "true") or only_point(table, headings.TRUE_WORDS, CURE)
        refuse_other_datums(table, [point], reading.crs)
        point = point.with_crs(table, reading.crs)

        is_sheet = is_drawn or records_a_draw(table)
        ids, batches, fields = [], [], []
        for batch in table.every_batch():
            ids.append(pl.DataFrame({name: as_key(batch[INPUT + name]) for name in id_columns}))
            locales = as_text(batch[INPUT + locale]) if locale else NO_TEXT
            read = points_of(with_pairs_split(batch, point), point)
            batches.append(read.with_columns(locale=locales))
            if is_sheet:
                fields.append(sheet_fields(batch, table))
        points = pl.concat(batches).with_row_index(PARTNER)
        refuse_misread_point(points, point, table.name)
        if points["absence"].null_count() or not is_drawn:
            _refuse_unreadable(points, point, table.name)
        points = points.with_columns(problem="in the truth file, " + pl.col("problem"))
        draws = None
        if is_sheet:
            keys = digests.of_ids(pl.concat(ids)[id_columns[0]])
            points, draws = _with_draws(points, pl.concat(fields).with_columns(id=keys))
        return cls(
            name=table.name,
            paths=table.paths,
            point=point,
            locale=locale,
            key=id_columns[0],
            ids=pl.concat(ids),
            _points=points,
            notices=shape_notices(table, point),
            draws=draws,
        )

    @cached_property
    def design(self) -> SamplingDesign | None:
        """The sampling design, if any lines come from a sheet of `sample`, and otherwise None."""
        if self.draws is None:
            return None
        lines = self._points.select(
            "locale", is_labelled=IS_LABELLED, is_unreadable=IS_GIVEN & ~IS_LABELLED
        )
        return SamplingDesign.of(lines, self.draws)

    def refuse_duplicates(self) -> None:
        """Refuse the file if any key occurs twice."""
        _refuse_duplicates(self.name, repeated(self._keys.drop_nulls()), "Keep one point for each.")

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Look up each row's true point. Returns what `Point.read` does, with `locale` and
        `PARTNER`.
        """
        keys = self._index.find(as_key(rows["id"])).to_frame()
        return keys.join(self._points_by_key, on="key", how="left", maintain_order="left")

    def join_notices(
        self, plan: ReadPlan, partners: Ints, n_unmatched: int, examples: list[str]
    ) -> list[Notice]:
        """Return a notice of the input's rows that found no true point.

        `partners` are the positions of the true points that its rows took, and `examples` are the
        first unmatched ids. The join is refused if ids repeat, or if none matched.
        """
        name = plan.name
        # A table of several geocoders has a line for each id and geocoder.
        if "geocoder" not in plan.roles:
            _refuse_duplicates(name, self._keys.filter(self._uses(partners) > 1), REPEATED_IDS_CURE)
        if not n_unmatched:
            return []
        if not len(partners):
            raise GeoconfError(
                f"No id of {name} ({listed(examples, 3)}) is among those of {self.name} "
                f"({listed(self._keys.drop_nulls().head(3))}). Name the columns to join on with "
                f"--column id=NAME --column truth_id=NAME. The input has: {listed(plan.columns, 20)}. "
                f"The truth file could be joined by: {listed(self.ids.columns, 20)}."
            )
        notice = Notice(
            "rows_without_truth",
            "No true point is in {truth} for {rows} of {file}: ids {ids}.",
            rows=Count(n_unmatched, "row"),
            file=File(name),
            truth=self._file,
            ids=Quote(listed(examples[:5])),
        )
        return [notice]

    def unused_notices(self, partners: Ints) -> list[Notice]:
        """Return notices of the lines that no row took. `partners` are those that were taken."""
        notices = []
        unused = self._keys.filter(self._uses(partners) == 0).drop_nulls()
        if len(unused):
            notice = Notice(
                "unused_truth",
                "{rows} of {truth} found no partner in the input: ids {ids}.",
                rows=Count(len(unused), "row"),
                truth=self._file,
                ids=Quote(listed(unused.head(5))),
            )
            notices.append(notice)
        n_blank_ids = self._keys.null_count()
        if n_blank_ids:
            notice = Notice(
                "truth_without_id",
                "{rows} of {truth} had no id to join on.",
                rows=Count(n_blank_ids, "row"),
                truth=self._file,
            )
            notices.append(notice)
        return notices

    def usable_points(self) -> pl.DataFrame:
        """Return the `id`, `locale`, `lat`, `lon` and `PARTNER` of each line with an id and a sound point."""
        points = self._points.with_columns(id=self._keys)
        usable = points.drop_nulls(["id", "lat", "lon"]).filter(pl.col("problem").is_null())
        return usable.select("id", "locale", "lat", "lon", PARTNER)

    @property
    def _file(self) -> File:
        return File(self.name, "the truth file")

    @property
    def _keys(self) -> pl.Series:
        return self.ids[self.key]

    @cached_property
    def _index(self) -> Keys:
        return Keys(self._keys)

    @cached_property
    def _points_by_key(self) -> pl.DataFrame:
        # A key that is only being tried may repeat, and then names no point.
        return self._points.with_columns(key=self._keys).unique("key", keep="none")

    def _uses(self, partners: Ints) -> Ints:
        return np.bincount(partners, minlength=len(self._points))


def _with_draws(points: pl.DataFrame, fields: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return a sheet's points and its draws. A line marked `not_found` loses any point that it
    has.
    """
    not_found = fields[NOT_FOUND]
    lines = fields.hstack(points.select("locale", line=PARTNER, is_tried=IS_GIVEN | not_found))
    points = points.with_columns(
        pl.when(~not_found).then(pl.col("lat", "lon", "problem")),
        absence=pl.when(not_found).then(pl.lit(NOT_FOUND)).otherwise("absence"),
    )
    return points, draws_of_sheet(with_added_lines_merged(lines))


def _refuse_unreadable(points: pl.DataFrame, point: Point, name: str) -> None:
    n_given = points["absence"].null_count()
    problems = points["problem"].drop_nulls()
    if not n_given:
        raise GeoconfError(f"{name} has no true point in {point}. {CURE}")
    if len(problems) * 2 > n_given:
        raise GeoconfError(
            f"{name}: the true point cannot be read in {len(problems):,} of {counted(n_given)}. "
            f"In the first, {problems[0]}. {CURE}"
        )


def _refuse_duplicates(name: str, ids: pl.Series, cure: str) -> None:
    if len(ids):
        raise GeoconfError(
            f"{name} has duplicate ids, so true points cannot be joined: {listed(ids, 5)}. {cure}"
        )


@dataclass(frozen=True, eq=False)
class DigestTruth(Truth):
    """Truth that is joined by digest, with one line for each row that was drawn or labelled."""

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Look up each row's true point by the first of its digests that names a line."""
        known = self._points["digest"].implode()
        named = [pl.when(pl.col(name).is_in(known)).then(name) for name in digests.BY_PRECEDENCE]
        asked = rows.select(digest=pl.coalesce(named))
        return asked.join(self._points, on="digest", how="left", maintain_order="left")

    def join_notices(
        self, plan: ReadPlan, partners: Ints, n_unmatched: int, examples: list[str]
    ) -> list[Notice]:
        """Return no notice: most rows are never drawn, and a row's copies may share its label."""
        return []

    def refuse_shared(self, owners: pl.DataFrame) -> None:
        """Refuse a label that went by its id to several rows, unless they are copies of each other.

        `owners` has each joined row's `PARTNER`, and the digests of its content and id.
        """
        by_id = owners.filter(
            owners[digests.ID_DIGEST] == self._points["digest"].gather(owners[PARTNER])
        )
        shared = repeated(by_id.unique()[PARTNER]).sort()
        if len(shared):
            raise GeoconfError(
                f"Different rows of the input share an id that {self.name} labels: "
                f"{listed(self._keys.gather(shared), 5)}. Give only the input that the rows were "
                "drawn from, or give each row its own id."
            )

    def unused_notices(self, partners: Ints) -> list[Notice]:
        """Return notices of the lines that no row took, and refuse the file if that is all of
        them.
        """
        if not len(partners):
            raise GeoconfError(
                f"No line of {self.name} names a row of the input. Give the input that the rows were "
                "drawn from, with the same queries, pins and --column flags, or name the columns to "
                "join on with --column id=NAME --column truth_id=NAME."
            )
        notices = super().unused_notices(partners)
        is_unused = pl.Series(self._uses(partners) == 0)
        if self._points.filter(is_unused, "is_drawn")["digest"].count():
            notice = Notice(
                "drawn_rows_missing",
                "The input lacks some drawn rows. If they have changed since the draw, those that "
                "are left are no random sample: audit the input that they were drawn from.",
            )
            notices.append(notice)
        return notices


def read_truth(given: Any, reading: Reading) -> Truth:
    """Read the truth from a path or a frame, or from a list of them."""
    files = given if isinstance(given, list | tuple) else [given]
    if not files:
        raise GeoconfError("The list of truth files is empty. Name one, or leave `truth` out.")
    tables = [open_table(each, reading.for_side_file()) for each in files]
    if len(tables) == 1 and not _drawn_key(tables[0], reading):
        return Truth.of_table(tables[0], _at_placed_points(tables[0], reading))
    return _read_by_digest(tables, reading)


def _at_placed_points(table: Table, reading: Reading) -> Reading:
    """For a sheet that was labelled by clicks, read its geometry and not its blank fields."""
    if not records_a_draw(table) or _names_true_point(reading):
        return reading
    for point in points_in(table):
        if point.is_geometry_of(table) and table.sample[INPUT + point.lat].count():
            return replace(
                reading, columns={**reading.columns, **dict(zip(TRUE, point.columns, strict=True))}
            )
    return reading


def _names_true_point(reading: Reading) -> bool:
    return any(role.startswith("true_") for role in reading.columns)


def _drawn_key(table: Table, reading: Reading) -> str | None:
    """Return the column of digests that `sample` wrote, unless the user joins by another."""
    if reading.columns.get("truth_id", SAMPLE_ID) != SAMPLE_ID:
        return None
    for name in headings.all_named(table.columns, [SAMPLE_ID, "id"]):
        if digests.parsed(table.sample[INPUT + name]).count():
            return name
    return None


def _read_by_digest(tables: Sequence[Table], reading: Reading) -> DigestTruth:
    truths, lines, draws, notices = [], [], [], []
    for table in tables:
        key = _drawn_key(table, reading)
        found = _truths_in(table, reading, key)
        if key:
            notices += loss_notices(table)
        if key and not _hold_points(found):
            _refuse_labelled_twin(table, tables, reading)
        for truth in found:
            truths.append(truth)
            lines.append(_lines_of(truth, key))
            if truth.draws is not None:
                digest = lines[-1]["digest"].gather(truth.draws["line"])
                draws.append(truth.draws.drop("line").with_columns(digest))
    name = listed((table.name for table in tables), 3)
    points = _one_for_each_row(pl.concat(lines, how="diagonal"), name)
    positions = points.select("digest").with_row_index("line")
    first = truths[0]
    return DigestTruth(
        name=name,
        paths=tuple(path for table in tables for path in table.paths),
        point=first.point,
        locale=None,
        key=first.key,
        ids=points.select(pl.col("id").alias(first.key)),
        _points=points.with_row_index(PARTNER),
        notices=notices + [notice for truth in truths for notice in truth.notices],
        draws=pl.concat(draws).join(positions, "digest") if draws else None,
    )


def _truths_in(table: Table, reading: Reading, drawn_key: str | None) -> list[Truth]:
    """Read a table once for each place that may hold its labels: a sheet's geometry and its
    fields.
    """
    if drawn_key is None:
        return [Truth.of_table(table, reading)]
    points = points_in(table)
    typed = [point for point in points if point.columns == tuple(TRUE)]
    placed = [point for point in points if point.is_geometry_of(table)]
    found = [
        Truth.of_table(table, _with_true_point(reading, point.columns), is_drawn=True)
        for point in placed + typed
    ]
    if _names_true_point(reading) or not found:
        return [Truth.of_table(table, reading, is_drawn=True)]
    return found


def _hold_points(truths: Sequence[Truth]) -> bool:
    return any(truth._points["absence"].null_count() for truth in truths)


def _refuse_labelled_twin(blank: Table, given: Sequence[Table], reading: Reading) -> None:
    """Refuse a blank sheet if its labels are in the other format, and that file was not given."""
    given_paths = {path.resolve() for table in given for path in table.paths}
    for path in blank.paths:
        twin = path.with_suffix(TWIN_SUFFIXES.get(path.suffix, path.suffix))
        if twin.resolve() in given_paths or not twin.is_file():
            continue
        try:
            table = open_table(twin, reading.for_side_file())
            key = _drawn_key(table, reading)
            is_labelled = key is not None and _hold_points(_truths_in(table, reading, key))
        except GeoconfError:
            # The user did not ask for this file, so its faults must not stop the run.
            continue
        if is_labelled:
            shown = Path(blank.name).with_name(twin.name)
            raise GeoconfError(
                f"{blank.name} is still blank, but {twin.name} beside it holds labels. "
                f"Give that file in its place: --truth {shown}"
            )


def _with_true_point(reading: Reading, columns: tuple[str, str]) -> Reading:
    return replace(reading, columns=dict(zip(TRUE, columns, strict=True)))


def _lines_of(truth: Truth, drawn_key: str | None) -> pl.DataFrame:
    ids = truth.ids[truth.key]
    digest = digests.of_ids(ids)
    if drawn_key:
        drawn_ids = truth.ids[drawn_key]
        digest = _drawn_digests(digest, digests.parsed(drawn_ids).fill_null(digests.parsed(ids)))
        ids = ids.fill_null(drawn_ids)
    lines = truth._points.drop(PARTNER)
    return lines.with_columns(id=ids, digest=digest, is_drawn=drawn_key is not None)


def _drawn_digests(of_ids: pl.Series, written: pl.Series) -> pl.Series:
    """Return each line's digest. One that has only an id takes that of the one drawn row with it."""
    drawn = pl.col("written").drop_nulls()
    namesake = pl.when(pl.col("id").is_not_null(), drawn.n_unique() == 1).then(drawn.first())
    lines = pl.DataFrame({"id": of_ids, "written": written})
    return lines.select(pl.coalesce("written", namesake.over("id"), "id")).to_series()


def _one_for_each_row(lines: pl.DataFrame, name: str) -> pl.DataFrame:
    """Keep one line for each digest, a labelled one if there is any.

    Lines with a point but no digest are kept too, so that they can be reported.
    """
    named = lines.drop_nulls("digest")
    _refuse_rival_points(named.filter(IS_LABELLED), name)
    named = named.with_columns(
        pl.col("is_drawn").any().over("digest"),
        pl.col("locale").fill_null(pl.col("locale").drop_nulls().first().over("digest")),
    )
    best_first = named.sort(IS_LABELLED, IS_GIVEN, descending=True, maintain_order=True)
    best = best_first.unique("digest", keep="first", maintain_order=True)
    nameless = lines.filter(pl.col("digest").is_null(), IS_GIVEN)
    return pl.concat([best, nameless])


def _refuse_rival_points(labelled: pl.DataFrame, name: str) -> None:
    axes = pl.col("lat", "lon")
    spread = (axes.max() - axes.min()).over("digest")
    rivals = labelled.filter(pl.any_horizontal(spread > SAME_DEGREES))
    if len(rivals):
        ids = rivals["id"].unique(maintain_order=True)
        raise GeoconfError(
            f"{name}: some rows have two different true points, on two lines or as both a geometry "
            f"and true_lat, true_lon: ids {listed(ids, 5)}. Keep one point for each."
        )
