"""Synthetic zones and rows."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

DEGREE_M = 111_195.08


def layer_of(shapes, names=None):
    names = names or [f"z{number}" for number in range(len(shapes))]
    return gpd.GeoDataFrame({"zone": names}, geometry=list(shapes), crs=4326)


def grid(n=4, side=0.25):
    """Squares that tile the ground north-east of 1° N, 1° E."""
    lines = 1 + side * np.arange(n + 1)
    west, south = (each.ravel() for each in np.meshgrid(lines[:-1], lines[:-1]))
    east, north = (each.ravel() for each in np.meshgrid(lines[1:], lines[1:]))
    return layer_of(shapely.box(west, south, east, north))


def rows_at(pins, truths):
    """From arrays of (longitude, latitude)."""
    columns = ["resolved_lon", "resolved_lat", "true_lon", "true_lat"]
    return pd.DataFrame(np.hstack([pins, truths]), columns=columns)


def scattered(n, seed=0, error_m=500, gross=0.0):
    """Pins over `grid()`. A share `gross` of them is anywhere but at its true point."""
    random = np.random.default_rng(seed)
    pins = random.uniform(1, 2, (n, 2))
    truths = pins + random.normal(0, error_m / DEGREE_M, (n, 2))
    is_gross = random.random(n) < gross
    truths[is_gross] = random.uniform(1, 2, (is_gross.sum(), 2))
    return rows_at(pins, truths)


def unlabelled(rows):
    return rows[["resolved_lat", "resolved_lon"]]
