"""The vocabulary of geoconf's tables: fields, statuses and reasons."""

from enum import StrEnum
from typing import NamedTuple

# While rows are in flight, users' columns carry this prefix. They then cannot collide with geoconf's
# own, and a name such as `*` or `^a$` is never taken for a pattern.
INPUT = "in:"

ALL = "all"
UNKNOWN = "unknown"
BLANK = "(blank)"
POOL = "other"
# In to-label files: what joins a line to its row, whatever a spreadsheet does to the id.
SAMPLE_ID = "sample_id"
# The rows that share a radius.
GROUP_KEY = ["locale", "group_name"]


class Status(StrEnum):
    """How a placed row fared against its radius."""

    COVERED = "covered"
    MISSED = "missed"
    UNCHECKED = "unchecked"
    UNBOUNDED = "unbounded"


class ZoneStatus(StrEnum):
    """Whether the labels bear out the zone of pins like a row's."""

    TRUSTED = "trusted"
    DOUBTFUL = "doubtful"


class Outcome(StrEnum):
    """What became of an input row. Each has exactly one."""

    PLACED = "placed"
    ABSTAINED = "abstained"
    INVALID = "invalid"


class Split(StrEnum):
    """What a row with an error was used for."""

    TRAINING = "training"
    CALIBRATION = "calibration"
    TEST = "test"
    COPY = "copy"


class Reason(StrEnum):
    """Why a row abstained."""

    NULL_ID = "null_id"
    BLANK_POINT = "blank_point"
    ZERO_POINT = "zero_point"
    FAILURE_VALUE = "failure_value"
    NOT_IN_GAZETTEER = "not_in_gazetteer"
    NO_CENTROID = "no_centroid"
    NO_MATCH = "no_match"
    TIE = "tie"
    SKIPPED = "skipped"
    SERVICE_ERROR = "service_error"


class Change(StrEnum):
    """How a row differs between two audits."""

    BETTER = "better"
    WORSE = "worse"
    NEWLY_ABSTAINED = "newly_abstained"
    NEWLY_PLACED = "newly_placed"


# Fields of the layers that hold input rows. An input column of the same name is renamed.
ROW_FIELDS = {
    "row_no": "Row",
    "input_file": "Input file",
    "id": "ID",
    "locale": "Locale",
    "group_name": "Group",
    "status": "Status",
    "reason": "Reason",
    "split": "Split",
    "center_id": "Circle ID",
    "radius_m": "Radius (m)",
    "inner_radius_m": "Radius of the uncut part (m)",
    "guarantee": "Guarantee",
    "error_m": "Error (m)",
    "resolved_lat": "Resolved latitude",
    "resolved_lon": "Resolved longitude",
    "true_lat": "True latitude",
    "true_lon": "True longitude",
    "n_candidates": "Candidates used",
    "candidate_rank": "Candidate's rank",
}
# Further fields of `placed`, in a run with zones. Only then is an input column of the same name renamed.
ZONE_FIELDS = {
    "zone": "Pin's zone",
    "zone_status": "Zone is",
    "possible_zones": "Possible zones",
    "edge_m": "Distance from a zone's edge (m)",
}


class PointColumns(NamedTuple):
    """The names of the two columns that hold a point."""

    lat: str
    lon: str


TRUE = PointColumns("true_lat", "true_lon")
RESOLVED = PointColumns("resolved_lat", "resolved_lon")
COORDINATES = (*TRUE, *RESOLVED)
GEOMETRY_FIELDS = ("fid", "geom", "geometry", "bbox")

# What QGIS shows in place of each field's name.
ALIASES = {
    **ROW_FIELDS,
    **ZONE_FIELDS,
    "place": "Place",
    "coverage": "Target coverage",
    "level_no": "Level (1 is primary)",
    "model_version": "Resolver version",
    "n_rows": "Rows",
    "n_pins": "Pins",
    "n_trusted": "Trusted rows",
    "n_possible": "Possible rows",
    "n_unlisted": "Rows that list no zones",
    "n_abstained": "Abstained rows",
    "n_invalid": "Invalid rows",
    "n_training": "Training rows",
    "n_calibration": "Calibration rows",
    "n_test": "Test rows",
    "n_skipped": "Drawn rows that were skipped",
    "radius_low_m": "Radius, 95% interval from (m)",
    "radius_high_m": "Radius, 95% interval to (m)",
    "median_m": "Median error (m)",
    "gross_share": "Share of gross errors",
    "realized": "Realized coverage",
    "realized_low": "Realized coverage, 95% interval from",
    "realized_high": "Realized coverage, 95% interval to",
    "end_to_end": "Share of all rows inside a circle",
    "true_coverage_low": "True coverage, 5th percentile",
    "true_coverage_high": "True coverage, 95th percentile",
    "rows_needed": "More labelled rows needed",
    "max_radius_m": "Largest radius (m)",
    "mean_area_km2": "Mean circle area (km²)",
    "area_km2": "Area (km²)",
    "area_saved": "Share of area saved against plain circles",
    "outside_weight": "Weight of a distance outside the polygon",
    "suggested_lat": "Suggested latitude",
    "suggested_lon": "Suggested longitude",
    "offset_m": "Distance from the centroid (m)",
    "place_id": "Place ID",
    "finding_id": "Finding",
    "finding_lat": "Finding's latitude",
    "finding_lon": "Finding's longitude",
    "agreed_lat": "Agreed latitude",
    "agreed_lon": "Agreed longitude",
    "distance_m": "Distance from the label (m)",
    "n_agreeing": "Services that agree",
    "n_with_truth": "Services near the label",
    "geocoders": "Geocoders that agree",
    "change": "Change",
    "label": "Label",
    "old_error_m": "Old error (m)",
    "new_error_m": "New error (m)",
}
