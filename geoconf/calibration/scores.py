"""A row's error: the distance from its true point to the nearest candidate that counts."""

import numpy as np
import polars as pl

from geoconf.errors import GeoconfError
from geoconf.geodesy.earth import BY_NAME
from geoconf.options import Method
from geoconf.table.fields import RESOLVED, TRUE
from geoconf.table.schema import OTHER_LATS, OTHER_LONS


def with_errors(rows: pl.DataFrame, method: Method) -> pl.DataFrame:
    """Adds `error_m`. With several candidates, also `n_candidates`, `nearest_lat` and `nearest_lon`."""
    earth = BY_NAME[method.earth]
    true_lat, true_lon, lat, lon = (rows[name].to_numpy() for name in (*TRUE, *RESOLVED))
    errors = earth.distance(lat, lon, true_lat, true_lon)
    if method.candidates == 1:
        rows = rows.drop(OTHER_LATS, OTHER_LONS, strict=False)
        return rows.with_columns(pl.Series("error_m", errors, nan_to_null=True))
    if OTHER_LATS not in rows.columns:
        raise GeoconfError(
            f"These radii are for the first {method.candidates} candidates of each row, and the input has no "
            "ranked candidates. Name the column that ranks the lines of an id with --column rank=NAME."
        )
    placed = pl.col(RESOLVED.lat).is_not_null()
    others = pl.col(OTHER_LATS, OTHER_LONS).fill_null([]).list.head(method.candidates - 1).list.drop_nulls()
    rows = rows.with_columns(pl.when(placed).then(others))
    counts = rows[OTHER_LATS].list.len()
    lat, lon = lat.copy(), lon.copy()
    for position in range(counts.fill_null(0).to_numpy().max(initial=0)):
        other_lat, other_lon = (
            rows[name].list.get(position, null_on_oob=True).to_numpy() for name in (OTHER_LATS, OTHER_LONS)
        )
        distances = earth.distance(other_lat, other_lon, true_lat, true_lon)
        nearer = distances < errors
        for best, new in ((errors, distances), (lat, other_lat), (lon, other_lon)):
            np.copyto(best, new, where=nearer)
    found = {"error_m": errors, "nearest_lat": lat, "nearest_lon": lon}
    return rows.with_columns(
        *(pl.Series(name, values, nan_to_null=True) for name, values in found.items()),
        n_candidates=counts.cast(pl.Int64) + 1,
    )
