"""Cut regions are drawn, picked and measured as the layers have them."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from browsing import expect, is_tinted, mapped, pixel_of, unpacked
from samples import EXAMPLES

import geoconf
from geoconf.writing.web.map.outlines import Outlines

DOORSTEPS = EXAMPLES / "synthetic" / "doorsteps.csv"
TOWNS = EXAMPLES / "synthetic" / "towns.geojson"
# Asks the page's own modules, about the centre nearest to a pin.
ASK = """async ([pin, spots]) => {
  const { loadData } = await import("geoconf/map/js/data.js");
  window.loaded ??= await loadData();
  const isAtPin = (lat, at) => Math.hypot(lat - pin[0], loaded.centerLon[at] - pin[1]) < 1e-6;
  const center = loaded.centerLat.findIndex(isAtPin);
  const holds = spots.map(([lon, lat]) => loaded.region.holds(center, 0, [lat, lon]));
  return { holds, facts: Object.fromEntries(loaded.region.facts(center, 0)) };
}"""
COUNT_POLYGONS = """async () => {
  const { loadData } = await import("geoconf/map/js/data.js");
  return (await loadData()).region.polygons.size;
}"""


def strip_town(lon):
    """600 rows in a town 0.4° long and 0.04° wide, with a lake in it."""
    rng = np.random.default_rng(0)
    true_lon = (lon + rng.uniform(-0.1, 0.1, 600) + 180) % 360 - 180
    rows = pd.DataFrame({"true_lat": 47 + rng.uniform(0, 0.01, 600), "true_lon": true_lon})
    town = shapely.box(lon - 0.2, 46.97, lon + 0.2, 47.01)
    lake = shapely.box(lon + 0.05, 46.975, lon + 0.075, 46.995)
    layer = gpd.GeoDataFrame({"name": ["Strip"]}, geometry=[town - lake], crs=4326)
    return rows.assign(resolved_lat=47.0, resolved_lon=lon), layer


@pytest.mark.parametrize("lon", [2.0, 179.98])
def test_a_cut_region_is_tinted_and_opens_only_within_its_shape(visit, lon):
    rows, layer = strip_town(lon)
    mapped(rows, {"boundaries": layer})
    page = visit("out/map.html", f"#view=11.5/47/{lon}")
    assert is_tinted(page, 46.98, lon - 0.06)
    assert not is_tinted(page, 46.985, lon + 0.062)
    assert not is_tinted(page, 47.04, lon + 0.02)
    assert not is_tinted(page, 46.98, lon + 0.15)
    page.mouse.click(*pixel_of(page, 47.04, lon + 0.02))
    expect(page.locator("#card")).to_be_hidden()
    page.mouse.click(*pixel_of(page, 46.98, lon + 0.03))
    expect(page.locator("#card")).to_contain_text("Cut to the pin's boundary")


@pytest.mark.parametrize("earth", ["sphere", "wgs84"])
def test_the_page_agrees_with_the_layer_on_every_region(visit, earth):
    result = mapped(geoconf.read(DOORSTEPS), {"boundaries": TOWNS, "earth": earth})
    page = visit("out/map.html")
    rng = np.random.default_rng(0)
    for region in result.circles.query("level_no == 1").itertuples():
        west, south, east, north = region.geometry.buffer(0.003).bounds
        spots = rng.uniform((west, south), (east, north), (60, 2))
        spots = spots[shapely.distance(region.geometry.boundary, shapely.points(spots)) > 3e-4]
        answer = page.evaluate(ASK, [[region.resolved_lat, region.resolved_lon], spots.tolist()])
        assert answer["holds"] == shapely.contains_xy(region.geometry, spots).tolist()
        area = float(re.search(r"[\d.]+", answer["facts"]["Area"])[0])
        assert area == pytest.approx(region.area_km2, rel=0.005)
        assert answer["facts"]["90% radius"] == geoconf.units.distance_text(region.radius_m)


def test_only_polygons_in_use_reach_the_page_and_none_an_anonymous_one(visit):
    rows, layer = strip_town(2.0)
    far = layer.set_geometry([shapely.box(10, 10, 11, 11)])
    result = mapped(rows, {"boundaries": pd.concat([layer, far])})
    assert visit("out/map.html").evaluate(COUNT_POLYGONS) == 1
    result.export("anonymous", formats="html", map_anonymous=True)
    assert b'"boundaryRings"' in unpacked("out/map.html")
    assert b'"boundaryRings"' not in unpacked("anonymous/map.html")


def test_each_candidate_is_cut_to_its_own_polygon(visit):
    (first, west), (_, east) = strip_town(2.0), strip_town(2.5)
    first = first.assign(id=first.index, rank=1)
    second = first.assign(resolved_lon=2.5, rank=2)
    rows = geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})
    mapped(rows, {"boundaries": pd.concat([west, east]), "candidates": 2})
    page = visit("out/map.html", "#view=11.5/47/2.5")
    assert is_tinted(page, 46.98, 2.44)
    assert not is_tinted(page, 47.04, 2.52)
    page.mouse.click(*pixel_of(page, 46.98, 2.44))
    expect(page.locator("#card")).to_contain_text("Cut to each candidate's boundary")


def test_a_simplified_region_has_the_layers_area_and_explains_its_misses(visit, monkeypatch):
    rows, layer = strip_town(2.0)
    rows.loc[0, ["true_lat", "true_lon"]] = 46.985, 2.062
    rows.loc[1, ["true_lat", "true_lon"]] = 47.03, 2.0
    # The coarsest outline that there could be: the lake is gone.
    exact = Outlines.of
    coarse = shapely.orient_polygons(layer.envelope.to_numpy())
    monkeypatch.setattr(Outlines, "of", lambda shapes: exact(coarse))
    result = mapped(rows, {"boundaries": layer})
    card = visit("out/map.html", "#row=1").locator("#card")
    expect(card).to_contain_text(f"Area{result.circles.area_km2.min():.3g} km²")
    expect(card).to_contain_text("It looks inside only because")
    card = visit("out/map.html", "#row=2").locator("#card")
    expect(card).to_contain_text("within the radius, but beyond the boundary")
    expect(card).not_to_contain_text("It looks inside")
