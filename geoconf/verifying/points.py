"""Whether points lie where their fields say, and errors are the distances between them."""

from collections.abc import Iterator

import polars as pl
import pyproj
import shapely

from geoconf.calibration.fitted import Fitted
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.verifying.features import Features, Types
from geoconf.verifying.files import ROW_NUMBER, LayerFiles

# Not those of geoconf.geodesy, which measured the errors and drew the polygons.
EARTHS = {
    "sphere": pyproj.Geod(a=6_371_008.8, f=0),
    "wgs84": pyproj.Geod(ellps="WGS84"),
}
# Each is about a centimetre.
SLACK_DEGREES = 1e-7
SLACK_M = 0.01
DRAWN = PointColumns("drawn_lat", "drawn_lon")
CANDIDATE: Types = {
    **ROW_NUMBER,
    "candidate_rank": pl.Int64,
    **dict.fromkeys(RESOLVED, pl.Float64),
}


def table(files: LayerFiles, layer: str, types: Types) -> pl.DataFrame:
    """Read these fields of a layer of points, with the coordinates of its geometry as `DRAWN`."""
    return pl.concat(map(_with_drawn, files.batches(layer, types, "Point")))


def misplaced(rows: pl.DataFrame, stated: PointColumns) -> pl.Series:
    """The `row_no` of each row that is not drawn at its `stated` point, or is drawn without one."""
    is_off_north = differs(DRAWN.lat, stated.lat, SLACK_DEGREES)
    is_off_east = differs(DRAWN.lon, stated.lon, SLACK_DEGREES)
    return rows.filter(is_off_north | is_off_east)["row_no"]


def mismeasured(files: LayerFiles, placed: pl.DataFrame, fitted: Fitted) -> pl.Series:
    """The `row_no` of each row whose `error_m` is not the distance from its nearest pin that counts."""
    pins = pl.concat(_pins(files, placed, fitted))
    ends = pins.select(RESOLVED.lon, RESOLVED.lat, TRUE.lon, TRUE.lat)
    _, _, metres = EARTHS[fitted.method.earth].inv(*ends.to_numpy().T)
    pins = pins.with_columns(pl.Series("distance_m", metres, pl.Float64).fill_nan(None))
    nearest = pins.group_by("row_no").agg(pl.min("distance_m"))
    rows = placed.join(nearest, "row_no")
    return rows.filter(differs("error_m", "distance_m", SLACK_M))["row_no"]


def differs(first: str, second: str, slack: float) -> pl.Expr:
    """Whether two columns are further apart than `slack`, or only one has a value."""
    is_close = (pl.col(first) - pl.col(second)).abs() <= slack
    are_both_null = pl.col(first).is_null() & pl.col(second).is_null()
    return ~is_close.fill_null(are_both_null)


def _with_drawn(batch: Features) -> pl.DataFrame:
    drawn = {DRAWN.lat: shapely.get_y(batch.shapes), DRAWN.lon: shapely.get_x(batch.shapes)}
    return batch.fields.hstack(pl.DataFrame(drawn, nan_to_null=True))


def _pins(files: LayerFiles, placed: pl.DataFrame, fitted: Fitted) -> Iterator[pl.DataFrame]:
    """Yield each pin that a row's region is drawn round, beside the row's true point."""
    columns = ["row_no", *RESOLVED, *TRUE]
    yield placed.select(columns)
    if fitted.region.most_pins > 1:
        later = files.table("candidates", CANDIDATE)
        position = pl.col("candidate_rank").rank("ordinal").over("row_no")
        counting = later.filter(position < fitted.region.most_pins)
        yield counting.join(placed.drop(RESOLVED), "row_no").select(columns)
