"""What `scorecard` returns."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.export.dataset import Dataset
from geoconf.export.folder import Folder, text_file
from geoconf.export.formats import spreadsheet
from geoconf.export.pages.scorecard.page import Sheet
from geoconf.export.report import Report
from geoconf.layers.extent import Box, box_around
from geoconf.layers.layer import Layer, table_layer
from geoconf.options import DEFAULT_FORMATS, DEFAULT_OUT, Names, Output, PathLike
from geoconf.paths import user_path
from geoconf.results.printed import Printed
from geoconf.table.fields import TRUE

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Scorecard(Printed):
    """How several geocoders do on the same rows. `geoconf.scorecard` makes one."""

    _table: pl.DataFrame
    _best: list[str]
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
        return " ".join(self._sheet.headlines)

    @property
    def best(self) -> list[str]:
        """The geocoders that no other is clearly ahead of at any distance. Empty if that is open or depends on it."""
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
            "notices": list(self._report.notices),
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
        if "html" in output.formats:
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
