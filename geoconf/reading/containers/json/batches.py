"""Split a JSON file into one record per query, whether it is a list, pages, or keyed by id.

A list of queries has the same shape as the ranked results of one query. `Listing` tells them apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from geoconf.errors import GeoconfError
from geoconf.model.headings import ROLE_NAMES, first_named
from geoconf.reading.containers.json.failures import failure_of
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
    holds_point,
    holds_results,
    names_answer,
    names_query,
    names_truth,
)

# These only ever list queries.
BATCH_KEYS = ("resolved", "rows", "batch", "batchItems")
LIST_KEYS = (*BATCH_KEYS, "locations", "features", "data", "records", "results")
# An item with one of these is a query, with its own reply.
QUERY_KEYS = {"query", "locations", "items", "ResultItems", "Results", "response", *RESULT_KEYS}
PAGE_KEYS = {"page", "batch", "chunk", "offset", "status"}
COLLECTION_KEYS = {"type", "features", "name", "crs", "bbox"}
# No geocoder returns more for one query.
MOST_RESULTS = 100
MOST_BARE_RESULTS = 50

# Keys that together mark a service's result. These reply with a bare list or FeatureCollection:
BARE_RESULTS = (
    {"place_id", "osm_type"},  # Nominatim
    {"place_id", "display_name"},
    {"place_id", "place_rank"},
    {"place_id", "addresstype"},
    {"layer", "gid"},  # Pelias
    {"layer", "confidence"},
    {"osm_id", "type"},  # Photon
    {"osm_key", "type"},
    {"matchCodes", "confidence"},  # Azure
)
# These give each result an `id`, which is not the user's:
NUMBERED_RESULTS = (
    {"layer", "gid"},  # Pelias
    {"position", "resultType"},  # HERE
    {"position", "score", "type"},  # TomTom
    {"place_type", "relevance"},  # Mapbox
    {"mapbox_id"},
    {"label", "score", "type"},  # BAN
)
OTHER_RESULTS = (
    {"formatted_address", "geometry"},  # Google
    {"granularity", "location"},
    {"components", "geometry"},  # OpenCage
    {"accuracy_type", "location"},  # Geocodio
    {"result_type", "rank"},  # Geoapify
    {"geocoding"},  # geocodejson
)
# QGIS's batch geocoder writes Nominatim's fields on features that are a row each.
QGIS_BATCH = {"place_id", "osm_type", "class", "geometry"}


@dataclass(frozen=True)
class Listing:
    """A list in a document or a line."""

    items: list[Any]
    key: str
    # The object that has the list, and the outermost one. They differ if the user wrapped a reply.
    holder: dict[str, Any]
    outer: dict[str, Any]
    # The keys of the items, if they came as an object.
    ids: list[str] | None = None

    def holds_queries(self, is_alone: bool) -> bool:
        """Whether each item is a row of its own. `is_alone` says that the list is the whole file's."""
        if not is_alone and any(map(names_answer, self.outer)):
            return False  # a row with its own point, of which the list is one field
        if self._items_are_queries():
            return True
        if self.ids is not None:
            return is_alone or not self._names_one_query()
        if self._has_marks(NUMBERED_RESULTS):
            return is_alone and self._is_collected()
        if self._has_marks(BARE_RESULTS + OTHER_RESULTS):
            return "id" in self._fields or (is_alone and self._is_collected())
        if self._names_one_query():
            return is_alone and self.outer is self.holder and any(map(names_id, self._fields))
        return is_alone or any(map(names_id, self._fields))

    @cached_property
    def _fields(self) -> set[str]:
        """The keys of the first items, with a feature's properties among them."""
        items = objects_among(self.items[: MOST_RESULTS + 1])
        inner = [item.get("properties") or item.get("attributes") for item in items]
        return {*keys_of(items), *keys_of(objects_among(inner))}

    def _items_are_queries(self) -> bool:
        if self.key in BATCH_KEYS or len(self.items) > MOST_RESULTS:
            return True
        if self.key == "locations" and {"ResultID", "attributes"} & self._fields:
            return True
        if self._fields >= QGIS_BATCH or self._fields & QUERY_KEYS:
            return True
        return any(map(names_truth, self._fields))

    def _has_marks(self, services: tuple[set[str], ...]) -> bool:
        return any(self._fields >= marks for marks in services)

    def _is_collected(self) -> bool:
        """Whether the user gathered these results, one a query: no service replies in this form."""
        if not set(self.outer) <= COLLECTION_KEYS:
            return False
        return len(self.items) > MOST_BARE_RESULTS or not self._has_marks(BARE_RESULTS)

    def _names_one_query(self) -> bool:
        """Whether the user's fields beside the list are those of a query, and not of a page."""
        is_wrapped = self.outer is not self.holder
        if is_wrapped and self.outer.keys() - {*REPLY_KEYS, *PAGE_KEYS}:
            return True
        keys = {*self.outer, *self.holder} - COLLECTION_KEYS
        return any(map(names_query, keys))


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


def listing_in(value: Any, is_alone: bool = False) -> Listing | None:
    """The list of rows or results that a value is or has, perhaps inside a wrapped reply."""
    if isinstance(value, list):
        return Listing(value, "", {}, {})
    if not isinstance(value, dict):
        return None
    replies = objects_among([value[key] for key in REPLY_KEYS if key in value])
    for holder in (value, *replies):
        for key in LIST_KEYS:
            items = holder.get(key)
            if isinstance(items, list):
                return Listing(items, key, holder, value)
            if _is_keyed(items, fewest=1):
                return Listing(list(holder[key].values()), key, holder, value, list(holder[key]))
    if is_alone and _is_keyed(value, fewest=2):
        return Listing(list(value.values()), "", {}, {}, list(value))
    return None


def names_id(key: str) -> bool:
    """Whether a key is one that users give their ids."""
    return first_named([key], ROLE_NAMES["id"]) is not None


def _is_keyed(value: Any, fewest: int) -> bool:
    """Whether an object's keys are ids, each of a query, and not the names of fields."""
    if not isinstance(value, dict):
        return False
    if any(map(_names_field, value)):
        return False
    answered = filter(_is_answer, value.values())
    return sum(1 for _ in answered) >= fewest


def _names_field(key: str) -> bool:
    # A query such as "Gold" or "1 Point Road" can be a key too.
    is_one_word = key.isidentifier() and key[0].islower()
    is_known = key in QUERY_KEYS or key in REPLY_KEYS or key in ("id", "error")
    return is_known or (is_one_word and (names_answer(key) or names_truth(key)))


def _is_answer(value: Any) -> bool:
    is_wrapped = isinstance(value, dict) and "response" in value
    return is_wrapped or holds_point(value) or holds_results(value)
