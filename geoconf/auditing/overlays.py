"""Reading the layers that `boundaries` and `zones` name, finding an audit's zones, and noting coarse datum shifts."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from geoconf import progress
from geoconf.auditing.layers.centers import with_center_ids
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.overlays import Overlays
from geoconf.geodesy.polygons import Polygons
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Notice, Words
from geoconf.options import parse_zone_error
from geoconf.reading.read import Rows, read_polygons
from geoconf.units import Share
from geoconf.zones.atlas import Atlas
from geoconf.zones.row_status import needs_tiers, with_tiers, with_zones
from geoconf.zones.trust import Trust

# A datum shift is noted if its stated accuracy is more than this share of the smallest radius.
NOTABLE_SHARE = 0.1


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
    """Return a saved calibration with its layers. Any but those that were audited are refused."""
    given = read_overlays(rows, boundaries, zones, zone_error, saved.overlays)
    overlays = saved.overlays.with_layers(given)
    if zone_error is not None and saved.zone_trust:
        overlays = replace(overlays, zone_error=given.zone_error)
        trust = replace(saved.zone_trust, limit=float(given.zone_error))
        saved = replace(saved, zone_trust=trust)
    return saved.with_overlays(overlays)


def measure_zones(
    fitted: Fitted, rows: pl.DataFrame, columns: InputColumns
) -> tuple[Fitted, pl.DataFrame]:
    """Measure how often a pin's zone is wrong. Return the calibration with that, and the rows with zones."""
    if fitted.overlays.zones is None:
        return fitted, rows
    progress.report("Finding zones")
    atlas = Atlas(fitted.overlays.zones, fitted.region)
    located = atlas.located(with_center_ids(rows, fitted))
    tiered = with_tiers(located, columns, needs_tiers(columns, fitted.method.by))
    evidence = tiered.filter(~fitted.is_pool_of_groups())
    trust = Trust.measure(evidence, float(fitted.overlays.zone_error))
    return replace(fitted, zone_trust=trust), with_zones(located, columns, atlas, trust)


def datum_notices(rows: Rows, overlays: Overlays, radii: pl.DataFrame) -> list[Notice]:
    """Return a notice for each transform to WGS 84 whose stated accuracy matters beside the radii."""
    errors = {f"the {kind}": layer.datum_error_m for kind, layer in overlays.layers.items()}
    for plan in rows.source.inputs:
        true = plan.truth.point if plan.truth else plan.true
        pins = plan.resolved or (plan.gazetteer.point if plan.gazetteer else None)
        for what, point in (("the true points", true), ("the pins", pins)):
            errors[what] = max(errors.get(what, 0), point.datum_error_m if point else 0)
    smallest = radii.select(pl.col("radius_m").min().fill_null(float("inf"))).item()
    return [
        Notice(
            "coarse_datum_shift",
            "The datum shift that brought {what} to WGS 84 is only accurate to about {metres} m, "
            "which matters beside these radii. If you have a better transform, convert the file "
            "with it in a GIS.",
            what=Words(what),
            metres=Words(f"{metres:g}"),
        )
        for what, metres in errors.items()
        if metres > NOTABLE_SHARE * smallest
    ]


def read_layer(kind: str, given: Any, rows: Rows, audited: Overlays | None) -> Polygons | None:
    """Read the boundaries or the zones. A copy in another CRS is converted to match the audited layer."""
    if given is None or isinstance(given, Polygons):
        return given
    read = partial(read_polygons, given, rows.reading, named=kind == "zones")
    mark = audited.marks.get(kind) if audited else None
    if mark is None:
        return read()
    read = partial(read, drawn_in=mark.drawn_in, audited=(mark.digest, mark.n_polygons))
    layer = read()
    if layer.digest == mark.digest:
        return layer
    # Either layer may have been made from the other, and a change of datum is not quite its own inverse.
    return read(made_from_it=True)
