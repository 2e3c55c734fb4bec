"""`geoconf verify`: checking an output folder with other code than wrote it."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import polars as pl
import pyogrio
import shapely

from geoconf import progress
from geoconf.calibration import storage
from geoconf.errors import GeoconfError, listed
from geoconf.model.notice import Notice, Quote, Words
from geoconf.options import PathLike
from geoconf.units import counted
from geoconf.verifying import faults, second_reader, zones
from geoconf.verifying.files import LayerFiles, readers_of
from geoconf.writing.reopen import Exported

UNREADABLE = (
    ValueError,
    KeyError,
    TypeError,
    OSError,
    OverflowError,
    RecursionError,
    shapely.errors.ShapelyError,
    pyogrio.errors.DataSourceError,
    pyogrio.errors.DataLayerError,
    pl.exceptions.PolarsError,
)


@dataclass(frozen=True, repr=False)
class Verification:
    """The result of `verify`: the formats that were `checked`, the `failures`, and any checks that
    were `left_out`.
    """

    checked: tuple[str, ...]
    n_rows: int
    _failures: tuple[Notice, ...]
    _left_out: tuple[Notice, ...] = ()

    @property
    def failures(self) -> list[str]:
        """A sentence for each fault; empty if all is well."""
        return [str(notice) for notice in self._failures]

    @property
    def left_out(self) -> tuple[str, ...]:
        """A sentence for each check that could not be made on this machine."""
        return tuple(map(str, self._left_out))

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "verify",
            "passed": not self.failures,
            "checked": list(self.checked),
            "failures": self.failures,
            "left_out": list(self.left_out),
        }

    def __repr__(self) -> str:
        notes = [f"Left out: {sentence}" for sentence in self.left_out]
        return "\n".join([self._verdict(), *notes])

    def _verdict(self) -> str:
        if self.failures:
            return "\n".join(f"FAILED: {failure}" for failure in self.failures)
        return (
            f"Verified {' and '.join(self.checked)}: {counted(self.n_rows)} accounted for, every polygon valid and "
            "as wide as its radius, and every covered row inside its own."
        )


def verify(
    folder: PathLike,
    *,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Verification:
    """Check exported files apart from their writers: no row is lost or moved, and each polygon is what its radius says.

    Parameters
    ----------
    folder : path
        The output folder of `audit` or `apply`. Each format in it that stores geometry is checked.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Verification
        Its `failures` has a sentence for each fault, and `left_out` one for what could not be done here.

    Examples
    --------
    >>> rows = geoconf.read("examples/geocoders/census.csv", truth="examples/geocoders/truth.csv")
    >>> folder = geoconf.audit(rows).export("out", formats="geojson")
    >>> geoconf.verify(folder).failures
    []
    """
    exported = Exported.open(Path(folder))
    # In full, so that no reader takes a name such as `zip:out` for a URL.
    path = exported.path.absolute()
    readers = readers_of(path)
    present = [files for files in readers if files.exists()]
    if not present:
        names = listed(files.format.name for files in readers)
        raise GeoconfError(
            f"{folder} has no layers with geometry to verify. Export with one of these --formats: {names}."
        )
    counts = exported.summary["counts"]
    failures = []
    with progress.watched(on_progress, cancel):
        for files in present:
            failures += _failures(files, exported.summary)
    checked = tuple(files.name for files in present)
    return Verification(checked, counts["rows"], tuple(failures), _left_out(present))


def _left_out(present: list[LayerFiles]) -> tuple[Notice, ...]:
    names = [files.name for files in present if files.has_second_reader]
    if second_reader.is_installed() or not names:
        return ()
    notice = Notice(
        "no_second_reader",
        "fiona is not installed, so {formats} had no second reader. "
        "Every other check ran, on a GeoPackage through pyogrio, which laid out its empty layers.",
        formats=Words(" and ".join(names)),
    )
    return (notice,)


def _failures(files: LayerFiles, summary: dict[str, Any]) -> list[Notice]:
    try:
        fitted = storage.load(files.folder / storage.FILE_NAME)
        with warnings.catch_warnings(action="ignore"):
            found = list(faults.find(files, summary["counts"], fitted))
            found += zones.find(files, summary, fitted)
            found += files.index_faults()
    except UNREADABLE as error:
        found = [f"a layer or field is missing or cannot be read ({error})"]
    # A fault may name a zone or quote a damaged file, so all of it counts as the user's data.
    name = Words(files.name)
    return [
        Notice("faulty_layer", "{name}: {fault}.", name=name, fault=Quote(str(fault)))
        for fault in found
    ]
