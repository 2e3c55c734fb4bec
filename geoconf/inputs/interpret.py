"""A batch of one input as rows: each placed, abstained or invalid, with the reason."""

from dataclasses import dataclass

import polars as pl

from geoconf.inputs.checks.sanity import refuse_misread_point
from geoconf.inputs.containers.table import PROBLEM, QUERY
from geoconf.inputs.joins.gazetteer import Gazetteer
from geoconf.inputs.joins.truth import Truth
from geoconf.inputs.roles import dialects
from geoconf.inputs.roles.layout import Layout
from geoconf.table.cells import as_key, as_text
from geoconf.table.fields import INPUT, Outcome, Reason, Split
from geoconf.table.headings import squashed
from geoconf.table.numbers import is_failure_word, numbers
from geoconf.table.schema import RANK

NO_TEXT = pl.lit(None, pl.String)
NO_POINT = {
    "lat": pl.lit(None, pl.Float64),
    "lon": pl.lit(None, pl.Float64),
    "absence": NO_TEXT,
    "problem": NO_TEXT,
}
OUTCOME = pl.Enum(Outcome)
SPLIT_NAMES = {
    "calibration": Split.CALIBRATION.value,
    "cal": Split.CALIBRATION.value,
    "test": Split.TEST.value,
}


@dataclass(frozen=True)
class Interpreter:
    name: str
    columns: list[str]
    layout: Layout
    # Named by the user or by the file; it overrides any column.
    locale: str | None
    gazetteer: Gazetteer | None
    truth: Truth | None

    @property
    def locale_text(self) -> str:
        return self.locale or f"from {self.layout.roles.get('locale') or 'the truth file'}"

    @property
    def resolved_text(self) -> str:
        if self.gazetteer is None:
            return str(self.layout.resolved)
        if self.layout.resolved:
            return f"{self.layout.resolved} (only further columns come from {self.gazetteer.name})"
        return f"by {self.layout.roles['place_id']} from {self.gazetteer.name}"

    @property
    def true_text(self) -> str:
        if self.truth:
            return f"{self.truth.point} of {self.truth.name} by {self.layout.roles['id']}"
        return str(self.layout.true or "none")

    def rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        own = batch.with_columns(self._text(batch, role) for role in ("id", "label", "place", "locale"))
        own = own.with_columns(place_id=self._place_ids(batch))
        own, resolved = self._resolved(own)
        true = self._true(own)
        if "locale" in true.columns and "locale" not in self.layout.roles:
            own = own.with_columns(true["locale"])
        split, split_problem = self._split(batch)
        judged = self._outcomes(batch, resolved, true, split_problem)
        placed = judged["outcome"] == Outcome.PLACED
        has_truth = true["absence"].is_null() & (judged["outcome"] != Outcome.INVALID)
        return own.drop(PROBLEM, strict=False).with_columns(
            *judged,
            *([pl.lit(self.locale).alias("locale")] if self.locale else []),
            *self._ranking(batch),
            split=split,
            # Adding zero turns -0.0 into 0.0, so that equal points have equal bits.
            true_lat=pl.when(has_truth).then(true["lat"] + 0.0),
            true_lon=pl.when(has_truth).then(true["lon"] + 0.0),
            resolved_lat=pl.when(placed).then(resolved["lat"] + 0.0),
            resolved_lon=pl.when(placed).then(resolved["lon"] + 0.0),
            **({"partner": true["partner"]} if self.truth else {}),
        )

    def _outcomes(
        self, batch: pl.DataFrame, resolved: pl.DataFrame, true: pl.DataFrame, split_problem: pl.Expr
    ) -> pl.DataFrame:
        """`outcome` and `reason`. The status outranks the point, which on a failed row can be the user's own."""
        abstention, refusal = self._status(batch)
        no_answer = pl.coalesce(abstention, resolved["absence"])
        scored = no_answer.is_null() & true["absence"].is_null() & true["lat"].is_not_null()
        problem = pl.coalesce(
            pl.col(PROBLEM) if PROBLEM in batch.columns else NO_TEXT,
            self._notes(batch, true),
            refusal,
            true["problem"],
            pl.when(no_answer.is_null()).then(resolved["problem"]),
            pl.when(scored).then(split_problem),
        )
        outcome = (
            pl.when(pl.col("problem").is_not_null())
            .then(pl.lit(Outcome.INVALID.value, OUTCOME))
            .when(pl.col("no_answer").is_not_null())
            .then(pl.lit(Outcome.ABSTAINED.value, OUTCOME))
            .otherwise(pl.lit(Outcome.PLACED.value, OUTCOME))
        )
        verdicts = batch.select(problem=problem, no_answer=no_answer)
        return verdicts.select(outcome=outcome, reason=pl.coalesce("problem", "no_answer"))

    def _notes(self, batch: pl.DataFrame, true: pl.DataFrame) -> pl.Expr:
        """Where rows have ids and true points, a line with nothing but a few words is a note, not an abstention."""
        if self.layout.true is None or "id" not in self.layout.roles or not true["lat"].has_nulls():
            return NO_TEXT
        suspects = true["lat"].is_null().arg_true()
        cells = pl.DataFrame([as_text(batch[INPUT + name].gather(suspects)) for name in self.columns])
        wordy = pl.exclude(INPUT + self.layout.roles.get("label", "")).str.contains(" ", literal=True)
        is_note = cells.select((pl.sum_horizontal(pl.all().is_not_null()) == 1) & pl.any_horizontal(wordy))
        notes = suspects.filter(is_note.to_series())
        return pl.when(pl.int_range(pl.len()).is_in(notes.implode())).then(pl.lit("a note, not a row; remove it"))

    def _text(self, batch: pl.DataFrame, role: str) -> pl.Expr | pl.Series:
        if role not in self.layout.roles:
            return NO_TEXT.alias(role)
        cells = batch[INPUT + self.layout.roles[role]].alias(role)
        return cells if role in ("label", "place", "locale") and cells.dtype == pl.String else as_text(cells)

    def _place_ids(self, batch: pl.DataFrame) -> pl.Expr:
        name = self.layout.roles.get("place_id")
        if name is None:
            return NO_TEXT
        # A dump that spans two releases spells the column both ways.
        spellings = [column for column in self.columns if column == name or squashed(column) == squashed(name)]
        cells = (batch[INPUT + column] for column in spellings)
        return pl.coalesce(map(as_key, cells) if self.gazetteer else (each.cast(pl.String) for each in cells))

    def _resolved(self, own: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows with the gazetteer's columns added, and their resolved points."""
        if self.gazetteer:
            own, point = self._looked_up(own, self.gazetteer)
        if self.layout.resolved:
            point = self.layout.resolved.read(own)
            refuse_misread_point(point, self.layout.resolved, self.name)
        return own, point

    def _looked_up(self, own: pl.DataFrame, gazetteer: Gazetteer) -> tuple[pl.DataFrame, pl.DataFrame]:
        places = gazetteer.places(own["place_id"]).with_columns(found=True)
        found = own.select("place_id").join(places, on="place_id", how="left", maintain_order="left")
        unknown = found["place_id"].filter(found["found"].is_null()).unique()
        absence = (
            pl.when(
                pl.col("place_id").is_null()
                | pl.col("place_id").is_in(unknown.filter(is_failure_word(unknown)).implode())
            )
            .then(pl.lit(Reason.NULL_ID.value))
            .when(pl.col("found").is_null())
            .then(pl.lit(Reason.NOT_IN_GAZETTEER.value))
            .when(pl.col("lat").is_null())
            .then(pl.lit(Reason.NO_CENTROID.value))
        )
        taken = set(map(squashed, self.columns))
        for column in found.select(pl.selectors.starts_with(INPUT)):
            name = column.name.removeprefix(INPUT)
            own = own.with_columns(column.alias(INPUT + (f"gazetteer_{name}" if squashed(name) in taken else name)))
            if squashed(name) == "name":
                own = own.with_columns(place=pl.coalesce("place", column.cast(pl.String)))
        return own, found.select("lat", "lon", absence=absence, problem=NO_TEXT)

    def _true(self, own: pl.DataFrame) -> pl.DataFrame:
        if self.truth:
            return self.truth.of(own["id"])
        if self.layout.true is None:
            return own.with_columns(**NO_POINT).select(list(NO_POINT))
        point = self.layout.true.read(own)
        refuse_misread_point(point, self.layout.true, self.name)
        return point

    def _status(self, batch: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
        """What the geocoder itself says: why it found no match, and why it never answered the query."""
        dialect = self.layout.dialect
        status, needed, error = (
            as_text(batch[INPUT + column]) if (column := dialects.find(self.columns, name)) else None
            for name in (dialect.status, dialect.no_match_if_blank, dialect.error_if_given)
        )
        abstentions, refusals = [NO_TEXT], [NO_TEXT]
        if status is not None:
            meanings = {squashed(value): reason for value, reason in dialect.statuses.items()}
            seen = status.drop_nulls().unique().to_list()
            reasons = {value: str(reason) for value in seen if (reason := meanings.get(squashed(value)))}
            unknown = [value for value in seen if squashed(value) not in meanings]
            abstentions.append(pl.lit(status).replace_strict(reasons, default=None, return_dtype=pl.String))
            refusals.append(pl.when(status.is_in(unknown)).then(status))
        if needed is not None:
            absent = needed.is_null() | is_failure_word(needed)
            abstentions.append(pl.when(absent).then(pl.lit(Reason.NO_MATCH.value)))
            if error is not None:
                refusals.append(pl.when(absent).then(error))
        refusal = pl.lit(f"{Reason.SERVICE_ERROR}: ") + pl.coalesce(refusals) + pl.lit("; geocode this row again")
        return pl.coalesce(abstentions), refusal

    def _split(self, batch: pl.DataFrame) -> tuple[pl.Expr, pl.Expr]:
        name = self.layout.roles.get("split")
        if name is None:
            return NO_TEXT, NO_TEXT
        typed = as_text(batch[INPUT + name]).fill_null("")
        split = pl.lit(typed.str.to_lowercase().replace_strict(SPLIT_NAMES, default=None, return_dtype=pl.String))
        return split, pl.when(split.is_null()).then(f'{name} "' + typed + '" is neither calibration nor test')

    def _ranking(self, batch: pl.DataFrame) -> list[pl.Series]:
        name = self.layout.roles.get("rank")
        if name is None or QUERY in batch.columns:
            return []
        return [numbers(batch[INPUT + name])[0].alias(RANK)]
