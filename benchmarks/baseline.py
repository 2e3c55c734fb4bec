"""The yardstick: geoconf's layers from a vectorised GeoPandas script with Arrow I/O.

Its circles are inscribed and break at the antimeridian and the poles, and it writes no styles or findings.

usage: baseline.py ROWS.csv OUT_DIR FORMATS
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

GLOBE = pyproj.Geod(a=6_371_008.8, f=0)
PERCENTS = [90, 95]
PIN, TRUTH = ["resolved_lon", "resolved_lat"], ["true_lon", "true_lat"]


def layer(table, geometry):
    return gpd.GeoDataFrame(table, geometry=geometry, crs="EPSG:4326")


def score(table):
    (x1, y1), (x2, y2) = (np.radians(table[side].to_numpy().T) for side in (PIN, TRUTH))
    chord = np.sin((y2 - y1) / 2) ** 2 + np.sin((x2 - x1) / 2) ** 2 * np.cos(y1) * np.cos(y2)
    lot = (
        pd.Series(np.random.default_rng(0).random(len(table)), table.index)
        .groupby(table.locale)
        .rank(pct=True)
    )
    return table.assign(
        error_m=2 * GLOBE.a * np.arcsin(chord**0.5),
        split=np.where(lot <= 0.5, "calibration", "test"),
    )


def calibrate(placed):
    lines = []
    for (locale, _), errors in (
        placed[placed.split == "calibration"].groupby(["locale", "split"]).error_m
    ):
        ordered = np.append(np.sort(errors), np.nan)
        lines += [(locale, p / 100, ordered[-(-p * len(ordered) // 100) - 1]) for p in PERCENTS]
    return pd.DataFrame(lines, columns=["locale", "coverage", "radius_m"])


def discs(circles):
    lon, lat, metres = (circles[[name]].to_numpy() for name in (*PIN, "radius_m"))
    x, y, _ = GLOBE.fwd(*np.broadcast_arrays(lon, lat, np.arange(64) * -360 / 64, metres))
    return shapely.polygons(np.dstack([x, y]))


def build(table, penalty=1):
    table.insert(0, "row_no", table.index + 1)
    answered = table.resolved_lat.notna()
    placed, silent = score(table[answered]), table[~answered].assign(reason="blank_point")
    scores = placed.error_m * penalty
    radii = calibrate(placed.assign(error_m=scores))
    placed["radius_m"] = placed.locale.map(radii.groupby("locale").radius_m.first())
    placed["status"] = np.where(scores > placed.radius_m, "missed", "covered")
    by_center = placed.groupby(["locale", *PIN])
    placed["center_id"] = by_center.ngroup()
    circles = by_center.agg(
        center_id=("center_id", "first"), n_rows=("row_no", "size")
    ).reset_index()
    circles = circles.merge(radii.dropna(), on="locale")
    short = placed[["row_no", "id", "locale", "status", "error_m"]]
    missed = placed.status == "missed"
    return radii, {
        "circles": layer(circles, discs(circles)),
        "placed": layer(placed, shapely.points(placed[PIN])),
        "truth": layer(short, shapely.points(placed[TRUTH])),
        "misses": layer(
            short[missed],
            shapely.linestrings(placed.loc[missed, PIN + TRUTH].to_numpy().reshape(-1, 2, 2)),
        ),
        "abstained": layer(silent, shapely.points(silent[TRUTH])),
    }


def write(radii, layers, out, formats):
    out.mkdir()
    radii.to_csv(out / "radii.csv", index=False)
    targets = {"gpkg": ("layers.gpkg", {}), "geojson": ("{}.geojson", {"COORDINATE_PRECISION": 7})}
    for kind in targets.keys() & formats:
        pattern, options = targets[kind]
        for name, features in layers.items():
            features.to_file(
                out / pattern.format(name), layer=name, index=False, use_arrow=True, **options
            )
    if "html" in formats:
        page = layers["circles"].explore(prefer_canvas=True)
        page = layers["truth"].explore(column="status", m=page)
        if len(layers["abstained"]):
            layers["abstained"][["id", "address", "geometry"]].explore(m=page, color="crimson")
        page.save(out / "map.html")


def main(source, out, formats):
    table = pd.read_csv(source, engine="pyarrow", keep_default_na=False, na_values=[""])
    write(*build(table), out, formats)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3].split(","))
