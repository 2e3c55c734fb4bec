"""The one rule for a query that got no result: was it answered with "no match", or did it fail?

It failed if its reply is not JSON, has an error, a message or a failing status, or is an object
that lacks the list of results. Only null, `{}` and an empty list mean no match.
"""

import json
import re
from collections.abc import Set
from typing import Any

from geoconf.model.cells import valid_text
from geoconf.model.fields import Reason
from geoconf.model.headings import squashed
from geoconf.reading.containers.json.shapes import DEEPEST, REPLY_KEYS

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
    """The reason of a row whose reply was this."""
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
