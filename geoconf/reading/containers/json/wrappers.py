"""Replies whose results lie in a list within a list of one object, as Bing's do."""

from typing import Any

from geoconf.reading.containers.json.shapes import holds_results

BING_KEY = "resourceSets"


def unwrapped(replies: list[Any]) -> list[Any]:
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
