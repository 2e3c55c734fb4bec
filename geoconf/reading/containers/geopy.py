"""Unpack a frame's column of geopy `Location` objects, or of their `.raw` replies.

The replies go to the JSON reader, so each geocoder's point and tier are found as in a saved file.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from geoconf.model.fields import INPUT
from geoconf.model.observations import RANK
from geoconf.reading.containers.json.batches import Records
from geoconf.reading.containers.json.reader import table_of
from geoconf.reading.containers.json.replies import (
    DEEPEST,
    geocoder_of,
    holds_point,
    names_pin,
    names_truth,
)
from geoconf.reading.containers.table import QUERY, Table


def with_replies(own: Table, objects: Mapping[str, list[Any]], asked_crs: str | None) -> Table:
    """Add the fields of the replies to a frame's table. `objects` has its columns of Python objects.

    Nothing is added if several columns hold replies, since it is not plain which is meant. Beside
    columns of coordinates, bare replies are only where those came from.
    """
    firsts = {name: _first(cells) for name, cells in objects.items() if not names_truth(name)}
    names = [name for name, first in firsts.items() if _is_location(first)]
    if not names and not any(map(names_pin, own.columns)):
        names = [name for name, first in firsts.items() if _is_known_reply(first)]
    if len(names) != 1:
        return own
    (name,) = names
    is_known = _is_known_reply(getattr(firsts[name], "raw", firsts[name]))
    records = [{"response": _reply(_best(cell), is_known)} for cell in objects[name]]
    replies = table_of(Records(records, [None] * len(records)), own.name, own.form, asked_crs)
    added = replies.first.drop(*own.first.columns, INPUT + "response", QUERY, RANK, strict=False)
    return replace(
        own,
        form=f"{own.form} with replies in {name}",
        first=pl.DataFrame([*own.first, *added]),
        geometries={**own.geometries, **replies.geometries},
    )


def _first(cells: list[Any]) -> Any:
    """Return the first `Location` or dict in a column."""
    for result in map(_best, cells):
        if _is_location(result) or (isinstance(result, dict) and result):
            return result
    return None


def _is_location(cell: Any) -> bool:
    return hasattr(cell, "raw") and hasattr(cell, "latitude")


def _is_known_reply(cell: Any) -> bool:
    return _has_text_keys(cell) and holds_point(cell) and bool(geocoder_of([cell]).name)


def _has_text_keys(value: Any, depth: int = DEEPEST) -> bool:
    """Return whether the keys are text, as in JSON, also in inner dicts. Python allows others."""
    if not isinstance(value, dict) or depth == 0:
        return True
    return all(
        isinstance(key, str) and _has_text_keys(inner, depth - 1) for key, inner in value.items()
    )


def _best(cell: Any) -> Any:
    """Return a cell's result, which is the first of the list that `exactly_one=False` gives."""
    return cell[0] if isinstance(cell, list) and cell else cell


def _reply(cell: Any, is_known: bool) -> Any:
    """Return a cell as a JSON reply of at most one result. An exception or a text is an error."""
    if isinstance(cell, Exception) or (isinstance(cell, str) and cell):
        return {"error": str(cell) or type(cell).__name__}
    if not _is_location(cell):
        return [cell] if isinstance(cell, dict) and cell else []
    if is_known:
        return [cell.raw]
    return [{"address": cell.address, "lat": cell.latitude, "lon": cell.longitude}]
