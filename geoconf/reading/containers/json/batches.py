"""Split a JSON file into one record for each query, whether it is a list, pages, or keyed by id.

A list of queries has the same shape as the ranked results of one query. The geocoders' entries in
`dialects` tell them apart.
"""

from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from geoconf.errors import GeoconfError
from geoconf.model.headings import ROLE_NAMES, first_named
from geoconf.reading.containers.json.objects import (
    CRS_KEYS,
    Systems,
    keys_of,
    objects_among,
    stated_crs,
)
from geoconf.reading.containers.json.replies import (
    REPLY_KEYS,
    RESULT_KEYS,
    SEARCHED,
    complaint_in,
    geocoder_of,
    holds_point,
    names_pin,
    names_query,
    names_truth,
)
from geoconf.reading.dialects import DIALECTS, REPLIES

BATCHES = [dialect.queries for dialect in DIALECTS if dialect.queries]
# Where a batch, or an export of the user's own, keeps its list.
LIST_KEYS = (*(key for key, _ in BATCHES if key), "resolved", "rows", "features", "data", "records")
# An item with one of these has a reply of its own, so it is no result.
QUERY_KEYS = {*REPLY_KEYS, *RESULT_KEYS, "locations"}
PAGE_KEYS = {"page", "batch", "chunk", "offset", "status", *REPLY_KEYS}
COLLECTION_KEYS = {"type", "features", "name", "crs", "bbox"}
# No geocoder returns more for one query.
MOST_RESULTS = 100


class Listing(NamedTuple):
    """A list of queries or results, in a document or a line."""

    items: list[Any]
    key: str
    # The object that has the list, and the outermost one. They differ if the user wrapped a reply.
    holder: dict[str, Any]
    outer: dict[str, Any]
    # The user's key for the reply, if they did.
    wrapper: str = ""


class Records(NamedTuple):
    """One value for each query, and its CRS."""

    values: list[Any]
    systems: Systems


class Failed(NamedTuple):
    """What came in place of a page. How many queries it stood for is not known."""

    reply: Any


def records_of_document(document: Any, name: str) -> Records:
    """The rows that one JSON document lists; or the document, if it is the reply to one query."""
    if not isinstance(document, dict | list):
        raise GeoconfError(f"{name} holds a single JSON value, not rows. Export a list of objects.")
    keyed = _keyed_in(document)
    if keyed:
        return records_of_lines(_with_ids(keyed), stated_crs(document))
    listing = _listing_in(document)
    if listing and listing.wrapper and _is_batch(listing):
        return records_of_lines([document])
    if listing and (_is_batch(listing) or _lists_rows(listing, is_whole_file=True)):
        return records_of_lines(listing.items, _crs_of(listing))
    return Records([document], [None])


def records_of_lines(values: list[Any], crs: str | None = None) -> Records:
    """The values themselves, or their queries if they are the pages of a batch."""
    page = _first_page(values)
    if page is None:
        return Records(values, [crs] * len(values))
    listings = list(map(_listing_in, values))
    is_one_query = all(len(listing.items) <= 1 for listing in listings if listing)
    records = Records([], [])
    for value, listing in zip(values, listings, strict=True):
        if listing is None or (not listing.items and complaint_in(listing.outer)):
            records.values.append(Failed(value))
            records.systems.append(None)
            continue
        # A batch of one can come as the bare reply to its query.
        is_bare = listing.key != page.key and listing.key in RESULT_KEYS
        shared = _page_fields(listing, is_one_query)
        rows = [listing.holder] if is_bare else listing.items
        records.values.extend(shared | row if isinstance(row, dict) else row for row in rows)
        records.systems.extend([_crs_of(listing) or crs] * len(rows))
    return records


def _first_page(values: list[Any]) -> Listing | None:
    keys = keys_of(objects_among(values))
    if list not in set(map(type, values)) and {*LIST_KEYS, *REPLY_KEYS}.isdisjoint(keys):
        values = values[:SEARCHED]
    first = next(_filled_listings(values), None)
    if first and _lists_rows(first, is_whole_file=False):
        return first
    return next(filter(_is_batch, _filled_listings(values)), None)


def _filled_listings(values: list[Any]) -> Iterator[Listing]:
    return (listing for listing in map(_listing_in, values) if listing and listing.items)


