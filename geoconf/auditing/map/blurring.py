"""An anonymous map's marks: rings for five distinct points or more, at no position finer than about 1 km."""

from collections.abc import Iterable

import polars as pl

from geoconf.auditing.map.counting import POINTS, aggregated, cell_middle
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.sharing import FEWEST

# 1.7 km from south to north.
FINEST_DEGREES = 1 / 64
# A ring is then within 80 km of one of its pins: half a cell's diagonal.
WIDEST_DEGREES = 1
METRES_A_DEGREE = 111_200
# The reason given for rows that are counted, but have no ring.
SCATTERED = "too_few_nearby_to_draw"

has_enough_rows = pl.col("n_rows") >= FEWEST

_CENTER_KEY = ["group", *RESOLVED]
_ALIKE = ["group", "category_0", "cell_lat", "cell_lon"]


def blurred(rows: Iterable[pl.DataFrame], most_cells: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Count rows that have a group, reason, category_0, position and `POINTS`.

    Returns the centres and the marks. Rows that make no ring are counted without a position.
    """
    counts, size = aggregated(rows, FINEST_DEGREES, most_cells)
    has_position = pl.col(TRUE.lat).is_not_null()
    placed, scattered = _gathered(counts.filter(has_position), size)
    centers = _centers(placed)
    scattered = scattered.select(counts.columns).with_columns(reason=pl.lit(SCATTERED))
    undrawn = _by_reason(
        pl.concat([counts.filter(~has_position), scattered], how="vertical_relaxed")
    )
    marks = pl.concat([_at_centers(placed, centers), undrawn], how="diagonal")
    nowhere = [pl.lit(None, pl.Float64).alias(name) for name in TRUE]
    return centers, marks.sort(marks.columns).with_columns(nowhere)


def _snapped(lat: pl.Expr, lon: pl.Expr, size: float) -> tuple[pl.Expr, pl.Expr]:
    """Return the middle of a point's cell. Towards the poles cells span more degrees, to stay over 1 km wide."""
    middle = cell_middle(lat, size)
    narrowing = middle.radians().cos().abs()
    doublings = (0.6 / narrowing).log(2).ceil().clip(0, 9)
    width = pl.max_horizontal(size, FINEST_DEGREES * 2**doublings)
    return middle, cell_middle(lon, width)


def _gathered(counts: pl.DataFrame, size: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Merge counts of one group and status in cells that double until they hold five distinct points.

    Returns the merged counts, and those that even the widest cell leaves too few.
    """
    has_enough_points = pl.col(POINTS).explode().n_unique().over(_ALIKE) >= FEWEST
    widest = max(size, WIDEST_DEGREES)
    settled = []
    while size <= widest:
        cell_lat, cell_lon = _snapped(pl.col(TRUE.lat), pl.col(TRUE.lon), size)
        counts = counts.with_columns(cell_lat=cell_lat, cell_lon=cell_lon)
        settled.append(_moved_together(counts.filter(has_enough_points), size))
        counts = counts.filter(~has_enough_points)
        size *= 2
    return pl.concat(settled), counts


def _moved_together(counts: pl.DataFrame, size: float) -> pl.DataFrame:
    """Move merged counts to their mean, snapped to the finest grid: a large cell's middle can be at sea."""
    counts = counts.with_columns(lat=_mean_of_alike(TRUE.lat), lon=_mean_of_alike(TRUE.lon))
    lat, lon = _snapped(pl.col("lat"), pl.col("lon"), FINEST_DEGREES)
    return counts.with_columns(
        lat.alias(RESOLVED.lat),
        lon.alias(RESOLVED.lon),
        cell_m=pl.lit(size * METRES_A_DEGREE, pl.Float64),
    )


def _mean_of_alike(column: str) -> pl.Expr:
    # By rows, a home that is visited often would pull the ring onto itself.
    weights = pl.col(POINTS).list.len()
    weighted = pl.col(column) * weights
    return weighted.sum().over(_ALIKE) / weights.sum().over(_ALIKE)


def _centers(placed: pl.DataFrame) -> pl.DataFrame:
    """Number the distinct positions. They get no place name, which could be an address."""
    centers = placed.group_by(_CENTER_KEY).agg(pl.sum("n_rows"), pl.max("cell_m"))
    numbered = centers.sort(_CENTER_KEY).with_row_index("center_id")
    return numbered.with_columns(place=pl.lit(None, pl.String), scale=1.0)


def _at_centers(placed: pl.DataFrame, centers: pl.DataFrame) -> pl.DataFrame:
    numbered = placed.join(centers.select("center_id", *_CENTER_KEY), _CENTER_KEY)
    return numbered.group_by("center_id", "group", "category_0").agg(pl.sum("n_rows"))


def _by_reason(counts: pl.DataFrame) -> pl.DataFrame:
    """Count rows by reason. Reasons of under five rows are counted together, without a name."""
    key = ["group", "category_0", "reason"]
    counts = counts.group_by(key).agg(pl.sum("n_rows"))
    counts = counts.with_columns(reason=pl.when(has_enough_rows).then("reason"))
    merged = counts.group_by(key).agg(pl.sum("n_rows"))
    return merged.filter(has_enough_rows)
