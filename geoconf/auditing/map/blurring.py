"""An anonymous map's marks: counts of five rows or more, at no position finer than about 1 km."""

from collections.abc import Iterable

import polars as pl

from geoconf.auditing.map.counting import aggregated, cell_middle
from geoconf.model.fields import RESOLVED, TRUE

FEWEST = 5
# 1.7 km from south to north.
FINEST_DEGREES = 1 / 64
WIDEST_DEGREES = 32
METRES_A_DEGREE = 111_200

has_enough_rows = pl.col("n_rows") >= FEWEST

_CENTER_KEY = ["group", *RESOLVED]
_ALIKE = ["group", "category_0", "cell_lat", "cell_lon"]


def blurred(rows: Iterable[pl.DataFrame], most_cells: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The centres and the marks, from rows with a group, reason, category_0, place and position."""
    counts, size = aggregated(rows, FINEST_DEGREES, most_cells)
    has_position = pl.col(TRUE.lat).is_not_null()
    placed = _gathered(counts.filter(has_position), size)
    centers = _centers(placed)
    abstentions = _abstentions(counts.filter(~has_position))
    marks = pl.concat([_at_centers(placed, centers), abstentions], how="diagonal")
    nowhere = [pl.lit(None, pl.Float64).alias(name) for name in TRUE]
    return centers, marks.sort(marks.columns).with_columns(nowhere)


def _snapped(lat: pl.Expr, lon: pl.Expr, size: float) -> tuple[pl.Expr, pl.Expr]:
    """The middle of a point's cell. Towards the poles cells span more degrees, to stay over 1 km wide."""
    middle = cell_middle(lat, size)
    narrowing = middle.radians().cos().abs()
    doublings = (0.6 / narrowing).log(2).ceil().clip(0, 9)
    width = pl.max_horizontal(size, FINEST_DEGREES * 2**doublings)
    return middle, cell_middle(lon, width)


def _gathered(counts: pl.DataFrame, size: float) -> pl.DataFrame:
    """The counts that find enough others of their group and status, in the smallest cell where they do."""
    n_alike = pl.col("n_rows").sum().over(_ALIKE)
    settled = []
    while size <= WIDEST_DEGREES:
        cell_lat, cell_lon = _snapped(pl.col(TRUE.lat), pl.col(TRUE.lon), size)
        counts = counts.with_columns(cell_lat=cell_lat, cell_lon=cell_lon)
        settled.append(_moved_together(counts.filter(n_alike >= FEWEST), size))
        counts = counts.filter(n_alike < FEWEST)
        size *= 2
    return pl.concat(settled)


def _moved_together(counts: pl.DataFrame, size: float) -> pl.DataFrame:
    """Like counts move to their mean, snapped to the finest grid, as a large cell's middle can be far out at sea."""
    counts = counts.with_columns(lat=_mean_of_alike(TRUE.lat), lon=_mean_of_alike(TRUE.lon))
    lat, lon = _snapped(pl.col("lat"), pl.col("lon"), FINEST_DEGREES)
    return counts.with_columns(
        lat.alias(RESOLVED.lat),
        lon.alias(RESOLVED.lon),
        cell_m=pl.lit(size * METRES_A_DEGREE, pl.Float64),
    )


def _mean_of_alike(column: str) -> pl.Expr:
    weights = pl.col("n_rows")
    weighted = pl.col(column) * weights
    return weighted.sum().over(_ALIKE) / weights.sum().over(_ALIKE)


def _centers(placed: pl.DataFrame) -> pl.DataFrame:
    """A centre is named for the place that holds most of its rows, and at least five."""
    centers = placed.group_by(_CENTER_KEY).agg(pl.sum("n_rows"), pl.max("cell_m"))
    places = placed.group_by(*_CENTER_KEY, "place").agg(pl.sum("n_rows"))
    n_at_center = pl.col("n_rows").sum().over(_CENTER_KEY)
    holds_most = pl.col("n_rows") * 2 > n_at_center
    leading = places.filter(has_enough_rows, holds_most).drop("n_rows")
    named = centers.join(leading, _CENTER_KEY, "left").sort(_CENTER_KEY)
    return named.with_row_index("center_id").with_columns(scale=1.0)


def _at_centers(placed: pl.DataFrame, centers: pl.DataFrame) -> pl.DataFrame:
    numbered = placed.join(centers.select("center_id", *_CENTER_KEY), _CENTER_KEY)
    return numbered.group_by("center_id", "group", "category_0").agg(pl.sum("n_rows"))


def _abstentions(counts: pl.DataFrame) -> pl.DataFrame:
    """Rare reasons merge, and go unnamed."""
    counts = counts.with_columns(reason=pl.when(has_enough_rows).then("reason"))
    merged = counts.group_by("group", "category_0", "reason").agg(pl.sum("n_rows"))
    return merged.filter(has_enough_rows)
