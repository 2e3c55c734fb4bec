"""The known geocoders: the columns that each one writes, and how it reports no match.

To add one, add an entry to `TABLES` or `REPLIES`, and a sample to examples/geocoders/. A column
name in an entry may list alternatives with `|`. A geometry counts as the two columns NAME_lat and
NAME_lon.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from geoconf.model.fields import Reason
from geoconf.model.headings import squashed
from geoconf.reading.containers.table import RESPONSE, RESULT

GEOMETRY = ("geometry_lat", "geometry_lon")

CENSUS_STATUSES = {"Match": None, "No_Match": Reason.NO_MATCH, "Tie": Reason.TIE}

POSITION = ("position.lat", "position.lng|position.lon")


@dataclass(frozen=True)
class Dialect:
    """How one geocoder names its columns and reports its failures."""

    name: str
    # Columns that identify it. Without any, it only lends its name to a file whose point matches.
    signature: tuple[str, ...] = ()
    # The latitude and longitude columns of its pin, and of a true point that it carries.
    resolved: tuple[str, str] | None = None
    true: tuple[str, str] | None = None
    roles: Mapping[str, str] = field(default_factory=dict)
    status: str = ""
    # None means placed. Any status that is not listed is a service error.
    statuses: Mapping[str, Reason | None] = field(default_factory=dict)
    # The column that is blank where nothing matched, and one that then holds an error, if any.
    no_match_if_blank: str = ""
    error_if_given: str = ""
    # Its own columns that look like the user's locale or true point.
    returns: tuple[str, ...] = ()
    # Its columns that are derived from the true point.
    from_truth: tuple[str, ...] = ()
    # Beside the status, columns that only restate how a row went.
    outcomes: tuple[str, ...] = ()

    # The rest describes replies in JSON. These are the paths to one query's list of results.
    results: tuple[str, ...] = ()
    # The key of a batch's list of queries, blank for a bare list, and a key that each query has.
    queries: tuple[str, str] | None = None
    # What a reply says when nothing matched, though it may look like an error.
    no_match_words: str = ""
    # Whether each result has an `id`, which is not the user's.
    has_result_ids: bool = False
    # The most results in a reply that is a bare list or FeatureCollection, if it replies so.
    most_bare_results: int = 0
    # The paths in a result to points that are written [longitude, latitude].
    positions: tuple[str, ...] = ()
    # The key of a point that looks like GeoJSON but has its latitude first.
    latitude_first: str = ""
    # The paths in a result to tiers that come as a list of words.
    word_lists: tuple[str, ...] = ()


# For a table that no known geocoder wrote.
PLAIN = Dialect("")

# Geocoders and tools that write a table, with a row for each query.
TABLES = (
    Dialect(
        "resolver dump",
        signature=("neuralLocId",),
        true=("lat", "lon"),
        roles={"place_id": "neuralLocId", "place": "neuralLoc", "label": "input"},
        from_truth=("expectedLoc", "nameMatch"),
        outcomes=("nameMatch",),
    ),
    Dialect(
        "US Census batch",
        signature=("match", "match_type", "tiger_line_id"),
        resolved=("lon_lat", "lon_lat"),
        roles={"tier": "match_type"},
        status="match",
        statuses=CENSUS_STATUSES,
    ),
    Dialect(
        "BAN (addok)",
        signature=("result_score", "result_type|result_label"),
        resolved=("latitude", "longitude"),
        roles={"tier": "result_type", "score": "result_score", "place": "result_city"},
        status="result_status",
        statuses={
            "ok": None,
            "not-found": Reason.NO_MATCH,
            "skipped": Reason.SKIPPED,
            "error": Reason.SERVICE_ERROR,
        },
        no_match_if_blank="result_score",
    ),
    Dialect(
        "Geocodio",
        signature=(
            "Geocodio Accuracy Type|Accuracy Type",
            "Geocodio Accuracy Score|Accuracy Score",
        ),
        resolved=("Geocodio Latitude|Latitude", "Geocodio Longitude|Longitude"),
        roles={
            "tier": "Geocodio Accuracy Type|Accuracy Type",
            "place": "Geocodio City|City",
            "score": "Geocodio Accuracy Score|Accuracy Score",
        },
        returns=("Geocodio Country|Country",),
    ),
    Dialect(
        "ArcGIS",
        signature=("Addr_type", "Score"),
        resolved=("location_lat|geometry_lat|Y", "location_lon|geometry_lon|X"),
        roles={"tier": "Addr_type", "score": "Score", "id": "USER_id|id|ResultID", "place": "City"},
        status="Status",
        statuses={"M": None, "T": None, "U": Reason.NO_MATCH},
        returns=("Country", "X", "Y", "DisplayX", "DisplayY", "Xmin", "Ymin", "Xmax", "Ymax"),
        results=("candidates",),
        queries=("locations", "attributes"),
    ),
    Dialect(
        "QGIS batch Nominatim",
        signature=("place_id", "osm_type", "class", "geometry_lat"),
        resolved=GEOMETRY,
        # QGIS keeps the user's field, and renames its own to NAME_2 where they clash.
        roles={"tier": "class_2|class", "place_id": "place_id_2|place_id"},
        no_match_if_blank="place_id_2|place_id",
        returns=("country_2|country",),
    ),
    # tidygeocoder's point can have any name, so these two leave it to be found by its heading.
    Dialect(
        "tidygeocoder (US Census)",
        signature=("match_indicator", "match_type"),
        roles={"tier": "match_type"},
        status="match_indicator",
        statuses=CENSUS_STATUSES,
    ),
    Dialect(
        "tidygeocoder (Geoapify)",
        signature=("geoapify_country", "result_type"),
        roles={"tier": "result_type", "score": "rank.confidence"},
        returns=("country_code",),
    ),
    Dialect("tidygeocoder", resolved=("lat", "long")),
    Dialect("geopandas.tools.geocode", resolved=GEOMETRY, roles={"label": "address"}),
)

# Services that answer each query in JSON.
REPLIES = (
    Dialect(
        "HERE",
        signature=("resultType",),
        resolved=POSITION,
        roles={"tier": "resultType", "score": "scoring.queryScore", "place": "address.city"},
        no_match_if_blank="position.lat",
        results=("items",),
        has_result_ids=True,
    ),
    Dialect(
        "TomTom or Azure Maps",
        signature=("type", "score"),
        resolved=POSITION,
        roles={
            "tier": "type",
            "score": "matchConfidence.score|score",
            "place": "address.municipality",
        },
        no_match_if_blank="position.lat",
        results=("results",),
        queries=("batchItems", "statusCode"),
        has_result_ids=True,
    ),
    Dialect(
        "Azure Maps GeoJSON",
        signature=("matchCodes|geocodePoints", "confidence"),
        resolved=GEOMETRY,
        roles={
            "id": "optionalId",
            "tier": "type",
            "score": "confidence",
            "place": "address.locality",
        },
        no_match_if_blank="geometry_lat",
        results=("features",),
        queries=("batchItems", "optionalId"),
        most_bare_results=100,
    ),
    Dialect(
        "Bing",
        signature=("entityType",),
        resolved=("point.lat", "point.lon"),
        roles={"tier": "entityType", "score": "confidence", "place": "address.locality"},
        no_match_if_blank="point.lat",
        results=("resourceSets.resources", "resources"),
        latitude_first="point",
    ),
    Dialect(
        "Mapbox v5",
        signature=("place_type", "relevance"),
        resolved=GEOMETRY,
        roles={"tier": "place_type", "score": "relevance"},
        no_match_if_blank="geometry_lat",
        returns=("center",),
        results=("features",),
        queries=("", "features"),
        has_result_ids=True,
        word_lists=("place_type",),
    ),
    Dialect(
        "Mapbox v6",
        signature=("mapbox_id", "feature_type"),
        resolved=GEOMETRY,
        roles={
            "tier": "feature_type",
            "score": "match_code.confidence",
            "place": "context.place.name",
        },
        no_match_if_blank="geometry_lat",
        returns=("coordinates.latitude", "coordinates.longitude"),
        results=("features",),
        queries=("batch", "features"),
        has_result_ids=True,
    ),
    Dialect(
        "Geoapify",
        signature=("result_type", "rank.confidence"),
        resolved=("geometry_lat|lat", "geometry_lon|lon"),
        roles={"tier": "result_type", "score": "rank.confidence", "place": "city"},
        no_match_if_blank="geometry_lat|lat",
        returns=("country", "country_code", "lat", "lon"),
        results=("results", "features"),
        queries=("", "query"),
    ),
    Dialect(
        "Amazon Location",
        signature=("result.Position_lat|result.Place.Geometry.Point_lat",),
        resolved=("Position_lat|Place.Geometry.Point_lat", "Position_lon|Place.Geometry.Point_lon"),
        roles={
            "tier": "PlaceType|Place.Categories",
            "score": "MatchScores.Overall|Relevance",
            "place": "Address.Locality|Place.Municipality",
        },
        no_match_if_blank="Position_lat|Place.Geometry.Point_lat",
        results=("ResultItems", "Results"),
        positions=("Position", "Place.Geometry.Point"),
        word_lists=("Place.Categories",),
    ),
    Dialect(
        "Google v4",
        signature=("granularity",),
        resolved=("location.latitude", "location.longitude"),
        roles={"tier": "granularity"},
        no_match_if_blank="location.latitude",
        results=("results",),
    ),
    Dialect(
        "Geocodio JSON",
        signature=("accuracy_type",),
        resolved=("location.lat", "location.lng"),
        roles={"tier": "accuracy_type", "score": "accuracy", "place": "address_components.city"},
        no_match_if_blank="location.lat",
        results=("results",),
        queries=("results", "response"),
        no_match_words="No matches found",
    ),
    Dialect(
        "US Census JSON",
        signature=("matchedAddress",),
        resolved=("coordinates_lat", "coordinates_lon"),
        roles={"place": "addressComponents.city"},
        no_match_if_blank="coordinates_lat",
        results=("result.addressMatches", "addressMatches"),
    ),
    Dialect(
        "Nominatim geocodejson",
        signature=("geocoding.type", "geocoding.place_id|geocoding.label"),
        resolved=GEOMETRY,
        roles={"tier": "geocoding.type", "place": "geocoding.city"},
        no_match_if_blank="geometry_lat",
        results=("features",),
    ),
    Dialect(
        "BAN GeoJSON",
        signature=("label", "score", "type", "citycode|banId|result.x"),
        resolved=GEOMETRY,
        roles={"tier": "type", "score": "score", "place": "city"},
        no_match_if_blank="geometry_lat",
        returns=("x", "y"),
        results=("features",),
        has_result_ids=True,
    ),
    Dialect(
        "Nominatim",
        signature=("place_id", "osm_type|place_rank|addresstype|display_name"),
        resolved=("result.lat|geometry_lat|lat", "result.lon|geometry_lon|lon|long"),
        roles={"tier": "addresstype|place_rank|type", "score": "importance"},
        no_match_if_blank="place_id",
        error_if_given="error|error.message",
        results=("features",),
        no_match_words="Unable to geocode",
        most_bare_results=50,
    ),
    Dialect(
        "Pelias",
        signature=("layer", "confidence|gid"),
        resolved=GEOMETRY,
        roles={
            "tier": "layer",
            "score": "confidence",
            "place": "locality",
            "label": "geocoding.query.text",
        },
        no_match_if_blank="geometry_lat",
        returns=("country", "country_code"),
        results=("features",),
        has_result_ids=True,
        most_bare_results=40,
    ),
    Dialect(
        "Photon",
        signature=("osm_key|osm_id", "type"),
        resolved=GEOMETRY,
        roles={"tier": "type", "place": "city"},
        no_match_if_blank="geometry_lat",
        returns=("country", "countrycode"),
        results=("features",),
        most_bare_results=50,
    ),
    Dialect(
        "Google",
        resolved=("geometry.location.lat", "geometry.location.lng"),
        signature=("geometry.location.lat",),
        roles={"tier": "geometry.location_type"},
        status="status",
        statuses={"OK": None, "ZERO_RESULTS": Reason.NO_MATCH},
        no_match_if_blank="geometry.location.lat",
        results=("results",),
        no_match_words="ZERO_RESULTS",
    ),
    Dialect(
        "OpenCage",
        signature=("geometry.lng|components._type|_type",),
        resolved=("geometry.lat|lat", "geometry.lng|lng"),
        roles={"tier": "components._type|_type", "score": "confidence"},
        status="status.code",
        statuses={"200": None},
        no_match_if_blank="geometry.lat|lat",
        returns=("country", "country_code"),
        results=("results",),
    ),
)


DIALECTS = (*TABLES, *REPLIES)


def find(columns: Sequence[str], alternatives: str) -> str | None:
    """Return the table's column for a name in a dialect, or None.

    Of two columns with one name the later is taken, as geocoders append theirs to the user's.
    """
    if not alternatives:
        return None
    exact = {re.sub(r" \(\d+\)$", "", column): column for column in columns}
    # A reply's `result.score` is no way to retype `result_score`.
    headings = [name for name in exact if not name.startswith((RESULT, RESPONSE))]
    loose = {squashed(name): exact[name] for name in headings}
    for name in alternatives.split("|"):
        for spelling in (RESULT + name, RESPONSE + name, name):
            if spelling in exact:
                return exact[spelling]
        # A JSON path is never retyped, and `_type` must not match `type`.
        may_be_retyped = "." not in name and not name.startswith("_")
        if may_be_retyped and squashed(name) in loose:
            return loose[squashed(name)]
    return None


def find_all(columns: Sequence[str], names: Iterable[str]) -> set[str]:
    """Return the table's columns for those of a dialect's names that it has."""
    found = (find(columns, name) for name in names)
    return set(filter(None, found))


def recognise(columns: Sequence[str]) -> Dialect:
    """Return the first dialect whose signature and pin the table has, or else `PLAIN`."""
    for dialect in DIALECTS:
        point = dialect.resolved or ()
        if dialect.signature and _has_all(columns, (*dialect.signature, *point)):
            return dialect
    return PLAIN


def by_point(columns: Sequence[str], resolved: tuple[str, str]) -> Dialect:
    """Return the dialect that has no signature and writes exactly this pin, or else `PLAIN`."""
    for dialect in DIALECTS:
        if dialect.signature or dialect.resolved != resolved:
            continue
        if _has_all(columns, dialect.roles.values()):
            return dialect
    return PLAIN


def _has_all(columns: Sequence[str], names: Iterable[str]) -> bool:
    return all(find(columns, name) for name in names)
