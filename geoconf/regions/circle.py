"""The plain circle round a row's pin."""

from dataclasses import dataclass

import polars as pl

from geoconf.geodesy.circles import circles as circle_shapes
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, TRUE
from geoconf.model.schema import OTHER_LATS, OTHER_LONS
from geoconf.regions.region import Region


@dataclass(frozen=True)
class Circle(Region):
    """Every point within the radius of the pin."""

    kind = "circle"

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The score is the distance from the pin."""
        ends = [rows[name].to_numpy() for name in (*RESOLVED, *TRUE)]
        errors = pl.Series(self.earth.distance(*ends), nan_to_null=True)
        rows = rows.drop(OTHER_LATS, OTHER_LONS, strict=False)
        return rows.with_columns(error_m=errors, score=errors)

    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """One circle a line."""
        lat = circles[RESOLVED.lat].to_numpy()
        lon = circles[RESOLVED.lon].to_numpy()
        radius = circles["radius_m"].to_numpy()
        return circle_shapes(self.earth, lat, lon, radius)
