"""The layers of an audit or an apply: as DataFrames, as a map and as files."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.annotating import files as annotated_file
from geoconf.annotating.table import Annotated
from geoconf.auditing.layers.judged import Judged, candidates_layer, circles_layer
from geoconf.auditing.map import anonymous, of_audit
from geoconf.auditing.map.candidates import with_candidates
from geoconf.auditing.report_page import page as report_page
from geoconf.auditing.reported import Reported
from geoconf.auditing.saved import metadata_of
from geoconf.errors import GeoconfError, listed
from geoconf.findings.tables import layers_of
from geoconf.formats import DEFAULT_FORMATS, PAGE
from geoconf.geodesy.extent import Box, box_around
from geoconf.geodesy.polygons import Polygons
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.layer import Layer
from geoconf.options import DEFAULT_OUT, Names, Output, PathLike
from geoconf.paths import user_path
from geoconf.progress import OnProgress
from geoconf.reading.read import Original
from geoconf.units import level_text
from geoconf.writing.dataset import Dataset
from geoconf.writing.folder import Folder, Writers, text_file
from geoconf.writing.formats import spreadsheet
from geoconf.writing.web.map.content import MapContent, ShownZones
from geoconf.zones.layer import in_use, shapes_named, zones_layer

if TYPE_CHECKING:
    import folium
    import geopandas as gpd
    import pandas as pd

EXTENT_SAMPLE = 200_000
# The share of points on each side that the first view may leave out, so that a stray one does not set it.
EXTENT_TRIM = 0.0004


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class LayeredResult(Reported):
    """The layers, map and export of a `Result`. Its `calibration` is added in apply.py, to avoid a circular import."""

    _judged: Judged
    # The second and later candidates, where the input has them.
    _further: pl.DataFrame | None
    _originals: tuple[Original, ...]
    # Drawing a layer is slow, so each is drawn once. Callers get copies.
    _drawn: dict[str, "pd.DataFrame"] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_drawn": {}}

    @property
    def radii(self) -> "pd.DataFrame":
        """A line for each locale, group and level, as in radii.csv."""
        return self.layer("radii")

    @property
    def circles(self) -> "gpd.GeoDataFrame":
        """A polygon for each distinct resolved point, group and level with a finite radius."""
        return self.layer("circles")

    @property
    def placed(self) -> "gpd.GeoDataFrame":
        """The rows that the resolver gave a point, with their radius and status."""
        return self.layer("placed")

    @property
    def truth(self) -> "gpd.GeoDataFrame":
        """The true points of placed rows."""
        return self.layer("truth")

    @property
    def misses(self) -> "gpd.GeoDataFrame":
        """A line from the resolved to the true point, where the radius fell short."""
        return self.layer("misses")

    @property
    def abstained(self) -> "gpd.GeoDataFrame":
        """The rows that the resolver gave no point, with the reason."""
        return self.layer("abstained")

    @property
    def invalid(self) -> "pd.DataFrame":
        """The rows that cannot be read, with the reason."""
        return self.layer("invalid")

    @property
    def findings(self) -> "pd.DataFrame":
        """What the audit found wrong, and where. Empty for `apply`."""
        return self._summary.findings_table.to_pandas()

    @property
    def zones(self) -> "pd.DataFrame":
        """Each zone's pins, trusted rows and possible rows, as in zones.csv."""
        if self._summary.zones is None:
            raise GeoconfError("This result has no zones. Audit with `zones`, a layer of polygons.")
        return self._summary.zone_counts.to_pandas()

    @property
    def annotated(self) -> "pd.DataFrame":
        """Your own table, with a status and radii on each row. See `annotate`."""
        return self.annotate()

    def annotate(self, *, radius_column: str | None = None) -> "pd.DataFrame":
        """Your own table, with `geoconf_status` and a radius for each level, like `geoconf_radius_m`.

        Parameters
        ----------
        radius_column : str, optional
            A column of yours whose blanks get the primary radius, rounded up to whole metres and never zero.

        Returns
        -------
        pandas.DataFrame
            Every row once, in order. A frame keeps its index, dtypes and geometry, and a CSV file's cells
            are text. A row with no guarantee has a blank radius, and its status says why.

        Examples
        --------
        >>> geoconf.audit("examples/airports.csv").annotate().columns[-3:].tolist()
        ['geoconf_status', 'geoconf_radius_m', 'geoconf_radius_95_m']
        """
        return self._annotated(radius_column).to_pandas()

    def layer(self, name: str) -> "pd.DataFrame":
        """Any layer by its name.

        Parameters
        ----------
        name : str
            `circles`, `placed`, `truth`, `misses`, `abstained`, `invalid` or `radii`. An audit also has
            `findings`, `finding_rows`, `unmatched_towns` and `suggested_centroids`, an input with ranked
            answers has `candidates`, and a run with zones has `zones`.

        Returns
        -------
        pandas.DataFrame
            A GeoDataFrame in EPSG:4326, if the layer has a geometry. Changing it does not change the result.

        Examples
        --------
        >>> result = geoconf.audit("examples/airports.csv")
        >>> set(result.layer("misses").geom_type)
        {'MultiLineString'}
        """
        if name not in self._drawn:
            self._drawn[name] = self._layer_named(name).to_pandas()
        # Deep, because before pandas 3 an edit to a shallow copy reaches the original.
        return self._drawn[name].copy()

    def map(
        self,
        *,
        tiles: str | None = None,
        tiles_credit: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
    ) -> "folium.Map":
        """The page that `export` saves as map.html.

        Parameters
        ----------
        tiles : str, optional
            Your own street map, as a URL template with `{z}`, `{x}` and `{y}`.
        tiles_credit : str, optional
            Whom the map credits for those tiles, as plain text.
        map_columns : str or list of str, optional
            Further input columns to show. An anonymous map names their values only in its table and findings.
        map_anonymous : bool, default False
            Show only counts of five or more points, on a 1 km grid. The map, report.html and summary.md
            then name only locales, tiers and the values of `map_columns`.

        Returns
        -------
        folium.Map

        Examples
        --------
        >>> result = geoconf.audit("examples/airports.csv")
        >>> result.map(map_columns=["population"]).save("airports.html")
        """
        output = Output.parse(
            tiles=tiles,
            tiles_credit=tiles_credit,
            map_columns=map_columns,
            map_anonymous=map_anonymous,
        )
        return self._dataset().map(output)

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
        annotate: PathLike | None = None,
        radius_column: str | None = None,
        database: str | None = None,
        schema: str | None = None,
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write the output folder. If that fails or is cancelled, any earlier output is untouched.

        Parameters
        ----------
        out : str or path, default "geoconf-out"
            The folder.
        formats : str or list of str, default ("gpkg", "geojson", "html")
            Also "parquet" and "csv". radii.csv, calibration.json and the summaries are always written.
            "html" is map.html and, for an audit, report.html.
        overwrite : bool, default False
            Replace even files that were edited, or are not geoconf's. An input is never replaced.
        tiles, tiles_credit, map_columns, map_anonymous
            As for `map`.
        annotate : str or path, optional
            Also write your own table with its radii to this .csv, .parquet or .gpkg file, after the folder.
        radius_column : str, optional
            As for `annotate`.
        database : str, optional
            Also write each layer, and `annotated`, to this PostGIS database, like "postgresql://host/db".
            Needs the `postgres` extra.
        schema : str, optional
            The schema of those tables.
        on_progress, cancel
            As for `geoconf.audit`.

        Returns
        -------
        pathlib.Path
            The folder.

        Examples
        --------
        >>> out = geoconf.audit("examples/airports.csv").export("out", formats=["gpkg"])
        >>> sorted(path.name for path in out.glob("geoconf.*"))
        ['geoconf.gpkg', 'geoconf.qgz']
        """
        output = Output.parse(
            formats=formats,
            overwrite=overwrite,
            tiles=tiles,
            tiles_credit=tiles_credit,
            map_columns=map_columns,
            map_anonymous=map_anonymous,
        )
        folder = Folder.of_run(user_path(out), self._summary.job, overwrite, self._summary.inputs)
        if schema is not None and database is None:
            raise GeoconfError("--schema says where --database writes. Give --database URL too.")
        wants_table = annotate is not None or database is not None
        if radius_column is not None and not wants_table:
            raise GeoconfError(
                "--radius-column fills a column of your table. Give --annotate PATH too."
            )
        with progress.watched(on_progress, cancel):
            writers = self._writers(output)
            table = self._annotated(radius_column) if wants_table else None
            if annotate is not None:
                self._check_annotate(user_path(annotate), user_path(out), writers, overwrite)
            folder.publish(writers)
            if table and annotate is not None:
                annotated_file.write(table, user_path(annotate))
            if table and database is not None:
                from geoconf.postgres.writing import write_tables

                write_tables(database, schema, self._dataset(), table.layer())
        return user_path(out)

    def disclosure(
        self,
        *,
        formats: Names = DEFAULT_FORMATS,
        overwrite: bool = False,
        tiles: str | None = None,
        tiles_credit: str | None = None,
        map_columns: Names = (),
        map_anonymous: bool = False,
    ) -> list[str]:
        """What the map holds, and what it and summary.md withhold. Read it before sending them on.

        Parameters
        ----------
        formats, overwrite, tiles, tiles_credit, map_columns, map_anonymous
            What `export` is given.

        Returns
        -------
        list of str
            The sentences that the command prints last.

        Examples
        --------
        >>> result = geoconf.audit("examples/airports.csv")
        >>> result.disclosure(map_anonymous=True)[0]  # doctest: +ELLIPSIS
        'map.html holds ... The layers and tables are not anonymous.'
        """
        output = Output.parse(
            formats=formats,
            overwrite=overwrite,
            tiles=tiles,
            tiles_credit=tiles_credit,
            map_columns=map_columns,
            map_anonymous=map_anonymous,
        )
        withheld = self._summary.withheld(output.map_columns, output.map_anonymous)
        if PAGE not in output.formats:
            return withheld
        nameless = (
            []
            if output.map_anonymous
            else of_audit.nameless_notices(self._judged, output.map_columns)
        )
        return [self._map_holds(output), *withheld, *nameless]

    def _annotated(self, radius_column: str | None) -> Annotated:
        most_pins = self._judged.fitted.region.most_pins
        table = Annotated(self._originals, self._judged.verdicts, most_pins, radius_column)
        table.check()
        return table

    def _check_annotate(self, path: Path, out: Path, writers: Writers, overwrite: bool) -> None:
        if path.resolve() in [(out / name).resolve() for name in writers]:
            raise GeoconfError(
                f"--annotate {path} is a file of the output folder. Choose another name."
            )
        annotated_file.check_path(path, self._summary.inputs, overwrite)

    def _map_holds(self, output: Output) -> str:
        if output.map_anonymous:
            return f"map.html holds {anonymous.HOLDS}. The layers and tables are not anonymous."
        holds = of_audit.holds(self._judged, output.map_columns)
        return f"map.html holds {holds}. To send it on without them, pass --map-anonymous."

    def _writers(self, output: Output) -> Writers:
        summary = self._summary
        dataset = self._dataset(n_formats=len(set(output.formats) - {PAGE}))
        tables = {layer.name: partial(spreadsheet.write, layer) for layer in dataset.layers}
        writers = dataset.writers(output) | summary.writers(
            output.map_columns, output.map_anonymous
        )
        if summary.tally.n_invalid:
            writers["invalid.csv"] = tables["invalid"]
        if not summary.search:
            return writers
        if PAGE in output.formats:
            writers[report_page.FILE_NAME] = text_file(partial(self._report_page, output))
        # The search is slow, and several files wait for it. So it starts first.
        first: Writers = {"findings.csv": tables["findings"]}
        return first | writers | {"finding_rows.csv": tables["finding_rows"]}

    def _report_page(self, output: Output) -> str:
        recipient = self._summary.sharing(output.map_columns, output.map_anonymous)
        return report_page.ReportPage(self._summary, self._judged.rows, recipient).html()

    def _dataset(self, n_formats: int = 1) -> Dataset:
        fitted = self._summary.fitted
        return Dataset(
            stem="geoconf",
            page_name="map.html",
            title=self._summary.title,
            layers=self._layers(n_formats),
            map_content=self._map_content,
            box=self._box,
            levels=[level_text(level) for level in fitted.method.levels],
            label=self._judged.columns.label,
            metadata=metadata_of(fitted),
        )

    def _layers(self, n_formats: int = 1) -> list[Layer]:
        judged = self._judged
        # A program that names no layer of the GeoPackage gets the first.
        placed, *other_rows = judged.row_layers()
        circles = circles_layer(judged.centers, judged.fitted, n_formats)
        layers = [placed, circles, *other_rows, self._summary.radii_layer]
        if self._summary.zones and self._zone_polygons is not None:
            layers.append(zones_layer(self._summary.zone_counts, self._zone_polygons))
        if self._further is not None:
            layers.append(candidates_layer(self._further, judged.columns))
        if self._summary.search:
            layers += layers_of(self._summary.search)
        return layers

    def _layer_named(self, name: str) -> Layer:
        by_name = {layer.name: layer for layer in self._layers()}
        if name not in by_name:
            raise GeoconfError(f"This result has no layer {name}. Choose from {listed(by_name)}.")
        return by_name[name]

    def _map_content(self, output: Output) -> MapContent:
        summary = self._summary
        results = self._judged, summary.radii, summary.report, summary.findings
        sharing = summary.sharing(output.map_columns, output.map_anonymous)
        if output.map_anonymous:
            return anonymous.content_of(*results, sharing, summary.answer)
        content = of_audit.content_of(
            *results, sharing, output.map_columns, self._shown_zones(), summary.answer
        )
        return with_candidates(content, self._further)

    @property
    def _zone_polygons(self) -> Polygons | None:
        return self._judged.fitted.overlays.zones

    def _shown_zones(self) -> ShownZones | None:
        if self._summary.zones is None or self._zone_polygons is None:
            return None
        names = in_use(self._summary.zone_counts)["zone"]
        return ShownZones(names, shapes_named(self._zone_polygons, names))

    def _box(self) -> Box | None:
        """Where the rows lie, judged from an even sample of them."""
        step = 1 + self._judged.rows.n_rows // EXTENT_SAMPLE
        point = [
            pl.coalesce(TRUE.lat, RESOLVED.lat).gather_every(step),
            pl.coalesce(TRUE.lon, RESOLVED.lon).gather_every(step),
        ]
        samples = [rows.select(point).collect() for rows in self._judged.rows]
        lat, lon = pl.concat(samples)
        return box_around(lat.to_numpy(), lon.to_numpy(), trim=EXTENT_TRIM)
