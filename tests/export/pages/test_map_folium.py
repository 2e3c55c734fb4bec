"""The page as a Folium map, saved or in a notebook."""

from pathlib import Path

import folium
from browsing import expect, mapped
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
