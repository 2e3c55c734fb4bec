"""scorecard.html, in Chromium."""

import re

import numpy as np
import pytest
from contests import contest

import geoconf


def exported(names, n_locales=1, **options):
    rng = np.random.default_rng(0)
    errors = {name: rng.lognormal(3 + at / 4, 1, 300) for at, name in enumerate(names)}
    rows = contest(
        errors,
        locale=[f"L{row % n_locales}" for row in range(300)],
        address=[f"{row} Secret Street" for row in range(300)],
    )
    return geoconf.scorecard(rows, **options).export("out", formats="html") / "scorecard.html"


@pytest.mark.parametrize(
    ("n_geocoders", "options"),
    [
        (2, {}),
        (6, {"n_locales": 9, "releases": True}),
        (14, {"n_locales": 9, "within": "1,2,5,10,20,50,100,1km"}),
    ],
)
def test_it_prints_on_one_sheet_without_javascript(visit, n_geocoders, options):
    names = [f"Geocoder {at} of a vendor with a long name" for at in range(n_geocoders)]
    page = visit(exported(names, **options), ready=False, java_script_enabled=False)
    assert page.locator("tbody tr").count() == n_geocoders
    assert page.locator("h2", has_text="Trend").count() == ("releases" in options)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
    # A4, less its margins.
    page.set_viewport_size({"width": 718, "height": 1046})
    page.emulate_media(media="print")
    table, sheet = (page.locator(part).bounding_box() for part in ("table", "main"))
    assert table["width"] <= sheet["width"] + 1


def test_names_stay_text_and_no_row_is_shown(visit):
    name = "<img src=x onerror=alert(1)>"
    path = exported([name, "other"])
    assert name in visit(path, ready=False).inner_text("h1")
    assert not re.search(r"Secret|\d\.\d{3}|<script", path.read_text("utf-8"))


def test_a_curve_ends_at_the_share_that_is_answered(visit):
    errors = {"full": np.full(100, 30.0), "half": np.tile([30, np.nan], 50)}
    out = geoconf.scorecard(contest(errors)).export("out", formats="html")
    page = visit(out / "scorecard.html", ready=False)
    curves = page.locator("[role=img] .series").all()
    full, half = (curve.evaluate("line => line.getBBox().height") for curve in curves)
    assert half == pytest.approx(full / 2, abs=0.2)


@pytest.mark.parametrize("n_geocoders", [3, 8])
def test_on_a_phone_labels_keep_their_size_and_names_stay_whole(visit, n_geocoders):
    names = [f"A geocoder of a vendor with a long name, version {at}" for at in range(n_geocoders)]
    path = exported(names, releases=True)
    page = visit(path, ready=False, viewport={"width": 360, "height": 740})
    assert min(label.bounding_box()["height"] for label in page.locator("text:visible").all()) > 10
    is_cut = "name => name.scrollWidth > name.clientWidth"
    assert not any(name.evaluate(is_cut) for name in page.locator("html, .name, figcaption").all())
    assert f"2: {names[1]}" in page.inner_text("main")
