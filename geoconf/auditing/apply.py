"""Saved radii, put on new rows. A calibration makes a result and a result has a calibration, so both live here."""

from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from geoconf import progress
from geoconf.auditing import applying
from geoconf.auditing.overlays import with_overlays
from geoconf.auditing.reported import ClusterResult
from geoconf.auditing.result import LayeredResult
from geoconf.auditing.saved import saved_radii
from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.overlays import Overlays
from geoconf.errors import GeoconfError
from geoconf.options import Gates, Names, PathLike, names_of
from geoconf.paths import user_path
from geoconf.progress import OnProgress
from geoconf.reading.read import Rows, as_rows
from geoconf.second_opinion.join import Join
from geoconf.second_opinion.method import require_as_audited
from geoconf.units import Share, counted
from geoconf.writing.folder import Folder

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Result(LayeredResult):
    """What `audit` and `Calibration.apply` return: radii, layers and a report.

    It never changes, and can be pickled. Printed, it is what the command prints; in a notebook it is a table.
    """

    @property
    def calibration(self) -> "Calibration":
        """The radii, to save or to put on other rows."""
        return Calibration(self._summary.saved, self._summary.calibration_files)


@dataclass(frozen=True, repr=False, eq=False)
class Calibration:
    """The radii of one version of one resolver. Get one from `Calibration.load` or `Result.calibration`."""

    _fitted: Fitted
    # Any file that it came from, which is never written over.
    _files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        locales = counted(self._fitted.groups["locale"].n_unique(), "locale")
        text = f"{locales}, {self._fitted.guarantee_text()}"
        if self._fitted.withdrawn:
            text += f"; withdrawn for {len(self._fitted.withdrawn):,}"
        return f"<geoconf.Calibration of {text}>"

    def _repr_html_(self) -> str:
        return str(self.radii.to_html(index=False, max_rows=60, na_rep="∞"))

    @property
    def model_version(self) -> str | None:
        """The resolver's version, if the audit was told it."""
        return self._fitted.model_version

    @property
    def radii(self) -> "pd.DataFrame":
        """The `radius_m`, `n_calibration` and `guarantee` of each `locale`, `group_name` and `coverage`.

        An unbounded radius is NaN. One that differs by row is the median over the audited rows.
        """
        return saved_radii(self._fitted).to_pandas()

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open the radii that an audit saved, in this or any earlier release.

        Parameters
        ----------
        path : str or path
            A calibration.json, or the folder that holds it.

        Returns
        -------
        Calibration

        Examples
        --------
        >>> out = geoconf.audit("examples/airports.csv", model_version="4.1").export("out", formats=[])
        >>> geoconf.Calibration.load(out).model_version
        '4.1'
        """
        file = user_path(path)
        if file.is_dir():
            file /= storage.FILE_NAME
        return cls(storage.load(file), (file,))

    def save(self, path: PathLike) -> None:
        """Write the radii as JSON, for `load`.

        Parameters
        ----------
        path : str or path
            The file, which is replaced if it exists.

        Returns
        -------
        None

        Examples
        --------
        >>> calibration = geoconf.audit("examples/airports.csv", flat=True).calibration
        >>> calibration.save("radii.json")
        >>> geoconf.Calibration.load("radii.json").radii.equals(calibration.radii)
        True
        """
        try:
            user_path(path).write_bytes(storage.to_json(self._fitted).encode())
        except OSError as error:
            raise GeoconfError(
                f"Cannot write {path}: {error.strerror}. Choose another path."
            ) from error

    def apply(
        self,
        rows: Any,
        *,
        second_opinion: Any = None,
        boundaries: Any = None,
        zones: Any = None,
        zone_error: Share | None = None,
        model_version: str | None = None,
        max_radius: str | float | None = None,
        max_abstention: Share | None = None,
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Result:
        """Put the radii on new rows. Large CSV and Parquet files are read in batches, so memory stays flat.

        Parameters
        ----------
        rows : Rows, path or DataFrame
            What `read` returns, or anything that it reads. Rows need no true point; those with one test for drift.
        second_opinion : Rows, path or DataFrame, optional
            The second geocoder's output for these rows, if the audit had one. Its ids and pins are held in memory.
        boundaries, zones : path or GeoDataFrame, optional
            The layers that the audit was given. Any other is refused, and so is leaving one out.
        zone_error : float or str, optional
            As for `geoconf.audit`. By default, the audit's.
        model_version : str, optional
            The version of the resolver that placed these rows. Any but the calibration's is refused.
        max_radius, max_abstention, on_progress, cancel
            As for `geoconf.audit`.

        Returns
        -------
        Result
            A locale or group that was never calibrated is unbounded. Drift is in `failures`, and is not raised.

        Examples
        --------
        >>> import pandas as pd
        >>> calibration = geoconf.audit("examples/airports.csv", flat=True).calibration
        >>> rows = pd.DataFrame({"locale": ["US", "Mars"], "resolved_lat": 40.7, "resolved_lon": -74.0})
        >>> calibration.apply(rows).placed.status.tolist()
        ['unchecked', 'unbounded']
        """
        run = self._run(model_version, max_radius, max_abstention)
        require_as_audited(self._fitted.method, second_opinion is not None)
        with progress.watched(on_progress, cancel):
            rows = as_rows(rows)
            run = _overlaid(run, rows, boundaries, zones, zone_error)
            join = None if second_opinion is None else Join(second_opinion, rows)
            judged, summary = run.on(rows, join)
            further = rows.whole.further if rows.source.ranked else None
        return Result(summary, _judged=judged, _further=further, _originals=rows.originals)

    def apply_on_cluster(
        self,
        rows: Any,
        scheduler: str,
        out: PathLike,
        *,
        boundaries: Any = None,
        zones: Any = None,
        zone_error: Share | None = None,
        model_version: str | None = None,
        max_radius: str | float | None = None,
        max_abstention: Share | None = None,
        overwrite: bool = False,
        map_columns: Names = (),
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> ClusterResult:
        """`apply` and `export` in one, on a Dask cluster. Needs the `dask` extra.

        Parameters
        ----------
        rows : Rows or path
            Parquet files, or folders of them, with one line a row.
        scheduler : str
            The cluster's address, like "tcp://HOST:8786".
        out : str or path
            The folder to write, with a folder of GeoParquet parts for each layer. The workers and this machine must
            all see it, and the input, under the same paths.
        boundaries, zones, zone_error, model_version, max_radius, max_abstention, on_progress, cancel
            As for `apply`.
        overwrite, map_columns
            As for `Result.export`. There is no map, so `map_columns` only lets summary.md name values.

        Returns
        -------
        ClusterResult
            It has `summary`, `notices`, `failures` and `disclosure()`.

        Examples
        --------
        >>> import pandas as pd
        >>> from distributed import LocalCluster
        >>> calibration = geoconf.audit("examples/airports.csv", flat=True).calibration
        >>> pd.DataFrame({"locale": ["US"], "resolved_lat": 40.7, "resolved_lon": -74.0}).to_parquet("new.parquet")
        >>> with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        ...     result = calibration.apply_on_cluster("new.parquet", cluster.scheduler_address, "out")
        >>> result.summary["counts"]["placed"]
        1
        """
        from geoconf.auditing import cluster

        if self._fitted.method.second_opinion:
            raise GeoconfError(
                "These radii need a second opinion, which a cluster cannot join. Leave out --scheduler: "
                "one machine reads large inputs in batches."
            )
        run = self._run(model_version, max_radius, max_abstention)
        shown = names_of(map_columns)
        with progress.watched(on_progress, cancel):
            rows = as_rows(rows)
            run = _overlaid(run, rows, boundaries, zones, zone_error)
            inputs = [*rows.source.paths, *self._files, *run.saved.overlays.paths]
            folder = Folder.of_run(user_path(out).resolve(), "apply", overwrite, inputs)
            summary = cluster.apply(run, rows, scheduler, folder, shown)
        return ClusterResult(summary, shown)

    def _run(
        self,
        model_version: str | None,
        max_radius: str | float | None,
        max_abstention: Share | None,
    ) -> applying.Run:
        gates = Gates.parse(max_radius, max_abstention)
        if model_version is not None:
            self._require_version(str(model_version))
        return applying.Run(self._fitted, self._files, gates)

    def _require_version(self, given: str) -> None:
        if given == self.model_version:
            return
        saved = (
            "no stated version" if self.model_version is None else f"version {self.model_version}"
        )
        raise GeoconfError(
            f"These radii were calibrated for {saved} of the resolver, not for version {given}, and "
            f"guarantee nothing for another. Audit that version, with --model-version {given}."
        )


def _overlaid(
    run: applying.Run, rows: Rows, boundaries: Any, zones: Any, zone_error: Share | None
) -> applying.Run:
    return replace(run, saved=with_overlays(run.saved, rows, boundaries, zones, zone_error))


def overlays_of(calibration: Calibration) -> Overlays:
    """What the calibration knows of its polygon layers."""
    return calibration._fitted.overlays


def check_folder(calibration: Calibration, out: PathLike, overwrite: bool) -> None:
    """Refuse, before any row is read, a folder that an apply of this calibration could not be exported to."""
    Folder.of_run(user_path(out), "apply", overwrite, calibration._files).check()
