"""Several runs' answers to the same rows, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.arrays import Bools, Floats
from geoconf.comparing.runs import Audit
from geoconf.comparing.weighting import with_weights
from geoconf.errors import GeoconfError, listed
from geoconf.geodesy.earth import BY_NAME, SPHERE
from geoconf.model.cells import as_key, as_text, repeated
from geoconf.model.fields import ALL, COORDINATES, RESOLVED, TRUE, UNKNOWN
from geoconf.model.notice import Count, Listed, Locale, Message, Notice, Quote, Words
from geoconf.model.observations import is_invalid, is_placed
from geoconf.model.sampling_design import STRATUM_ROWS
from geoconf.model.spelling import Spellings
from geoconf.reading.read import Answers
from geoconf.units import counted

# The fields that describe the row itself, whichever run answers it.
SHARED = ("id", "label", "locale", "cluster", *TRUE)
USED_UP = (*SHARED, "line", "repeat", STRATUM_ROWS, "weight", "is_skipped")
# What a locale that is itself named `all` is called beside others.
NAMESAKE_OF_ALL = f"{ALL} (locale)"
# True points this close differ only by rounding to five decimals.
SAME_TRUTH_M = 2.0
ONE_TRUTH = "Give the true points once, with --truth PATH, or name the ids with --column id=NAME."

has_truth = pl.col(TRUE.lat).is_not_null() & pl.col(TRUE.lon).is_not_null()
is_present = pl.col("outcome").is_not_null()


@dataclass(frozen=True, eq=False)
class Paired:
    """The rows that are compared, sorted by locale, and each run's answer to each."""

    names: list[str]
    # `SHARED`, `is_labelled`, and the fields of `with_weights`.
    rows: pl.DataFrame
    # For each run, its own fields in that order. `outcome` is null where it lacks the row, and
    # `error_m` is null unless it places a labelled row.
    answers: list[pl.DataFrame]
    # For each run, the `locale` and `outcome` of its rows that some audit lacks.
    unpaired: list[pl.DataFrame]
    # Notes on how the rows were paired.
    notices: list[Message]

    def errors(self) -> Floats:
        """Return the errors in metres, shaped (runs, rows). A row with no pin or no label has infinity."""
        return np.array([own["error_m"].fill_null(np.inf).to_numpy() for own in self.answers])

    def where(self, condition: pl.Expr) -> Bools:
        """Shaped (runs, rows): whether each answer meets a condition."""
        met = [own.select(condition.fill_null(False)).to_series() for own in self.answers]
        return np.array([own.to_numpy() for own in met])


def pair(
    runs: Sequence[Answers],
    earth: str,
    clustered_by: str | None,
    truth: pl.DataFrame | None = None,
) -> Paired:
    """Pair the runs' rows by their line of `truth`, by id, or else by true point.

    A row that a file lacks is one that its geocoder failed on. A row that an audit lacks, or has no
    label for, says nothing about its geocoder, so audits are compared on what they all have.
    """
    by_id = all(_ids_name_its_rows(run) for run in runs)
    tables = [_keyed(run.rows, by_id) for run in runs]
    notices: list[Message] = []
    if truth is not None and _answer_different_lines(tables):
        tables.append(_keyed(truth, by_id))
        notices.append(
            Notice(
                "whole_truth_scored",
                "The inputs leave out different rows of the truth file, so all its rows are scored.",
            )
        )
    tables = _aligned(tables)
    answers = tables[: len(runs)]
    if truth is None:
        _refuse_other_rows(runs, answers)

    rows = _shared_fields(tables)
    rows = _with_labels(rows, runs, answers, notices)
    rows = _with_locales(rows, runs, tables, notices)
    rows = _with_clusters(rows, clustered_by)
    # Without an id, a second row at one point may be a copy that only some inputs have.
    is_repeat = pl.select(pl.any_horizontal(own["repeat"] > 0 for own in answers)).to_series()
    is_paired = pl.repeat(True, len(rows), eager=True)
    for run, own in zip(runs, answers, strict=True):
        is_excused = False if isinstance(run, Audit) else ~is_repeat.fill_null(False)
        is_paired &= own["outcome"].is_not_null() | is_excused
    rows = with_weights(rows.with_columns(is_paired=is_paired), answers)

    unpaired = [
        own.select("outcome", rows["locale"]).filter(~is_paired, is_present, ~is_invalid)
        for own in answers
    ]
    order = rows.with_row_index().filter("is_paired").select("index", "locale")
    positions = order.sort("locale", maintain_order=True)["index"]
    rows = rows.drop("is_paired")[positions]
    answers = [
        _with_errors(run, own.drop(USED_UP)[positions], rows, earth)
        for run, own in zip(runs, answers, strict=True)
    ]
    for run, own, left_out in zip(runs, answers, unpaired, strict=True):
        notices += _on_unpaired(run, left_out["locale"], rows["locale"])
        notices += _on_unanswered(run, own.filter(rows["is_labelled"]))
    return Paired([run.name for run in runs], rows, answers, unpaired, notices)


