"""The plain circle round a row's pin."""

from dataclasses import dataclass

import polars as pl

from geoconf.geodesy.circles import circles as circle_shapes
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED
from geoconf.model.observations import OTHER_LATS, OTHER_LONS
from geoconf.options import Method
from geoconf.regions.region import Region


@dataclass(frozen=True)
class Circle(Region):
    """Every point within the radius of the pin."""

    kind = "circle"
    score_is_error = True

    @classmethod
    def is_asked_for(cls, method: Method, has_boundaries: bool) -> bool:
        """Return True, since circles are the default."""
        return True

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score each row by the distance from its pin to its true point."""
        errors = self.errors(rows)
        rows = rows.drop(OTHER_LATS, OTHER_LONS, strict=False)
        return rows.with_columns(error_m=errors, score=errors)

    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """Return one geodesic circle for each line."""
        lat = circles[RESOLVED.lat].to_numpy()
        lon = circles[RESOLVED.lon].to_numpy()
        radius = circles["radius_m"].to_numpy()
        return circle_shapes(self.earth, lat, lon, radius)
