"""JSON, JSON Lines and GeoJSON, parsed into records."""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from geoconf.errors import GeoconfError
from geoconf.inputs.containers import table
from geoconf.inputs.containers.geometry import crs_name
from geoconf.inputs.containers.json.records import Unpacker, too_deep
from geoconf.inputs.containers.json.replies import are_results_of_one_query
from geoconf.inputs.containers.source import Source
from geoconf.inputs.containers.table import Table
from geoconf.inputs.containers.text import open_text
from geoconf.table.fields import INPUT

ROW_KEYS = ("resolved", "rows", "locations", "features", "data", "records", "results")
# No geocoder returns more for one query.
MOST_RESULTS = 50


def read_json(source: Source, encoding: str) -> Table:
    with open_text(source.path, source.name, encoding) as file:
        text = file.read()
    with _no_garbage_collection():
        values = _values(text.replace("\x1e", ""), source.name)
        del text
        document = values[0] if len(values) == 1 else None
        records = values if document is None else _records_in(document, source.name)
        unpacker = Unpacker(source.name, _declared_crs(document))
        frame = unpacker.frame(records)
    form = "JSON Lines" if document is None else "JSON"
    return Table(source.name, form, table.held(frame), geometries=unpacker.geometries)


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


def _values(text: str, name: str) -> list[Any]:
    """The one document, or those that follow each other."""
    decode, gap = json.JSONDecoder().raw_decode, re.compile(r"\s*").match
    values, at = [], 0
    try:
        while (at := gap(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decode(text, at)
            values.append(value)
    except RecursionError:
        raise too_deep(name) from None
    except json.JSONDecodeError as error:
        if "\n" not in text[error.pos :].strip() and not text.rstrip().endswith(("]", "}")):
            raise GeoconfError(
                f"{name} is truncated: its JSON stops short on line {error.lineno:,}. Copy or export it again."
            ) from error
        if error.pos >= len(text.rstrip()):
            raise GeoconfError(f"{name} is truncated: its last bracket is missing. Copy or export it again.") from error
        raise GeoconfError(
            f"{name}, line {error.lineno:,}, column {error.colno:,}: not valid JSON ({error.msg}). "
            "Look there for a comment, a code fence, a trailing comma or a line that was cut short."
        ) from error
    except ValueError as error:
        raise GeoconfError(f"{name} holds a number with thousands of digits. Remove it.") from error
    return values


def _records_in(document: Any, name: str) -> list[Any]:
    """A document is a list of rows, perhaps under a key, or else one geocoder response."""
    rows = document
    if isinstance(document, dict):
        key = next((key for key in ROW_KEYS if isinstance(document.get(key), list)), None)
        if key is None or "geocoding" in document or (key == "results" and "status" in document):
            return [document]
        rows = document[key]
    if not isinstance(rows, list):
        raise GeoconfError(f"{name} holds a single JSON value, not rows. Export a list of objects.")
    return [document] if len(rows) <= MOST_RESULTS and _answers_one_query(rows, name) else rows


def _answers_one_query(results: list[Any], name: str) -> bool:
    unpacker = Unpacker(name, None)
    frame = unpacker.frame(results)
    columns = [column.removeprefix(INPUT) for column in frame.columns]
    return table.QUERY not in columns and are_results_of_one_query(columns)


def _declared_crs(document: Any) -> str | None:
    match document:
        case {"spatialReference": {"latestWkid": int(code)} | {"wkid": int(code)}}:
            return crs_name(f"{'EPSG' if code < 50_000 else 'ESRI'}:{code}")
        case {"spatialReference": {"wkt": str(name)}} | {"crs": {"properties": {"name": str(name)}}}:
            return crs_name(name)
    return None
