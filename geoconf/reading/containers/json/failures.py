"""Tell a service error from a "no match", for each JSON record that has no result.

A query failed if its reply is not JSON, has an error, a message or a failing status, or is an
object that lacks the list of results. Null, `{}` and an empty list mean no match.
"""

import json
import re
from collections.abc import Set
from itertools import compress
from typing import Any

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.model.cells import valid_text
from geoconf.model.fields import Reason
from geoconf.model.headings import squashed
from geoconf.reading.containers.json.flattening import Results
from geoconf.reading.containers.json.objects import Objects, field_of, keys_of
from geoconf.reading.containers.json.replies import (
    DEEPEST,
    REPLY_KEYS,
    holds_point,
    names_answer,
    names_query,
    names_truth,
)
from geoconf.reading.containers.table import PROBLEM

# Keys are compared in any case and spacing.
MESSAGE_KEYS = {
    "error", "errors", "errormessage", "errormsg", "errortext", "errordescription", "detailederror",
    "errorcode", "errno", "err", "exception", "fault", "message", "detail",
}  # fmt: skip
STATUS_KEYS = {"status", "statuscode", "httpstatus", "httpstatuscode", "httpcode"}
SUCCESS_KEYS = {"success", "ok", "succeeded"}
# Objects that describe how the request went.
REPORT_KEYS = {"meta", "info", "geocoding", "status", "responsemetadata", *REPLY_KEYS}
FAILING_STATUS = re.compile(
    r"^[345]\d\d\b|error|denied|limit|quota|exceed|invalid|timeout|unauthori|forbidden|unavailable",
    re.IGNORECASE,
)
NO_COMPLAINT = {"0", "ok", "success", "zeroresults", "noresult", "noresults", "nomatch"}
LONGEST_QUOTE = 120
SERVICE_ERROR = Reason.SERVICE_ERROR + ": {}; geocode this row again"


def failures_among(records: Objects, results: Results | None) -> pl.Series:
    """Return a `PROBLEM` column that gives the reason for each failed query, and null elsewhere."""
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
    """Raise an error if every record holds nothing but a query and a service error."""
    others = [key for key in keys_of(records) if not may_report_failure(key)]
    if not all(map(names_query, others)) or any(map(holds_point, records)):
        return
    reasons = [failure_of(record, (), set()) for record in records]
    if reasons and all(reasons):
        raise GeoconfError(f"{name} holds only errors, and no result. The first is {reasons[0]}.")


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


def failure_of(record: dict[str, Any], path: tuple[str, ...], users_keys: Set[str]) -> str | None:
    """Why a record's query must be sent again, or None. `path` leads to where results would be."""
    complaint = _complaint(record, users_keys) or _complaint_along(record, path)
    if complaint is None:
        return None
    return service_error(complaint)


def may_report_failure(key: str) -> bool:
    """Whether a field of this name can tell that a query failed."""
    return squashed(key) in {"code", *MESSAGE_KEYS, *STATUS_KEYS, *SUCCESS_KEYS, *REPORT_KEYS}


def service_error(complaint: Any) -> str:
    """Return the reason for a row whose query failed, quoting the start of the service's reply."""
    text = complaint if isinstance(complaint, str) else json.dumps(complaint, ensure_ascii=False)
    quote = " ".join(valid_text(text).split())[:LONGEST_QUOTE]
    return SERVICE_ERROR.format(quote or "an empty reply")


def _complaint_along(holder: dict[str, Any], path: tuple[str, ...]) -> Any:
    if not path:
        return None
    reply = holder.get(path[0])
    if reply is None or reply in ([], {}):
        return None
    if not isinstance(reply, dict):
        return reply or repr(reply)
    rest = path[1:]
    if rest and rest[0] in reply:
        return _complaint(reply) or _complaint_along(reply, rest)
    if _says_no_match(reply):
        return _complaint(reply) if SUCCESS_KEYS & reply.keys() else None
    return _complaint(reply) or reply


def _complaint(holder: dict[str, Any], users_keys: Set[str] = frozenset(), depth: int = 0) -> Any:
    for key, value in holder.items():
        name = squashed(key)
        is_users = key in users_keys
        if name in MESSAGE_KEYS and not is_users and _is_complaint(value):
            return {key: value}
        if name in SUCCESS_KEYS and not is_users and value is False:
            return {key: value}
        is_status = name in STATUS_KEYS or (name == "code" and not is_users)
        if is_status and isinstance(value, str | int) and FAILING_STATUS.search(str(value)):
            return {key: value}
        if name in REPLY_KEYS and not is_users and isinstance(value, str) and value:
            return value
        if name in REPORT_KEYS and isinstance(value, dict) and depth < DEEPEST:
            inner = _complaint(value, depth=depth + 1)
            if inner:
                return inner
    return None


def _is_complaint(message: Any) -> bool:
    if isinstance(message, str):
        return bool(message.strip()) and squashed(message) not in NO_COMPLAINT
    return bool(message) and not isinstance(message, float)


def _says_no_match(reply: dict[str, Any]) -> bool:
    return reply.get("status") == "ZERO_RESULTS" or not any(reply.values())
