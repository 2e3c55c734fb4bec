"""What `sample` returns."""

import math
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError
from geoconf.model.design import NOT_FOUND
from geoconf.model.fields import SAMPLE_ID
from geoconf.model.layer import point_at, table_layer
from geoconf.model.printed import Printed
from geoconf.model.report import Report
from geoconf.options import DEFAULT_OUT, PathLike
from geoconf.paths import user_path
from geoconf.progress import OnProgress
from geoconf.writing import styles
from geoconf.writing.folder import Folder, Writers, manifest
from geoconf.writing.folder.replacing import Replacing
from geoconf.writing.formats import spreadsheet

if TYPE_CHECKING:
    import pandas as pd

STEM = "to-label"
LAYER = "to_label"


@dataclass(frozen=True, repr=False, eq=False)
class Sample(Printed):
    """The rows to label, and what they will buy. `geoconf.sample` makes one."""

    _inputs: tuple[Path, ...]
    _plan: pl.DataFrame
    _sheet: pl.DataFrame
    _audit_options: dict[str, Any]
    _report: Report

    @property
    def to_label(self) -> "pd.DataFrame":
        """What to-label.csv holds. With `true_lat` and `true_lon` filled in, it is a `truth` for `read`."""
        return self._sheet.to_pandas().astype({NOT_FOUND: object})

    @property
    def plan(self) -> "pd.DataFrame":
        """A line for each locale or group: its rows, how many were drawn, and what they buy."""
        return self._plan.to_pandas()

    @property
    def audit_options(self) -> dict[str, Any]:
        """The keywords of `audit` that the plan counts on."""
        return deepcopy(self._audit_options)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "sample",
            "n_drawn": len(self._sheet),
            "audit_options": self.audit_options,
            "notices": list(map(str, self._report.notices)),
            "plan": self._plan.to_dicts(),
        }

    def export(
        self,
        out: PathLike = DEFAULT_OUT,
        *,
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write to-label.csv and to-label.gpkg. Where those hold labels or another draw, write to-label-2, and so on.

        Parameters
        ----------
        out : path, default "geoconf-out"
            The folder to write.
        on_progress, cancel
            As for `geoconf.audit`.

        Returns
        -------
        pathlib.Path
            The CSV file. The GeoPackage lies beside it.

        Examples
        --------
        >>> geoconf.sample("examples/airports.csv", 100).export("labels").name
        'to-label.csv'
        """
        folder = user_path(out)
        stems = (STEM if number == 1 else f"{STEM}-{number}" for number in count(1))
        stem = next(stem for stem in stems if self._is_free(folder, stem))
        with progress.watched(on_progress, cancel):
            Folder(folder, stem, False, self._inputs).publish(self._writers(stem))
        return folder / f"{stem}.csv"

    def _is_free(self, folder: Path, stem: str) -> bool:
        """Whether the files of this name are absent, or hold this very draw, unedited, and are no input."""
        replacing = Replacing(folder, manifest.read(folder, stem), self._writers(stem))
        try:
            replacing.refuse_inputs(self._inputs)
            replacing.refuse_folders()
            replacing.refuse_others_work(edits_since=-math.inf)
        except GeoconfError:
            return False
        # QGIS keeps even an empty log while it has the file open, perhaps with edits still unsaved.
        return not replacing.sidecars and not self._holds_another_draw(folder / f"{stem}.csv")

    def _holds_another_draw(self, path: Path) -> bool:
        """Even unedited, it is the only record of the rows that were drawn and then skipped."""
        if not path.exists():
            return path.with_suffix(".gpkg").exists()
        earlier = pl.read_csv(path.read_bytes(), columns=[SAMPLE_ID], infer_schema=False)
        return not earlier[SAMPLE_ID].equals(self._sheet[SAMPLE_ID])

    def _writers(self, stem: str) -> Writers:
        return {
            f"{stem}.csv": partial(spreadsheet.write, table_layer(LAYER, self._sheet)),
            f"{stem}.gpkg": self._geopackage,
        }

    def _geopackage(self, path: Path) -> None:
        from geoconf.writing.formats import geopackage

        layer = table_layer(LAYER, self._sheet, point_at("true"))
        style = styles.style(LAYER, layer.fields(), label="label")
        geopackage.write([layer], lambda _: styles.text_of(style), {}, path)
