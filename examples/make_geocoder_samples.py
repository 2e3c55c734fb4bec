"""Make one synthetic sample in the shape of each recognised geocoder's output, and their true points.

All hold the same 42 queries. Query n lands 10 × n metres north of its true point; the last two fail.

usage: python examples/make_geocoder_samples.py [OUT_DIR]
"""

import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pyproj


@dataclass
class Query:
    id: int

    def __post_init__(self):
        self.text = f"{self.id} Sample Street"
        self.true_lat, self.true_lon = round(47 + self.id / 100, 2), round(2 + self.id % 7 / 50, 2)
        self.lat, self.lon = round(self.true_lat + 10 * self.id / 111_195.08, 8), self.true_lon
        self.placed, self.last, self.exact = self.id <= 40, self.id == 42, self.id <= 20


def feature(x, y, **properties):
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [x, y]},
        "properties": properties,
    }


def collection(features, **more):
    return {"type": "FeatureCollection", **more, "features": features}


def census(q):
    if not q.placed:
        return [q.id, q.text, "Tie" if q.last else "No_Match"]
    return [
        q.id,
        q.text,
        "Match",
        "Exact" if q.exact else "Non_Exact",
        q.text.upper(),
        f"{q.lon},{q.lat}",
        9000 + q.id,
        "L",
    ]


def ban(q):
    # A failed row keeps the coordinates of the upload.
    found = [q.lon, q.lat, 0.9, "housenumber" if q.exact else "street", "ok"]
    failed = [q.true_lon, q.true_lat, "", "", "error" if q.last else "not-found"]
    names = [
        "id",
        "adresse",
        "longitude",
        "latitude",
        "result_score",
        "result_type",
        "result_status",
    ]
    return dict(zip(names, [q.id, q.text, *(found if q.placed else failed)], strict=True))


def geocodio(q):
    found = [q.lat, q.lon, 1, "rooftop" if q.exact else "street_center", "Sampleton", "US"]
    names = [
        "id",
        "address",
        "city",
        "Latitude",
        "Longitude",
        "Accuracy Score",
        "Accuracy Type",
        "City",
        "Country",
    ]
    return dict(
        zip(
            names,
            [q.id, q.text, "sampleton", *(found if q.placed else [0, 0, 0, "", "", ""])],
            strict=True,
        )
    )


def arcgis_fields(q):
    status = "U" if not q.placed else "T" if q.id == 5 else "M"
    kind = ("PointAddress" if q.exact else "StreetName") * q.placed
    return {"ResultID": q.id, "Status": status, "Score": 98 * q.placed, "Addr_type": kind, "Country": "FRA" * q.placed,
            "X": q.lon * q.placed, "Y": q.lat * q.placed}  # fmt: skip


def arcgis(q):
    x, y = MERCATOR(q.lon, q.lat) if q.placed else ("NaN", "NaN")
    return {
        "address": q.text,
        "location": {"x": x, "y": y},
        "score": 98 * q.placed,
        "attributes": arcgis_fields(q),
    }


def nominatim(q):
    result = {
        "place_id": 500 + q.id,
        "osm_type": "way",
        "lat": str(q.lat),
        "lon": str(q.lon),
        "display_name": q.text,
        "place_rank": 30 if q.exact else 26,
        "addresstype": "building" if q.exact else "road",
        "importance": 0.4,
    }
    return {"id": q.id, "response": [result] * q.placed}


def pelias(q):
    about = {
        "gid": f"sample:{q.id}",
        "layer": "address" if q.exact else "street",
        "confidence": 0.9,
    }
    results = [feature(q.lon, q.lat, **about), feature(q.lon + 1, q.lat, **about)] * q.placed
    return {"id": q.id, "response": collection(results, geocoding={"query": {"text": q.text}})}


def photon(q):
    result = feature(
        q.lon,
        q.lat,
        osm_id=q.id,
        osm_key="place",
        type="house" if q.exact else "street",
        country="X",
    )
    return {"id": q.id, **collection([result] * q.placed)}


def google(q):
    geometry = {
        "location": {"lat": q.lat, "lng": q.lon},
        "location_type": "ROOFTOP" if q.exact else "APPROXIMATE",
    }
    status = "OK" if q.placed else "OVER_QUERY_LIMIT" if q.last else "ZERO_RESULTS"
    return {
        "id": q.id,
        "results": [{"formatted_address": q.text, "geometry": geometry}] * q.placed,
        "status": status,
    }


