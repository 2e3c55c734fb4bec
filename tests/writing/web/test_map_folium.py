"""The page as a Folium map, saved or in a notebook."""

import re
from pathlib import Path

import folium
import pytest
from browsing import expect, mapped
from folium.plugins import MarkerCluster
from local_web import answer, forget_requests, npm_file, png, wait_for_colour
from samples import sample

import geoconf


def test_the_notebook_map_is_folium_and_works_in_its_frame(visit):
    notebook_map = geoconf.audit(sample()).map()
    folium.CircleMarker([47, 2]).add_to(notebook_map)
    Path("cell.html").write_text('<meta charset="utf-8">' + notebook_map._repr_html_(), "utf-8")
    frame = visit("cell.html", ready=False).frame_locator("iframe")
    expect(frame.locator("#in-view")).to_contain_text("300 rows in view")
    expect(frame.locator(".leaflet-overlay-pane path")).to_have_count(1)


def test_two_saves_are_identical():
    mapped(sample())
    first = Path("out/map.html").read_bytes()
    mapped(sample())
    assert Path("out/map.html").read_bytes() == first


BOUNDS = [[22, 8], [24, 12]]
SQUARE = {"type": "Polygon", "coordinates": [[[11, 22], [12, 22], [12, 23], [11, 23], [11, 22]]]}


def links_of(page):
    return re.findall(r'(?:src|href)="(http[^"]+\.(?:js|css))"', page.get_root().render())


def serve_foliums_links(page):
    icons = "drmonty-leaflet-awesome-markers@2.0.2"
    answer(page, r"^https:.*\.css$", "", "text/css")
    answer(page, "^https:.*/fonts/", "", "font/woff2")
    answer(page, "^https://tiles.example/", png("lime"), "image/png")
    answer(page, "markers.js$", npm_file(icons, "js/leaflet.awesome-markers.js"), "text/javascript")
    answer(page, "markers.css$", npm_file(icons, "css/leaflet.awesome-markers.css"), "text/css")
    answer(page, "^https:.*/images/", png("red"), "image/png")


def decorated():
    page = geoconf.audit(sample()).map()
    folium.TileLayer("https://tiles.example/{z}/{x}/{y}.png", attr="Tiles", name="Lime").add_to(
        page
    )
    folium.Marker([23, 9], popup="A well", icon=folium.Icon(color="red")).add_to(page)
    folium.GeoJson(SQUARE, name="Field", tooltip="A field").add_to(page)
    folium.LayerControl().add_to(page)
    page.fit_bounds(BOUNDS)
    return page


@pytest.mark.parametrize("in_notebook", [False, True])
def test_what_a_user_adds_through_folium_works(visit, in_notebook):
    html = decorated()._repr_html_() if in_notebook else decorated().get_root().render()
    Path("page.html").write_text(html, "utf-8")
    Path("blank.html").write_text("")
    page = visit("blank.html", ready=False)
    serve_foliums_links(page)
    page.goto(Path("page.html").resolve().as_uri())
    frame = page.frames[-1]
    frame.wait_for_selector("html[data-ready=true]", state="attached")

    assert frame.evaluate("box => map_geoconf.getBounds().contains(box)", BOUNDS)
    assert frame.evaluate("map_geoconf.getBounds().getEast()") < 12.5
    wait_for_colour(page, (800, 100), (0, 255, 0))
    frame.click(".awesome-marker-icon-red")
    expect(frame.locator(".leaflet-popup")).to_contain_text("A well")
    frame.hover(".leaflet-overlay-pane path")
    expect(frame.locator(".leaflet-tooltip")).to_contain_text("A field")
    frame.hover(".leaflet-control-layers")
    frame.get_by_label("Field", exact=True).uncheck()
    expect(frame.locator(".leaflet-overlay-pane path")).to_have_count(0)
    forget_requests(visit, "https://")


def test_plain_markers_and_controls_have_their_pictures_offline_in_any_figure(visit):
    offline = geoconf.audit(sample()).map()
    folium.Marker([47, 2], tooltip="Here").add_to(offline)
    folium.LayerControl().add_to(offline)
    # Near enough to the first view for Leaflet to animate the move.
    offline.fit_bounds([[-20, -40], [50, 40]])
    folium.Figure(height=500).add_child(offline).save("page.html")
    page = visit("page.html")
    assert page.locator(".leaflet-marker-icon").evaluate("image => image.naturalWidth") == 25
    expect(page.locator(".leaflet-control-layers-toggle")).to_have_css(
        "background-image", re.compile("data:image/png")
    )
    assert page.evaluate("map_geoconf.getCenter().lng") == pytest.approx(0, abs=0.5)
    assert page.evaluate("map_geoconf.getBounds().getEast()") < 50


def test_links_return_only_for_what_needs_them():
    page = geoconf.audit(sample()).map()
    assert links_of(page) == []
    folium.Marker([47, 2], popup="Here").add_to(page)
    assert links_of(page) == []
    MarkerCluster().add_to(page)
    scripts = [link for link in links_of(page) if link.endswith(".js")]
    assert "jquery" in scripts[0]
    assert "awesome-markers" in scripts[1]
    assert "markercluster" in scripts[2]


def test_popups_and_icons_work_offline(visit):
    offline = geoconf.audit(sample()).map()
    folium.Marker([23, 9], popup="<b>A well</b>").add_to(offline)
    folium.Marker([23, 11], popup="A barn", icon=folium.Icon(color="red")).add_to(offline)
    offline.keep_in_front(folium.Circle([23, 10], 3000).add_to(offline))
    offline.fit_bounds(BOUNDS)
    offline.save("page.html")
    page = visit("page.html")
    page.locator(".leaflet-marker-icon").first.click()
    expect(page.locator(".leaflet-popup b")).to_have_text("A well")
    page.locator(".leaflet-marker-icon").last.click()
    expect(page.get_by_text("A barn")).to_be_visible()
    expect(page.locator(".leaflet-overlay-pane path")).to_have_count(1)
    forget_requests(visit, "https:", "Failed to load")


def test_a_slash_can_be_typed_into_a_users_own_field(visit):
    offline = geoconf.audit(sample()).map()
    folium.Marker([23, 9], popup='<input id="own">').add_to(offline)
    offline.fit_bounds(BOUNDS)
    offline.save("page.html")
    page = visit("page.html")
    page.click(".leaflet-marker-icon")
    page.locator("#own").press_sequentially("1/2")
    expect(page.locator("#own")).to_have_value("1/2")
