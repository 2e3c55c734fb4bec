"""Synthetic towns on a grid, for the tests that every kind of region shares."""

import geopandas
import numpy as np
import pandas as pd
import shapely

import geoconf
from geoconf.regions import kinds

SIDE = 0.04
GRID = 6
COLUMN, ROW = np.divmod(np.arange(GRID**2), GRID)
WEST, SOUTH = 30 + COLUMN * SIDE, 10 + ROW * SIDE
TOWNS = geopandas.GeoDataFrame(
    geometry=shapely.box(WEST, SOUTH, WEST + SIDE, SOUTH + SIDE), crs=4326
)


def ranked_doorsteps(n=800, seed=0):
    """Each town's pin is near a corner. A second candidate, far away, is right for one row in fifty."""
    rng = np.random.default_rng(seed)
    town = rng.integers(GRID**2, size=n)
    east, north = rng.uniform(0, SIDE, (2, n))
    first = pd.DataFrame({
        "id": np.arange(n), "locale": "KE", "rank": 1,
        "resolved_lat": SOUTH[town] + SIDE / 8, "resolved_lon": WEST[town] + SIDE / 8,
        "true_lat": SOUTH[town] + north, "true_lon": WEST[town] + east + (rng.random(n) < 0.02),
    })  # fmt: skip
    second = first.assign(rank=2, resolved_lon=first.resolved_lon + 1)
    return geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})


def inputs_of(kind, seed=0):
    """The further input that this kind needs, as a keyword of `audit` and `apply`."""
    if kind.kind != "widened":
        return {"boundaries": TOWNS}
    rows = ranked_doorsteps(seed=seed).whole.rows
    north, east = np.random.default_rng(seed).normal(0, SIDE / 8, (2, len(rows)))
    pins = {"resolved_lat": rows["true_lat"] + north, "resolved_lon": rows["true_lon"] + east}
    return {"second_opinion": rows.select("id", **pins)}


def audit_with(kind, monkeypatch):
    """An audit with this kind of region, which is given all that any kind needs."""
    monkeypatch.setattr(kinds, "KINDS", (kind,))
    monkeypatch.setattr(kind, "is_asked_for", lambda method, has_boundaries: True)
    candidates = 1 if kind.kind == "widened" else 2
    return geoconf.audit(ranked_doorsteps(), coverage=0.9, candidates=candidates, **inputs_of(kind))
