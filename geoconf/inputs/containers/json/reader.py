"""JSON, JSON Lines and GeoJSON: finding the records in a file."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from geoconf.errors import GeoconfError
from geoconf.inputs.containers.geometry import crs_name
from geoconf.inputs.containers.json.parsing import parse_values
from geoconf.inputs.containers.json.records import table_of
from geoconf.inputs.containers.json.replies import MOST_RESULTS, are_results_of_one_query
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import QUERY, Table
from geoconf.inputs.containers.text import open_text

ROW_KEYS = ("resolved", "rows", "locations", "features", "data", "records", "results")
FIRST_ESRI_CODE = 50_000


def read_json(source: Source, encoding: str) -> Table:
    """The table in one JSON document, or in many that are a record each."""
    name = source.name
    with _no_garbage_collection():
        with open_text(source.path, name, encoding) as file:
            values = parse_values(file.read(), name)
        document = values[0] if len(values) == 1 else None
        if document is None:
            return table_of(values, name, "JSON Lines")
        records = _records_in(document, name)
        return table_of(records, name, "JSON", _declared_crs(document))


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles; collecting meanwhile would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _records_in(document: Any, name: str) -> list[Any]:
    """A document is a list of rows, perhaps under a key, or else one geocoder response."""
    if isinstance(document, dict):
        rows = _rows_under_key(document)
    elif isinstance(document, list):
        rows = document
    else:
        raise GeoconfError(f"{name} holds a single JSON value, not rows. Export a list of objects.")
    if rows is None or _answer_one_query(rows, name):
        return [document]
    return rows


def _rows_under_key(document: dict[str, Any]) -> list[Any] | None:
    if "geocoding" in document:  # Pelias describes its one query there
        return None
    for key in ROW_KEYS:
        rows = document.get(key)
        if isinstance(rows, list):
            is_response = key == "results" and "status" in document
            return None if is_response else rows
    return None


def _answer_one_query(records: list[Any], name: str) -> bool:
    if len(records) > MOST_RESULTS:
        return False
    trial = table_of(records, name, "JSON")
    if QUERY in trial.first.columns:  # each record has results of its own
        return False
    return are_results_of_one_query(trial.columns)


def _declared_crs(document: Any) -> str | None:
    match document:
        case {"spatialReference": {"latestWkid": int(code)} | {"wkid": int(code)}}:
            authority = "EPSG" if code < FIRST_ESRI_CODE else "ESRI"
            return crs_name(f"{authority}:{code}")
        case {"spatialReference": {"wkt": str(definition)}}:
            return crs_name(definition)
        case {"crs": {"properties": {"name": str(name)}}}:
            return crs_name(name)
    return None
