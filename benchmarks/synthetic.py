"""Synthetic geocoder output of any size and of several awkward kinds.

usage: synthetic.py FILE_NAME ROWS
"""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import polars as pl

LOCALES = ["BR", "DE", "FR", "JP", "NA", "NL", "NO", "US"]
MIDDLES = np.array(
    [[-15, -48], [51, 10], [47, 2], [36, 138], [-23, 17], [52, 5], [64, 14], [39, -98]]
)
STREETS = [
    "Avenida Paulista",
    "Schloßallee",
    "Rue de l'Église",
    "中央通り",
    "Mill Lane",
    "Dorpsweg",
]


def rows(n, places=None, seed=0, antimeridian=False):
    rng, places = np.random.default_rng(seed), places or n // 10
    home = rng.integers(len(LOCALES), size=places)
    lat, lon = (MIDDLES[home] + rng.uniform(-4, 4, (places, 2))).round(5).T
    if antimeridian:
        lon = (rng.choice([-1, 1], places) * rng.uniform(179.99, 180, places)).round(5)
    population = rng.lognormal(8, 1.4, places).astype(int) + 20
    at = rng.permutation(n) % places
    degrees = 0.0015 * population[at] ** 0.3 * rng.lognormal(0, 0.7, n)
    bearing = rng.uniform(0, 2 * np.pi, n)
    east = degrees * np.sin(bearing) / np.cos(np.radians(lat[at]))
    town, number = pl.format("Town {}", "place_id"), pl.int_range(pl.len())
    table = pl.DataFrame({
        "locale": pl.Series(LOCALES).gather(home[at]),
        "true_lat": (lat[at] + degrees * np.cos(bearing)).round(7),
        "true_lon": ((lon[at] + east + 180) % 360 - 180).round(7),
        "place_id": at + 1, "resolved_lat": lat[at], "resolved_lon": lon[at], "population": population[at],
    })  # fmt: skip
    street = pl.Series(STREETS).gather(rng.integers(len(STREETS), size=n))
    table = table.select(
        pl.format("q{}", number).alias("id"),
        pl.format("{} {}, {}", number % 293 + 1, street, town).alias("address"),
        pl.all(),
        town.alias("place"),
    )
    answer = pl.col("place_id", "place", "resolved_lat", "resolved_lon", "population")
    return table.with_columns(pl.when(pl.Series(rng.random(n) > 0.11)).then(answer))


def production(n, places):
    return rows(n, places, seed=1).drop("true_lat", "true_lon")


def grouped(n):
    return rows(n).with_columns(district=pl.col("place_id") % 625)


def wide(n):
    number = pl.int_range(pl.len())
    return rows(n).with_columns(
        (number * 7919 % (k * k + 2)).alias(f"extra_{k}") for k in range(190)
    )


def partly_labelled(n):
    is_labelled = pl.int_range(pl.len()) % 10 == 0
    return rows(n).with_columns(pl.when(is_labelled).then(pl.col("true_lat", "true_lon")))


def vendors(n):
    """Three geocoders side by side, each with errors of its own size."""
    rng = np.random.default_rng(2)
    table = rows(n).select("id", "locale", "true_lat", "true_lon")
    for name, degrees in (("near", 0.0002), ("fair", 0.0003), ("far", 0.001)):
        for axis in ("lat", "lon"):
            pin = pl.col(f"true_{axis}") + degrees * rng.standard_t(3, n)
            table = table.with_columns(pin.round(6).alias(f"{name}_{axis}"))
    return table


def second_opinion(n):
    """Another geocoder's pins for `rows`, a few hundred metres from the true points."""
    noise = np.random.default_rng(5).normal(0, 0.003, (2, n))
    return rows(n).select(
        "id",
        resolved_lat=(pl.col("true_lat") + noise[0]).round(6),
        resolved_lon=(pl.col("true_lon") + noise[1]).round(6),
    )


def towns(n):
    """A layer with a polygon for every 30 rows, which at a million is as many as France has communes."""
    import polygons

    return polygons.synthetic_layer(n // 30, np.random.default_rng(3))


def doors(n):
    import polygons

    return pl.from_pandas(polygons.rows_in(towns(n), n, np.random.default_rng(4)))


def write_parquet(table, path):
    if isinstance(table, pl.DataFrame):
        table.write_parquet(path)
    else:
        table.to_parquet(path)


def write_dump(table, path):
    dump = table.select(
        input="address",
        lat="true_lat",
        lon="true_lon",
        state="locale",
        neuralLocId="place_id",
        neuralLoc="place",
    )
    dump.write_json(path)


def write_gazetteer(table, path, size=5_000_000):
    """The table's places, among filler."""
    places = (
        table.select("place_id", "place", "resolved_lat", "resolved_lon")
        .drop_nulls()
        .unique("place_id")
    )
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE spr (id INTEGER PRIMARY KEY, name TEXT, latitude REAL, longitude REAL)"
        )
        database.execute(
            "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < ?) "
            "INSERT INTO spr SELECT id, 'Town ' || id, id % 80, id % 170 FROM n",
            [size],
        )
        database.executemany("REPLACE INTO spr VALUES (?, ?, ?, ?)", places.iter_rows())


TABLES = {
    "rows": rows,
    "dump": rows,
    "gazetteer": rows,
    "rooftop": lambda n: rows(n, places=n),
    "antimeridian": lambda n: rows(n, antimeridian=True),
    "grouped": grouped,
    "wide": wide,
    "partly": partly_labelled,
    "unlabelled": lambda n: production(n, n // 10),
    "vendors": vendors,
    "towns": towns,
    "doors": doors,
    "pins": lambda n: doors(n).select(
        "id", "locale", resolved_lat="true_lat", resolved_lon="true_lon"
    ),
    "second": second_opinion,
    "shared": lambda n: production(n, 100_000),
    "distinct": lambda n: production(n, n),
    "checked": lambda n: rows(n, 100_000, seed=1),
}
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "parquet": write_parquet,
    "xlsx": pl.DataFrame.write_excel,
    "json": write_dump,
    "db": write_gazetteer,
}

if __name__ == "__main__":
    kind, suffix = sys.argv[1].split(".")
    WRITERS[suffix](TABLES[kind](int(sys.argv[2])), sys.argv[1])
