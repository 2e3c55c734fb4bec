"""Geocoders and tools that write a table, with a row for each query."""

from geoconf.model.fields import Reason
from geoconf.reading.roles.dialects.dialect import GEOMETRY, Dialect

CENSUS_STATUSES = {"Match": None, "No_Match": Reason.NO_MATCH, "Tie": Reason.TIE}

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
