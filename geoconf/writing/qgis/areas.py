"""Two small layers that only the project holds: abstention rates by area, and each locale's box."""

from collections.abc import Mapping

import polars as pl
import shapely

from geoconf import progress
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.layer import Geometry, Layer, point_at, table_layer

RATES = "abstention_rates"
LOCALES = "locales"
# styles/abstention_rates.qml shows each size at its own scale.
CELL_DEGREES = (1, 2, 4, 8, 16)
CELL = ["column", "line"]
SIDES = ("west", "south", "east", "north")
WORLD = (-180, -60, 180, 75)
# So that a few stray points do not shrink a locale to a speck.
TRIMMED_SHARE = 0.005
METRES_PER_DEGREE = 111_000
MARGIN_DEGREES = (0.005, 2.0)

_lat = pl.col("lat")
_lon = pl.col("lon")


def rates_layer(layers: Mapping[str, Layer]) -> Layer | None:
    """Return the layer of abstention rates by grid cell, or None if no abstained row has a true
    point.

    Each cell is a point at the mean position of its rows. There are cells of every size in
    `CELL_DEGREES`, for each locale and, with a null locale, for all together. Only rows with a true
    point count: the others have a position only if they were placed, and would lower the rate.
    """
    abstained = _cells(layers["abstained"]).with_columns(n_abstained="n_rows")
    if abstained.is_empty():
        return None
    by_locale = pl.concat([abstained, _cells(layers["truth"])], how="diagonal")
    together = by_locale.with_columns(locale=pl.lit(None, pl.String))
    finest = pl.concat([by_locale, together]).lazy()
    cells = pl.concat(_merged(finest, degrees) for degrees in CELL_DEGREES)
    return table_layer(RATES, cells.collect(), point_at("middle", private=True))


def _cells(layer: Layer) -> pl.DataFrame:
    """For each locale and square degree, the number of true points and the sums of their coordinates."""
    counts = []
    for part in layer.parts():
        progress.checkpoint()
        points = part.select("locale", lat=TRUE.lat, lon=TRUE.lon).drop_nulls()
        cells = points.group_by("locale", column=_lon.floor(), line=_lat.floor())
        totals = cells.agg(_lat.sum(), _lon.sum(), n_rows=pl.len().cast(pl.Int64))
        counts.append(totals.collect())
    return pl.concat(counts).cast({"locale": pl.String})


def _merged(finest: pl.LazyFrame, degrees: int) -> pl.LazyFrame:
    coarser = finest.with_columns(pl.col(CELL) // degrees)
    totals = coarser.group_by("locale", *CELL).sum().sort("locale", *CELL)
    n_rows = pl.col("n_rows")
    return totals.select(
        "locale",
        "n_rows",
        "n_abstained",
        rate=pl.col("n_abstained") / n_rows,
        cell_degrees=degrees,
        middle_lat=_lat / n_rows,
        middle_lon=_lon / n_rows,
    )


def locales_layer(layers: Mapping[str, Layer], last_latitude: float) -> Layer:
    """Return the layer of each locale's bounding box, padded by its median radius. A locale without
    points gets the world.
    """
    radii = pl.concat(layers["radii"].frames())
    locales = radii.group_by("locale").agg(pl.median("radius_m")).sort("locale")
    boxes = locales.join(_boxes(layers), "locale", "left", maintain_order="left")
    reach = pl.col("radius_m").fill_null(0) / METRES_PER_DEGREE
    margin = reach.clip(*MARGIN_DEGREES)
    west, south, east, north = map(pl.Expr.fill_null, map(pl.col, SIDES), WORLD)
    padded = boxes.select(
        "locale",
        (west - margin).clip(-180, 180),
        (south - margin).clip(-last_latitude, last_latitude),
        (east + margin).clip(-180, 180),
        (north + margin).clip(-last_latitude, last_latitude),
        pl.col("n_across").fill_null(0),
    )
    return table_layer(LOCALES, padded, Geometry("MultiPolygon", _rectangles, SIDES))


def _boxes(layers: Mapping[str, Layer]) -> pl.DataFrame:
    """Return each locale's bounding box, without its outermost `TRIMMED_SHARE` of points on each
    side.

    QGIS does not wrap the world round, so a locale that spans the antimeridian keeps only the side
    with more rows. `n_across` counts the rows on the other side.
    """
    lat = pl.coalesce(TRUE.lat, RESOLVED.lat)
    lon = pl.coalesce(TRUE.lon, RESOLVED.lon)
    parts = []
    for part in layers["placed"].parts():
        parts.append(_halves(part.select("locale", lat=lat, lon=lon)))
    for part in layers["abstained"].parts():
        parts.append(_halves(part.select("locale", lat=TRUE.lat, lon=TRUE.lon)))
    ends = [pl.min("west", "south"), pl.max("east", "north")]
    halves = pl.concat(parts).group_by("locale", "is_east").agg(*ends, pl.sum("n_rows"))
    width = pl.max("east") - pl.min("west")
    is_fuller = pl.col("n_rows").rank("ordinal", descending=True) == 1
    is_kept = is_fuller | (width <= 180)
    n_across = pl.col("n_rows").filter(~is_kept).sum()
    halves = halves.with_columns(n_across=n_across.over("locale"))
    return halves.filter(is_kept.over("locale")).group_by("locale", "n_across").agg(ends)


def _halves(points: pl.LazyFrame) -> pl.DataFrame:
    progress.checkpoint()
    by_half = points.drop_nulls().group_by("locale", is_east=_lon >= 0)
    boxes = by_half.agg(
        west=_lon.quantile(TRIMMED_SHARE),
        south=_lat.quantile(TRIMMED_SHARE),
        east=_lon.quantile(1 - TRIMMED_SHARE),
        north=_lat.quantile(1 - TRIMMED_SHARE),
        n_rows=pl.len(),
    )
    return boxes.cast({"locale": pl.String}).collect()


def _rectangles(boxes: pl.DataFrame) -> Shapes:
    corners = boxes.select(SIDES).to_numpy()
    shapes = shapely.multipolygons(shapely.box(*corners.T)[:, None])
    return Shapes.of_polygons(shapes)
