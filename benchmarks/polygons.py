"""Time `--boundaries` and `--zones` against a plain audit, and against GeoPandas doing the same job.

usage: python benchmarks/polygons.py [LAYER] [--rows N] [--polygons N] [--runs N] [--formats LIST]

Without a layer, it makes a synthetic one. The rows are synthetic either way: each pin is the middle of a polygon,
and its true point nearly always lies in that polygon.
"""

import argparse
import statistics
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from run import HERE, geoconf, head, line, measure

LAYER = "layer.parquet"
COUNTRY = shapely.box(-2, 43, 8, 50)


def synthetic_layer(n_polygons, rng):
    """Voronoi cells with winding edges. At 35,000 they are about as large and as detailed as French communes."""
    west, south, east, north = COUNTRY.bounds
    seeds = shapely.multipoints(rng.uniform((west, south), (east, north), (n_polygons, 2)))
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=COUNTRY))
    width = np.sqrt(COUNTRY.area / n_polygons)
    cells = shapely.segmentize(shapely.intersection(cells, COUNTRY), width / 15)

    def bent(points):
        return points + 0.04 * width * np.sin(points[:, ::-1] * 12 / width)

    names = [f"Town {number}" for number in range(n_polygons)]
    shapes = shapely.make_valid(shapely.transform(cells, bent), method="structure")
    return gpd.GeoDataFrame({"name": names}, geometry=shapes, crs=4326)


def given_layer(path):
    read = gpd.read_parquet if path.suffix == ".parquet" else gpd.read_file
    return read(path).to_crs(4326)


def doors_in(shapes, rng):
    """A point in each shape's box. It is drawn again a few times if it misses the shape, so only a few stray."""
    shapely.prepare(shapes)
    south_west, north_east = np.hsplit(shapely.bounds(shapes), 2)
    doors = rng.uniform(south_west, north_east)
    for _ in range(4):
        has_strayed = ~shapely.contains_xy(shapes, doors)
        doors[has_strayed] = rng.uniform(south_west[has_strayed], north_east[has_strayed])
    return doors


def rows_in(layer, n_rows, rng):
    shapes = layer.geometry.to_numpy()
    home = rng.integers(len(shapes), size=n_rows)
    pins = shapely.get_coordinates(shapely.point_on_surface(shapes))[home]
    doors = doors_in(shapes[home], rng)
    columns = ["resolved_lon", "resolved_lat", "true_lon", "true_lat"]
    rows = pd.DataFrame(np.hstack([pins, doors]).round(6), columns=columns)
    return rows.assign(id=rows.index, address="Mill Lane", locale="all")


def medians(command, runs):
    results = [measure(command) for _ in range(runs)]
    return [statistics.median(values) for values in zip(*results, strict=True)]


def report(options):
    audit = f"audit rows.csv --formats {options.formats}"
    plain, plain_mb = medians(geoconf(audit), options.runs)
    title = f"{options.rows:,} rows, {options.formats}"
    head(title, "geoconf", "Of a plain audit", "Memory", "GeoPandas", "Ratio", "GeoPandas memory")
    line("plain", f"{plain:.1f} s", "", f"{plain_mb:,.0f} MB", "", "", "")
    for job in ("boundaries", "zones"):
        ours, our_mb = medians(geoconf(f"{audit} --{job} {LAYER}"), options.runs)
        peer = [sys.executable, HERE / "polygon_baseline.py", job, LAYER, options.formats]
        theirs, their_mb = medians(peer, options.runs)
        our_cells = (f"{ours:.1f} s", f"{ours / plain:.1f}×", f"{our_mb:,.0f} MB")
        their_cells = (f"{theirs:.1f} s", f"{theirs / ours:.1f}×", f"{their_mb:,.0f} MB")
        line(f"`--{job}`", *our_cells, *their_cells)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layer", nargs="?", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--polygons", type=int, default=35_000, help="in the synthetic layer")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--formats", default="gpkg,geojson,html")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    layer = given_layer(options.layer) if options.layer else synthetic_layer(options.polygons, rng)
    print(f"{len(layer):,} polygons, {layer.count_coordinates().sum():,} vertices")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        layer.to_parquet(LAYER)
        rows_in(layer, options.rows, rng).to_csv("rows.csv", index=False)
        report(options)


if __name__ == "__main__":
    main()
