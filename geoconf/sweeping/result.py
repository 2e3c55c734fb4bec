"""What `sweep` returns."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.model.layer import table_layer
from geoconf.model.printed import Printed
from geoconf.model.report import Report
from geoconf.options import DEFAULT_OUT, PathLike
from geoconf.paths import user_path
from geoconf.progress import OnProgress
from geoconf.sharing import Sharing
from geoconf.writing.folder import Folder, Writers, text_file
from geoconf.writing.formats import spreadsheet
from geoconf.writing.web import rendering as pages

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Printed):
    """What each number of bins gains and costs, for each locale. `geoconf.sweep` makes one."""

    _sharing: Sharing
    _over: str
    _table: pl.DataFrame
    _safe_bins: dict[str, int]
    _limited_by: dict[str, str]
    _report: Report
    _charts: dict[str, Any]

    @property
    def table(self) -> "pd.DataFrame":
        """What sweep.csv holds: a line for each locale and count of bins."""
        return self._table.to_pandas()

    @property
    def safe_bins(self) -> dict[str, int]:
        """For each locale, the count up to which no bin starves at any level. It rests on row counts alone.

        It is 0 if even one bin starves or the column is blank there, and at most 1 if the column is constant.
        """
        return dict(self._safe_bins)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "sweep",
            "over": self._over,
            "safe_bins": self.safe_bins,
            "limited_by": dict(self._limited_by),
            "notices": list(map(str, self._report.notices)),
            "sweep": self._table.to_dicts(),
        }

    def export(
        self,
        out: PathLike = DEFAULT_OUT,
        *,
        overwrite: bool = False,
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write sweep.csv and sweep.html.

        Parameters
        ----------
        out : path, default "geoconf-out"
            The folder to write.
        overwrite : bool, default False
            Replace even files that were edited, or that geoconf did not write.
        on_progress, cancel
            As for `geoconf.audit`.

        Returns
        -------
        pathlib.Path
            The folder.

        Examples
        --------
        >>> out = geoconf.sweep("examples/airports.csv", "population", max_bins=3).export("bins")
        >>> sorted(path.name for path in out.glob("sweep.*"))
        ['sweep.csv', 'sweep.html']
        """
        writers: Writers = {
            "sweep.csv": partial(spreadsheet.write, table_layer("sweep", self._table)),
            "sweep.html": text_file(self._page),
        }
        with progress.watched(on_progress, cancel):
            Folder(user_path(out), "sweep", overwrite, self._sharing.source.paths).publish(writers)
        return user_path(out)

    def _page(self) -> str:
        return pages.rendered(
            "sweep/page.html",
            report=self._sharing.report(self._report),
            data=self._charts,
            style=pages.stylesheet("sweep/sweep.css"),
            script=pages.script("sweep/sweep.js"),
        )
