"""The fields of geoconf's layers, and the statuses and reasons that they hold.

To add a field to `placed` or another layer of input rows, add a `Field` with a `formula` to `FIELDS`.
It is then written in every format, has its alias in QGIS, and is on the map's card if it is `shared`.
An input column of the same name is kept as `input_NAME`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import polars as pl

# Until they are written, users' columns carry this prefix. They then cannot collide with geoconf's
# own, and a name such as `*` or `^a$` is never taken for a pattern.
INPUT = "in:"

ALL = "all"
UNKNOWN = "unknown"
BLANK = "(blank)"
POOL = "other"
# In to-label files: what joins a line to its row, whatever a spreadsheet does to the id.
SAMPLE_ID = "sample_id"
# The columns that `--annotate` adds to a user's table.
ANNOTATION = re.compile(r"geoconf_(status|radius(_\d+)*_m)", re.IGNORECASE)
# The rows that share a radius.
GROUP_KEY = ["locale", "group_name"]


class Status(StrEnum):
    """How a placed row fared against its radius."""

    COVERED = "covered"
    MISSED = "missed"
    UNCHECKED = "unchecked"
    UNBOUNDED = "unbounded"


class ZoneStatus(StrEnum):
    """Whether labelled rows show that pins like this row's are usually in the right zone."""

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


class PointColumns(NamedTuple):
    """The names of the two columns that hold a point."""

    lat: str
    lon: str


TRUE = PointColumns("true_lat", "true_lon")
RESOLVED = PointColumns("resolved_lat", "resolved_lon")
# A second geocoder's pin for the same row, and the metres between the two pins.
SECOND = PointColumns("second_lat", "second_lon")
GAP = "gap_m"
COORDINATES = (*TRUE, *RESOLVED)
GEOMETRY_FIELDS = ("fid", "geom", "geometry", "bbox")


@dataclass(frozen=True, eq=False)
class Field:
    """A column of the layers in which each feature is an input row."""

    name: str
    type: type[pl.DataType]
    # What QGIS and the map's card show in place of the name.
    alias: str
    layers: tuple[str, ...]
    # Whether map.html may hold each row's own value. An anonymous map holds no single row at all.
    shared: bool = False
    # Whether only some runs have it, such as those with ranked candidates.
    optional: bool = False
    # How it follows from a row's other columns. Without one, the rows must already have the column.
    formula: pl.Expr | None = None

    @property
    def values(self) -> pl.Expr:
        """The expression that selects the field from judged rows."""
        if self.formula is None:
            return pl.col(self.name)
        return self.formula.cast(self.type).alias(self.name)


_PLACED = ("placed",)
_GROUPED = ("placed", "abstained")
_PINNED = ("placed", "candidates")
_LOCATED = ("placed", "abstained", "truth", "misses")
_READABLE = (*_LOCATED, "candidates")
_WITH_INPUT = ("placed", "abstained", "invalid", "candidates")

# Only in a run with zones is an input column of one of these names renamed.
_OF_ZONES = (
    Field("zone", pl.String, "Pin's zone", _PLACED, shared=True, optional=True),
    Field("zone_status", pl.String, "Zone is", _PLACED, optional=True),
    Field("possible_zones", pl.String, "Possible zones", _PLACED, shared=True, optional=True),
    Field("edge_m", pl.Float64, "Distance from a zone's edge (m)", _PLACED, optional=True),
)
# Likewise, only in a run with a second opinion.
_OF_SECOND_OPINION = tuple(
    Field(name, pl.Float64, alias, _PLACED, shared=True, optional=True, formula=pl.col(name))
    for name, alias in (
        (GAP, "Gap to the second opinion (m)"),
        (SECOND.lat, "Second opinion's latitude"),
        (SECOND.lon, "Second opinion's longitude"),
    )
)
# In the order in which layers have them.
FIELDS = (
    Field("row_no", pl.Int64, "Row", (*_READABLE, "invalid"), shared=True),
    Field("id", pl.String, "ID", _READABLE, shared=True),
    Field("candidate_rank", pl.Int64, "Candidate's rank", ("candidates",)),
    Field("locale", pl.String, "Locale", _LOCATED),
    Field("group_name", pl.String, "Group", _GROUPED),
    Field("status", pl.String, "Status", ("placed", "truth")),
    Field("reason", pl.String, "Reason", ("abstained", "invalid", "candidates")),
    Field("split", pl.String, "Split", _PLACED),
    Field("center_id", pl.Int64, "Circle ID", _PLACED, shared=True),
    Field("radius_m", pl.Float64, "Radius (m)", _PLACED),
    Field("error_m", pl.Float64, "Error (m)", ("placed", "truth", "misses"), shared=True),
    Field(RESOLVED.lat, pl.Float64, "Resolved latitude", _PINNED, shared=True),
    Field(RESOLVED.lon, pl.Float64, "Resolved longitude", _PINNED, shared=True),
    Field(TRUE.lat, pl.Float64, "True latitude", _GROUPED, shared=True),
    Field(TRUE.lon, pl.Float64, "True longitude", _GROUPED, shared=True),
    Field("n_candidates", pl.Int64, "Candidates used", _PLACED, optional=True),
    Field("inner_radius_m", pl.Float64, "Radius of the uncut part (m)", _PLACED, optional=True),
    *_OF_SECOND_OPINION,
    *_OF_ZONES,
    Field("guarantee", pl.String, "Guarantee", _PLACED),
    Field("input_file", pl.String, "Input file", _WITH_INPUT, optional=True),
)


def fields_of(layer: str, present: Collection[str] = ()) -> list[Field]:
    """Return a layer's fields in order. An optional one is among them only if it is `present`.

    >>> [field.name for field in fields_of("invalid", present=["input_file"])]
    ['row_no', 'reason', 'input_file']
    """
    in_layer = (field for field in FIELDS if layer in field.layers)
    return [field for field in in_layer if not field.optional or field.name in present]


# Aliases by name. An input column that is named like one of `ROW_FIELDS` is always renamed.
ZONE_FIELDS = {field.name: field.alias for field in _OF_ZONES}
ROW_FIELDS = {
    field.name: field.alias for field in FIELDS if field not in (*_OF_ZONES, *_OF_SECOND_OPINION)
}
# What QGIS shows in place of each name, also in the layers that summarize rows, such as `radii`.
ALIASES = {
    **{field.name: field.alias for field in FIELDS},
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
    "mean_radius_m": "Mean radius (m)",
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
