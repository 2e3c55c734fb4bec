"""The page on paper, on a phone and without JavaScript."""

import pytest
from browsing import expect, mapped, search
from samples import sample


def test_the_table_needs_no_javascript_and_prints(visit):
    result = mapped(sample())
    page = visit("out/map.html", ready=False, java_script_enabled=False)
    expect(page.locator("#radii tbody", has_text="FR")).to_contain_text(
        f"{result.radii.radius_m[0] / 1000:.3g} km"
    )
    assert page.locator("#radii .plot .radius").count() == 6
    page = visit("out/map.html")
    page.emulate_media(media="print")
    expect(page.locator("#radii table")).to_be_visible()
    expect(page.locator("#map_geoconf")).to_be_hidden()


def test_a_phone_shows_the_map_and_the_controls(visit):
    mapped(sample())
    page = visit("out/map.html", viewport={"width": 360, "height": 740}, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#map_geoconf").bounding_box()["height"] > 400
    search(page, "00001")
    expect(page.locator("#card")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1300, 360])
@pytest.mark.parametrize("method", [{}, {"bin": "population:2:quantile"}])
def test_the_radii_table_fits_its_panel(visit, method, width):
    mapped(sample(6000), method)
    page = visit("out/map.html", viewport={"width": width, "height": 800})
    assert page.locator("#radii").evaluate("radii => radii.scrollWidth - radii.clientWidth") == 0


@pytest.mark.parametrize(("width", "height"), [(390, 750), (411, 915)])
def test_an_upright_phone_opens_on_the_data(visit, width, height):
    mapped(sample(locales=["FR"]))
    page = visit("out/map.html", viewport={"width": width, "height": height}, is_mobile=True)
    assert page.evaluate("map_geoconf.getZoom()") > 4