def _ids_name_its_rows(run: Answers) -> bool:
    """Whether the run's ids can pair its rows. They cannot if, say, they start again in each locale.

    Raises an error if a file has several answers for one id and true point.
    """
    ids = run.rows["id"].drop_nulls()
    if ids.hash().n_unique() == len(ids):
        return len(ids) > 0
    labelled = run.rows.drop_nulls(["id", *TRUE]).unique(["id", *COORDINATES])
    rivals = labelled.filter(pl.struct("id", *TRUE).is_duplicated())
    if len(rivals) and not isinstance(run, Audit):
        named = listed(repeated(rivals["id"]).sort(), 5)
        raise GeoconfError(
            f"{run.source} has several answers for the ids {named}. Keep one for each geocoder."
        )
    return not labelled["id"].is_duplicated().any()


def _keyed(rows: pl.DataFrame, by_id: bool) -> pl.DataFrame:
    """Adds `key`, a number that the same row has in every run, and which `repeat` of a row it is, from 0."""
    key = pl.struct(pl.col(*TRUE).round(6)).hash(1)
    if by_id:
        key = pl.when(pl.col("id").is_null()).then(key).otherwise(as_key(rows["id"]).hash(2))
    has_line = pl.col("line").is_not_null()
    rows = rows.with_columns(
        key=pl.when(has_line).then(pl.col("line").hash(3)).otherwise(key),
        repeat=pl.lit(0, pl.UInt32),
    )
    if rows["key"].n_unique() < len(rows):
        rows = rows.with_columns(repeat=pl.int_range(pl.len(), dtype=pl.UInt32).over("key"))
        # The copies of a drawn row share its label, whose weight already stands for them.
        rows = rows.filter(~has_line | (pl.col("repeat") == 0))
    return rows.with_columns(key=pl.struct("key", "repeat").hash())


