"""`scorecard`: many geocoders, or many releases of one, on the same rows, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.comparing import distances
from geoconf.comparing.distances import Distances
from geoconf.comparing.pairing import pair
from geoconf.comparing.recipient import recipient_of
from geoconf.comparing.runs import read_runs
from geoconf.comparing.scorecard_page.page import Sheet
from geoconf.comparing.scorecard_tables import Summary, table_of
from geoconf.comparing.second_opinions import best_second_opinion
from geoconf.comparing.shared_shifts import shared_shifts
from geoconf.comparing.standings import standings_of
from geoconf.comparing.suspect_labels import suspect_labels
from geoconf.comparing.weighting import cautions
from geoconf.errors import GeoconfError
from geoconf.formats import DEFAULT_FORMATS, PAGE
from geoconf.geodesy.extent import Box, box_around
from geoconf.model.fields import ALL, TRUE
from geoconf.model.layer import Layer, table_layer
from geoconf.model.printed import Printed
from geoconf.model.report import Report
from geoconf.options import (
    DEFAULT_COVERAGE,
    DEFAULT_OUT,
    Method,
    Names,
    Output,
    PathLike,
    Reading,
)
from geoconf.paths import user_path
from geoconf.reading.read import AnswerReader, Answers
from geoconf.units import Share
from geoconf.writing.dataset import Dataset
from geoconf.writing.folder import Folder, text_file
from geoconf.writing.formats import spreadsheet

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Scorecard(Printed):
    """How several geocoders do on the same rows. `geoconf.scorecard` makes one."""

    _table: pl.DataFrame
    _best: list[str]
    _verdict: str
    # Its notices may quote rows, so the files that are sent on take `_shared_report`.
    _report: Report
    _shared_report: Report
    _sheet: Sheet
    _suspects: Layer
    _descriptions: list[str]
    _paths: list[Path]

    @property
    def table(self) -> "pd.DataFrame":
        """What scorecard.csv holds: a line for each geocoder, overall (the locale `all`) and in each locale."""
        return self._table.to_pandas()

    @property
    def verdict(self) -> str:
        """The overall result, in plain words."""
        return self._verdict

    @property
    def best(self) -> list[str]:
        """The geocoders of rank 1. Empty if the best depends on the distance, or the labels cannot tell."""
        return list(self._best)

    @property
    def suspect_labels(self) -> "gpd.GeoDataFrame":
        """The rows on which three or more geocoders agree with each other, and not with the true point."""
        return self._suspects.to_pandas()

    @property
    def descriptions(self) -> list[str]:
        """How the inputs were understood."""
        return list(self._descriptions)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "scorecard",
            "verdict": self.verdict,
            "best": self.best,
            "notices": list(map(str, self._report.notices)),
            "scorecard": self._table.to_dicts(),
        }

    def export(
        self,
        out: PathLike = DEFAULT_OUT,
        *,
        formats: Names = DEFAULT_FORMATS,
        overwrite: bool = False,
        on_progress: progress.OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write scorecard.csv, scorecard.md, scorecard.html and the layer `suspect_labels`.

        Parameters
        ----------
        out : path, default "geoconf-out"
            The folder to write.
        formats : str or list of str, default ("gpkg", "geojson", "html")
            Any of these, "parquet" and "csv". scorecard.csv and scorecard.md are always written.
        overwrite : bool, default False
            Replace even files that were edited, or that geoconf did not write.
        on_progress, cancel
            As for `geoconf.scorecard`.

        Returns
        -------
        pathlib.Path
            The folder.

        Examples
        --------
        >>> dumps = [f"examples/synthetic/dump-{version}.json" for version in ("v1", "v2")]
        >>> card = geoconf.scorecard(*dumps, gazetteer="examples/synthetic/gazetteer.db")
        >>> sorted(path.name for path in card.export("card", formats="html").glob("s*"))
        ['scorecard.csv', 'scorecard.html', 'scorecard.md']
        """
        output = Output.parse(formats=formats, overwrite=overwrite)
        dataset = self._dataset
        writers = dataset.writers(output)
        if PAGE in output.formats:
            writers[dataset.page_name] = text_file(self._sheet.html)
        writers["scorecard.csv"] = partial(spreadsheet.write, table_layer("scorecard", self._table))
        writers["scorecard.md"] = text_file(self._shared_report.markdown)
        with progress.watched(on_progress, cancel):
            Folder(user_path(out), "scorecard", overwrite, self._paths).publish(writers)
        return user_path(out)

    @property
    def _dataset(self) -> Dataset:
        return Dataset(
            stem="scorecard",
            page_name="scorecard.html",
            title=self._report.title,
            layers=[self._suspects],
            box=self._box,
            label="label",
        )

    def _box(self) -> Box | None:
        rows = pl.concat(self._suspects.frames())
        return box_around(rows[TRUE.lat].to_numpy(), rows[TRUE.lon].to_numpy())


