"""Synthetic geocoders with chosen errors, on the same rows."""

import numpy as np
import pandas as pd

METRES_PER_DEGREE = 6_371_008.8 * np.pi / 180


def scattered(rng, n_rows, n_towns):
    """Each row's latitude, longitude and town."""
    town = rng.integers(n_towns, size=n_rows)
    lat, lon = rng.uniform(30, 50, (2, n_towns))[:, town] + rng.normal(0, 0.01, (2, n_rows))
    return lat, lon, town


def contest(errors, lat=None, lon=None, **columns):
    """A long table. Each pin lies its error north of the true point, and NaN abstains."""
    n_rows = len(next(iter(errors.values())))
    if lat is None:
        lat, lon = np.random.default_rng(0).uniform(30, 50, (2, n_rows))
    queries = pd.DataFrame({"id": range(n_rows), "true_lat": lat, "true_lon": lon, **columns})
    return pd.concat(
        queries.assign(
            geocoder=name,
            resolved_lat=lat + own / METRES_PER_DEGREE,
            resolved_lon=np.where(np.isnan(own), np.nan, lon),
        )
        for name, own in errors.items()
    ).reset_index(drop=True)
