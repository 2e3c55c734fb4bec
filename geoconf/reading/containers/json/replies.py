"""Take the results out of each query's reply, and tell a service error from no match.

The geocoders' entries in `dialects` say where results lie. A reply without any means no match if it
is empty, says so in a geocoder's words, or has an empty list and no complaint. Any other is an error.
"""

import json
from collections.abc import Iterable, Set
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

import polars as pl

from geoconf.model.cells import valid_text
from geoconf.model.headings import ROLE_NAMES, TRUE_WORDS, first_named, squashed, words
from geoconf.reading.containers.json.flattening import flatten_results
from geoconf.reading.containers.json.objects import Objects, field_of, keys_of, objects_among
from geoconf.reading.containers.table import PROBLEM
from geoconf.reading.dialects import DIALECTS, Dialect, recognise
from geoconf.reading.status import FAILING_STATUS, LONGEST_QUOTE, NO_COMPLAINT, SERVICE_ERROR

Path = tuple[str, ...]

# Where people keep a service's reply, beside their own fields.
REPLY_KEYS = ("response", "reply", "raw", "answer", "body", "json")
RESULT_PATHS = list(dict.fromkeys(tuple(at.split(".")) for each in DIALECTS for at in each.results))
RESULT_KEYS = {path[0] for path in RESULT_PATHS if len(path) == 1}
NO_MATCH_WORDS = [each.no_match_words for each in DIALECTS if each.no_match_words]
POINT_KEYS = {"geometry", "location", "position", "coordinates", "point", "y"}
# How far below an object its point or its results can lie.
DEEPEST = 3
# How many values of a field with a name of the user's own are searched for a reply.
SEARCHED = 200

# These keys are compared in any case and spacing.
MESSAGE_KEYS = {
    "error", "errors", "errormessage", "errormsg", "errortext", "errordescription", "detailederror",
    "errorcode", "errno", "err", "exception", "fault", "message", "detail",
}  # fmt: skip
STATUS_KEYS = {"code", "status", "statuscode", "httpstatus", "httpstatuscode", "httpcode"}
SUCCESS_KEYS = {"success", "ok", "succeeded"}
# Objects that describe how the request went.
REPORT_KEYS = {"meta", "info", "geocoding", "status", "responsemetadata", *REPLY_KEYS}
FAILURE_KEYS = MESSAGE_KEYS | STATUS_KEYS | SUCCESS_KEYS | REPORT_KEYS


class Answers(NamedTuple):
    """The results of each record, and the reason for each failed query."""

    # The keys that lead to the results. It is empty, and `results` is None, for plain rows.
    path: Path
    results: list[list[Any]] | None
    problems: pl.Series


def take_answers(records: Objects) -> Answers:
    """Remove the results from the records, and return them with the `PROBLEM` column."""
    keys = keys_of(records)
    # Beside a point, `raw` is only where that point came from.
    has_pin = any(map(names_pin, keys))
    wrapper = next((key for key in REPLY_KEYS[: 1 if has_pin else None] if key in keys), None)
    if wrapper:
        _parse_texts(records, wrapper)
    path = _results_path(records, keys, wrapper, has_pin)
    if not path:
        return Answers((), None, _problems_of_rows(records, keys, has_pin))
    holders = records
    for key in path[:-1]:
        holders = _step(holders, key)
    results = list(map(_as_results, field_of(holders, path[-1])))
    problems = _problems(records, list(map(bool, results)), path)
    for holder, taken in zip(holders, results, strict=True):
        if taken or holder.get(path[-1]) in (None, []):
            holder.pop(path[-1], None)
    return Answers(path, results, problems)


def geocoder_of(results: list[Any]) -> Dialect:
    """Recognise the geocoder that wrote these results."""
    # Only the names of the columns matter, so no point is converted.
    flat = flatten_results(results, "The JSON", [None] * len(results), crs_for=lambda _: None)
    return recognise([column.name for column in flat.columns])


def _parse_texts(records: Objects, key: str) -> None:
    """Parse the replies that were kept as JSON text."""
    for record in records:
        reply = record.get(key)
        if isinstance(reply, str) and reply.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                record[key] = json.loads(reply)


