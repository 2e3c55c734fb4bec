"""Telling a geocoder's reply to one query from a list of rows, which has the same shape."""

from collections.abc import Sequence

from geoconf.inputs.containers.table import RESPONSE, RESULT
from geoconf.table.headings import TRUE_WORDS, squashed, words

# No geocoder returns more for one query.
MOST_RESULTS = 50

# Geocoders whose reply is a bare list or a FeatureCollection. A result has a name from each set.
BARE_REPLIES = {
    "Nominatim": (
        {"place_id"},
        {"osm_type", "place_rank", "addresstype", "display_name"},
        {"lat", "geometry_lat"},
    ),
    "Pelias": ({"layer"}, {"confidence", "gid"}, {"geometry_lat"}),
    "Photon": ({"osm_key", "osm_id"}, {"type"}, {"geometry_lat"}),
}
# QGIS's batch geocoder writes Nominatim's fields on features that are a row each.
QGIS_BATCH = ({"place_id"}, {"osm_type"}, {"class"}, {"geometry_lat"})


def are_results_of_one_query(columns: Sequence[str]) -> bool:
    """Whether records with these columns are a geocoder's results, with nothing of the user's added."""
    if _has_users_own(columns):
        return False
    names = {squashed(column.removeprefix(RESULT).removeprefix(RESPONSE)) for column in columns}
    if _has_marks(names, QGIS_BATCH):
        return False
    return any(_has_marks(names, marks) for marks in BARE_REPLIES.values())


def _has_marks(names: set[str], marks: Sequence[set[str]]) -> bool:
    return all(names.intersection(map(squashed, choices)) for choices in marks)


def _has_users_own(columns: Sequence[str]) -> bool:
    # Pelias gives each result an `id` of its own, beside `gid`.
    if "id" in columns and "gid" not in columns:
        return True
    unnested = [column for column in columns if "." not in column]
    return any(TRUE_WORDS.intersection(words(column)) for column in unnested)
