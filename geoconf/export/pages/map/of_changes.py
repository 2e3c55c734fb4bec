"""The map content of a comparison: each changed row, with the later audit's point."""

import polars as pl

from geoconf.errors import GeoconfError
from geoconf.export.pages.map.content import MapContent
from geoconf.export.report import Report
from geoconf.options import Method, Output
from geoconf.table.fields import ALL, TRUE, Change
from geoconf.units import level_text

CATEGORIES = list(map(str, (Change.BETTER, Change.NEWLY_PLACED, Change.WORSE, Change.NEWLY_ABSTAINED)))
HOLDS = "each changed row's id, label and exact points"


def content_of(changed: pl.DataFrame, method: Method, report: Report, output: Output) -> MapContent:
    if output.map_columns or output.map_anonymous:
        raise GeoconfError(
            "A comparison's map shows single rows by id and label only, so it takes neither --map-columns nor "
            "--map-anonymous. To leave the map out, pass --formats gpkg,geojson."
        )
    # A centre's scale carries its whole radius, so a group only says whether there is one.
    rows = changed.with_columns(bounded=pl.col("new_radius_m").is_not_null())
    groups = rows.select("locale", "bounded").unique().sort("locale", "bounded").with_row_index("group")
    where = ["group", "new_resolved_lat", "new_resolved_lon", "new_radius_m"]
    rows = rows.join(groups, ["locale", "bounded"], maintain_order="left").with_row_index()
    rows = rows.with_columns(
        center_id=pl.when(pl.col("new_resolved_lat").is_not_null()).then(pl.col("index").min().over(where))
    )
    centers = (
        rows.drop_nulls("center_id")
        .group_by("center_id")
        .agg(
            pl.col("group").first(),
            resolved_lat=pl.first("new_resolved_lat"),
            resolved_lon=pl.first("new_resolved_lon"),
            scale=pl.first("new_radius_m"),
            place=pl.lit(None, pl.String),
            n_rows=pl.len(),
        )
    )
    marks = rows.select(
        "center_id", "group", *TRUE, "id", "label",
        category_0=pl.col("change").cast(pl.Enum(CATEGORIES)).to_physical(),
        reason="new_reason",
        row_no="new_row_no",
        error_m="new_error_m",
        old_error=pl.format("{} m", pl.col("old_error_m").round().cast(pl.Int64)),
    )  # fmt: skip
    described = groups.select(
        "locale",
        group_name=pl.lit(ALL),
        thresholds=pl.concat_list(pl.when("bounded").then(1.0)),
        guarantee=pl.lit(""),
    )
    levels = [level_text(method.levels[0])]
    return MapContent(
        report, method.earth, levels, CATEGORIES, described, centers, marks, {"Error before": "old_error"}
    )