def _results_path(records: Objects, keys: list[str], wrapper: str | None, has_pin: bool) -> Path:
    """Find the results in the first reply that has any: wrapped, bare, or under the user's name."""
    if wrapper:
        for reply in field_of(records, wrapper):
            path = _path_in_wrapped(reply)
            if path is not None:
                return (wrapper, *path)
    if any(path[0] in keys for path in RESULT_PATHS):
        path = next(filter(None, map(_declared_path, records)), None)
        if path:
            return path
    for key in () if has_pin else filter(lambda key: not names_truth(key), keys):
        for reply in field_of(records[:SEARCHED], key):
            lists = _lists_in({key: reply}, ())
            path = next((path for path, items in lists if _lists_points(items)), None)
            if path and not holds_point(reply):
                return path
    return ()


def _path_in_wrapped(reply: Any) -> Path | None:
    """The path is empty if the reply is a bare list of results, or one result as geopy keeps it."""
    if isinstance(reply, list):
        return () if _as_results(reply) else None
    path = _declared_path(reply)
    if path or not isinstance(reply, dict):
        return path
    if any(map(names_pin, reply)) or (holds_point(reply) and geocoder_of([reply]).name):
        return ()
    lists = list(_lists_in(reply, ()))
    with_points = [path for path, items in lists if _lists_points(items)]
    if with_points or holds_point(reply):
        return with_points[0] if with_points else ()
    # Another service may have any names for its coordinates.
    return None if complaint_in(reply) or not lists else lists[0][0]


def _declared_path(reply: Any) -> Path | None:
    for path in RESULT_PATHS:
        found = reply
        for key in path:
            holder = _only(found)
            found = holder.get(key) if isinstance(holder, dict) else None
        if _lists_points(found):
            return path
    return None


def _lists_in(reply: dict[str, Any], path: Path) -> Iterable[tuple[Path, list[Any]]]:
    """Yield each list of objects in the reply of a service that has no entry, with its path."""
    for key, value in reply.items():
        inner = _only(value)
        if isinstance(inner, dict) and len(path) < DEEPEST and not holds_point(inner, 1):
            yield from _lists_in(inner, (*path, key))
        if isinstance(value, list) and _as_results(value):
            yield (*path, key), value


def _step(holders: Objects, key: str) -> Objects:
    """Return the objects under a key. One that lies alone in a list replaces that list."""
    values = field_of(holders, key)
    if list in set(map(type, values)):
        values = list(map(_only, values))
        for holder, value in zip(holders, values, strict=True):
            if isinstance(value, dict):
                holder[key] = value
    return objects_among(values)


