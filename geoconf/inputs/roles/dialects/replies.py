"""Services that answer each query in JSON."""

from geoconf.inputs.roles.dialects.dialect import GEOMETRY, Dialect
from geoconf.table.fields import Reason

REPLIES = (
    Dialect(
        "Nominatim",
        signature=("place_id", "osm_type|place_rank|addresstype|display_name"),
        resolved=("result.lat|geometry_lat|lat", "result.lon|geometry_lon|lon|long"),
        roles={"tier": "addresstype|place_rank|type", "score": "importance"},
        no_match_if_blank="place_id",
        error_if_given="error|error.message",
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
        error_if_given="geocoding.errors",
        returns=("country", "country_code"),
    ),
    Dialect(
        "Photon",
        signature=("osm_key|osm_id", "type"),
        resolved=GEOMETRY,
        roles={"tier": "type", "place": "city"},
        no_match_if_blank="geometry_lat",
        error_if_given="message",
        returns=("country", "countrycode"),
    ),
    Dialect(
        "Google",
        resolved=("geometry.location.lat", "geometry.location.lng"),
        signature=("geometry.location.lat",),
        roles={"tier": "geometry.location_type"},
        status="status",
        statuses={"OK": None, "ZERO_RESULTS": Reason.NO_MATCH},
        no_match_if_blank="geometry.location.lat",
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
    ),
)
