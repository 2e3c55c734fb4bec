"""`compare`: two audits of the same rows, and what it returns."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.comparing import distances
from geoconf.comparing.changes_map import content_of
from geoconf.comparing.compare_tables import Changes, changed_rows, verdict_of
from geoconf.comparing.distances import Distances
from geoconf.comparing.pairing import pair
from geoconf.comparing.recipient import recipient_of
from geoconf.comparing.runs import Audit
from geoconf.comparing.standings import standings_of
from geoconf.comparing.weighting import cautions
from geoconf.errors import GeoconfError
from geoconf.formats import DEFAULT_FORMATS
from geoconf.geodesy.extent import Box, box_around
from geoconf.model.fields import ALL, TRUE
from geoconf.model.layer import Layer, point_at, table_layer
from geoconf.model.printed import Printed
from geoconf.model.report import Report
from geoconf.options import DEFAULT_OUT, Method, Names, Output, PathLike
from geoconf.paths import user_path
from geoconf.units import level_text
from geoconf.writing.dataset import Dataset
from geoconf.writing.folder import Folder, text_file
from geoconf.writing.formats import spreadsheet

if TYPE_CHECKING:
    import folium
    import geopandas as gpd
    import pandas as pd

CHANGE_FIELDS = ("id", "label", "locale", "change", "old_error_m", "new_error_m", *TRUE)


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Printed):
    """What changed from one audit to another, for each locale and each row. `geoconf.compare` makes one."""

    _table: pl.DataFrame
    _verdict: str
    _changed: pl.DataFrame
    _report: Report
    # For compare.md, which is made to be sent on.
    _shared_report: Report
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
    def verdict(self) -> str:
        """Over all rows: `better`, `worse`, `mixed`, `trade-off`, `no clear change` or `too few clusters`."""
        return self._verdict

    @property
    def changes(self) -> "gpd.GeoDataFrame":
        """The rows that got better or worse, or newly abstain or are newly placed."""
        return self._changes_layer.to_pandas()

    @property
    def failures(self) -> list[str]:
        """With `fail_if_worse`, a sentence for each locale that fails the gate. Otherwise empty."""
        return list(map(str, self._report.failures))

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "compare",
            **self._versions,
            "verdict": self.verdict,
            "passed": not self.failures,
            "failures": self.failures,
            "notices": list(map(str, self._report.notices)),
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
        writers["compare.md"] = text_file(self._shared_report.markdown)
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


def compare(
    old: PathLike,
    new: PathLike,
    *,
    fail_if_worse: bool = False,
    within: Distances | None = None,
    clustered_by: str | None = None,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Comparison:
    """Say what changed between two audits of the same rows, and whether chance could explain it.

    This is the comparison of `scorecard`, for two runs: McNemar's test of the share of rows within each
    distance, on the rows that both audits have.

    Parameters
    ----------
    old, new : path
        The audits' output folders. Rows are paired by id, or without ids by their true point.
    fail_if_worse : bool, default False
        Fail if any verdict is `worse`, `mixed` or `too few clusters`, or `new` lacks over 1% of a locale's placed rows.
    within : str, float or a list of them, optional
        The distances to judge at, like `"20m,100m"`. By default, round ones that suit each locale's errors.
    clustered_by : str, optional
        The column that names the town or route of each row, if labels were drawn in whole ones.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Comparison
        A verdict for each locale, and the rows that changed. A failed gate is in `failures`, and is not raised.

    Raises
    ------
    GeoconfError
        If the audits are of other rows, or differ in their primary coverage, earth or confidence.

    Examples
    --------
    >>> for version in ("v1", "v2"):
    ...     rows = geoconf.read(f"examples/synthetic/dump-{version}.json", gazetteer="examples/synthetic/gazetteer.db")
    ...     folder = geoconf.audit(rows).export(version, formats="csv")
    >>> "better" in geoconf.compare("v1", "v2").table.verdict.tolist()
    True
    """
    asked = None if within is None else distances.parsed(within)
    with progress.watched(on_progress, cancel):
        progress.report("Reading both audits")
        before, after = (Audit.open(Path(folder), clustered_by) for folder in (old, new))
        _refuse_unlike_methods(before, after)
        progress.report("Comparing")
        paired = pair([before, after], before.fitted.method.earth, clustered_by)
        # `paired` has its own copy of the rows.
        before, after = (replace(run, rows=run.rows.clear()) for run in (before, after))
        standings = standings_of(paired, asked)
        changes = Changes(before, after, paired, standings, changed_rows(paired))
        table = changes.table()
    failures = changes.failures() if fail_if_worse else []
    report = changes.report(table, [*cautions(paired.rows), *paired.notices], failures)
    figures = pl.selectors.float()
    return Comparison(
        _table=table.with_columns(pl.when(figures.is_finite()).then(figures)),
        _verdict=verdict_of(standings[ALL]).value,
        _changed=changes.changed,
        _report=report,
        _shared_report=recipient_of(paired, [before, after]).report(report),
        _method=after.fitted.method,
        _withdrawn=list(after.fitted.withdrawn),
        _versions={
            "old_model_version": before.fitted.model_version,
            "new_model_version": after.fitted.model_version,
        },
        _box=box_around(paired.rows[TRUE.lat].to_numpy(), paired.rows[TRUE.lon].to_numpy()),
    )


def _refuse_unlike_methods(old: Audit, new: Audit) -> None:
    before = _settings(old.fitted.method)
    after = _settings(new.fitted.method)
    for flag, setting in before.items():
        if setting != after[flag]:
            raise GeoconfError(
                f"{old.source} and {new.source} differ in their {flag} ({setting} and {after[flag]}). "
                "Audit both alike."
            )


def _settings(method: Method) -> dict[str, str]:
    """What two audits must share for their radii to mean the same."""
    return {
        "primary --coverage": level_text(method.levels[0]),
        "--earth": method.earth,
        "--confidence": level_text(method.confidence) if method.confidence else "none",
    }