def _aligned(tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Give every table a line for each key, in one order. Tables that are so already are not copied."""
    keys = tables[0].select("key")
    if not all(own["key"].equals(keys["key"]) for own in tables):
        keys = pl.concat(own.select("key") for own in tables).unique(maintain_order=True)
        tables = [keys.join(own, "key", "left", maintain_order="left") for own in tables]
    return [own.drop("key") for own in tables]


def _answer_different_lines(tables: list[pl.DataFrame]) -> bool:
    first, *others = (own.filter(has_truth)["line"].sort() for own in tables)
    return not all(first.equals(other) for other in others)


def _refuse_other_rows(runs: Sequence[Answers], answers: list[pl.DataFrame]) -> None:
    has_label = [own[TRUE.lat].is_not_null() for own in answers]
    fullest = int(np.argmax([int(own.sum()) for own in has_label]))
    for run, own in zip(runs, has_label, strict=True):
        n_shared = (own & has_label[fullest]).sum()
        if n_shared * 2 < own.sum():
            raise GeoconfError(
                f"{run.name} and {runs[fullest].name} did not answer the same queries: they share "
                f"{n_shared:,} of {counted(int(own.sum()), 'labelled row')}. Rows are paired by id "
                f"or, without ids, by true point. {ONE_TRUTH}"
            )


def _shared_fields(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Take each row's `SHARED` fields from the first table that has a value for them."""
    return pl.select(pl.coalesce(own[field] for own in tables) for field in SHARED)


def _with_labels(
    rows: pl.DataFrame, runs: Sequence[Answers], answers: list[pl.DataFrame], notices: list[Message]
) -> pl.DataFrame:
    """Adds `is_labelled`: whether the row has one true point, which every audit that read it knows."""
    # An audit keeps the cells of an invalid row as they were typed, so its true point is not trusted.
    trusted = [
        own.select(pl.when(~is_invalid | (not isinstance(run, Audit))).then(pl.col(*TRUE)))
        for run, own in zip(runs, answers, strict=True)
    ]
    is_only_in_truth = pl.all_horizontal(own["outcome"].is_null() for own in answers)
    rows = rows.with_columns(
        pl.coalesce(*(own[axis] for own in trusted), pl.when(is_only_in_truth).then(axis))
        for axis in TRUE
    )
    is_known = rows.select(has_truth).to_series()
    is_labelled = is_known.clone()
    for run, own, points in zip(runs, answers, trusted, strict=True):
        has_moved = _has_moved(points, rows)
        is_audit = isinstance(run, Audit)
        if has_moved.sum() * 2 > points[TRUE.lat].count() or (has_moved.any() and not is_audit):
            raise GeoconfError(
                f"The true points of {run.name} differ from those given before, for the ids "
                f"{listed(rows['id'].filter(has_moved).head(6), 5)}. All geocoders must be judged "
                f"against one truth. {ONE_TRUTH}"
            )
        if is_audit:
            lacks_label = own.select(~has_truth & ~is_invalid).to_series().fill_null(False)
            is_labelled &= ~has_moved & ~lacks_label
    if n_disputed := int((is_known & ~is_labelled).sum()):
        notices.append(
            Notice(
                "labels_differ",
                "Not scored, since the audits do not all have the same label: {rows}.",
                rows=Count(n_disputed, "row"),
            )
        )
    if n_unlabelled := int((~is_known).sum()):
        notices.append(
            Notice(
                "unlabelled",
                "Not scored, with no true point that can be read: {rows}.",
                rows=Count(n_unlabelled, "row"),
            )
        )
    return rows.with_columns(is_labelled=is_labelled)


def _has_moved(points: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    differs = (points[TRUE.lat] != rows[TRUE.lat]) | (points[TRUE.lon] != rows[TRUE.lon])
    at = differs.arg_true()
    degrees = [table[axis][at].to_numpy() for table in (points, rows) for axis in TRUE]
    has_moved = np.zeros(len(rows), bool)
    has_moved[at.to_numpy()] = SPHERE.distance(*degrees) > SAME_TRUTH_M
    return pl.Series(has_moved)


def _with_locales(
    rows: pl.DataFrame, runs: Sequence[Answers], tables: list[pl.DataFrame], notices: list[Message]
) -> pl.DataFrame:
    """Give each row one locale. Audits take the first one's.

    A file's locale may be its geocoder's answer, so if files disagree, all rows form one locale.
    """
    stated = [own["locale"] for own in tables if (own["locale"] != ALL).any()]
    if not stated:
        return rows.with_columns(locale=pl.lit(ALL))
    spellings = Spellings(capital_codes=True).with_commonest(stated[0].drop_nulls())
    named = [spellings.unify(own, UNKNOWN).replace(UNKNOWN, None) for own in stated]
    locale = pl.select(pl.coalesce(named)).to_series()
    is_disputed = pl.any_horizontal((own != locale).fill_null(False) for own in named)
    is_missing = pl.all_horizontal(own.is_null() for own in stated)
    n_doubtful = len(rows.filter("is_labelled", is_disputed | is_missing))
    if n_doubtful and not all(isinstance(run, Audit) for run in runs):
        notices.append(
            Notice(
                "locales_differ",
                "The rows are not split by locale: for {rows}, the inputs disagree on it or those "
                "that give it lack the row. Give the locales once, in the --truth file.",
                rows=Count(n_doubtful, "row"),
            )
        )
        return rows.with_columns(locale=pl.lit(ALL))
    return rows.with_columns(locale=locale.fill_null(UNKNOWN).replace(ALL, NAMESAKE_OF_ALL))


def _with_clusters(rows: pl.DataFrame, clustered_by: str | None) -> pl.DataFrame:
    """Numbers the clusters. A row with a blank cell is a cluster of its own."""
    if clustered_by is None:
        return rows.drop("cluster")
    if not rows.filter("is_labelled")["cluster"].count():
        raise GeoconfError(
            f"No input has values in a column {clustered_by!r} on its labelled rows. Give "
            "--clustered-by the column that names the town or route in which each row was drawn."
        )
    number = pl.lit(as_text(rows["cluster"])).rank("dense").cast(pl.Int64)
    return rows.with_columns(cluster=number.fill_null(-pl.int_range(pl.len())))


def _with_errors(run: Answers, own: pl.DataFrame, rows: pl.DataFrame, earth: str) -> pl.DataFrame:
    """Add `error_m`. An audit's own errors are kept, since they may be those of the nearest candidate."""
    if not (isinstance(run, Audit) and run.fitted.method.earth == earth):
        degrees = [*rows.select(TRUE), *own.select(RESOLVED)]
        metres = BY_NAME[earth].distance(*(axis.to_numpy() for axis in degrees))
        own = own.with_columns(error_m=pl.Series(metres, nan_to_null=True))
    return own.with_columns(error_m=pl.when(is_placed & rows["is_labelled"]).then("error_m"))


def _on_unpaired(run: Answers, left_out: pl.Series, kept: pl.Series) -> list[Message]:
    """Note a run's rows that others lack. `left_out` has their locales, and `kept` those of the rest."""
    if left_out.is_empty():
        return []
    name = Words(run.title if isinstance(run, Audit) else run.name)
    notices: list[Message] = [
        Notice(
            "unpaired",
            "{rows} of {run} found no partner, and are left out.",
            rows=Count(len(left_out), "row"),
            run=name,
        )
    ]
    if lost := sorted(set(left_out.unique()) - set(kept.unique())):
        notices.append(
            Notice(
                "locale_unpaired",
                "No row of {run} in {locales} has a partner, so nothing there is compared.",
                run=name,
                locales=Listed(map(Locale, lost), 5),
            )
        )
    return notices


def _on_unanswered(run: Answers, labelled: pl.DataFrame) -> list[Message]:
    """Note the labelled rows that a run lacks, or answers invalidly."""
    notices: list[Message] = []
    if n_missing := labelled["outcome"].null_count():
        notices.append(
            Notice(
                "missing_answers",
                "Counted as unanswered, since {run} has no line for them: {rows}.",
                run=Words(run.name),
                rows=Count(n_missing, "row"),
            )
        )
    invalid = labelled.filter(is_invalid)
    if len(invalid):
        first = f" The first is row {invalid['row_no'][0]:,}: {invalid['reason'][0]}."
        notices.append(
            Notice(
                "invalid_answers",
                "Counted as unanswered, since {run}'s answer is invalid: {rows}.{example}",
                run=Words(run.name),
                rows=Count(len(invalid), "row"),
                example=Quote(first, otherwise=""),
            )
        )
    return notices
