"""The checks that `verify` makes on exported layers: counts, points, statuses and shapes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Bools
from geoconf.calibration.fitted import Fitted
from geoconf.errors import listed
from geoconf.model.fields import FIELDS, RESOLVED, TRUE, Status
from geoconf.regions.region import Region
from geoconf.units import counted
from geoconf.verifying import points
from geoconf.verifying.features import Features, Types
from geoconf.verifying.files import ROW_NUMBER, LayerFiles

BEARINGS = np.arange(8) * 45.0 + 2.8
# Dividing a radius by a weight rounds it, and cutting a polygon rounds its new corners.
ALMOST = 1 - 1e-12
ROUNDING_DEGREES = 1e-11
# A polygon may be wider than its exact shape by this share of its radius, plus this margin.
RIM_SHARE = 0.0025
RIM_MARGIN_M = 0.05
METRES_A_DEGREE = 110_574
_CHECKED = ("row_no", *RESOLVED, *TRUE, "status", "center_id", "radius_m", "error_m")
PLACED: Types = {field.name: field.type for field in FIELDS if field.name in _CHECKED}
ERROR: Types = {**ROW_NUMBER, "error_m": pl.Float64}
CIRCLE: Types = {
    "center_id": pl.Int64,
    "level_no": pl.Int64,
    "n_rows": pl.Int64,
    "radius_m": pl.Float64,
    RESOLVED.lat: pl.Float64,
    RESOLVED.lon: pl.Float64,
}

is_covered = pl.col("status") == Status.COVERED.value
is_missed = pl.col("status") == Status.MISSED.value


class _Probed(NamedTuple):
    """A batch of checked circles, and the numbers of the rows whose status their shapes contradict."""

    circles: pl.DataFrame
    rows_outside: pl.Series
    rows_inside: pl.Series


def find(files: LayerFiles, counts: dict[str, int], fitted: Fitted) -> Iterator[str]:
    """Yield a description of each kind of fault that is found. `counts` are those of summary.json."""
    placed = points.table(files, "placed", _with_inner(PLACED, fitted.region))
    truth = points.table(files, "truth", ERROR)
    misses = files.table("misses", ERROR)
    yield from _in_counts(files, placed, counts)
    yield from _in_subset("truth", truth, placed.drop_nulls(TRUE.lat))
    yield from _in_subset("misses", misses, placed.filter(is_missed))
    yield from _in_points(placed, truth)
    yield from named(
        "rows whose error_m is not the distance between their points",
        points.mismeasured(files, placed, fitted),
    )
    yield from _in_statuses(placed, fitted.region)
    yield from _in_circles(files, placed, fitted)


def _with_inner(types: Types, region: Region) -> Types:
    return types | {region.inner_radius: pl.Float64}


def _in_counts(files: LayerFiles, placed: pl.DataFrame, counts: dict[str, int]) -> Iterator[str]:
    layers = {
        "placed": placed,
        "abstained": files.table("abstained", ROW_NUMBER),
        "invalid": files.invalid_rows(),
    }
    for name, rows in layers.items():
        if len(rows) != counts[name]:
            yield f"{name} has {counted(len(rows))}, and the summary says {counts[name]:,}"
    numbers = pl.concat(rows["row_no"] for rows in layers.values())
    expected = pl.int_range(1, counts["rows"] + 1, eager=True)
    lost = expected.filter(~expected.is_in(numbers.implode()))
    repeated = numbers.filter(numbers.is_duplicated()).unique()
    yield from named("rows that are lost", lost)
    yield from named("rows that occur more than once", repeated)


def _in_subset(name: str, held: pl.DataFrame, expected: pl.DataFrame) -> Iterator[str]:
    if not held["row_no"].sort().equals(expected["row_no"].sort()):
        yield f"{name} does not hold the rows that placed says it should"
    paired = held.join(expected, "row_no", suffix="_placed")
    unlike = paired.filter(points.differs("error_m", "error_m_placed", points.SLACK_M))
    yield from named(f"rows that have another error_m in {name} than in placed", unlike["row_no"])


def _in_points(placed: pl.DataFrame, truth: pl.DataFrame) -> Iterator[str]:
    truth = truth.join(placed.select("row_no", *TRUE), "row_no")
    yield from named(
        "rows that placed does not draw at their resolved point", points.misplaced(placed, RESOLVED)
    )
    yield from named(
        "rows that truth does not draw at their true point", points.misplaced(truth, TRUE)
    )


def _in_statuses(placed: pl.DataFrame, region: Region) -> Iterator[str]:
    error = pl.col("error_m")
    radius = pl.col("radius_m")
    is_rightly_covered = is_covered & (error <= radius)
    is_rightly_missed = is_missed & (error > pl.col(region.inner_radius) * ALMOST)
    judged = placed.drop_nulls(["error_m", "radius_m"])
    wrong = judged.filter(~is_rightly_covered, ~is_rightly_missed)
    yield from named("rows that have the wrong status", wrong["row_no"])


def _in_circles(files: LayerFiles, placed: pl.DataFrame, fitted: Fitted) -> Iterator[str]:
    judged = placed.filter(is_covered | is_missed).drop_nulls("center_id")
    judged = judged.sort("center_id").rechunk()
    batches = files.batches("circles", _with_inner(CIRCLE, fitted.region), "MultiPolygon")
    probed = [_probed(batch, judged, fitted) for batch in batches]
    circles = pl.concat(each.circles for each in probed)
    outside = pl.concat(each.rows_outside for each in probed)
    invalid = circles.filter(is_valid=False)
    narrow = circles.filter(is_valid=True, is_wide_enough=False)
    yield from named("circles that are not valid polygons", invalid["center_id"])
    yield from named("circles that are smaller than their radius", narrow["center_id"])
    yield from named(
        "rows that are covered, yet their true point lies outside their polygon", outside
    )
    inside = pl.concat(each.rows_inside for each in probed)
    yield from named("rows that are missed, yet their true point lies in their polygon", inside)
    yield from named(
        "circles that are missing, or do not count the rows placed at them",
        _miscounted(circles, placed),
    )


def _probed(batch: Features, judged: pl.DataFrame, fitted: Fitted) -> _Probed:
    polygons = batch.shapes
    is_valid = shapely.is_valid(polygons) & ~shapely.is_empty(polygons)
    shapely.prepare(polygons)
    circles = batch.fields.with_columns(
        is_valid=is_valid,
        is_wide_enough=_holds_its_rim(polygons, batch.fields, fitted),
    )
    primary = circles.with_row_index().filter(level_no=1)
    rows = _rows_at(primary["center_id"], judged).join(primary, "center_id")
    own_polygons = polygons[rows["index"].to_numpy()]
    true_points = shapely.points(rows[TRUE.lon].to_numpy(), rows[TRUE.lat].to_numpy())
    is_inside = shapely.dwithin(own_polygons, true_points, ROUNDING_DEGREES)
    outside = rows.filter(is_covered, ~is_inside)
    suspects = rows.filter(is_missed, is_inside)
    inside = suspects.filter(~_is_on_the_rim(polygons[suspects["index"].to_numpy()], suspects))
    return _Probed(circles, outside["row_no"], inside["row_no"])


def _rows_at(centers: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows at these centres by binary search, which needs them sorted by `center_id`."""
    wanted = centers.drop_nulls().unique()
    starts = rows["center_id"].search_sorted(wanted, "left")
    ends = rows["center_id"].search_sorted(wanted, "right")
    positions = pl.int_ranges(starts, ends, eager=True)
    return rows[positions.explode().drop_nulls()]


