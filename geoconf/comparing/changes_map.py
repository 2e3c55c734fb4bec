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
KILOMETRE = 1_000
# Under this, metres get a decimal.
FEW_METRES = 100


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
    """The columns of `CAPTIONS`. The smaller error sets the unit, so that it is not rounded away."""
    in_km = pl.min_horizontal(old_m, new_m) >= KILOMETRE
    are_few = pl.max_horizontal(old_m, new_m) < FEW_METRES
    step_m = pl.when(in_km).then(100).when(are_few).then(0.1).otherwise(1)

    def text(steps: pl.Expr) -> pl.Expr:
        kilometres = _tenths(steps) + " km"
        fine_metres = _tenths(steps) + " m"
        whole_metres = _grouped(steps) + " m"
        metres = pl.when(are_few).then(fine_metres).otherwise(whole_metres)
        return pl.when(in_km).then(kilometres).otherwise(metres)

    # Rounded first, so that the three figures add up.
    before = _whole(old_m / step_m)
    after = _whole(new_m / step_m)
    change = after - before
    size = text(change.abs())
    return {
        "error_before": text(before),
        "error_after": text(after),
        "error_change": pl.when(change < 0).then("−" + size).otherwise("+" + size),
    }


def _whole(number: pl.Expr) -> pl.Expr:
    return number.round().cast(pl.Int64)


def _tenths(count: pl.Expr) -> pl.Expr:
    units = _grouped(count // 10)
    return pl.format("{}.{}", units, count % 10)


def _grouped(number: pl.Expr) -> pl.Expr:
    """With commas between the thousands."""
    backwards = number.cast(pl.String).str.reverse()
    with_commas = backwards.str.replace_all(r"(\d{3})\B", "$1,")
    return with_commas.str.reverse()
