"""What `compare` returns."""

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
from geoconf.export.pages.map.of_changes import content_of
from geoconf.export.report import Report
from geoconf.layers.extent import Box
from geoconf.layers.layer import Layer, point_at, table_layer
from geoconf.options import DEFAULT_FORMATS, DEFAULT_OUT, Method, Names, Output, PathLike
from geoconf.paths import user_path
from geoconf.results.printed import Printed
from geoconf.table.fields import TRUE

if TYPE_CHECKING:
    import folium
    import geopandas as gpd
    import pandas as pd

CHANGE_FIELDS = ("id", "label", "locale", "change", "old_error_m", "new_error_m", *TRUE)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Printed):
    """What changed from one audit to another, for each locale and each row. `geoconf.compare` makes one."""

    _table: pl.DataFrame
    _changed: pl.DataFrame
    _report: Report
    _method: Method
    # The locales whose guarantee the later audit withdrew.
    _withdrawn: list[str]
    _versions: dict[str, str | None]
    _box: Box | None

    @property
    def table(self) -> "pd.DataFrame":
        """What compare.csv holds: each locale's verdict, and its figures before and after."""
        return self._table.to_pandas()

    @property
    def changes(self) -> "gpd.GeoDataFrame":
        """The rows that got better or worse, or newly abstain or are newly placed."""
        return self._changes_layer.to_pandas()

    @property
    def failures(self) -> list[str]:
        """With `fail_if_worse`, a sentence for each locale that is `worse` or `mixed`. Otherwise empty."""
        return list(self._report.failures)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "compare",
            **self._versions,
            "passed": not self.failures,
            "failures": self.failures,
            "notices": list(self._report.notices),
            "locales": self._table.to_dicts(),
        }

    def map(
        self,
        *,
        tiles: str | None = None,
        tiles_credit: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
    ) -> "folium.Map":
        """Draw the rows that changed, as compare.html does.

        Parameters
        ----------
        tiles : str, optional
            A basemap's URL template, like `"https://example.org/{z}/{x}/{y}.png"`. Without one the map is offline.
        tiles_credit : str, optional
            Whom the map credits for those tiles, as plain text.
        map_columns, map_anonymous
            Refused if given, because this map always shows single rows, by id and label only.

        Returns
        -------
        folium.Map

        Examples
        --------
        >>> folder = geoconf.audit("examples/airports.csv").export("audit", formats="csv")
        >>> geoconf.compare(folder, folder).map().save("changes.html")
        """
        output = Output.parse(
            tiles=tiles,
            tiles_credit=tiles_credit,
            map_columns=map_columns,
            map_anonymous=map_anonymous,
        )
        return self._dataset.map(output)

    def export(
        self,
        out: PathLike = DEFAULT_OUT,
        *,
        formats: Names = DEFAULT_FORMATS,
        overwrite: bool = False,
        tiles: str | None = None,
        tiles_credit: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
        on_progress: progress.OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write compare.csv, compare.md, the layer `changes` and compare.html.

        Parameters
        ----------
        out : path, default "geoconf-out"
            The folder to write.
        formats : str or list of str, default ("gpkg", "geojson", "html")
            Any of these, "parquet" and "csv".
        overwrite : bool, default False
            Replace even files that were edited, or that geoconf did not write.
        tiles, tiles_credit, map_columns, map_anonymous
            As for `map`.
        on_progress : callable, optional
            Called with a few words as each step starts.
        cancel : threading.Event, optional
            Once it is set, the call stops with `concurrent.futures.CancelledError`.

        Returns
        -------
        pathlib.Path
            The folder.

        Examples
        --------
        >>> folder = geoconf.audit("examples/airports.csv").export("audit", formats="csv")
        >>> out = geoconf.compare(folder, folder).export("changes", formats="csv")
        >>> sorted(path.name for path in out.glob("c*"))
        ['changes.csv', 'compare.csv', 'compare.md']
        """
        output = Output.parse(
            formats=formats,
            overwrite=overwrite,
            tiles=tiles,
            tiles_credit=tiles_credit,
            map_columns=map_columns,
            map_anonymous=map_anonymous,
        )
        writers = self._dataset.writers(output)
        writers["compare.csv"] = partial(spreadsheet.write, table_layer("compare", self._table))
        writers["compare.md"] = text_file(self._report.markdown)
        with progress.watched(on_progress, cancel):
            Folder(user_path(out), "compare", overwrite, []).publish(writers)
        return user_path(out)

    @property
    def _changes_layer(self) -> Layer:
        return table_layer("changes", self._changed.select(CHANGE_FIELDS), point_at("true"))

    @property
    def _dataset(self) -> Dataset:
        return Dataset(
            stem="compare",
            page_name="compare.html",
            title=self._report.title,
            layers=[self._changes_layer],
            map_content=partial(
                content_of, self._changed, self._method, self._withdrawn, self._report
            ),
            box=lambda: self._box,
            label="label",
            metadata={name: version for name, version in self._versions.items() if version},
        )
