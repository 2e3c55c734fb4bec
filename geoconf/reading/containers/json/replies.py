"""Recognise points, results and replies in JSON by their keys, and give replies one shape."""

import json
import re
from functools import lru_cache
from typing import Any

from geoconf.model.headings import ROLE_NAMES, TRUE_WORDS, first_named, words
from geoconf.reading.containers.json.objects import Objects, field_of, keys_of

BING_KEY = "resourceSets"

# Where people keep a service's reply, beside their own fields.
REPLY_KEYS = ("response", "reply", "raw", "answer", "body", "json")
# Where services keep the results of one query.
RESULT_KEYS = {"results", "features", "candidates", "hits", "matches", "addressMatches"}
# Lists of points that belong to one result, such as its road entrances.
ENTRANCE_KEYS = {
    "access", "AccessPoints", "entrances", "entryPoints", "geocodePoints", "navigation_points",
    "navigationPoints", "points", "Intersections", "SecondaryAddresses",
}  # fmt: skip
POINT_WORDS = {"lat", "latitude"}
POINT_KEYS = {"geometry", "location", "position", "coordinates", "point", "y"}
DECIMAL = re.compile(r"-?\d+\.\d+")
# How far below an object its point or its results can lie.
DEEPEST = 3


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
        replies = _unwrap_replies(replies)
    if not any(map(holds_results, replies)):
        replies = list(map(_listed, replies))
    changes = zip(records, given, replies, strict=True)
    return [record if new is old else record | {key: new} for record, old, new in changes]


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


def _unwrap_replies(replies: list[Any]) -> list[Any]:
    """The replies, with that one object in place of the list round it."""
    key = next(filter(None, map(_wrapping_key, replies)), None)
    if key is None:
        return replies
    return [_unwrapped(reply, key) for reply in replies]


def _wrapping_key(reply: Any) -> str | None:
    if not isinstance(reply, dict):
        return None
    keys: list[str] = list(reply)
    return next((key for key in keys if holds_results(_only_object(reply[key]))), None)


def _only_object(value: Any) -> dict[str, Any] | None:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return value[0]
    return None


def _unwrapped(reply: Any, key: str) -> Any:
    inner = _only_object(reply.get(key)) if isinstance(reply, dict) else None
    if inner is None:
        return reply
    if key == BING_KEY and isinstance(inner.get("resources"), list):
        inner = inner | {"resources": list(map(_with_named_axes, inner["resources"]))}
    return reply | {key: inner}


def _with_named_axes(result: Any) -> Any:
    """Bing's point looks like GeoJSON, but has the latitude first."""
    match result:
        case {"point": {"coordinates": [lat, lon]}}:
            return result | {"point": {"lat": lat, "lon": lon}}
    return result


@lru_cache(maxsize=4096)
def names_truth(key: str) -> bool:
    """Whether a key is like `true_lat` or `expected`. Services have a `ref` of their own."""
    return key not in ("ref", "reference") and not TRUE_WORDS.isdisjoint(words(key))


@lru_cache(maxsize=4096)
def names_answer(key: str) -> bool:
    """Whether a key is that of a point, other than the true one."""
    if names_truth(key):
        return False
    return key.lower() in POINT_KEYS or not POINT_WORDS.isdisjoint(words(key))


def names_query(key: str) -> bool:
    """Whether a key is one that users give a query's id, text or true point."""
    usual = (*ROLE_NAMES["id"], *ROLE_NAMES["label"])
    return names_truth(key) or first_named([key], usual) is not None


def holds_point(value: Any, depth: int = DEEPEST) -> bool:
    """Whether an object, or one inside it, has a key for a point."""
    if not isinstance(value, dict) or depth == 0:
        return False
    if any(map(names_answer, value)):
        return True
    return any(holds_point(inner, depth - 1) for inner in value.values())


def holds_results(value: Any, path: tuple[str, ...] = ("response",)) -> bool:
    """Whether a reply is a list of results, or has one inside it."""
    if isinstance(value, list):
        return are_results(value, path)
    if not isinstance(value, dict) or len(path) > DEEPEST:
        return False
    return any(holds_results(inner, (*path, key)) for key, inner in value.items())


def are_results(items: list[Any], path: tuple[str, ...]) -> bool:
    """Whether the list at this path holds places. In a reply, their coordinates may have any names."""
    if not items or path[-1] in ENTRANCE_KEYS or names_truth(path[-1]):
        return False
    if holds_point(items[0]):
        return True
    is_in_reply = path[0] in REPLY_KEYS or path[-1] in RESULT_KEYS
    return is_in_reply and isinstance(items[0], dict) and _count_decimals(items[0]) >= 2


def _count_decimals(value: Any, depth: int = DEEPEST) -> int:
    if not isinstance(value, dict | list):
        return len(DECIMAL.findall(str(value)))
    if depth == 0:
        return 0
    members = value.values() if isinstance(value, dict) else value
    return sum(_count_decimals(member, depth - 1) for member in members)
