"""The street map, which loads only when asked for."""

import json
import re

import pytest
from browsing import LAND, expect, mapped, pixel_of
from local_web import ANY_ORIGIN, answer, forget_requests, npm_file, png, wait_for_colour
from samples import sample

import geoconf

TILES = "https://tiles.example/"
CDN = "https://cdn.jsdelivr.net/npm/"
OPENFREEMAP = "https://tiles.openfreemap.org/"
FAILED_REQUEST = "Failed to load resource"
LIME = (0, 255, 0)
# Far from the sample's rows.
SAHARA = (23, 10)
STYLE = {
    "version": 8,
    "sources": {"streets": {"type": "vector", "tiles": [OPENFREEMAP + "{z}/{x}/{y}.pbf"]}},
    "layers": [
        {"id": "ground", "type": "background", "paint": {"background-color": "lime"}},
        {"id": "roads", "type": "line", "source": "streets", "source-layer": "roads"},
    ],
}


def look_at_sahara(page, zoom):
    page.evaluate(
        "([at, zoom]) => { map_geoconf.setView(at, zoom, {animate: false}) }", [SAHARA, zoom]
    )


def expect_sahara(page, colour):
    wait_for_colour(page, pixel_of(page, *SAHARA), colour)


def test_the_users_tiles_load_on_a_click_and_give_way_to_land_past_their_last_zoom(visit):
    credit = "<b>Tiles</b> & {{7*7}} </script>"
    mapped(sample(), tiles=TILES + "{z}/{x}/{y}.png", tiles_credit=credit)
    page = visit("out/map.html")
    page.route(TILES + "**", lambda route: route.fulfill(status=404))
    answer(page, TILES + "[0-6]/", png("lime"), "image/png")
    message = page.locator("#streets-message")
    look_at_sahara(page, 6)
    assert visit.problems == []

    page.click("#streets")
    expect_sahara(page, LIME)
    expect(message).to_be_empty()
    expect(page.locator(".leaflet-control-attribution")).to_contain_text(credit)

    look_at_sahara(page, 7)
    expect(message).to_contain_text("plain land stands in")
    expect_sahara(page, LAND)

    look_at_sahara(page, 5)
    expect(message).to_be_empty()
    expect_sahara(page, LIME)

    page.click("#streets")
    expect_sahara(page, LAND)
    expect(page.locator(".leaflet-control-attribution")).not_to_contain_text(credit)
    forget_requests(visit, TILES, FAILED_REQUEST)


def serve_from_npm(route):
    """The very version that the page names, so that its digests are checked too."""
    package, path = re.fullmatch(r"(.+@[\d.]+)/(.+)", route.request.url.removeprefix(CDN)).groups()
    kind = "text/css" if path.endswith(".css") else "text/javascript"
    route.fulfill(body=npm_file(package, path), content_type=kind, headers=ANY_ORIGIN)


@pytest.fixture
def maplibre():
    """Fetched beforehand, so that a test skips outside the browser's callbacks."""
    npm_file("maplibre-gl@5.24.2", "package.json")
    npm_file("@maplibre/maplibre-gl-leaflet@0.1.4", "package.json")


def test_the_default_street_map_loads_fails_and_loads_again(visit, maplibre):
    mapped(sample())
    page = visit("out/map.html", viewport={"width": 900, "height": 400})
    message = page.locator("#streets-message")
    look_at_sahara(page, 5)
    page.click("#streets")
    expect(message).to_contain_text("servers cannot be reached")

    page.route(CDN + "**", serve_from_npm)
    answer(page, OPENFREEMAP + "styles/", json.dumps(STYLE), "application/json")
    answer(page, OPENFREEMAP + "[0-5]/", b"", "application/x-protobuf")
    page.click("#streets")
    expect(page.locator("#streets")).to_have_attribute("aria-pressed", "true", timeout=25_000)
    expect(message).to_be_empty()
    expect_sahara(page, LIME)
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("OpenStreetMap")

    look_at_sahara(page, 8)
    expect(message).to_contain_text("plain land is back", timeout=15_000)
    expect(page.locator("#streets")).to_have_attribute("aria-pressed", "false")
    expect_sahara(page, LAND)

    look_at_sahara(page, 5)
    page.click("#streets")
    expect(page.locator("#streets")).to_have_attribute("aria-pressed", "true", timeout=25_000)
    expect_sahara(page, LIME)
    forget_requests(visit, CDN, OPENFREEMAP, FAILED_REQUEST)


def test_a_browser_without_webgl_is_told_so_and_requests_nothing(visit):
    mapped(sample())
    page = visit("out/map.html")
    page.evaluate("() => { HTMLCanvasElement.prototype.getContext = () => null }")
    page.click("#streets")
    expect(page.locator("#streets-message")).to_contain_text("needs WebGL")


def test_a_placeholder_that_the_map_cannot_fill_is_refused():
    result = mapped(sample(), tiles=TILES + "{s}/{z}/{x}/{-y}{r}.png")
    with pytest.raises(geoconf.GeoconfError, match=r"\{apikey\}.*cannot fill"):
        result.export("other", formats="html", tiles=TILES + "{z}/{x}/{y}.png?key={apikey}")


@pytest.mark.parametrize(
    ("tiles", "words"),
    [(TILES + "{z}/{x}/{y}.png", "does not answer"), (None, "cannot be reached")],
)
def test_a_server_that_hangs_is_reported(visit, tiles, words):
    mapped(sample(), tiles=tiles)
    page = visit("out/map.html")
    held = []
    page.route(re.compile("^https://"), lambda route: held.append(route))
    page.clock.install()
    page.click("#streets")
    expect(page.locator("#streets-message")).to_have_text("Loading…")
    page.clock.fast_forward(30_000)
    expect(page.locator("#streets-message")).to_contain_text(words)
    forget_requests(visit, TILES, CDN)