def opencage(q):
    result = {
        "geometry": {"lat": q.lat, "lng": q.lon},
        "confidence": 9,
        "components": {"_type": "building" if q.exact else "road"},
    }
    return {
        "id": q.id,
        "response": {"results": [result] * q.placed, "status": {"code": 402 if q.last else 200}},
    }


def reply(q, answer, error):
    """A line as a script would keep it. The last query meets an error."""
    return {"id": q.id, "response": error if q.last else answer}


def listed(q, result):
    return [result] if q.placed else []


def here(q):
    result = {
        "id": f"here:{q.id}",
        "resultType": "houseNumber" if q.exact else "street",
        "address": {"countryCode": "FRA", "city": "Sampleton"},
        "position": {"lat": q.lat, "lng": q.lon},
        "access": [{"lat": q.true_lat, "lng": q.true_lon}],
        "scoring": {"queryScore": 0.9},
    }
    return reply(q, {"items": listed(q, result)}, {"status": 429, "title": "Too Many Requests"})


def tomtom(q):
    result = {
        "type": "Point Address" if q.exact else "Street",
        "id": f"sample-{q.id}",
        "score": 11.5,
        "matchConfidence": {"score": 0.9},
        "position": {"lat": q.lat, "lon": q.lon},
        "entryPoints": [{"type": "main", "position": {"lat": q.true_lat, "lon": q.true_lon}}],
    }
    answer = {"summary": {"query": q.text}, "results": listed(q, result)}
    return reply(q, answer, "<h1>Developer Over Qps</h1>")


def bing(q):
    result = {
        "point": {"type": "Point", "coordinates": [q.lat, q.lon]},
        "entityType": "Address" if q.exact else "RoadBlock",
        "confidence": "High",
    }
    answer = {"resourceSets": [{"resources": listed(q, result)}], "statusCode": 200}
    return reply(q, answer, {"resourceSets": [], "statusCode": 401})


def azure(q):
    kind = "Address" if q.exact else "RoadBlock"
    result = feature(q.lon, q.lat, type=kind, confidence="High", matchCodes=["Good"])
    return reply(q, collection(listed(q, result)), {"error": {"code": "401 Unauthorized"}})


def mapbox_v5(q):
    result = feature(q.lon, q.lat) | {
        "id": f"address.{q.id}",
        "place_type": ["address" if q.exact else "place"],
        "relevance": 0.9,
        "center": [q.lon, q.lat],
    }
    answer = collection(listed(q, result), query=q.text.split())
    return reply(q, answer, {"message": "Too Many Requests"})


def mapbox_v6(q):
    result = feature(
        q.lon,
        q.lat,
        mapbox_id=f"sample-{q.id}",
        feature_type="address" if q.exact else "street",
        coordinates={"longitude": q.lon, "latitude": q.lat},
        match_code={"confidence": "high"},
    )
    return reply(q, collection(listed(q, result)), {"message": "Not Authorized"})


def geoapify(q):
    result = {
        "country_code": "fr",
        "lon": q.lon,
        "lat": q.lat,
        "result_type": "building" if q.exact else "street",
        "rank": {"confidence": 0.9},
        "place_id": f"sample-{q.id}",
    }
    error = {"statusCode": 401, "error": "Unauthorized"}
    return reply(q, {"results": listed(q, result)}, error)


def amazon(q):
    result = {
        "PlaceType": "PointAddress" if q.exact else "Street",
        "Position": [q.lon, q.lat],
        "AccessPoints": [{"Position": [q.true_lon, q.true_lat]}],
        "MatchScores": {"Overall": 0.9},
    }
    return reply(q, {"ResultItems": listed(q, result)}, {"Message": "Rate exceeded"})


def google_v4(q):
    result = {
        "location": {"latitude": q.lat, "longitude": q.lon},
        "granularity": "ROOFTOP" if q.exact else "APPROXIMATE",
    }
    answer = {"results": [result]} if q.placed else {}
    return reply(q, answer, {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}})


def geocodio_json(q):
    result = {
        "location": {"lat": q.lat, "lng": q.lon},
        "accuracy": 0.9,
        "accuracy_type": "rooftop" if q.exact else "street_center",
    }
    return reply(q, {"results": listed(q, result)}, {"error": "Daily limit reached"})