def _only(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _as_results(found: Any) -> list[Any]:
    if not isinstance(found, list):
        return [found] if holds_point(found) else []
    # Some services send their errors in a list.
    has_result = found and isinstance(found[0], dict) and not found[0].keys() <= FAILURE_KEYS
    return found if has_result else []


def _problems_of_rows(rows: Objects, keys: list[str], has_pin: bool) -> pl.Series:
    """Find the failed queries among rows that hold their point themselves, or in one field."""
    fields = [] if has_pin else [key for key in keys if not names_truth(key)]
    holding = [key for key in fields if any(map(holds_point, field_of(rows[:SEARCHED], key)))]
    if len(holding) == 1:
        return _problems(rows, list(map(holds_point, field_of(rows, holding[0]))), (holding[0],))
    if not any(map(may_report_failure, keys)):
        return _problems(rows, [True] * len(rows), ())
    pin_keys = list(filter(names_pin, keys))
    is_answered = [has_pin and None not in map(row.get, pin_keys) for row in rows]
    return _problems(rows, is_answered, ())


def _problems(records: Objects, is_answered: list[bool], path: Path) -> pl.Series:
    reasons = pl.repeat(None, len(records), dtype=pl.String, eager=True).alias(PROBLEM)
    if all(is_answered):
        return reasons
    # A `message` that answered records have too is the user's own, and no error.
    answered = list(compress(records, is_answered))
    keys = filter(may_report_failure, keys_of(records))
    users_keys = {key for key in keys if any(field_of(answered, key))}
    unanswered = (~pl.Series(is_answered)).arg_true()
    failures = [_failure(records[at], path, users_keys) for at in unanswered]
    found = [None if failure is None else service_error(failure) for failure in failures]
    return reasons.scatter(unanswered, pl.Series(found, dtype=pl.String))


def _failure(record: dict[str, Any], path: Path, users_keys: Set[str]) -> Any:
    """Return what shows that a query without results failed, or None if nothing matched."""
    complaint = complaint_in(record, users_keys)
    if complaint or not path:
        return complaint
    reply = record.get(path[0])
    if reply in (None, [], {}):
        return None
    if not isinstance(reply, dict):
        return reply
    if len(path) > 1 and path[1] in reply:
        return _failure(reply, path[1:], set())
    is_no_match = _says_no_match(reply.values()) or not any(reply.values())
    return complaint_in(reply) or (None if is_no_match else reply)


def complaint_in(holder: dict[str, Any], users_keys: Set[str] = frozenset(), depth: int = 0) -> Any:
    """Return the error, failing status or text that an object holds in place of a reply, or None."""
    if _says_no_match(holder.values()):
        return None
    for key in filter(may_report_failure, holder):
        name, value = squashed(key), holder[key]
        if name in STATUS_KEYS and not isinstance(value, dict):
            is_users = key in users_keys and name == "code"
            if not is_users and FAILING_STATUS.search(str(value)):
                return {key: value}
        elif name in REPORT_KEYS and isinstance(value, dict):
            if depth < DEEPEST and (inner := complaint_in(value, depth=depth + 1)):
                return inner
        elif key not in users_keys and _is_complaint(name, value):
            return value if name in REPLY_KEYS else {key: value}
    return None


def _is_complaint(name: str, value: Any) -> bool:
    if name in SUCCESS_KEYS:
        return value is False
    if isinstance(value, str):
        is_heard = name in MESSAGE_KEYS or name in REPLY_KEYS
        return is_heard and bool(value.strip()) and squashed(value) not in NO_COMPLAINT
    return name in MESSAGE_KEYS and bool(value) and not isinstance(value, float)


def _says_no_match(values: Iterable[Any]) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    return any(phrase in text for text in texts for phrase in NO_MATCH_WORDS)


def service_error(complaint: Any) -> str:
    """Return the reason for a row whose query failed, quoting the start of the service's reply."""
    text = complaint if isinstance(complaint, str) else json.dumps(complaint, ensure_ascii=False)
    quote = " ".join(valid_text(text).split())[:LONGEST_QUOTE]
    return SERVICE_ERROR.format(quote or "an empty reply")


@lru_cache(maxsize=4096)
def may_report_failure(key: str) -> bool:
    """Whether a field of this name can tell that a query failed."""
    return squashed(key) in FAILURE_KEYS


@lru_cache(maxsize=4096)
def names_truth(key: str) -> bool:
    """Whether a key is like `true_lat` or `expected`. Services have a `ref` of their own."""
    return key not in ("ref", "reference") and not TRUE_WORDS.isdisjoint(words(key))


@lru_cache(maxsize=4096)
def names_pin(key: str) -> bool:
    """Whether a key is that of a point, other than the true one."""
    is_point = key.lower() in POINT_KEYS or not {"lat", "latitude"}.isdisjoint(words(key))
    return is_point and not names_truth(key)


def names_query(key: str) -> bool:
    """Whether a key is one that users give a query's id, text or true point."""
    usual = (*ROLE_NAMES["id"], *ROLE_NAMES["label"])
    return names_truth(key) or first_named([key], usual) is not None


def holds_point(value: Any, depth: int = DEEPEST) -> bool:
    """Whether an object, or one inside it, has a key for a point."""
    if not isinstance(value, dict) or depth == 0:
        return False
    if any(map(names_pin, value)):
        return True
    return any(holds_point(inner, depth - 1) for inner in value.values())


def _lists_points(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and holds_point(value[0])
