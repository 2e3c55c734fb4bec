"""A batch of one input as rows: each placed, abstained or invalid, with the reason."""

from dataclasses import dataclass

import polars as pl

from geoconf.model.cells import as_key, as_text
from geoconf.model.fields import INPUT, RESOLVED, TRUE, Outcome, PointColumns, Split
from geoconf.model.headings import squashed
from geoconf.model.numbers import numbers
from geoconf.model.schema import NO_TEXT, RANK, ROW_TYPES, is_placed, is_readable
from geoconf.reading import digests
from geoconf.reading.checks.countries import refuse_returned_country
from geoconf.reading.checks.notes import note_problems
from geoconf.reading.checks.ranges import refuse_misread_point
from geoconf.reading.containers.table import PROBLEM, QUERY
from geoconf.reading.joins.gazetteer import Gazetteer
from geoconf.reading.joins.truth import PARTNER, Truth
from geoconf.reading.roles.assignment import Assignment
from geoconf.reading.roles.complaints import complaints
from geoconf.reading.roles.points import Point, no_points
from geoconf.reading.roles.status import reply_of

SPLIT_NAMES = {
    "calibration": Split.CALIBRATION.value,
    "cal": Split.CALIBRATION.value,
    "test": Split.TEST.value,
}


@dataclass(frozen=True)
class RowMaker:
    """All that it takes to make rows of one input's cells. It can be pickled."""

    name: str
    columns: list[str]
    assignment: Assignment
    # Named by the user or by the file; it overrides any column.
    locale: str | None
    gazetteer: Gazetteer | None
    truth: Truth | None
    # Whether each row gets the digests that name it in a sample.
    with_digests: bool = False

    def rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch with geoconf's own columns added."""
        rows = self._with_names(batch)
        if self.with_digests:
            by_content = digests.of_content(batch, self.columns)
            rows = rows.with_columns(by_content, digests.of_ids(rows["id"]))
        true = self._true(rows)
        rows = self._with_locale(rows, true)
        rows, resolved = self._with_resolved(rows)
        rows = rows.with_columns(split=self._split(batch))
        rows = self._with_outcome(rows, resolved, true)
        rows = _with_point(rows, TRUE, true, where=is_readable & true["absence"].is_null())
        rows = _with_point(rows, RESOLVED, resolved, where=is_placed)
        refuse_returned_country(rows, self.assignment.unproven_locale, self.name)
        if "rank" in self._roles and QUERY not in batch.columns:
            ranks, _ = numbers(self._cells(batch, "rank"))
            rows = rows.with_columns(ranks.alias(RANK))
        if self.truth:
            rows = rows.with_columns(true[PARTNER])
        if self.truth and self.truth.design:
            rows = rows.hstack(self.truth.design.of_lines(true[PARTNER]))
        return rows.drop(PROBLEM, strict=False)

    @property
    def crs(self) -> str | None:
        """`--crs`, if any of the points is read in it."""
        points = [self.assignment.true, self.assignment.resolved]
        points += [joined.point for joined in (self.truth, self.gazetteer) if joined]
        return next((point.crs for point in points if point and point.crs), None)

    @property
    def _roles(self) -> dict[str, str]:
        return self.assignment.roles

    def _cells(self, batch: pl.DataFrame, role: str) -> pl.Series:
        return batch[INPUT + self._roles[role]]

    def _with_names(self, batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(
            id=self._text(batch, "id", trim=True),
            label=self._text(batch, "label"),
            place=self._text(batch, "place"),
            locale=self._text(batch, "locale"),
            place_id=self._place_ids(batch),
        )

    def _text(self, batch: pl.DataFrame, role: str, trim: bool = False) -> pl.Expr | pl.Series:
        if role not in self._roles:
            return NO_TEXT
        cells = self._cells(batch, role)
        if trim or cells.dtype != pl.String:
            return as_text(cells)
        return cells

    def _place_ids(self, batch: pl.DataFrame) -> pl.Expr:
        if "place_id" not in self._roles:
            return NO_TEXT
        # A dump that spans two releases spells the column both ways.
        wanted = squashed(self._roles["place_id"])
        alike = [batch[INPUT + name] for name in self.columns if squashed(name) == wanted]
        if self.gazetteer:
            return pl.coalesce(map(as_key, alike))
        return pl.coalesce(cells.cast(pl.String) for cells in alike)

    def _with_resolved(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows with the gazetteer's columns added, and their resolved points."""
        if self.gazetteer:
            rows, centroids = self.gazetteer.joined(rows, self.columns)
            if self.assignment.resolved is None:
                return rows, centroids
        return rows, self._read(self.assignment.resolved, rows)

    def _true(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.truth:
            return self.truth.of_rows(rows)
        return self._read(self.assignment.true, rows)

    def _read(self, point: Point | None, rows: pl.DataFrame) -> pl.DataFrame:
        if point is None:
            return no_points(len(rows))
        points = point.read(rows)
        refuse_misread_point(points, point, self.name)
        return points

    def _with_locale(self, rows: pl.DataFrame, true: pl.DataFrame) -> pl.DataFrame:
        if self.locale:
            return rows.with_columns(locale=pl.lit(self.locale))
        if self.truth and "locale" not in self._roles:
            return rows.with_columns(true["locale"])
        return rows

    def _split(self, batch: pl.DataFrame) -> pl.Expr | pl.Series:
        if "split" not in self._roles:
            return NO_TEXT
        typed = as_text(self._cells(batch, "split")).str.to_lowercase()
        return typed.replace_strict(SPLIT_NAMES, default=None, return_dtype=pl.String)

    def _split_problem(self, rows: pl.DataFrame) -> pl.Expr:
        if "split" not in self._roles:
            return NO_TEXT
        typed = as_text(self._cells(rows, "split")).fill_null("")
        problem = f'{self._roles["split"]} "' + typed + '" is neither calibration nor test'
        return pl.when(pl.col("split").is_null()).then(problem)

    def _with_outcome(
        self, rows: pl.DataFrame, resolved: pl.DataFrame, true: pl.DataFrame
    ) -> pl.DataFrame:
        """Add `outcome` and `reason`. The status outranks the point, which on a failed row can be the user's own."""
        reply = reply_of(rows, self.columns, self.assignment.dialect)
        no_answer = pl.coalesce(reply.abstention, resolved["absence"])
        is_answered = no_answer.is_null()
        has_truth = true["absence"].is_null() & true["lat"].is_not_null()
        # The first problem found is the one reported.
        problem = pl.coalesce(
            pl.col(PROBLEM) if PROBLEM in rows.columns else NO_TEXT,
            note_problems(rows, self.columns, self.assignment, true),
            reply.error,
            pl.when(~is_answered).then(complaints(rows, self.columns, self.assignment.dialect)),
            true["problem"],
            pl.when(is_answered).then(resolved["problem"]),
            pl.when(is_answered & has_truth).then(self._split_problem(rows)),
        )
        verdicts = rows.select(problem=problem, no_answer=no_answer)
        return rows.with_columns(*_outcomes(verdicts))


def _outcomes(verdicts: pl.DataFrame) -> pl.DataFrame:
    outcome = (
        pl.when(pl.col("problem").is_not_null())
        .then(_literal(Outcome.INVALID))
        .when(pl.col("no_answer").is_not_null())
        .then(_literal(Outcome.ABSTAINED))
        .otherwise(_literal(Outcome.PLACED))
    )
    return verdicts.select(outcome=outcome, reason=pl.coalesce("problem", "no_answer"))


def _literal(outcome: Outcome) -> pl.Expr:
    return pl.lit(outcome.value, ROW_TYPES["outcome"])


def _with_point(
    rows: pl.DataFrame, fields: PointColumns, points: pl.DataFrame, where: pl.Expr
) -> pl.DataFrame:
    # Adding zero turns -0.0 into 0.0, so that equal points have equal bits.
    return rows.with_columns(
        pl.when(where).then(points["lat"] + 0.0).alias(fields.lat),
        pl.when(where).then(points["lon"] + 0.0).alias(fields.lon),
    )
