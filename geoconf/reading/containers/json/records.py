"""JSON records as a table, with a line for each result of a geocoder's response."""

import json
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.schema import RANK
from geoconf.reading.containers import table
from geoconf.reading.containers.json.batches import Failed, Records
from geoconf.reading.containers.json.failures import service_error
from geoconf.reading.containers.json.flattening import (
    Flat,
    Results,
    flatten_records,
    flatten_results,
)
from geoconf.reading.containers.json.replies import (
    failures_among,
    refuse_if_all_failed,
    with_replies_listed,
)
from geoconf.reading.containers.table import PROBLEM, QUERY, RESPONSE, Table


def table_of(records: Records, name: str, form: str) -> Table:
    """Every record as one line or more. One that is no object or list, or that failed, has a `PROBLEM`."""
    objects, problems = _as_objects(records.values)
    objects = with_replies_listed(objects)
    flat = flatten_records(objects, name, records.systems)
    if not flat.columns and flat.results is None:
        raise GeoconfError(f"{name} has no rows with any fields. Export it again.")
    problems = problems.fill_null(failures_among(objects, flat.results))
    if flat.results is None:
        refuse_if_all_failed(objects, name)
        frame = table.frame_of(flat.columns, name).with_columns(problems)
        return Table(name, form, frame, geometries=flat.geometries, shaped=flat.shaped)
    frame, geometries = _line_per_result(flat, flat.results, problems, name)
    return Table(name, form, frame, geometries=geometries, shaped=flat.shaped)


def _as_objects(records: list[Any]) -> tuple[list[dict[str, Any]], pl.Series]:
    """An object for each record, and what is wrong with it."""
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


def _line_per_result(
    records: Flat, results: Results, problems: pl.Series, name: str
) -> tuple[pl.DataFrame, dict[str, str | None]]:
    """Each record's own columns, repeated beside each of its results; and the geometries of both."""
    lines = list(map(_at_least_one, results.of_each_record))
    counts = list(map(len, lines))
    query = np.repeat(np.arange(len(lines)), counts)
    first_line = np.searchsorted(query, query)
    rank = np.arange(len(query)) - first_line + 1

    systems = np.array(results.systems, dtype=object)[query].tolist()
    inner = flatten_results(list(chain.from_iterable(lines)), name, systems)
    columns = []
    for column in records.columns:
        new_name = _response_name(column.name, results.prefix)
        columns.append(column.gather(query).alias(new_name))
    columns += inner.columns
    frame = table.frame_of(columns, name).with_columns(
        problems.gather(query),
        pl.Series(QUERY, query),
        pl.Series(RANK, rank),
    )
    return frame, records.geometries | inner.geometries


def _at_least_one(results: Any) -> list[Any]:
    """A query with no result keeps a line, so that it counts as an abstention."""
    if isinstance(results, list) and results:
        return results
    return [None]


def _response_name(column: str, prefix: str) -> str:
    """The fields beside the results get the same name, whichever key the user kept the response under."""
    if prefix and column.startswith(prefix):
        return RESPONSE + column.removeprefix(prefix)
    return column
