"""Make the synthetic resolver dumps, gazetteer, production rows and vendors. No place in them is real.

Release 1 loses most towns of one region, and the gazetteer has one centroid 6 km out. Release 2 mends
the region, but sends some addresses to namesakes.

Four vendors geocode the same deliveries, whose true points are in survey.csv. Vendor A is the one in use,
B is the nearest but sometimes far off, C is never far off, and D skips the hardest fifth.

One county has towns of very different sizes, and delivery zones that ignore them. doorsteps.csv places its
addresses at their towns' middles, and callouts.csv near their streets.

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
# Each locale's middle, its deliveries, and how much harder they are to place.
LOCALES = {
    "Plain": ((47.0, 2.5), 1150, 1.0),
    "Hills": ((45.2, 3.0), 280, 2.0),
    "Marsh": ((46.2, 0.0), 70, 1.5),
}
# Each vendor's median error in metres, its share of wrong towns, and the share that it skips.
VENDORS = {
    "a": (45, 0.02, 0.02),
    "b": (8, 0.06, 0.01),
    "c": (25, 0.0, 0.0),
    "d": (12, 0.0, 0.2),
}
N_MISLABELLED = 20
# The county is laid out on a lattice, whose steps are this long before it is bent.
STEP_M = 400
COUNTY = (0, 0, 96, 64)
COUNTY_CORNER = (46.4, 4.2)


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


def make_deliveries(rng):
    deliveries = []
    for locale, (middle, count, hardness) in LOCALES.items():
        for _ in range(count):
            point = moved(*middle, 70_000 * math.sqrt(rng.random()), rng.uniform(0, math.tau))
            deliveries.append({"locale": locale, "point": point, "hardness": hardness})
    rng.shuffle(deliveries)
    for number, delivery in enumerate(deliveries, 1):
        delivery["id"] = f"D{number:04}"
        delivery["address"] = f"{number} Sample Road"
        delivery["rank"] = rng.random()
    return deliveries


def pin(delivery, vendor, rng):
    median, wrong_towns, skipped = VENDORS[vendor]
    if delivery["rank"] > 1 - skipped:
        return "", ""
    metres = median * delivery["hardness"] * 2 ** (2 * delivery["rank"] - 1)
    metres *= rng.lognormvariate(0, 0.4)
    if rng.random() < wrong_towns:
        metres = rng.uniform(2_000, 20_000)
    return moved(*delivery["point"], metres, rng.uniform(0, math.tau))


def write_table(path, header, lines):
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *lines])


def write_vendors(out):
    rng = random.Random(11)
    deliveries = make_deliveries(rng)
    for vendor in VENDORS:
        query = ["id", "address", "locale"] if vendor == "a" else ["id"]
        lines = []
        for delivery in deliveries:
            cells = [delivery[name] for name in query]
            lines.append([*cells, *pin(delivery, vendor, rng)])
        write_table(out / f"vendor-{vendor}.csv", [*query, "result_lat", "result_lon"], lines)

    for delivery in rng.sample(deliveries, N_MISLABELLED):
        delivery["point"] = moved(*delivery["point"], 1500, rng.uniform(0, math.tau))
    lines = [[delivery["id"], *delivery["point"]] for delivery in deliveries]
    write_table(out / "survey.csv", ["id", "true_lat", "true_lon"], lines)


def in_county(east, north):
    """A point of the lattice, bent so that no border is straight."""
    bent_east = (
        east + 2.2 * math.sin(north / 5 + east / 13) + 0.5 * math.sin(north / 1.1 + east / 3)
    )
    bent_north = north + 2.2 * math.sin(east / 6 - north / 11) + 0.5 * math.sin(east / 1.2)
    metres = STEP_M * math.hypot(bent_east, bent_north)
    return moved(*COUNTY_CORNER, metres, math.atan2(bent_east, bent_north))


def divided(box, n_parts, rng, unevenness):
    """Boxes that fill the box. Each cut gives both sides as many parts, but not as much ground."""
    west, south, east, north = box
    width, height = east - west, north - south
    if n_parts == 1 or max(width, height) < 6:
        return [box]
    share = 0.5 + rng.choice([-1, 1]) * rng.uniform(unevenness / 2, unevenness)
    if width > height:
        cut = west + round(width * share)
        sides = [(west, south, cut, north), (cut, south, east, north)]
    else:
        cut = south + round(height * share)
        sides = [(west, south, east, cut), (west, cut, east, north)]
    return [part for side in sides for part in divided(side, n_parts // 2, rng, unevenness)]


def ring_of(box):
    west, south, east, north = box
    steps = [(x, south) for x in range(west, east)]
    steps += [(east, y) for y in range(south, north)]
    steps += [(x, north) for x in range(east, west, -1)]
    steps += [(west, y) for y in range(north, south - 1, -1)]
    points = [in_county(*step) for step in steps]
    return [[round(lon, 4), round(lat, 4)] for lat, lon in points]


def write_polygons(path, boxes):
    lines = []
    for name, box in boxes.items():
        geometry = {"type": "Polygon", "coordinates": [ring_of(box)]}
        feature = {"type": "Feature", "properties": {"name": name}, "geometry": geometry}
        lines.append(json.dumps(feature, separators=(",", ":")))
    features = ",\n".join(lines)
    path.write_text(f'{{"type":"FeatureCollection","features":[\n{features}\n]}}\n')


def spot_in(box, rng):
    west, south, east, north = box
    return in_county(rng.uniform(west, east), rng.uniform(south, north))


def write_boundaries(out):
    rng = random.Random(13)
    boxes = divided(COUNTY, 64, rng, unevenness=0.27)
    towns = {f"Parish {number}": box for number, box in enumerate(boxes, 1)}
    write_polygons(out / "towns.geojson", towns)
    lines = []
    for number in range(1, 1201):
        name = rng.choice(list(towns))
        west, south, east, north = towns[name]
        middle = in_county((west + east) / 2, (south + north) / 2)
        is_misplaced = rng.random() < 0.02
        door = spot_in(COUNTY if is_misplaced else towns[name], rng)
        lines.append([f"H{number:04}", name, *middle, *door])
    header = ["id", "place", "resolved_lat", "resolved_lon", "true_lat", "true_lon"]
    write_table(out / "doorsteps.csv", header, lines)


def write_zones(out):
    rng = random.Random(17)
    boxes = divided(COUNTY, 8, rng, unevenness=0.15)
    zones = {f"Depot {letter}": box for letter, box in zip("ABCDEFGH", boxes, strict=True)}
    write_polygons(out / "depots.geojson", zones)
    lines = []
    for number in range(1, 1201):
        door = spot_in(COUNTY, rng)
        is_gross = rng.random() < 0.02
        metres = rng.uniform(3_000, 12_000) if is_gross else rng.lognormvariate(6, 0.6)
        answer = moved(*door, metres, rng.uniform(0, math.tau))
        lines.append([f"C{number:04}", *answer, *door])
    header = ["id", "resolved_lat", "resolved_lon", "true_lat", "true_lon"]
    write_table(out / "callouts.csv", header, lines)


def write(out):
    write_vendors(out)
    write_boundaries(out)
    write_zones(out)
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
