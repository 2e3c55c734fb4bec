"""What a polygon layer gains on labelled rows, over many seeds: the tables of docs/boundaries.md and docs/zones.md.

usage: python benchmarks/regions.py boundaries|zones ROWS.csv LAYER [--seeds N] [--adaptive COLUMNS]

The rows must be of one locale, with `true_lat`, `true_lon`, `resolved_lat` and `resolved_lon`.
"""

import argparse

import geopandas as gpd
import numpy as np
import pandas as pd

import geoconf
from geoconf.reading.read import read_polygons

TRUTH = ["true_lon", "true_lat"]


def boundaries(rows, layer, seed, options):
    """Coverage, and the median and mean area against the plain circle of the same seed."""
    figures = {}
    plain = geoconf.audit(rows, seed=seed).radii.set_index("coverage").radius_m
    for level, radius_m in plain.items():
        cut = geoconf.audit(
            rows, seed=seed, coverage=level, boundaries=layer, adaptive=options.adaptive
        )
        areas = cut.placed.merge(cut.circles[["center_id", "area_km2"]]).area_km2
        relative = areas / (np.pi * (radius_m / 1000) ** 2)
        figures[f"coverage at {level:.0%}"] = cut.radii.realized.item()
        figures[f"median area at {level:.0%}"] = relative.median()
        figures[f"mean area at {level:.0%}"] = relative.mean()
    return figures


def zones(rows, layer, seed, options):
    """One half is audited, and the other is given to `apply` without its true points."""
    placed = rows.dropna(subset="resolved_lat")
    audited = placed.sample(frac=0.5, random_state=seed)
    new = placed.drop(audited.index)
    calibration = geoconf.audit(audited, zones=layer).calibration
    applied = calibration.apply(new.drop(columns=TRUTH), zones=layer).placed

    named = gpd.GeoDataFrame({"zone": layer.names}, geometry=layer.shapes)
    doors = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*new[TRUTH].to_numpy().T))
    true_zone = doors.sjoin(named, "left").groupby(level=0).zone.first()
    true_zone = true_zone.fillna("(outside all zones)")
    is_wrong = applied.zone.fillna("(outside all zones)") != true_zone
    is_trusted = applied.zone_status == "trusted"
    edge_m = applied.edge_m[is_trusted]
    nearest = edge_m.index[edge_m <= edge_m.quantile(0.1)]
    lists = applied.possible_zones.str.split(";")
    return {
        "trusted": is_trusted.mean(),
        "wrong, of those trusted": is_wrong[is_trusted].mean(),
        "wrong, of the trusted tenth nearest an edge": is_wrong[nearest].mean(),
        "nearest trusted pin (m)": edge_m.min(),
        "wrong, of all": is_wrong.mean(),
        "true zone is possible": np.mean(list(map(list.__contains__, lists, true_zone))),
    }


def main():
    jobs = {"boundaries": boundaries, "zones": zones}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("rows", type=pd.read_csv)
    parser.add_argument("layer")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--adaptive", default=())
    options = parser.parse_args()
    layer = read_polygons(options.layer, named=options.job == "zones")
    job = jobs[options.job]
    runs = pd.DataFrame(job(options.rows, layer, seed, options) for seed in range(options.seeds))
    print(runs.agg(["mean", "sem", "min", "max"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
