"""The replies that records hold: each as a list of results, and which of them failed."""

import json
from itertools import compress
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.reading.containers.json.failures import failure_of, may_report_failure
from geoconf.reading.containers.json.flattening import Results
from geoconf.reading.containers.json.objects import Objects, field_of, keys_of
from geoconf.reading.containers.json.shapes import (
    REPLY_KEYS,
    holds_point,
    holds_results,
    names_answer,
    names_query,
    names_truth,
)
from geoconf.reading.containers.json.wrappers import unwrapped
from geoconf.reading.containers.table import PROBLEM


def with_replies_listed(records: Objects) -> Objects:
    """A reply that was kept as JSON text is parsed, and one result, as in geopy's `.raw`, is listed."""
    keys = keys_of(records)
    has_own_point = any(map(names_answer, keys))
    # Beside a point, `raw` is only where that point came from.
    wanted = ("response",) if has_own_point else REPLY_KEYS
    key = next((key for key in wanted if key in keys), None)
    if key is None:
        return records
    given = field_of(records, key)
    replies = list(map(_parsed, given))
    if not any(map(holds_results, replies)):
        replies = unwrapped(replies)
    if not any(map(holds_results, replies)):
        replies = list(map(_listed, replies))
    changes = zip(records, given, replies, strict=True)
    return [record if new is old else record | {key: new} for record, old, new in changes]


def failures_among(records: Objects, results: Results | None) -> pl.Series:
    """For each record whose query failed, the reason."""
    reasons = pl.repeat(None, len(records), dtype=pl.String, eager=True).alias(PROBLEM)
    if results:
        path = results.path
        is_answered = list(map(_has_result, results.of_each_record))
    elif key := _only_key_of_answers(records):
        path = (key,)
        is_answered = list(map(holds_point, field_of(records, key)))
    else:
        path = ()
        is_answered = _have_points(records)
    if all(is_answered):
        return reasons
    unanswered = (~pl.Series(is_answered)).arg_true()
    users_keys = _filled_keys(records, is_answered)
    found = [failure_of(records[at], path, users_keys) for at in unanswered]
    return reasons.scatter(unanswered, pl.Series(found, dtype=pl.String))


def refuse_if_all_failed(records: Objects, name: str) -> None:
    """For records that hold nothing but the query and an error, and so name no geocoder."""
    others = [key for key in keys_of(records) if not may_report_failure(key)]
    if not all(map(names_query, others)) or any(map(holds_point, records)):
        return
    reasons = [failure_of(record, (), set()) for record in records]
    if reasons and all(reasons):
        raise GeoconfError(f"{name} holds only errors, and no result. The first is {reasons[0]}.")


def _parsed(reply: Any) -> Any:
    if not isinstance(reply, str):
        return reply
    try:
        parsed = json.loads(reply)
    except (ValueError, RecursionError):
        return reply
    return parsed if isinstance(parsed, dict | list) else reply


def _listed(reply: Any) -> Any:
    return [reply] if holds_point(reply) else reply


def _has_result(results: Any) -> bool:
    """Some services send their errors in a list."""
    if not isinstance(results, list) or not results:
        return False
    first = results[0]
    return isinstance(first, dict) and not first.keys() <= {"error", "message", "code", "status"}


def _only_key_of_answers(records: Objects) -> str | None:
    """Where one result a record is kept under a name of the user's, such as that of the service."""
    keys = [key for key in keys_of(records) if not names_truth(key)]
    if any(map(names_answer, keys)):
        return None
    holding = [key for key in keys if any(map(holds_point, field_of(records, key)))]
    return holding[0] if len(holding) == 1 else None


def _have_points(rows: Objects) -> list[bool]:
    """For plain rows. They are only looked into if some have a field that could tell of a failure."""
    keys = keys_of(rows)
    if not any(map(may_report_failure, keys)):
        return []
    point_keys = list(filter(names_answer, keys))
    return [all(row.get(key) is not None for key in point_keys) for row in rows]


def _filled_keys(records: Objects, is_answered: list[bool]) -> set[str]:
    """A `message` that answered records have too is the user's own, and no error."""
    keys = filter(may_report_failure, keys_of(records))
    answered = list(compress(records, is_answered))
    return {key for key in keys if any(field_of(answered, key))}
