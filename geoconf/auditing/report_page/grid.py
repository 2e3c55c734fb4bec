"""The report's small maps: the share of rows that miss or abstain, in the cells of a square grid.

A cell is drawn only if at least five distinct true points lie in it (the threshold rule). The
picture is framed round those cells alone, so its edges give away no point either.
"""

import gzip
import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import shapely

from geoconf.arrays import Floats
from geoconf.auditing.map.blurring import FINEST_DEGREES, METRES_A_DEGREE
from geoconf.geodesy.extent import Box, box_around
from geoconf.model.fields import TRUE, Status
from geoconf.model.observations import is_abstained
from geoconf.sharing import FEWEST
from geoconf.writing import styles

MOST_ACROSS = 48
# The share of points on each side that do not count towards the grid's extent.
TRIM = 0.02
# How far beyond that extent rows are still drawn, as a share of it.
REACH = 0.25
# Where one shade gives way to the next.
BREAKS = (0.05, 0.2, 0.5)
SHADES = (
    f"under {BREAKS[0]:.0%}",
    *(f"{low * 100:.0f}–{high:.0%}" for low, high in pairwise(BREAKS)),
    f"{BREAKS[-1]:.0%} or more",
)
# Width over height, and the empty cells round the edge.
ASPECT = 1.9
MARGIN = 1
# The coast is simplified to this share of the picture's width.
COAST_TOLERANCE = 0.003

# Left, top, width and height.
View = tuple[float, float, float, float]


class Cells(NamedTuple):
    """One picture's cells, each a column, a row and a position in `SHADES`."""

    shaded: list[tuple[int, int, int]]
    n_rows: int


@dataclass(frozen=True)
class Pictures:
    """The two maps. Positions count cells to the east and to the south."""

    misses: Cells
    abstentions: Cells
    view: View
    # An SVG path.
    land: str
    cell_m: float
    # Of the rows with a true point.
    share_drawn: float

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self | None:
        """Draw rows that have a true point, `outcome`, `status` and `weight`, unless no cell is full enough."""
        if len(rows) < FEWEST:
            return None
        grid = _Grid.for_rows(rows)
        near = grid.with_cells(rows)
        checked = near.filter(pl.col("status").is_in([Status.COVERED, Status.MISSED]))
        misses = _cells(checked, pl.col("status") == Status.MISSED)
        abstentions = _cells(near, is_abstained)
        if not abstentions.shaded:
            return None
        view = _view_round(abstentions)
        cell_m = grid.height * METRES_A_DEGREE
        share_drawn = abstentions.n_rows / len(rows)
        return cls(misses, abstentions, view, grid.land(view), cell_m, share_drawn)


@dataclass(frozen=True)
class _Grid:
    """Cells of `width` by `height` degrees, which are about square at the rows' latitude."""

    width: float
    height: float
    # Where nearly all rows lie. Its east passes 180 if they lie across the antimeridian.
    box: Box

    @classmethod
    def for_rows(cls, rows: pl.DataFrame) -> Self:
        """Fewer rows get fewer cells, so that most cells still pass the threshold."""
        box = box_around(rows[TRUE.lat].to_numpy(), rows[TRUE.lon].to_numpy(), trim=TRIM)
        assert box is not None, "the rows have true points"
        west, south, east, north = box
        # Latitude and size are rounded, since the page shows them.
        narrowing = max(math.cos(math.radians(round((south + north) / 2, -1))), 0.25)
        span = max((east - west) * narrowing, north - south)
        across = min(math.sqrt(len(rows) / FEWEST), MOST_ACROSS)
        doublings = math.log2(max(span / across, FINEST_DEGREES))
        height = 2 ** (math.ceil(2 * doublings) / 2)
        return cls(height / narrowing, height, box)

    def with_cells(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add each row's `x` and `y`. Far-off rows are left out, since they would shrink the rest."""
        west, south, east, north = self.box
        lon = pl.col(TRUE.lon) % 360 if east > 180 else pl.col(TRUE.lon)
        lat = pl.col(TRUE.lat)
        reach = max(REACH * (east - west), REACH * (north - south), self.width)
        near = rows.filter(
            lon.is_between(west - reach, east + reach), lat.is_between(south - reach, north + reach)
        )
        return near.with_columns(
            x=(lon / self.width).floor().cast(pl.Int64),
            y=(-lat / self.height).floor().cast(pl.Int64),
        )

    def land(self, view: View) -> str:
        """The coast in this view, as an SVG path."""
        left, top, width, height = view
        world = shapely.get_parts(shapely.from_geojson(gzip.decompress(styles.LAND.read_bytes())))
        path = ""
        for turn in (0, 360):
            in_cells = shapely.transform(world, partial(self._in_cells, turn))
            seen = shapely.clip_by_rect(in_cells, left, top, left + width, top + height)
            coast = shapely.simplify(seen, width * COAST_TOLERANCE, preserve_topology=False)
            for ring in shapely.get_rings(shapely.get_parts(coast)):
                corners = shapely.get_coordinates(ring)
                path += "M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in corners) + "z"
        return path

    def _in_cells(self, turn: int, points: Floats) -> Floats:
        lon, lat = points.T
        return np.column_stack([(lon + turn) / self.width, -lat / self.height])


def _cells(rows: pl.DataFrame, is_affected: pl.Expr) -> Cells:
    cells = rows.group_by("x", "y").agg(
        n_points=pl.struct(*TRUE).n_unique(),
        n_rows=pl.len(),
        rate=pl.col("weight").filter(is_affected).sum() / pl.sum("weight"),
    )
    shown = cells.filter(pl.col("n_points") >= FEWEST).sort("x", "y")
    shade = pl.sum_horizontal(pl.col("rate") >= each for each in BREAKS)
    return Cells(shown.select("x", "y", shade).rows(), int(shown["n_rows"].sum()))


def _view_round(cells: Cells) -> View:
    positions = np.array(cells.shaded)[:, :2]
    low, high = positions.min(axis=0) - MARGIN, positions.max(axis=0) + 1 + MARGIN
    across, down = (high - low).tolist()
    x, y = ((low + high) / 2).tolist()
    width = round(max(across, down * ASPECT), 1)
    height = round(width / ASPECT, 1)
    return round(x - width / 2, 2), round(y - height / 2, 2), width, height
