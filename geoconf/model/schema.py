"""These names have moved to `geoconf.model.observations`."""

from geoconf.model.observations import (
    NO_TEXT,
    OTHER_LATS,
    OTHER_LONS,
    RANK,
    ROW_TYPES,
    has_radius,
    is_abstained,
    is_invalid,
    is_placed,
    is_readable,
)

__all__ = [
    "NO_TEXT",
    "OTHER_LATS",
    "OTHER_LONS",
    "RANK",
    "ROW_TYPES",
    "has_radius",
    "is_abstained",
    "is_invalid",
    "is_placed",
    "is_readable",
]
