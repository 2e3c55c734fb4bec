"""The yardstick for polygon layers: baseline.py's audit, with `geopandas.sjoin` and `overlay`.

It tries one shape of region and one set of classes, and neither mends polygons nor cuts them at the antimeridian.

usage: polygon_baseline.py boundaries|zones LAYER.parquet FORMATS   (reads rows.csv, writes out/)
"""

import sys
from pathlib import Path

import baseline
import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from baseline import PIN, TRUTH, layer

PENALTY = 4
ZONE_ERROR = 0.1


def polygon_at(table, point, polygons):
    points = layer(table[[]], shapely.points(table[point]))
    joined = gpd.sjoin(points, polygons, how="left")
    return joined.polygon.groupby(level=0).first()


def with_boundaries(table, polygons):
    table["home"] = polygon_at(table, PIN, polygons)
    has_strayed = polygon_at(table, TRUTH, polygons) != table.home
    radii, layers = baseline.build(table, np.where(has_strayed, PENALTY, 1))
    circles = layers["circles"]
    circles["home"] = polygon_at(circles, PIN, polygons)
    pieces = gpd.overlay(circles, polygons, keep_geom_type=True)
    cut = pieces[pieces.home == pieces.polygon].reset_index(drop=True)
    inner = baseline.discs(cut.assign(radius_m=cut.radius_m / PENALTY))
    cut.geometry = shapely.union(cut.geometry.to_numpy(), inner)
    cut["area_km2"] = cut.to_crs(6933).area / 1e6
    return radii, layers | {"circles": cut}


def distance_to_edge(pins, polygons):
    edges = polygons.set_geometry(polygons.boundary)
    nearest = gpd.sjoin_nearest(pins.to_crs(3857), edges.to_crs(3857), distance_col="metres")
    return nearest.metres.groupby(level=0).first() * np.cos(np.radians(pins.geometry.y))


def trusted(placed, radius):
    """By a normal bound on each class's share of wrong zones."""
    band = np.searchsorted([placed.error_m.median(), radius], placed.edge_m)
    is_wrong = placed.zone.fillna(-1) != placed.true_zone.fillna(-1)
    classes = is_wrong.groupby([placed.zone.isna(), band])
    return classes.transform("mean") + 1.645 * classes.transform("sem") <= ZONE_ERROR


def with_zones(table, polygons):
    radii, layers = baseline.build(table)
    placed, circles = layers["placed"], layers["circles"]
    placed["zone"] = polygon_at(placed, PIN, polygons)
    placed["true_zone"] = polygon_at(placed, TRUTH, polygons)
    regions = circles[circles.coverage == circles.coverage.min()].set_index("center_id")
    pins = layer(regions[[]], shapely.points(regions[PIN]))
    placed["edge_m"] = placed.center_id.map(distance_to_edge(pins, polygons))
    is_trusted = trusted(placed, radii.radius_m[0])
    placed["zone_status"] = np.where(is_trusted, "trusted", "doubtful")
    touched = gpd.sjoin(regions, polygons)
    possible = touched.polygon.astype(str).groupby(level=0).agg(";".join)
    placed["possible_zones"] = placed.center_id.map(possible)
    zones = polygons.assign(
        n_pins=placed.zone.value_counts(),
        n_trusted=placed.zone[is_trusted].value_counts(),
        n_possible=touched.groupby("polygon").n_rows.sum(),
    )
    return radii, layers | {"zones": zones}


def main(job, source, formats):
    polygons = gpd.read_parquet(source).geometry.reset_index(drop=True).to_frame("geometry")
    polygons["polygon"] = polygons.index
    build = {"boundaries": with_boundaries, "zones": with_zones}[job]
    radii, layers = build(pd.read_csv("rows.csv", engine="pyarrow"), polygons)
    baseline.write(radii, layers, Path("out"), formats.split(","))


if __name__ == "__main__":
    main(*sys.argv[1:])
