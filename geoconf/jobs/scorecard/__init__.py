"""Many geocoders, or many releases of one, on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from threading import Event
from typing import Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.export.sharing.aliases import Aliases, aliases_of
from geoconf.export.sharing.naming import Naming
from geoconf.export.sharing.scrubbing import scrubbed_of
from geoconf.jobs.scorecard import distances, figures
from geoconf.jobs.scorecard.distances import Distance, Distances
from geoconf.jobs.scorecard.entries import Entries, gather
from geoconf.jobs.scorecard.suspects import suspect_labels
from geoconf.jobs.scorecard.telling import Telling
from geoconf.jobs.scorecard.verdicts import Verdict
from geoconf.options import DEFAULT_COVERAGE, Method, PathLike
from geoconf.results.scorecard import Scorecard
from geoconf.table.fields import ALL
from geoconf.units import Share


def scorecard(
    *inputs: Any,
    within: Distances | None = None,
    releases: bool = False,
    coverage: Share = DEFAULT_COVERAGE[0],
    earth: str = "sphere",
    truth: Any = None,
    gazetteer: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    crs: str | None = None,
    encoding: str | None = None,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Scorecard:
    """Rank geocoders on the same rows, and say which differences chance could explain.

    Parameters
    ----------
    *inputs : path, DataFrame or GeoDataFrame
        A file or an audit's folder for each geocoder, one long table with a geocoder column, or one wide table.
    within : str, float or a list of them, optional
        The distances to judge at, like `"20m,100m"`. By default, round ones that suit the errors.
    releases : bool, default False
        The inputs are releases of one geocoder, oldest first. Audits with distinct model versions always are.
    coverage : float or str, default 0.9
        The level of the radius.
    earth : {"sphere", "wgs84"}, default "sphere"
        What distances are measured on.
    truth, gazetteer, columns, sheet, layer, crs, encoding
        As for `read`.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Scorecard
        The verdict, each geocoder's figures and rank, and the labels that need a second look.

    Examples
    --------
    >>> dumps = [f"examples/synthetic/dump-{version}.json" for version in ("v1", "v2")]
    >>> card = geoconf.scorecard(*dumps, gazetteer="examples/synthetic/gazetteer.db")
    >>> card.best
    ['dump-v2']
    """
    method = Method.parse(coverage=coverage, earth=earth)
    if len(method.levels) > 1:
        raise GeoconfError("A scorecard shows one radius. Give --coverage one level, like 0.9.")
    asked = None if within is None else distances.parsed(within)
    with progress.watched(on_progress, cancel):
        entries = gather(
            inputs,
            truth=truth,
            gazetteer=gazetteer,
            columns=columns,
            sheet=sheet,
            layer=layer,
            crs=crs,
            encoding=encoding,
            earth=method.earth,
        )
        progress.report("Ranking")
        return _scorecard(entries, asked, method.levels[0], releases or entries.are_releases)


def _scorecard(
    entries: Entries, asked: list[Distance] | None, level: Fraction, are_releases: bool
) -> Scorecard:
    names = entries.names
    contest = figures.Contest.of(names, entries.rows, entries.weights)
    if contest.rows["error_m"].count() == 0:
        raise GeoconfError(
            f"{entries.title}: no geocoder places any row that has a true point. "
            "See how it is read with `geoconf inspect`."
        )
    answers = contest.answers()
    within = asked or distances.suited_to(answers.errors)
    standings = contest.standings(answers, within)
    table = figures.table(contest, standings, within, level)
    verdicts = {locale: Verdict(standing, names, within) for locale, standing in standings.items()}
    suspects = suspect_labels(entries)
    aliases = _aliases(table, entries)
    telling = Telling(
        title=entries.title,
        table=table,
        verdicts=verdicts,
        aliases=aliases,
        n_suspects=sum(len(frame) for frame in suspects.frames()),
        are_releases=are_releases,
        on_weights=entries.on_weights,
        notes=_for_sharing(entries, aliases),
    )
    report = telling.report()
    notices = [*telling.cautions(), *map(str, entries.notices)]
    shares = contest.weights.of_answer / contest.weights.size.sum()
    return Scorecard(
        _table=table,
        _best=[names[at] for at in telling.overall.best],
        _report=replace(report, notices=notices),
        _shared_report=report,
        _sheet=telling.sheet(answers.errors, shares),
        _suspects=suspects,
        _descriptions=entries.descriptions,
        _paths=list(entries.paths),
    )


def _for_sharing(entries: Entries, aliases: Aliases) -> list[str]:
    told = [
        scrubbed_of(entries.stand_ins, notice, aliases, shows_emails=False)
        for notice in entries.notices
    ]
    return [text for text, _ in told]


def _aliases(table: pl.DataFrame, entries: Entries) -> Aliases:
    """For the locales whose names a shared file may not show."""
    known = table.select("locale", group_name=pl.lit(ALL))
    nothing: frozenset[str] = frozenset()
    inputs = [str(path) for path in entries.paths]
    return aliases_of(known, nothing, Naming(nothing, nothing, nothing), inputs)