def _listing_in(value: Any) -> Listing | None:
    """Find the list that a value is or has, perhaps inside the user's wrapper."""
    listing = _own_listing(value)
    if listing or not isinstance(value, dict):
        return listing
    wrappers: Iterable[str] = value.keys() & REPLY_KEYS
    if not wrappers and not any(map(names_pin, value)):
        wrappers = filterfalse(names_truth, value)
    for key in sorted(wrappers):
        listing = _own_listing(value[key])
        if listing and (key in REPLY_KEYS or any(objects_among(listing.items[:1]))):
            return Listing(listing.items, listing.key, listing.holder, value, key)
    return None


def _own_listing(value: Any) -> Listing | None:
    if isinstance(value, list):
        return Listing(value, "", {}, {})
    for key in filter(value.__contains__, LIST_KEYS) if isinstance(value, dict) else ():
        items = value[key]
        if isinstance(items, list):
            return Listing(items, key, value, value)
        if isinstance(items, dict) and "response" in keys_of(objects_among([*items.values()])):
            return Listing(_with_ids(items), key, value, value)
    return None


def _is_batch(listing: Listing) -> bool:
    """Whether the items have replies of their own, or lie where a geocoder lists its queries."""
    marks = [mark for key, mark in BATCHES if key == listing.key]
    ends = listing.items[:1] + listing.items[-1:]
    keys = {key for item in ends if isinstance(item, dict) for key in item}
    has_queries = not keys.isdisjoint(marks) or not keys.isdisjoint(QUERY_KEYS)
    return has_queries and not any(map(names_pin, listing.outer))


def _lists_rows(listing: Listing, is_whole_file: bool) -> bool:
    """Whether a list that is no geocoder's batch holds the user's rows, and not one query's results."""
    if len(listing.items) > MOST_RESULTS:
        return True
    beside = listing.outer.keys() - COLLECTION_KEYS
    is_one_query = any(names_query(key) or names_pin(key) for key in beside)
    if listing.wrapper and (is_one_query or not (is_whole_file or beside <= PAGE_KEYS)):
        return False
    if is_one_query and not is_whole_file:
        return False
    items = objects_among(listing.items)
    inner = [item.get("properties") or item.get("attributes") for item in items]
    fields = keys_of(items + objects_among(inner))
    geocoder = geocoder_of(items[:3])
    has_users_id = _has_id(fields) and not geocoder.has_result_ids
    if has_users_id or any(map(names_truth, fields)):
        return True
    if geocoder not in REPLIES:
        return is_whole_file and not is_one_query
    return is_whole_file and not beside and len(items) > geocoder.most_bare_results


def _keyed_in(document: Any) -> dict[str, Any] | None:
    """Return the object, if any, whose keys are ids or queries and not the names of fields."""
    if not isinstance(document, dict):
        return None
    for keyed in objects_among([document, *map(document.get, LIST_KEYS)]):
        fields = [key for key in keyed if key.isidentifier() and key[0].islower()]
        if any(
            key in (*QUERY_KEYS, *LIST_KEYS) or names_query(key) or names_pin(key) for key in fields
        ):
            continue
        if sum(map(_is_answer, keyed.values())) > 1:
            return keyed
    return None


def _is_answer(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return holds_point(first) or (isinstance(value, dict) and not QUERY_KEYS.isdisjoint(value))


def _with_ids(keyed: dict[str, Any]) -> list[Any]:
    """List a keyed batch, with each key as its row's id."""
    keys = keys_of(objects_among(list(keyed.values())))
    are_rows = any(key in REPLY_KEYS or names_truth(key) for key in keys)
    return [
        {"id": row_id} | (item if are_rows and isinstance(item, dict) else {"response": item})
        for row_id, item in keyed.items()
    ]


def _page_fields(listing: Listing, is_one_query: bool) -> dict[str, Any]:
    """What the user wrote beside a page holds for each of its rows. Its id is not theirs."""
    if not listing.wrapper and not is_one_query:
        return {}
    fields = {}
    for key, value in listing.outer.items():
        if key not in (listing.wrapper, *CRS_KEYS, listing.key):
            is_id_of_page = _has_id([key]) and not is_one_query
            fields[f"page_{key}" if is_id_of_page else key] = value
    return fields


def _has_id(keys: list[str]) -> bool:
    return first_named(keys, ROLE_NAMES["id"]) is not None


def _crs_of(listing: Listing) -> str | None:
    return stated_crs(listing.holder, stated_crs(listing.outer))
