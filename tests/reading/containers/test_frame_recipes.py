import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import geopandas as gpd
import pandas as pd
import pytest
from geopy import Location
from samples import ROOT

import geoconf

GEOPY, DUCKDB = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/frames.md").read_text("utf-8"))
N = 60


def addresses():
    """Synthetic doors, 111 m north of their pins. The geocoder misses every tenth."""
    return pd.DataFrame(
        {
            "address": [f"{i} High Street" for i in range(N)],
            "true_lat": 47.001,
            "true_lon": [8 + i / 100 for i in range(N)],
        }
    )


def reply(i):
    point = {"lat": "47.0", "lon": str(8 + i / 100)}
    return {"place_id": i, "osm_type": "way", "display_name": "High Street", **point}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        i = int(parse_qs(urlsplit(self.path).query)["q"][0].split()[0])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([reply(i)] if i % 10 else []).encode())


def check(result, n_abstained=N // 10):
    assert result.radii["radius_m"][0] == pytest.approx(111.2, abs=0.1)
    assert result.radii["n_abstained"][0] == n_abstained


def test_the_geopy_recipe():
    addresses().to_csv("addresses.csv", index=False)
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = f'domain="127.0.0.1:{server.server_port}", scheme="http", proxies={{}}, '
        code = GEOPY.replace("Nominatim(", f"Nominatim({local}").replace("seconds=1", "seconds=0")
        assert local in code
        names = {}
        try:
            exec(code, names)
        finally:
            server.shutdown()
    check(names["result"])


@pytest.mark.parametrize(
    "cell",
    [
        reply,
        lambda i: Location("High Street", (47, 8 + i / 100), {"unknown": "geocoder"}),
        lambda i: [Location("High Street", (47, 8 + k / 100), reply(k)) for k in (i, i + 1)],
    ],
)
def test_other_cells(cell):
    cells = [cell(i) if i % 10 else None for i in range(N)]
    cells[1] = TimeoutError("timed out")
    result = geoconf.audit(addresses().assign(answer=pd.Series(cells, dtype=object)))
    check(result)
    assert len(result.invalid) == 1


def test_the_duckdb_recipe():
    frame = addresses()
    frame.assign(lat=47.0, lon=frame["true_lon"]).to_csv("geocoded.csv", index=False)
    names = {}
    exec(DUCKDB, names)
    check(names["result"], 0)


def test_crs_supplies_a_missing_datum():
    frame = addresses().assign(true_lon=lambda rows: rows["true_lon"] - 10, true_lat=52.001)
    pins = gpd.points_from_xy(frame["true_lon"], [52] * N, crs=4326).to_crs(27700)
    bare = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy"
    frame = gpd.GeoDataFrame(frame, geometry=pins).set_crs(bare, allow_override=True)
    with pytest.raises(geoconf.GeoconfError, match="no shift"):
        geoconf.read(frame)
    check(geoconf.audit(geoconf.read(frame, crs="EPSG:27700")), 0)
