"""Regions have their true shapes."""

import pandas as pd
from browsing import expect, is_tinted, mapped, pixel_of
from samples import GLOBE, sample, with_errors

import geoconf
from geoconf.regions.region import Region
from geoconf.writing.web import rendering


def one_circle(lat, lon, metres):
    mapped(
        with_errors(
            sample(60, locales=["FR"], abstain=0).assign(resolved_lat=lat, resolved_lon=lon), metres
        )
    )


def test_fijis_circle_is_in_one_piece(visit):
    one_circle(-16.8, 179.99, 8000)
    page = visit("out/map.html")
    assert is_tinted(page, -16.83, 179.96)
    assert is_tinted(page, -16.83, 180.03)
    assert not is_tinted(page, -16.87, 180.06)


def test_a_vast_circle_has_its_true_shape(visit):
    one_circle(70.0, -30.0, 3e6)
    page = visit("out/map.html", "#view=3/55/-30&circle=0")
    for bearing in (185, 205):
        lon, lat, _ = GLOBE.fwd(-30, 70, bearing, 0.93 * 3e6)
        assert is_tinted(page, lat, lon)
        lon, lat, _ = GLOBE.fwd(-30, 70, bearing, 1.07 * 3e6)
        assert not is_tinted(page, lat, lon)


def test_a_union_is_drawn_and_opens_round_every_candidate(visit):
    first = sample(60, locales=["FR"], abstain=0).assign(
        resolved_lat=47.0, resolved_lon=2.0, rank=1
    )
    first = with_errors(first, 8000)
    second = first.assign(resolved_lon=2.5, rank=2)
    rows = geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})
    mapped(rows, {"candidates": 2})
    page = visit("out/map.html", "#view=10.5/47/2.25")
    assert is_tinted(page, 46.96, 2.5)
    assert not is_tinted(page, 46.96, 2.25)
    page.mouse.click(*pixel_of(page, 46.96, 2.5))
    expect(page.locator("#card")).to_contain_text("Candidates2: it could be any of them")


def test_every_kind_of_region_has_a_module_in_the_page():
    modules = (rendering.FOLDER / "map/js/regions").glob("*.js")
    assert {module.stem for module in modules} == {kind.kind for kind in Region.__subclasses__()}
