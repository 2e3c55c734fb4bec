"""The keywords `boundaries`, `zones` and `zone_error`, as `Overlays`."""

from dataclasses import replace
from functools import partial
from typing import Any

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.zones.trust import Trust
from geoconf.geodesy.polygons import Polygons
from geoconf.inputs.read import Rows, read_polygons
from geoconf.options import parse_zone_error
from geoconf.units import Share


def read_overlays(
    rows: Rows,
    boundaries: Any,
    zones: Any,
    zone_error: Share | None,
    audited: Overlays | None = None,
) -> Overlays:
    """Read the layers, with the `layer`, `crs` and `columns` that the rows were read with."""
    return Overlays(
        zone_error=parse_zone_error(zone_error, has_zones=zones is not None),
        boundaries=read_layer("boundaries", boundaries, rows, audited),
        zones=read_layer("zones", zones, rows, audited),
    )


def with_overlays(
    saved: Fitted, rows: Rows, boundaries: Any, zones: Any, zone_error: Share | None
) -> Fitted:
    """Saved radii with the layers that they were audited with. Any others are refused."""
    given = read_overlays(rows, boundaries, zones, zone_error, saved.overlays)
    overlays = saved.overlays.with_layers(given)
    if zone_error is not None and saved.zone_trust:
        overlays = replace(overlays, zone_error=given.zone_error)
        trust = Trust.at(saved.zone_trust.labels, float(given.zone_error))
        saved = replace(saved, zone_trust=trust)
    return saved.with_overlays(overlays)


def read_layer(kind: str, given: Any, rows: Rows, audited: Overlays | None) -> Polygons | None:
    """The boundaries or the zones. A copy in another CRS gets the edges of the layer that was `audited`."""
    if given is None or isinstance(given, Polygons):
        return given
    read = partial(read_polygons, given, rows.reading, named=kind == "zones")
    mark = audited.marks.get(kind) if audited else None
    if mark is None:
        return read()
    layer = read(drawn_in=mark.drawn_in)
    if layer.digest == mark.digest:
        return layer
    # Either layer may have been made from the other, and a change of datum is not quite its own inverse.
    return read(drawn_in=mark.drawn_in, made_from_it=True)
