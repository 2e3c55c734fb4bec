"""These names have moved to `geoconf.model.observations`."""

from geoconf.model.observations import gross_limit

__all__ = [
    "gross_limit",
]
