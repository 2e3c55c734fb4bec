"""Each row's candidates after its first, for its card."""

from dataclasses import replace

import polars as pl

from geoconf.geodesy.earth import BY_NAME
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.observations import RANK
from geoconf.writing.web.map.content import MapContent

PIN = ("pin_lat", "pin_lon")


def with_candidates(content: MapContent, further: pl.DataFrame | None) -> MapContent:
    """Add each row's later candidates and their distances to the content, if it shows single rows."""
    if further is None or content.aggregated:
        return content
    pins = content.centers.select("center_id", *RESOLVED).unique("center_id")
    pins = pins.rename(dict(zip(RESOLVED, PIN, strict=True)))
    rows = content.marks.select("row_no", "center_id", *TRUE).join(pins, "center_id", "left")
    lines = further.select("row_no", "place", *RESOLVED, rank=RANK)
    lines = lines.join(rows, "row_no").sort("row_no", "rank")

    def metres_from(lat: str, lon: str) -> pl.Series:
        ends = [lines[name].to_numpy() for name in (lat, lon, *RESOLVED)]
        return pl.Series(BY_NAME[content.earth].distance(*ends))

    measured = lines.with_columns(from_pin_m=metres_from(*PIN), from_truth_m=metres_from(*TRUE))
    return replace(content, candidates=measured)
