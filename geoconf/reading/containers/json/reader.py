"""Read a JSON file as a table: parse the text, find the records, and flatten them.

A record that holds a geocoder's list of results gets one line for each result.
"""

import gc
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.observations import RANK
from geoconf.reading.containers import table
from geoconf.reading.containers.geometry import with_datum
from geoconf.reading.containers.json.batches import (
    Failed,
    Records,
    records_of_document,
    records_of_lines,
)
from geoconf.reading.containers.json.flattening import flatten_records, flatten_results, too_deep
from geoconf.reading.containers.json.objects import (
    CRS_KEYS,
    Objects,
    Systems,
    field_of,
    keys_of,
    objects_among,
    stated_crs,
)
from geoconf.reading.containers.json.replies import (
    may_report_failure,
    names_query,
    service_error,
    take_answers,
)
from geoconf.reading.containers.source import Source
from geoconf.reading.containers.table import PROBLEM, QUERY, RESPONSE, Table
from geoconf.reading.containers.text import open_text

RECORD_SEPARATOR = "\x1e"
NEXT_VALUE = re.compile(r"\S")
# What a server sends in place of JSON: a page, to its end or the next reply, or a line of complaint.
HTML_PAGE = re.compile(
    r'<.*?(</html>|(?=^(\{\s*"|\[))|\Z)', re.IGNORECASE | re.DOTALL | re.MULTILINE
)
COMPLAINT = re.compile(
    r"(?![#/])[^\n{\[]*(too many|limit|error|gateway|unavailable|forbidden|unauthori|time.?out)[^\n{]*",
    re.IGNORECASE,
)


def read_json(source: Source, encoding: str, asked_crs: str | None) -> Table:
    """Read one JSON document, or a sequence of them such as JSON Lines, as a `Table`."""
    name = source.name
    with no_garbage_collection():
        with open_text(source.path, name, encoding) as file:
            values = parse_values(file.read(), name)
        if len(values) == 1:
            return table_of(records_of_document(values[0], name), name, "JSON", asked_crs)
        return table_of(records_of_lines(values), name, "JSON Lines", asked_crs)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector for the `with` block.

    Parsing makes millions of objects and no cycles, and collecting meanwhile would double its time.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def parse_values(text: str, name: str) -> list[Any]:
    """Parse all top-level JSON values in a text, and return them as a list.

    A server's error page between them is returned as a string. Other invalid JSON raises an error.
    """
    text = text.replace(RECORD_SEPARATOR, "")
    decode = json.JSONDecoder().raw_decode
    values = []
    try:
        coming = NEXT_VALUE.search(text)
        while coming:
            value, end = _error_page(text, coming) or decode(text, coming.start())
            values.append(value)
            coming = NEXT_VALUE.search(text, end)
    except RecursionError:
        raise too_deep(name) from None
    except json.JSONDecodeError as error:
        raise _not_json(error, name) from error
    except ValueError as error:
        raise GeoconfError(f"{name} holds a number with thousands of digits. Remove it.") from error
    return values


def _error_page(text: str, coming: re.Match[str]) -> tuple[str, int] | None:
    """Return the HTML page or error message that starts at `coming`, and its end; or else None."""
    if coming[0] in '{["':
        return None
    page = HTML_PAGE.match(text, coming.start()) or COMPLAINT.match(text, coming.start())
    return (page[0], page.end()) if page else None


def _not_json(error: json.JSONDecodeError, name: str) -> GeoconfError:
    """Return the error for invalid JSON, which says whether the file is truncated or malformed."""
    unread = error.doc[error.pos :].strip()
    is_on_last_line = "\n" not in unread
    is_closed = error.doc.rstrip().endswith(("]", "}"))
    if is_on_last_line and not is_closed:
        return GeoconfError(
            f"{name} is truncated: its JSON stops short on line {error.lineno:,}. Copy or export it again."
        )
    if not unread:
        return GeoconfError(
            f"{name} is truncated: its last bracket is missing. Copy or export it again."
        )
    return GeoconfError(
        f"{name}, line {error.lineno:,}, column {error.colno:,}: not valid JSON ({error.msg}). "
        "Look there for a comment, a code fence, a trailing comma or a line that was cut short."
    )


def table_of(records: Records, name: str, form: str, asked_crs: str | None) -> Table:
    """Flatten records to a `Table`. A malformed record or a failed query gets a `PROBLEM`.

    `asked_crs`, from `--crs`, supplies the datum of a point whose own cannot be converted.
    """
    crs_for = partial(with_datum, asked=asked_crs, source=name)
    objects, problems = _as_objects(records.values)
    path, results, failures = take_answers(objects)
    problems = problems.fill_null(failures)
    flat = flatten_records(objects, name, records.systems, crs_for)
    if results is None:
        if not flat.columns:
            raise GeoconfError(f"{name} has no rows with any fields. Export it again.")
        keys = keys_of(objects)
        has_only_errors = all(may_report_failure(key) or names_query(key) for key in keys)
        if has_only_errors and not failures.null_count():
            raise GeoconfError(
                f"{name} holds only errors, and no result. The first is {failures[0]}."
            )
        frame = table.frame_of(flat.columns, name).with_columns(problems)
        return Table(name, form, frame, geometries=flat.geometries, shaped=flat.shaped)

    # A query without results keeps one line.
    lines = [found or [None] for found in results]
    query = np.repeat(np.arange(len(lines)), list(map(len, lines)))
    rank = np.arange(len(query)) - np.searchsorted(query, query) + 1
    systems = np.array(_systems_at(path, objects, records.systems), dtype=object)[query]
    inner = flatten_results(list(chain.from_iterable(lines)), name, systems.tolist(), crs_for)
    prefix = "".join(f"{key}." for key in path[:-1])
    columns = [each.gather(query).alias(_response_name(each.name, prefix)) for each in flat.columns]
    frame = table.frame_of(columns + inner.columns, name).with_columns(
        problems.gather(query), pl.Series(QUERY, query), pl.Series(RANK, rank)
    )
    geometries = flat.geometries | inner.geometries
    return Table(name, form, frame, geometries=geometries, shaped=flat.shaped)


def _systems_at(path: tuple[str, ...], holders: Objects, systems: Systems) -> Systems:
    """Return the innermost CRS that each record states on the way to its results."""
    for key in path:
        if not CRS_KEYS.isdisjoint(keys_of(holders)):
            systems = list(map(stated_crs, holders, systems))
        holders = objects_among(field_of(holders, key))
    return systems


def _as_objects(records: list[Any]) -> tuple[list[dict[str, Any]], pl.Series]:
    """Return each record as an object, and a `PROBLEM` column for those that are not valid records."""
    if set(map(type, records)) <= {dict}:
        no_problems = pl.repeat(None, len(records), dtype=pl.String, eager=True)
        return records, no_problems.alias(PROBLEM)
    objects = list(map(_as_object, records))
    problems = list(map(_problem, records))
    return objects, pl.Series(PROBLEM, problems, pl.String)


def _as_object(record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        return {"results": record}
    if isinstance(record, dict):
        return record
    return {}


def _problem(record: Any) -> str | None:
    if isinstance(record, dict | list):
        return None
    if isinstance(record, Failed):
        return service_error(record.reply).replace("this row", "this page of queries")
    if isinstance(record, str):
        return service_error(record)
    return f"not a JSON object: {json.dumps(record)[:200]}"


def _response_name(column: str, prefix: str) -> str:
    """Rename a field of the reply to `response.NAME`, whichever key the user kept the reply under."""
    if prefix and column.startswith(prefix):
        return RESPONSE + column.removeprefix(prefix)
    return column
