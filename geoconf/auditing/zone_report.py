"""Re-exports from `geoconf.zones`."""

from geoconf.zones.layer import in_use, shapes_named, zones_layer
from geoconf.zones.summary import zones_report

__all__ = ["in_use", "shapes_named", "zones_layer", "zones_report"]
