"""Turn a batch of cells into rows, each placed, abstained or invalid, by following a plan."""

from dataclasses import dataclass

import polars as pl

from geoconf.model.cells import as_key, as_text
from geoconf.model.fields import INPUT, RESOLVED, TRUE, Outcome, PointColumns, Split
from geoconf.model.numbers import numbers
from geoconf.model.observations import NO_TEXT, PARTNER, RANK, ROW_TYPES, is_placed, is_readable
from geoconf.reading import digests
from geoconf.reading.checks.returned_country import refuse_returned_country
from geoconf.reading.containers.table import PROBLEM, QUERY
from geoconf.reading.joins.gazetteer import Gazetteer
from geoconf.reading.joins.truth import Truth
from geoconf.reading.plan import ReadPlan
from geoconf.reading.points import Point, no_points, refuse_misread_point
from geoconf.reading.status import generic_errors, reply_of

SPLIT_NAMES = {
    "calibration": Split.CALIBRATION.value,
    "cal": Split.CALIBRATION.value,
    "test": Split.TEST.value,
}


@dataclass(frozen=True)
class RowMaker:
    """An input's plan with the contents of the files that it joins. It can be pickled."""

    plan: ReadPlan
    # The contents of the files that the plan joins.
    gazetteer: Gazetteer | None = None
    truth: Truth | None = None
    # Whether each row gets the digests that name it in a sample.
    with_digests: bool = False

    def rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Return the batch with geoconf's columns added: id, locale, points, outcome and reason."""
        rows, resolved = self._with_resolved(self._with_names(batch))
        if self.with_digests:
            by_content = digests.of_content(batch, self.plan.columns)
            by_query = digests.of_queries(rows["label"], resolved)
            rows = rows.with_columns(by_content, by_query, digests.of_ids(rows["id"]))
        true = self._true(rows)
        rows = self._with_locale(rows, true)
        rows = rows.with_columns(split=self._split(batch))
        rows = self._with_outcome(rows, resolved, true)
        rows = _with_point(rows, TRUE, true, where=is_readable & true["absence"].is_null())
        rows = _with_point(rows, RESOLVED, resolved, where=is_placed)
        refuse_returned_country(rows, self.plan.unproven_locale, self.plan.name)
        if "rank" in self.plan.roles and QUERY not in batch.columns:
            ranks, _ = numbers(self._cells(batch, "rank"))
            rows = rows.with_columns(ranks.alias(RANK))
        if self.truth:
            rows = rows.with_columns(true[PARTNER])
        if self.truth and self.truth.design:
            rows = rows.hstack(self.truth.design.of_lines(true[PARTNER]))
        return rows.drop(PROBLEM, strict=False)

    def _cells(self, batch: pl.DataFrame, role: str) -> pl.Series:
        return batch[INPUT + self.plan.roles[role]]

    def _with_names(self, batch: pl.DataFrame) -> pl.DataFrame:
        return batch.with_columns(
            id=self._text(batch, "id", trim=True),
            label=self._text(batch, "label"),
            place=self._text(batch, "place"),
            locale=self._text(batch, "locale"),
            place_id=self._place_ids(batch),
        )

    def _text(self, batch: pl.DataFrame, role: str, trim: bool = False) -> pl.Expr | pl.Series:
        if role not in self.plan.roles:
            return NO_TEXT
        cells = self._cells(batch, role)
        if trim or cells.dtype != pl.String:
            return as_text(cells)
        return cells

    def _place_ids(self, batch: pl.DataFrame) -> pl.Expr:
        columns = [batch[INPUT + name] for name in self.plan.place_id_columns]
        if not columns:
            return NO_TEXT
        if self.gazetteer:
            return pl.coalesce(map(as_key, columns))
        return pl.coalesce(cells.cast(pl.String) for cells in columns)

    def _with_resolved(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the rows with the gazetteer's columns added, and a table of their pins."""
        if self.gazetteer:
            rows, centroids = self.gazetteer.joined(rows, self.plan.columns)
            if self.plan.resolved is None:
                return rows, centroids
        return rows, self._read(self.plan.resolved, rows)

    def _true(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.truth:
            return self.truth.of_rows(rows)
        return self._read(self.plan.true, rows)

    def _read(self, point: Point | None, rows: pl.DataFrame) -> pl.DataFrame:
        if point is None:
            return no_points(len(rows))
        points = point.read(rows)
        refuse_misread_point(points, point, self.plan.name)
        return points

    def _with_locale(self, rows: pl.DataFrame, true: pl.DataFrame) -> pl.DataFrame:
        if self.plan.locale:
            return rows.with_columns(locale=pl.lit(self.plan.locale))
        if self.truth and "locale" not in self.plan.roles:
            return rows.with_columns(true["locale"])
        return rows

    def _split(self, batch: pl.DataFrame) -> pl.Expr | pl.Series:
        if "split" not in self.plan.roles:
            return NO_TEXT
        typed = as_text(self._cells(batch, "split")).str.to_lowercase()
        return typed.replace_strict(SPLIT_NAMES, default=None, return_dtype=pl.String)

    def _split_problem(self, rows: pl.DataFrame) -> pl.Expr:
        if "split" not in self.plan.roles:
            return NO_TEXT
        typed = as_text(self._cells(rows, "split")).fill_null("")
        problem = f'{self.plan.roles["split"]} "' + typed + '" is neither calibration nor test'
        return pl.when(pl.col("split").is_null()).then(problem)

    def _with_outcome(
        self, rows: pl.DataFrame, resolved: pl.DataFrame, true: pl.DataFrame
    ) -> pl.DataFrame:
        """Add `outcome` and `reason`.

        The geocoder's status outranks the pin, because some geocoders leave the user's own point
        on a row that they could not match.
        """
        reply = reply_of(rows, self.plan.status, self.plan.dialect)
        no_answer = pl.coalesce(reply.abstention, resolved["absence"])
        is_answered = no_answer.is_null()
        has_truth = true["absence"].is_null() & true["lat"].is_not_null()
        # The first problem found is the one reported.
        problem = pl.coalesce(
            pl.col(PROBLEM) if PROBLEM in rows.columns else NO_TEXT,
            _note_problems(rows, self.plan, true),
            reply.error,
            pl.when(~is_answered).then(generic_errors(rows, self.plan.status)),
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


def _note_problems(batch: pl.DataFrame, plan: ReadPlan, true: pl.DataFrame) -> pl.Expr:
    """Return a reason for each line that is somebody's note, and null for the others.

    A note has one filled cell, which holds several words and is not the query. It would otherwise
    count as an abstention. This applies only to inputs that have ids and true points.
    """
    if plan.true is None or "id" not in plan.roles:
        return NO_TEXT
    suspects = true["lat"].is_null().arg_true()
    if suspects.is_empty():
        return NO_TEXT
    cells = pl.DataFrame([as_text(batch[INPUT + name].gather(suspects)) for name in plan.columns])
    label = INPUT + plan.roles.get("label", "")
    n_filled = pl.sum_horizontal(pl.all().is_not_null())
    has_words = pl.any_horizontal(pl.exclude(label).str.contains(" ", literal=True))
    notes = suspects.filter(cells.select((n_filled == 1) & has_words).to_series())
    is_note = pl.int_range(pl.len()).is_in(notes.implode())
    return pl.when(is_note).then(pl.lit("a note, not a row; remove it"))