def _is_on_the_rim(polygons: np.ndarray, rows: pl.DataFrame) -> Bools:
    """Return whether each true point is within the margin by which its polygon may be drawn too wide."""
    lon, lat, radius = (rows[name].to_numpy() for name in (TRUE.lon, TRUE.lat, "radius_m"))
    north = (radius * RIM_SHARE + RIM_MARGIN_M) / METRES_A_DEGREE
    # The same metres are more degrees from east to west, so that is the margin to allow.
    east = north / np.cos(np.radians(np.minimum(np.abs(lat) + north, 90)))
    is_near: Bools = shapely.dwithin(shapely.boundary(polygons), shapely.points(lon, lat), east)
    return is_near


def _holds_its_rim(polygons: np.ndarray, circles: pl.DataFrame, fitted: Fitted) -> Bools:
    """Return whether each polygon holds the points at its inner radius on all of `BEARINGS`."""
    reach = fitted.region.inner_radius
    discs = circles.select(RESOLVED.lon, RESOLVED.lat, reach)
    lon, lat, radius = (column.to_numpy()[:, None] for column in discs)
    lon, lat, bearing, radius = np.broadcast_arrays(lon, lat, BEARINGS, radius)
    rim_lon, rim_lat, _ = points.EARTHS[fitted.method.earth].fwd(lon, lat, bearing, radius)
    holds: Bools = shapely.intersects_xy(polygons[:, None], rim_lon, rim_lat).all(axis=1)
    return holds


def _miscounted(circles: pl.DataFrame, placed: pl.DataFrame) -> pl.Series:
    bounded = placed.drop_nulls("radius_m")
    expected = bounded.group_by("center_id").agg(n_rows=pl.len().cast(pl.Int64))
    drawn = circles.filter(level_no=1).group_by("center_id").agg(pl.sum("n_rows"))
    unmatched = pl.concat([expected, drawn]).unique(keep="none")
    return unmatched["center_id"].unique()


def named(fault: str, ids: pl.Series) -> Iterator[str]:
    """Yield the fault's description with the first few `ids`, or nothing if there are no ids."""
    if len(ids):
        yield f"{fault}: {listed(ids.sort(), 5)}"
