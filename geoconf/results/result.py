"""What `audit` and `apply` return."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf.export.dataset import Dataset
from geoconf.export.folder import Folder
from geoconf.export.formats import spreadsheet
from geoconf.export.pages.map import anonymous, of_audit
from geoconf.export.pages.map.content import MapContent
from geoconf.export.sharing import Sharing
from geoconf.findings import Findings, finding
from geoconf.layers.extent import Box, box_around
from geoconf.layers.judged import Judged, candidates_layer, circles_layer
from geoconf.layers.layer import Layer, point_at, table_layer
from geoconf.options import DEFAULT_OUT, Output, PathLike
from geoconf.results.summary import Summary
from geoconf.units import level_text

if TYPE_CHECKING:
    import folium
    import geopandas as gpd
    import pandas as pd

    from geoconf.jobs.apply import Calibration

EXTENT_SAMPLE = 200_000


class Result:
    """Radii and layers. Tables are DataFrames, and layers with a geometry are GeoDataFrames."""

    def __init__(self, judged: Judged, summary: Summary, findings: Findings | None = None) -> None:
        self._judged, self._summary, self._findings = judged, summary, findings

    def __repr__(self) -> str:
        return self._summary.report.text()

    @property
    def calibration(self) -> "Calibration":
        return self._summary.calibration

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._summary.summary

    @property
    def notices(self) -> list[str]:
        return list(map(str, self._summary.notices))

    @property
    def failures(self) -> list[str]:
        """The gates and checks that failed."""
        return self._summary.failures

    @cached_property
    def radii(self) -> "pd.DataFrame":
        return self.layer("radii")

    @cached_property
    def circles(self) -> "gpd.GeoDataFrame":
        return self.layer("circles")

    @cached_property
    def placed(self) -> "gpd.GeoDataFrame":
        return self.layer("placed")

    @cached_property
    def truth(self) -> "gpd.GeoDataFrame":
        return self.layer("truth")

    @cached_property
    def misses(self) -> "gpd.GeoDataFrame":
        return self.layer("misses")

    @cached_property
    def abstained(self) -> "gpd.GeoDataFrame":
        return self.layer("abstained")

    @cached_property
    def invalid(self) -> "pd.DataFrame":
        return self.layer("invalid")

    @cached_property
    def findings(self) -> "pd.DataFrame":
        """Empty for `apply`."""
        return finding.table_of(self._summary.findings).to_pandas()

    def layer(self, name: str) -> "pd.DataFrame":
        """Any layer by its name, such as `suggested_centroids` or `candidates`."""
        return self._layers[name].to_pandas()

    def map(self, **options: Any) -> "folium.Map":
        """The page that `export` saves. Takes `tiles`, `map_columns` and `map_anonymous`."""
        return self._dataset.map(Output.parse(**options))

    def export(self, out: PathLike = DEFAULT_OUT, **options: Any) -> Path:
        """Write the output folder. Takes `formats`, `overwrite` and the options of `map`."""
        output = Output.parse(**options)
        for name in output.map_columns:
            self._judged.columns.find(name, "--map-columns")
        writers = self._dataset.writers(output)
        if self._judged.tally.n_invalid:
            writers["invalid.csv"] = partial(spreadsheet.write, self._layers["invalid"])
        if self._findings:
            table = table_layer("findings", finding.table_of(self._findings.found))
            writers["findings.csv"] = partial(spreadsheet.write, table)
        writers |= self._summary.writers(output.map_columns)
        Folder.of_run(Path(out), self._summary.job, output.overwrite, self._summary.inputs).publish(writers)
        return Path(out)

    def disclosure(self, **options: Any) -> list[str]:
        """What the map holds, and what it and summary.md withhold, when `export` is given these options."""
        output = Output.parse(**options)
        withheld = self._summary.withheld(output.map_columns, output.map_anonymous)
        if "html" not in output.formats:
            return withheld
        if output.map_anonymous:
            return [f"map.html holds {anonymous.HOLDS}. The other files are not anonymous.", *withheld]
        holds = of_audit.holds(self._judged, output.map_columns)
        return [f"map.html holds {holds}. To send it on without them, pass --map-anonymous.", *withheld]

    @property
    def _dataset(self) -> Dataset:
        return Dataset(
            stem="geoconf",
            page_name="map.html",
            title=self._summary.report.title,
            layers=list(self._layers.values()),
            map_content=self._map_content,
            box=self._box,
            levels=[level_text(level) for level in self.calibration.method.levels],
            label=self._judged.columns.label,
            metadata=self.calibration.metadata,
        )

    @cached_property
    def _layers(self) -> dict[str, Layer]:
        judged, rows = self._judged, self._summary.rows
        layers = [
            circles_layer(judged.centers, judged.fitted),
            *judged.row_layers(),
            self._summary.radii_layer,
        ]
        if rows.source.ranked and (further := rows.whole.further) is not None:
            layers.append(candidates_layer(further, judged.columns))
        if self._findings:
            layers.append(table_layer("suggested_centroids", self._findings.suggested_centroids, point_at("suggested")))
        return {layer.name: layer for layer in layers}

    def _map_content(self, output: Output) -> MapContent:
        summary = self._summary
        results = self._judged, summary.radii, summary.report, summary.findings
        sharing = Sharing.of(summary.rows.source, output.map_columns)
        if output.map_anonymous:
            return anonymous.content_of(*results, sharing)
        return of_audit.content_of(*results, sharing, output.map_columns)

    def _box(self) -> Box | None:
        step = 1 + self._judged.rows.n_rows // EXTENT_SAMPLE
        where = [pl.coalesce(f"true_{axis}", f"resolved_{axis}").gather_every(step) for axis in ("lat", "lon")]
        lat, lon = pl.concat(rows.select(where).collect() for rows in self._judged.rows)
        return box_around(lat.to_numpy(), lon.to_numpy(), trim=0.0004)
