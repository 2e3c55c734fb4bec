"""The union of equal circles round a row's first few candidates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.geodesy.circles import unions
from geoconf.geodesy.shapes import Shapes
from geoconf.model.fields import RESOLVED, TRUE, PointColumns
from geoconf.model.schema import OTHER_LATS, OTHER_LONS, is_placed
from geoconf.regions.region import Region

NEAREST = PointColumns("nearest_lat", "nearest_lon")


@dataclass(frozen=True)
class Union(Region):
    """Every point within the radius of any of the first `candidates` candidates."""

    candidates: int

    kind = "union"
    fields = ("n_candidates",)
    shape_columns = (OTHER_LATS, OTHER_LONS)
    error_origin = NEAREST

    def scored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The score is the distance from the nearest candidate that counts."""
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
        """One shape a line, in several parts where its candidates lie apart."""
        members = self.pins(circles)
        return unions(
            self.earth,
            members["lat"].to_numpy(),
            members["lon"].to_numpy(),
            circles["radius_m"].gather(members["owner"]).to_numpy(),
            circles["n_candidates"].to_numpy(),
        )

    def pins(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each row's candidates that count."""
        lists = rows.select(
            owner=pl.row_index(),
            lat=pl.concat_list(RESOLVED.lat, OTHER_LATS),
            lon=pl.concat_list(RESOLVED.lon, OTHER_LONS),
        )
        return lists.explode("lat", "lon").drop_nulls()

    def identity(self, rows: pl.DataFrame) -> Iterator[pl.Series]:
        """The points of the later candidates."""
        for point in _later_candidates(rows):
            yield from point

    @property
    def guarantee_clause(self) -> str:
        """No single circle carries the guarantee."""
        return f"for the union of up to {self.candidates} candidates' circles"

    def page_columns(self, centers: pl.DataFrame) -> dict[str, pl.Series]:
        """Each later candidate's point, with the position of its centre."""
        lists = centers.select(OTHER_LATS, OTHER_LONS).with_row_index()
        others = lists.explode(OTHER_LATS, OTHER_LONS).drop_nulls()
        return {
            "otherCenter": others["index"],
            "otherLat": others[OTHER_LATS],
            "otherLon": others[OTHER_LONS],
        }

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
    """Every row's second candidate, then every row's third, and so on; null where a row has no more."""
    counts = rows[OTHER_LATS].list.len().fill_null(0)
    for position in range(counts.to_numpy().max(initial=0)):
        lat = rows[OTHER_LATS].list.get(position, null_on_oob=True)
        lon = rows[OTHER_LONS].list.get(position, null_on_oob=True)
        yield lat, lon
