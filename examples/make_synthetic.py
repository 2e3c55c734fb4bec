"""Make the synthetic resolver dumps, their gazetteer and some production rows. No place in them is real.

Release 1 loses most towns of one region, and the gazetteer has one centroid 6 km out. Release 2 mends
the region, but sends some addresses to namesakes.

usage: python examples/make_synthetic.py [OUT_DIR]
"""

import csv
import json
import math
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

REGIONS = ["North", "East", "South", "West", "Lakes"]
FIRST_ID = 101_000_001


def moved(lat, lon, metres, bearing):
    north, east = metres * math.cos(bearing) / 111_195, metres * math.sin(bearing) / 111_195
    return round(lat + north, 6), round(lon + east / math.cos(math.radians(lat)), 6)


def make_towns(rng):
    return [
        {
            "id": FIRST_ID + n,
            "name": f"Town {n + 1}",
            "region": REGIONS[n % 5],
            "point": moved(
                *moved(47, 2.5, 90_000 * (n % 5 < 4), n % 5 * math.pi / 2),
                rng.uniform(0, 45_000),
                n,
            ),
            "spread": rng.lognormvariate(6.8, 0.3),
        }
        for n in range(40)
    ]


def dump(towns, addresses, release, rng):
    for text, town, (lat, lon) in addresses:
        answer = town
        if rng.random() < (0.8 if release == 1 and town["region"] == "Lakes" else 0.01):
            answer = None
        elif release == 2 and town is towns[1] and rng.random() < 0.5:
            answer = towns[3]
        yield {
            "input": text, "lat": lat, "lon": lon, "state": town["region"], "expectedLoc": town["name"],
            "neuralLocId" if release == 1 else "neuralLocID": answer and answer["id"],
            "neuralLoc": answer and answer["name"], "nameMatch": answer is town,
        }  # fmt: skip


def write(out):
    rng = random.Random(7)
    towns = make_towns(rng)

    def address(number):
        town = rng.choice(towns)
        point = moved(
            *town["point"], town["spread"] * rng.lognormvariate(0, 0.6), rng.uniform(0, 2 * math.pi)
        )
        return f"{number} Sample Street, {town['name']}", town, point

    addresses = [address(number) for number in range(1, 801)]
    for release in (1, 2):
        lines = ",\n".join(map(json.dumps, dump(towns, addresses, release, rng)))
        (out / f"dump-v{release}.json").write_text(f"[\n{lines}\n]\n")

    with (out / "production.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "address", "place_id"])
        for number in range(1, 301):
            text, town, _ = address(number)
            table.writerow([f"{number:05}", text, town["id"] if town["region"] != "Lakes" else ""])

    (out / "gazetteer.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(out / "gazetteer.db")) as database, database:
        database.execute(
            "CREATE TABLE spr (id INTEGER PRIMARY KEY, name, placetype, latitude, longitude)"
        )
        for town in towns:
            centroid = moved(*town["point"], 6000 * (town is towns[0]), 1)
            database.execute(
                "INSERT INTO spr VALUES (?, ?, 'locality', ?, ?)",
                (town["id"], town["name"], *centroid),
            )


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "synthetic")
