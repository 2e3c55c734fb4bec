"""The union of equal circles round a row's first few candidates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.geodesy.circles import unions
from geoconf.geodesy.earth import BY_NAME
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.observations import OTHER_LATS, OTHER_LONS, is_placed
from geoconf.options import Method
from geoconf.regions.region import PageData, Region

NEAREST = PointColumns("nearest_lat", "nearest_lon")


@dataclass(frozen=True)
class Union(Region):
    """Every point within the radius of any of the first `candidates` candidates."""

    candidates: int

    kind = "union"
    fields = ("n_candidates",)
    shape_columns = (OTHER_LATS, OTHER_LONS)
    error_origin = NEAREST
    score_is_error = True

    @classmethod
    def is_asked_for(cls, method: Method, has_boundaries: bool) -> bool:
        """Return whether more than one candidate of each row is to be used."""
        return method.candidates > 1

    @classmethod
    def of(cls, method: Method) -> Self:
        """Return the union of as many candidates' circles as the options ask for."""
        return cls(BY_NAME[method.earth], method.candidates)

    @property
    def most_pins(self) -> int:
        """How many of a row's ranked candidates get a circle."""
        return self.candidates

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Score each row by the distance from its true point to the nearest of its first candidates."""
        rows = self._with_counting_candidates(rows)
        true_lat = rows[TRUE.lat].to_numpy()
        true_lon = rows[TRUE.lon].to_numpy()
        lat = rows[RESOLVED.lat].to_numpy()
        lon = rows[RESOLVED.lon].to_numpy()
        errors = self.earth.distance(lat, lon, true_lat, true_lon)
        for other_lats, other_lons in _later_candidates(rows):
            other_lat = other_lats.to_numpy()
            other_lon = other_lons.to_numpy()
            distances = self.earth.distance(other_lat, other_lon, true_lat, true_lon)
            is_nearer = distances < errors
            errors = np.where(is_nearer, distances, errors)
            lat = np.where(is_nearer, other_lat, lat)
            lon = np.where(is_nearer, other_lon, lon)
        return rows.with_columns(
            pl.Series("error_m", errors, nan_to_null=True),
            pl.Series("score", errors, nan_to_null=True),
            pl.Series(NEAREST.lat, lat, nan_to_null=True),
            pl.Series(NEAREST.lon, lon, nan_to_null=True),
            n_candidates=pl.col(OTHER_LATS).list.len().cast(pl.Int64) + 1,
        )

    def shapes(self, circles: pl.DataFrame) -> Shapes:
        """Return one shape for each line, in several parts where its candidates lie far apart."""
        members = self.pins(circles)
        return unions(
            self.earth,
            members["lat"].to_numpy(),
            members["lon"].to_numpy(),
            circles["radius_m"].gather(members["owner"]).to_numpy(),
            circles["n_candidates"].to_numpy(),
        )

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the points of each row's first candidates, with the row's position as `owner`."""
        lists = rows.select(
            owner=pl.row_index(),
            lat=pl.concat_list(RESOLVED.lat, OTHER_LATS),
            lon=pl.concat_list(RESOLVED.lon, OTHER_LONS),
        )
        return lists.explode("lat", "lon").drop_nulls()

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield the latitudes and longitudes of the candidates after the first."""
        for point in _later_candidates(rows):
            yield from point

    @property
    def guarantee_clause(self) -> str:
        """Says that the guarantee is for the circles together, and for no single one."""
        return f"for the union of up to {self.candidates} candidates' circles"

    def page_data(self, centers: pl.DataFrame, radii: list[pl.Series]) -> PageData:
        """Return the point of each candidate after the first, with the position of its centre."""
        lists = centers.select(OTHER_LATS, OTHER_LONS).with_row_index()
        others = lists.explode(OTHER_LATS, OTHER_LONS).drop_nulls()
        columns = {
            "otherCenter": others["index"],
            "otherLat": others[OTHER_LATS],
            "otherLon": others[OTHER_LONS],
        }
        return PageData(columns)

    def _with_counting_candidates(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Keep the later candidates that rank high enough and have a point."""
        if OTHER_LATS not in rows.columns:
            raise GeoconfError(
                f"These radii are for the first {self.candidates} candidates of each row, and the input has no "
                "ranked candidates. Name the column that ranks the lines of an id with --column rank=NAME."
            )
        others = pl.col(OTHER_LATS, OTHER_LONS).fill_null([])
        counting = others.list.head(self.candidates - 1).list.drop_nulls()
        return rows.with_columns(pl.when(is_placed).then(counting))


def _later_candidates(rows: pl.DataFrame) -> Iterator[tuple[pl.Series, pl.Series]]:
    """Yield every row's second candidate, then its third, and so on; null where a row has no more."""
    counts = rows[OTHER_LATS].list.len().fill_null(0)
    for position in range(counts.to_numpy().max(initial=0)):
        lat = rows[OTHER_LATS].list.get(position, null_on_oob=True)
        lon = rows[OTHER_LONS].list.get(position, null_on_oob=True)
        yield lat, lon