def census_json(q):
    result = {"matchedAddress": q.text.upper(), "coordinates": {"x": q.lon, "y": q.lat}}
    answer = {"result": {"addressMatches": listed(q, result)}}
    return reply(q, answer, {"errors": ["Address cannot be empty"], "status": "400"})


def geocodejson(q):
    about = {"place_id": q.id, "type": "house" if q.exact else "street", "country": "France"}
    answer = collection(listed(q, feature(q.lon, q.lat, geocoding=about)))
    return reply(q, answer, {"error": {"code": 503, "message": "Busy"}})


def ban_geojson(q):
    kind = "housenumber" if q.exact else "street"
    result = feature(q.lon, q.lat, label=q.text, score=0.9, type=kind, citycode="00000")
    answer = collection(listed(q, result), query=q.text)
    return reply(q, answer, {"code": 400, "message": "Failed parsing query"})


def geopandas(q):
    empty = {"geometry": {"type": "Point", "coordinates": []}}
    return feature(q.lon, q.lat, id=q.id, address=q.text) | ({} if q.placed else empty)


def qgis(q):
    # A failed row keeps the geometry of the input.
    found = {
        "place_id": str(q.id),
        "osm_type": "way",
        "class": "building" if q.exact else "highway",
        "type": "yes",
    }
    where = MERCATOR(q.lon, q.lat) if q.placed else MERCATOR(q.true_lon, q.true_lat)
    return feature(*where, id=q.id, address=q.text, **(found if q.placed else dict.fromkeys(found)))


def tidygeocoder(q):
    return {
        "id": q.id,
        "address": q.text,
        "lat": q.lat if q.placed else "NA",
        "long": q.lon if q.placed else "NA",
    }


def tidygeocoder_census(q):
    if not q.placed:
        status = "Tie" if q.last else "No_Match"
        return tidygeocoder(q) | {"match_indicator": status, "match_type": "NA"}
    tier = "Exact" if q.exact else "Non_Exact"
    return tidygeocoder(q) | {"match_indicator": "Match", "match_type": tier}


def tidygeocoder_geoapify(q):
    tier = "building" if q.exact else "street"
    found = {"geoapify_country": "France", "country_code": "fr", "result_type": tier}
    return tidygeocoder(q) | (found if q.placed else dict.fromkeys(found, "NA"))


SERVICES = (
    nominatim, geocodejson, pelias, photon, google, google_v4, opencage, here, tomtom, azure,
    mapbox_v5, mapbox_v6, geoapify, amazon, geocodio_json, census_json, ban_geojson, bing,
)  # fmt: skip
MERCATOR = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform


def write(out):
    queries = [Query(number) for number in range(1, 43)]

    def table(name, make, **dialect):
        rows = list(map(make, queries))
        with (out / name).open("w", newline="", encoding="utf-8") as file:
            lines = (
                [list(rows[0]), *(row.values() for row in rows)]
                if isinstance(rows[0], dict)
                else rows
            )
            csv.writer(file, lineterminator="\n", **dialect).writerows(lines)

    table("truth.csv", lambda q: {"id": q.id, "lat": q.true_lat, "lon": q.true_lon})
    table("census.csv", census, quoting=csv.QUOTE_ALL)
    table("ban.csv", ban, delimiter=";")
    table("geocodio.csv", geocodio)
    table("arcgis.csv", arcgis_fields)
    table("tidygeocoder.csv", tidygeocoder)
    table("tidygeocoder-census.csv", tidygeocoder_census)
    table("tidygeocoder-geoapify.csv", tidygeocoder_geoapify)
    for make in SERVICES:
        (out / f"{make.__name__.replace('_', '-')}.jsonl").write_text(
            "".join(json.dumps(make(q)) + "\n" for q in queries)
        )
    documents = {
        "arcgis.json": {
            "spatialReference": {"wkid": 102100, "latestWkid": 3857},
            "locations": list(map(arcgis, queries)),
        },
        "geopandas.geojson": collection(list(map(geopandas, queries))),
        "qgis.geojson": collection(
            list(map(qgis, queries)), crs={"type": "name", "properties": {"name": "EPSG:3857"}}
        ),
    }
    for name, document in documents.items():
        (out / name).write_text(json.dumps(document) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "geocoders")
