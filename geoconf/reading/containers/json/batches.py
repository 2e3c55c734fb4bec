"""A record for each query, however the file bundles them: in one list, in pages, or keyed by id."""

from typing import Any, NamedTuple

from geoconf.errors import GeoconfError
from geoconf.reading.containers.json.crs import CRS_KEYS, Systems, stated_crs
from geoconf.reading.containers.json.failures import failure_of
from geoconf.reading.containers.json.listings import LIST_KEYS, Listing, listing_in, names_id
from geoconf.reading.containers.json.objects import keys_of, objects_among
from geoconf.reading.containers.json.shapes import REPLY_KEYS, names_truth


class Records(NamedTuple):
    """One value for each query, and its CRS."""

    values: list[Any]
    systems: Systems


def records_of_document(document: Any, name: str) -> Records:
    """The rows that one JSON document lists; or the document, if it is the reply to one query."""
    if not isinstance(document, dict | list):
        raise GeoconfError(f"{name} holds a single JSON value, not rows. Export a list of objects.")
    listing = listing_in(document, is_alone=True)
    if listing is None or not listing.holds_queries(is_alone=True):
        return Records([document], [None])
    return records_of_lines(_rows(listing), _crs_of(listing))


def records_of_lines(values: list[Any], crs: str | None = None) -> Records:
    """The values themselves, or their rows if they are the pages of a batch."""
    if not _are_pages(values):
        return Records(values, [crs] * len(values))
    listings = list(map(listing_in, values))
    longest = max(len(listing.items) for listing in listings if listing)
    records = Records([], [])
    for page, listing in zip(values, listings, strict=True):
        if listing is None or _has_failed(listing):
            records.values.append(Failed(page))
            records.systems.append(None)
            continue
        shared = _page_fields(listing, is_one_query=longest == 1)
        rows = [shared | row if isinstance(row, dict) else row for row in _rows(listing)]
        records.values.extend(rows)
        records.systems.extend([_crs_of(listing) or crs] * len(rows))
    return records


class Failed(NamedTuple):
    """What came in place of a page. How many queries it stood for is not known."""

    reply: Any


def _are_pages(values: list[Any]) -> bool:
    """The first line that lists anything decides, as those before it may be errors."""
    has_lists = list in set(map(type, values))
    keys = keys_of(objects_among(values))
    if not has_lists and {*LIST_KEYS, *REPLY_KEYS}.isdisjoint(keys):
        return False
    for listing in map(listing_in, values):
        if listing and listing.items:
            return listing.holds_queries(is_alone=False)
    return False


def _has_failed(listing: Listing) -> bool:
    return not listing.items and failure_of(listing.outer, (), set()) is not None


def _crs_of(listing: Listing) -> str | None:
    return stated_crs(listing.holder, stated_crs(listing.outer))


def _page_fields(listing: Listing, is_one_query: bool) -> dict[str, Any]:
    """What the user wrote beside a page holds for each of its rows. Its id is not theirs."""
    if listing.outer is listing.holder and not is_one_query:
        return {}
    fields = {}
    for key, value in listing.outer.items():
        if key in (*REPLY_KEYS, *CRS_KEYS, listing.key):
            continue
        is_id_of_page = names_id(key) and not is_one_query
        fields[f"page_{key}" if is_id_of_page else key] = value
    return fields


def _rows(listing: Listing) -> list[Any]:
    """In a keyed batch, each key is its row's id."""
    if listing.ids is None:
        return listing.items
    keys = keys_of(objects_among(listing.items))
    are_rows = any(key in REPLY_KEYS or names_truth(key) for key in keys)
    rows = []
    for row_id, item in zip(listing.ids, listing.items, strict=True):
        fields = item if are_rows and isinstance(item, dict) else {"response": item}
        rows.append({"id": row_id, **fields})
    return rows
