"""A second opinion on exported files, read and checked apart from what wrote them."""

import warnings
from pathlib import Path
from threading import Event
from typing import Any

import polars as pl
import pyogrio
import shapely

from geoconf import progress
from geoconf.calibration import storage
from geoconf.errors import GeoconfError, listed
from geoconf.options import PathLike
from geoconf.verifying import faults, second_reader, zones
from geoconf.verifying.files import LayerFiles, readers_of
from geoconf.verifying.result import Verification
from geoconf.writing.reopen import Exported

UNREADABLE = (
    GeoconfError,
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


def _left_out(present: list[LayerFiles]) -> tuple[str, ...]:
    names = [files.name for files in present if files.has_second_reader]
    if second_reader.is_installed() or not names:
        return ()
    return (second_reader.LEFT_OUT.format(formats=" and ".join(names)),)


def _failures(files: LayerFiles, summary: dict[str, Any]) -> list[str]:
    try:
        fitted = storage.load(files.folder / storage.FILE_NAME)
        with warnings.catch_warnings(action="ignore"):
            found = list(faults.find(files, summary["counts"], fitted))
            found += zones.find(files, summary, fitted)
            found += files.index_faults()
    except UNREADABLE as error:
        found = [f"a layer or field is missing or cannot be read ({error})"]
    return [f"{files.name}: {fault}." for fault in found]
