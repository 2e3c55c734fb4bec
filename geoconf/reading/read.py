"""`read`, which opens inputs and returns their rows. Other packages import from this file alone.

A file is opened as a table of cells (`containers`), given a plan (`planning`), and turned into
rows a batch at a time (`row_maker`, `batches`). Mistakes that would give a confident but wrong
radius are refused on the way (`checks`).
"""

from collections.abc import Mapping, Sequence
from threading import Event
from typing import Any

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.options import Reading
from geoconf.paths import is_database
from geoconf.reading.batches import Batch, Input, Part
from geoconf.reading.checks.review import Review
from geoconf.reading.checks.swaps_and_copies import TRUTH_COPIES_PIN, looks_swapped
from geoconf.reading.columns import default_locales, with_named_locales
from geoconf.reading.containers.connection import connected
from geoconf.reading.containers.opening import open_table
from geoconf.reading.containers.table import FEATURE_ID, RESPONSE, RESULT, TYPE_NAME, Table
from geoconf.reading.digests import CONTENT_DIGEST, ID_DIGEST, QUERY_DIGEST
from geoconf.reading.digests import of_ids as id_digests
from geoconf.reading.digests import written as written_digests
from geoconf.reading.joins.gazetteer import open_gazetteer
from geoconf.reading.joins.truth import read_truth
from geoconf.reading.originals import Original, crs_of_shapes, with_frame
from geoconf.reading.plan import ReadPlan
from geoconf.reading.planning import plan_input
from geoconf.reading.polygons.reader import read_polygons
from geoconf.reading.provenance import Provenance
from geoconf.reading.rows import Rows
from geoconf.reading.several_geocoders import AnswerReader, Answers

__all__ = [
    "CONTENT_DIGEST",
    "FEATURE_ID",
    "ID_DIGEST",
    "QUERY_DIGEST",
    "RESPONSE",
    "RESULT",
    "TRUTH_COPIES_PIN",
    "TYPE_NAME",
    "AnswerReader",
    "Answers",
    "Batch",
    "Original",
    "Part",
    "Provenance",
    "ReadPlan",
    "Review",
    "Rows",
    "as_rows",
    "connected",
    "crs_of_shapes",
    "id_digests",
    "looks_swapped",
    "read",
    "read_polygons",
    "with_named_locales",
    "written_digests",
]


def read(
    *inputs: Any,
    gazetteer: Any = None,
    truth: Any = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    layer: str | None = None,
    table: str | None = None,
    query: str | None = None,
    crs: Any = None,
    encoding: str | None = None,
    on_progress: progress.OnProgress | None = None,
    cancel: Event | None = None,
) -> Rows:
    """Read a geocoder's output, and the true points that go with it.

    Parameters
    ----------
    *inputs : path, PostgreSQL URL, DataFrame, GeoDataFrame or Arrow stream
        One or more, or lists of them. `"FR=fr.json"` or `{"FR": frame}` names an input's locale.
    gazetteer : path or DataFrame, optional
        The centroid of each place id, for output that has ids in place of points.
    truth : path or DataFrame, or a list of them, optional
        True points kept apart from the input. They are joined by id.
    columns : dict, optional
        The column for each role that its name does not make plain, like `{"true_lat": "gps_y"}`.
    sheet : str, optional
        Which sheet of a workbook to read.
    layer : str, optional
        Which layer of a GIS file to read.
    table : str, optional
        The table or view to read from an input like `"postgresql://host/db"`. Any URL, such as that
        of `truth`, can name its own instead: `"postgresql://host/db?table=surveyed"`.
    query : str, optional
        A `SELECT` to read in place of `table`. It runs once, in a read-only transaction.
    crs : str, int or pyproj.CRS, optional
        The system of coordinates that state none and are not degrees, like `"EPSG:2056"`.
    encoding : str, optional
        The encoding of each text file that is not UTF-8, like `"cp1251"`. By default it is detected.
    on_progress : callable, optional
        Called with a few words as each step starts.
    cancel : threading.Event, optional
        Once it is set, the call stops with `concurrent.futures.CancelledError`.

    Returns
    -------
    Rows
        What `audit`, `sweep` and `Calibration.apply` take. A large CSV or Parquet file is read by them.

    Raises
    ------
    GeoconfError
        If an input cannot be read, or it is not plain which column is what. The message gives the cure.

    Examples
    --------
    >>> import geoconf
    >>> rows = geoconf.read("examples/geocoders/census.csv", truth="examples/geocoders/truth.csv")
    >>> print(rows.descriptions[0])  # doctest: +ELLIPSIS
    Read examples/geocoders/census.csv as text ..., US Census batch output: resolved point lon_lat; true point ...
    """
    reading = Reading(
        columns=dict(columns or {}),
        sheet=sheet,
        layer=layer,
        table=table,
        query=query,
        crs=None if crs is None else str(crs),
        encoding=encoding,
    )
    with progress.watched(on_progress, cancel):
        rows = Rows(_open_inputs(inputs, reading.for_rows(), gazetteer, truth), reading=reading)
        _ = rows.originals  # notes the state of each file, to tell if it changes later
        if not rows.streams:
            _ = rows.whole  # small input is checked at once
        return rows


def as_rows(given: Any) -> Rows:
    """Return `given` if it is already `Rows`, and otherwise read it with default options."""
    return given if isinstance(given, Rows) else read(given)


def _open_inputs(given: Sequence[Any], reading: Reading, gazetteer: Any, truth: Any) -> list[Input]:
    named = list(with_named_locales(given))
    if not named:
        raise GeoconfError("There is nothing to read. Give a path or a DataFrame.")
    if (reading.table or reading.query) and not any(is_database(each.given) for each in named):
        raise GeoconfError("--table and --query need an input like postgresql://host/db.")
    tables = [with_frame(open_table(each.given, reading), each.given) for each in named]
    _refuse_repeated_files(tables)
    places = None if gazetteer is None else open_gazetteer(gazetteer, reading)
    true_points = None if truth is None else read_truth(truth, reading)
    defaults = default_locales(tables)
    return [
        plan_input(table, reading, places, true_points, locale=each.locale, default_locale=default)
        for table, each, default in zip(tables, named, defaults, strict=True)
    ]


def _refuse_repeated_files(tables: list[Table]) -> None:
    paths = [table.paths[-1].resolve() for table in tables if table.paths]
    twice = {path for path in paths if paths.count(path) > 1}
    if twice:
        raise GeoconfError(
            f"{listed(twice)} is given twice, which would count each row twice. Give it once."
        )
