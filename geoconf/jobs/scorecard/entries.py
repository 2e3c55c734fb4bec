"""A scorecard's input: every geocoder's answer to each of the same queries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from geoconf.conformal.weights import Weights
from geoconf.errors import GeoconfError
from geoconf.geodesy.earth import BY_NAME
from geoconf.inputs.read import AnswerReader, Answers
from geoconf.jobs.scorecard.entrants import are_releases, read_entrants
from geoconf.jobs.scorecard.population import weighed
from geoconf.jobs.scorecard.queries import keyed_lines, queries_of, with_locales
from geoconf.jobs.scorecard.strata import of_audits, of_sheets
from geoconf.options import Method, Reading
from geoconf.quoting import Quoting
from geoconf.table.fields import COORDINATES, RESOLVED, TRUE, Outcome
from geoconf.table.schema import ROW_TYPES, is_invalid, is_placed
from geoconf.units import counted

FIELDS = ("query_no", "geocoder", "locale", "id", "label", "outcome", *COORDINATES, "error_m")


@dataclass(frozen=True, eq=False)
class Entries:
    """What is to be scored."""

    # The geocoders, in the order given.
    names: list[str]
    # `FIELDS`, with a line for each geocoder and query, in that order. `query_no` counts from 0.
    # Every query has a true point. `error_m` is null unless the outcome is `placed`.
    rows: pl.DataFrame
    # A name for files that are sent on. It holds no path.
    title: str
    # Every file that was read, so that none is ever written over.
    paths: tuple[Path, ...]
    notices: list[str]
    descriptions: list[str]
    # Whether the geocoders are audits, each of another model version.
    are_releases: bool
    # In the order of `query_no`, and what to say of them.
    weights: Weights
    on_weights: list[str]
    # What files that are sent on call each path.
    stand_ins: dict[str, str]


def gather(
    inputs: Sequence[Any],
    *,
    truth: Any = None,
    gazetteer: Any = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    crs: Any = None,
    encoding: str | None = None,
    earth: str = "sphere",
) -> Entries:
    """From a file, frame or audit folder for each geocoder, or from one long or wide table."""
    earth = Method.parse(earth=earth).earth
    reading = Reading(
        columns=dict(columns or {}),
        sheet=sheet,
        layer=layer,
        crs=None if crs is None else str(crs),
        encoding=encoding,
    )
    reader = AnswerReader.open(reading, gazetteer, truth)
    entrants = read_entrants([inputs], reader)
    if truth is not None:
        _refuse_audits(entrants)
    lines = keyed_lines(entrants)
    queries, left_out = _judgeable(queries_of(lines), lines)
    queries, on_locales = with_locales(queries, lines)
    rows = _grid(entrants, queries, lines)

    notices = [notice for each in entrants for notice in each.notices]
    notices += reader.unused_notices(entrants) + left_out + on_locales + _unanswered_notices(rows)
    names = [each.name for each in entrants]
    strata = of_audits(lines, queries) if truth is None else of_sheets(reader.strata, queries)
    weights, on_weights = weighed(lines, queries, rows, names, strata)
    paths = [path for each in entrants for path in each.paths]
    stand_ins = {each.source: Path(each.source).name for each in entrants}
    if reader.truth_name:
        stand_ins[reader.truth_name] = "the truth file"
    return Entries(
        stand_ins=stand_ins,
        names=names,
        weights=weights,
        on_weights=on_weights,
        rows=_scored(rows, earth),
        title=_title(entrants),
        paths=tuple(dict.fromkeys(paths)),
        notices=list(dict.fromkeys(notices)),
        descriptions=list(dict.fromkeys(each.description for each in entrants)),
        are_releases=are_releases(entrants),
    )


def _refuse_audits(entrants: list[Answers]) -> None:
    for each in entrants:
        if not each.rows["line"].count():
            raise GeoconfError(
                f"--truth cannot replace the true points of the audit {each.source}. "
                "Leave it out, or give the file that was audited."
            )


def _judgeable(queries: pl.DataFrame, lines: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The distinct queries that have a true point, and notices on the others."""
    labelled = queries.drop_nulls(TRUE.lat)
    distinct = labelled.filter(~pl.col("is_copy"))
    notices = []
    if len(labelled) < len(queries):
        unlabelled = counted(len(queries) - len(labelled))
        notices.append(f"Not scored, with no true point that can be read: {unlabelled}.")
    copies = lines.filter("is_copy").join(labelled, "key", "semi")
    if len(copies):
        most = max(copies["geocoder"].unique_counts())
        notices.append(f"Left out, as copies of another row: {counted(most)}.")
    return distinct, notices


def _grid(entrants: list[Answers], queries: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """A line for each geocoder and query. `outcome` is null where the geocoder has none."""
    geocoders = pl.DataFrame({"geocoder": [each.name for each in entrants]})
    numbered = queries.with_columns(query_no=pl.int_range(pl.len()))
    grid = geocoders.join(numbered, how="cross", maintain_order="left_right")
    pair = ["geocoder", "key"]
    answers = lines.select(*pair, "row_no", "outcome", "reason", *RESOLVED)
    return grid.join(answers.unique(pair, keep="first"), pair, "left", maintain_order="left")


def _unanswered_notices(rows: pl.DataFrame) -> list[str]:
    notices = []
    missing = rows.filter(pl.col("outcome").is_null())
    for (name,), own in missing.group_by("geocoder", maintain_order=True):
        notices.append(
            f"Counted as unanswered, since {name} has no line for them: {counted(len(own))}."
        )
    for (name,), own in rows.filter(is_invalid).group_by("geocoder", maintain_order=True):
        fact = f"Counted as unanswered, since {name}'s answer is invalid: {counted(len(own))}."
        first = f"The first is row {own['row_no'][0]:,}: {own['reason'][0]}."
        notices.append(Quoting(f"{fact} {first}").or_discreetly(fact))
    return notices


def _scored(rows: pl.DataFrame, earth: str) -> pl.DataFrame:
    metres = BY_NAME[earth].distance(*(rows[name].to_numpy() for name in COORDINATES))
    outcome = pl.col("outcome").fill_null(Outcome.ABSTAINED.value).cast(ROW_TYPES["outcome"])
    error = pl.when(is_placed).then(pl.Series(metres, nan_to_null=True))
    rows = rows.with_columns(outcome, error_m=error)
    return rows.select(FIELDS)


def _title(entrants: list[Answers]) -> str:
    first, *others = dict.fromkeys(each.source for each in entrants)
    title = Path(first).name
    return f"{title} and {len(others)} more" if others else title
