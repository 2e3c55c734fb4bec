"""A circle cut to the polygon that holds its pin, joined with a smaller circle that is kept whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import ROUNDING_GUARD, Floats, Ints
from geoconf.errors import GeoconfError
from geoconf.geodesy.circles import joined
from geoconf.geodesy.cuts import cut_circles
from geoconf.geodesy.polygons import Polygons
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import GROUP_KEY, TRUE, PointColumns
from geoconf.regions.region import Region

WEIGHTS = ("outside_weight", "bare_weight")
CUT_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    # What a distance is multiplied by when the true point is outside the pin's polygon. 1 is a plain circle.
    "outside_weight": pl.Float64,
    # The same for a pin in no polygon.
    "bare_weight": pl.Float64,
    # How many rows chose them.
    "n_choosing": pl.Int64,
    # One for each level; null where unbounded.
    "mean_areas_km2": pl.List(pl.Float64),
    "areas_saved": pl.List(pl.Float64),
}


@dataclass(frozen=True, eq=False)
class Cut(Region):
    """Round each pin of `whole`: its polygon within the full radius, and everything within that over its weight."""

    whole: Region
    # A line for each group, with `CUT_TYPES`. Any other group has plain circles.
    groups: pl.DataFrame
    # None in a calibration that was loaded without its layer, which can then neither score nor draw.
    polygons: Polygons | None = None

    kind = "cut"
    radius_fields = ("inner_radius_m",)
    radius_columns = ("full_radius_m",)

    @property
    def fields(self) -> tuple[str, ...]:
        """Those of the uncut region."""
        return self.whole.fields

    @property
    def shape_columns(self) -> tuple[str, ...]:
        """With the weights, and what `radii` needs."""
        return (*self.whole.shape_columns, *WEIGHTS, "pin_weight", "least_weight", "reach_m")

    @property
    def error_origin(self) -> PointColumns:
        """That of the uncut region."""
        return self.whole.error_origin

    @property
    def layer(self) -> Polygons:
        """The polygons, for work that cannot do without them."""
        if self.polygons is None:
            raise GeoconfError("These regions are cut to a layer. Give it with --boundaries LAYER.")
        return self.polygons

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """As if uncut, since the weights depend on the group."""
        return self.whole.scored(rows)

    def scored_in_groups(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The score is the distance, times the pin's weight if the true point is outside the pin's polygon."""
        rows = self._weighted(rows)
        pins = self._scored_pins(rows)
        pins = pins.with_columns(reach_m=self._reaches(pins))
        by_row = pins.group_by("owner").agg(
            pl.min("score"),
            pl.max("reach_m"),
            pin_weight=pl.first("weight"),
            least_weight=pl.min("weight"),
        )
        owners = rows.select(owner=pl.row_index())
        found = owners.join(by_row, "owner", "left", maintain_order="left")
        return rows.with_columns(found.drop("owner"))

    def scores(self, placed: pl.DataFrame) -> pl.Series:
        """The `score` alone of rows that all have a pin, without the work that only serves to draw."""
        pins = self._scored_pins(self._weighted(placed))
        return pins.group_by("owner", maintain_order=True).agg(pl.min("score"))["score"]

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`owner`, `lat` and `lon` of each pin, with its `polygon` (-1 for none, or if uncut) and `weight`."""
        pins = self.whole.pins(rows)
        weights = rows.select(WEIGHTS)[pins["owner"]]
        outside = weights["outside_weight"].to_numpy()
        bare = weights["bare_weight"].to_numpy()
        is_cut = outside > 1
        lat, lon, which = _distinct_points(pins.filter(is_cut))
        polygon = np.full(len(pins), -1)
        polygon[is_cut] = self.layer.locate(lat, lon)[which]
        weight = np.where(polygon < 0, bare, outside)
        return pins.with_columns(polygon=polygon, weight=weight)

    def radii(self, full: pl.Expr) -> dict[str, pl.Expr]:
        """The shape ends where its polygon does, unless the whole circle reaches further."""
        whole = full / pl.col("least_weight") * ROUNDING_GUARD
        farthest = pl.max_horizontal(whole, "reach_m")
        return {
            "radius_m": pl.when(farthest < full).then(farthest).otherwise(full),
            "inner_radius_m": full / pl.col("pin_weight"),
            "full_radius_m": full,
        }

    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """One shape a line."""
        pins = self.pins(circles)
        if (pins["weight"] == 1).all():
            return self.whole.shapes(circles)
        owner = pins["owner"].to_numpy()
        full = circles["full_radius_m"].to_numpy()[owner]
        index = pins["polygon"].to_numpy()
        members = cut_circles(
            self.earth,
            pins["lat"].to_numpy(),
            pins["lon"].to_numpy(),
            inner=full / pins["weight"].to_numpy(),
            outer=full,
            layer=self.layer,
            index=index,
            # The row's reach is that of its farthest-reaching candidate, so it bounds each one's.
            reach=np.where(index < 0, 0, circles["reach_m"].to_numpy()[owner]),
        )
        if len(members) > len(circles):
            members = joined(members, np.bincount(owner))
        return Shapes.of_polygons(members)

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """The pins and the group settle the polygons and the weights."""
        return self.whole.identity(rows)

    @property
    def is_plain(self) -> bool:
        """Whether every group kept plain circles."""
        return bool((self.groups["outside_weight"] == 1).all())

    @property
    def guarantee_clause(self) -> str | None:
        """The guarantee is for the shape, which is less than its outer circle."""
        uncut = self.whole.guarantee_clause
        if self.is_plain:
            return uncut
        cut = "with circles cut to the boundaries where that helps"
        return f"{uncut}, {cut}" if uncut else cut

    def page_columns(self, centers: pl.DataFrame) -> dict[str, pl.Series]:
        """For each pin: its centre's position, its point, its polygon or -1, and its weight in hundredths."""
        pins = self.pins(centers)
        return {
            "cutCenter": pins["owner"],
            "cutLat": pins["lat"],
            "cutLon": pins["lon"],
            "cutPolygon": pins["polygon"],
            "cutWeight": (pins["weight"] * 100).round().cast(pl.Int64),
        }

    def _weighted(self, rows: pl.DataFrame) -> pl.DataFrame:
        weights = rows.select(GROUP_KEY).join(self.groups, GROUP_KEY, "left", maintain_order="left")
        return rows.with_columns(weights.select(WEIGHTS).fill_null(1.0))

    def _scored_pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        pins = self.pins(rows)
        truth = rows.select(TRUE)[pins["owner"]]
        lat, lon = (truth[name].to_numpy() for name in TRUE)
        distance = self.earth.distance(pins["lat"].to_numpy(), pins["lon"].to_numpy(), lat, lon)
        index = pins["polygon"].to_numpy()
        is_asked = (index >= 0) & ~np.isnan(distance)
        is_inside = is_asked.copy()
        is_inside[is_asked] = self.layer.holds(index[is_asked], lat[is_asked], lon[is_asked])
        scores = np.where(is_inside, distance, distance * pins["weight"].to_numpy())
        return pins.with_columns(score=pl.Series(scores, nan_to_null=True))

    def _reaches(self, pins: pl.DataFrame) -> Floats:
        polygon = pins["polygon"].to_numpy()
        held = polygon >= 0
        lat, lon, which = _distinct_points(pins.filter(held))
        index = np.empty(len(lat), np.int64)
        index[which] = polygon[held]
        reach = np.zeros(len(pins))
        reach[held] = self.layer.reach(self.earth, index, lat, lon)[which]
        return reach


def _distinct_points(pins: pl.DataFrame) -> tuple[Floats, Floats, Ints]:
    """Each latitude and longitude once, and which of them each pin is at. Many rows share a town's pin."""
    points = pins.select("lat", "lon")
    distinct = points.unique().with_row_index()
    found = points.join(distinct, ["lat", "lon"], "left", maintain_order="left")
    return distinct["lat"].to_numpy(), distinct["lon"].to_numpy(), found["index"].to_numpy()