def scorecard(
    *inputs: Any,
    within: Distances | None = None,
    releases: bool = False,
    clustered_by: str | None = None,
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

    Each pair gets McNemar's test of the share of rows within each distance, weighted by how the labels
    were drawn. Equally good geocoders are told apart anywhere in the table in at most 5% of runs.

    Parameters
    ----------
    *inputs : path, DataFrame or GeoDataFrame
        A file or an audit's folder for each geocoder, one long table with a geocoder column, or one wide table.
    within : str, float or a list of them, optional
        The distances to judge at, like `"20m,100m"`. By default, round ones that suit the errors.
    releases : bool, default False
        The inputs are releases of one geocoder, oldest first. An alphabetical order gives way to version numbers.
    clustered_by : str, optional
        The column that names the town or route of each row, if labels were drawn in whole ones.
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
    reading = Reading(
        columns=dict(columns or {}),
        sheet=sheet,
        layer=layer,
        crs=None if crs is None else str(crs),
        encoding=encoding,
    )
    with progress.watched(on_progress, cancel):
        reader = AnswerReader.open(reading, gazetteer, truth, clustered_by)
        runs = read_runs([inputs], reader, releases)
        progress.report("Ranking")
        paired = pair(runs, method.earth, clustered_by, reader.truth_rows())
        if not any(own["error_m"].count() for own in paired.answers):
            raise GeoconfError(
                f"{_title(runs)}: no geocoder places any row that has a true point. "
                "See how it is read with `geoconf inspect`."
            )
        standings = standings_of(paired, asked, releases)
        table = table_of(paired, standings, method.levels[0])
        suspects = suspect_labels(paired, are_one_service=releases)
        on_labels = cautions(paired.rows)
        advice = []
        # Releases of one geocoder are no independent witnesses.
        if not releases:
            on_labels += shared_shifts(paired, standings)
            advice = best_second_opinion(paired, standings[ALL], method.levels[0])

    on_reading = [notice for run in runs for notice in run.notices] + reader.unused_notices(runs)
    notices = list(dict.fromkeys(on_reading + paired.notices))
    summary = Summary(
        title=_title(runs),
        names=paired.names,
        table=table,
        standings=standings,
        locale_names={},
        are_releases=releases,
        n_suspects=sum(len(frame) for frame in suspects.frames()),
        on_labels=list(map(str, on_labels)),
        advice=list(map(str, advice)),
        notes=list(map(str, notices)),
    )
    recipient = recipient_of(paired, runs)
    shared = replace(
        summary,
        locale_names=recipient.locales,
        on_labels=recipient.texts(on_labels),
        notes=recipient.texts(notices),
    )
    return Scorecard(
        _table=table,
        _best=[paired.names[at] for at in standings[ALL].best],
        _verdict=" ".join(summary.headlines()),
        _report=summary.report(),
        _shared_report=shared.report(),
        _sheet=shared.sheet(),
        _suspects=suspects,
        _descriptions=list(dict.fromkeys(run.description for run in runs)),
        _paths=list(dict.fromkeys(path for run in runs for path in run.paths)),
    )


def _title(runs: list[Answers]) -> str:
    """A name for files that are sent on. It holds no path."""
    first, *others = dict.fromkeys(run.source for run in runs)
    title = Path(first).name
    return f"{title} and {len(others)} more" if others else title
