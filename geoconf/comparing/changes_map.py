"""The content of compare.html: each changed row, with its new pin and its error before and after."""

import polars as pl

from geoconf.calibration.guarantees import WITHDRAWN
from geoconf.errors import GeoconfError
from geoconf.model.fields import ALL, RESOLVED, TRUE, Change
from geoconf.model.report import Report
from geoconf.options import Method, Output
from geoconf.regions.kinds import region_for
from geoconf.units import level_text
from geoconf.writing.web.map.content import MapContent

CATEGORIES = [
    Change.BETTER.value,
    Change.NEWLY_PLACED.value,
    Change.WORSE.value,
    Change.NEWLY_ABSTAINED.value,
]
HOLDS = "each changed row's id, label and exact points"
FIRST_CANDIDATE_ONLY = "only with the circles round any other candidates, which this map leaves out"

_NEW_LAT = f"new_{RESOLVED.lat}"
_NEW_LON = f"new_{RESOLVED.lon}"
CAPTIONS = {
    "Error before": "error_before",
    "Error after": "error_after",
    "Difference": "error_change",
}


def content_of(
    changed: pl.DataFrame, method: Method, withdrawn: list[str], report: Report, output: Output
) -> MapContent:
    """The map of the rows of a comparison's `changes` layer."""
    if output.map_columns or output.map_anonymous:
        raise GeoconfError(
            "A comparison's map shows single rows by id and label only, so it takes neither --map-columns nor "
            "--map-anonymous. To leave the map out, pass --formats gpkg,geojson."
        )
    # A centre's scale carries its whole radius, so a group only says whether there is one.
    key = ["locale", "bounded"]
    rows = changed.with_columns(bounded=pl.col("new_radius_m").is_not_null())
    groups = rows.select(key).unique().sort(key).with_row_index("group")
    rows = rows.join(groups, key, maintain_order="left")
    rows = _with_center_ids(rows)
    return MapContent(
        report=report,
        earth=method.earth,
        levels=[level_text(method.levels[0])],
        categories=CATEGORIES,
        groups=_described(groups, method, withdrawn),
        centers=_centers(rows),
        marks=_marks(rows),
        extras=CAPTIONS,
    )


def _with_center_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with one circle share the position of the first of them."""
    first = pl.col("index").min().over("group", _NEW_LAT, _NEW_LON, "new_radius_m")
    has_point = pl.col(_NEW_LAT).is_not_null()
    return rows.with_row_index().with_columns(center_id=pl.when(has_point).then(first))


def _described(groups: pl.DataFrame, method: Method, withdrawn: list[str]) -> pl.DataFrame:
    caveat = "" if region_for(method).most_pins == 1 else FIRST_CANDIDATE_ONLY
    threshold = pl.when("bounded").then(1.0)
    is_withdrawn = pl.col("locale").is_in(withdrawn)
    return groups.select(
        "locale",
        group_name=pl.lit(ALL),
        thresholds=pl.concat_list(threshold),
        guarantee=pl.when(is_withdrawn).then(pl.lit(WITHDRAWN)).otherwise(pl.lit(caveat)),
    )


def _centers(rows: pl.DataFrame) -> pl.DataFrame:
    placed = rows.drop_nulls("center_id")
    return placed.group_by("center_id").agg(
        pl.first("group"),
        pl.first(_NEW_LAT).alias(RESOLVED.lat),
        pl.first(_NEW_LON).alias(RESOLVED.lon),
        scale=pl.first("new_radius_m"),
        place=pl.lit(None, pl.String),
        n_rows=pl.len(),
    )


def _marks(rows: pl.DataFrame) -> pl.DataFrame:
    category = pl.col("change").cast(pl.Enum(CATEGORIES))
    return rows.select(
        "center_id",
        "group",
        *TRUE,
        "id",
        "label",
        category_0=category.to_physical(),
        reason="new_reason",
        row_no="new_row_no",
        error_m="new_error_m",
        old_error_m="old_error_m",
        worsening_m=pl.col("new_error_m") - pl.col("old_error_m"),
        **error_texts(pl.col("old_error_m"), pl.col("new_error_m")),
    )


def error_texts(old_m: pl.Expr, new_m: pl.Expr) -> dict[str, pl.Expr]:
    """The columns of `CAPTIONS`."""
    change_m = new_m - old_m
    sign = pl.when(change_m < 0).then(pl.lit("−")).otherwise(pl.lit("+"))
    return {
        "error_before": _distance_text(old_m),
        "error_after": _distance_text(new_m),
        "error_change": sign + _distance_text(change_m.abs()),
    }


def _distance_text(metres: pl.Expr) -> pl.Expr:
    """`units.distance_text` for a column, so that the card agrees with the rest of the page."""

    def figures(number: pl.Expr) -> pl.Expr:
        return number.round_sig_figs(3).cast(pl.String).str.strip_suffix(".0")

    kilometres = metres / 1000
    return (
        pl.when(metres < 999.5)
        .then(figures(metres.round(2).clip(upper_bound=999)) + " m")
        .when(kilometres < 999.5)
        .then(figures(kilometres) + " km")
        .otherwise(_grouped(kilometres.round().cast(pl.Int64)) + " km")
    )


def _grouped(number: pl.Expr) -> pl.Expr:
    """With commas between the thousands."""
    backwards = number.cast(pl.String).str.reverse()
    with_commas = backwards.str.replace_all(r"(\d{3})\B", "$1,")
    return with_commas.str.reverse()
