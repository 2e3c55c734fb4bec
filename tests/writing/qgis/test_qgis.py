"""The layers in real, headless QGIS."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from qgis_python import PYTHON, skip_without_qgis
from samples import ANSWER, ROOT, sample, with_errors
from two_opinions import two_opinions

import geoconf

PALETTE = json.loads((ROOT / "styles" / "palette.json").read_text())
BOX = [1.9, 46.93, 2.1, 47.07]
POINTS = {
    "covered": (2.0, 47.02),
    "missed": (2.07, 47.05),
    "abstained": (1.93, 46.95),
    "unbounded": (1.93, 47.05),
}


@pytest.fixture(scope="module")
def qgis():
    skip_without_qgis()

    def probe(sources, *views):
        command = [
            PYTHON,
            ROOT / "tests" / "qgis_probe.py",
            json.dumps({"open": sources, "views": views}),
        ]
        run = subprocess.run(
            command,
            capture_output=True,
            text=True,
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        )
        assert run.returncode == 0, run.stderr
        assert "Warning" not in run.stderr
        report = json.loads(run.stdout)
        assert report["messages"] == []
        assert all(layer["valid"] for layer in report["layers"].values())
        return report

    return probe


@pytest.fixture
def folder():
    """One town with a 3 km circle, and a row of each status at a known point. Exported, then moved."""
    rows = with_errors(
        sample(64, locales=["FR"], abstain=0).assign(resolved_lat=47.0, resolved_lon=2.0), 3000
    )
    rows.loc[:3, ["true_lon", "true_lat"]] = list(POINTS.values())
    rows.loc[2, ANSWER], rows.loc[3, "locale"], rows.loc[0, "address"] = None, "XX", "<b>1 & 2</b>"
    geoconf.audit(rows).export("first")
    return Path("first").rename("moved here").resolve()


def colour_at(png, pixel):
    with Image.open(png) as image:
        return image.convert("RGB").getpixel(tuple(pixel))


def mark(status):
    return ImageColor.getrgb(PALETTE["marks"][status]["colour"])


def assert_drawn_in_the_palette(qgis, sources):
    inside, outside = (1.985, 46.99), (2.08, 46.94)
    report = qgis(
        sources, {"png": "view.png", "box": BOX, "points": [*POINTS.values(), inside, outside]}
    )
    *marks, tinted, bare = (colour_at("view.png", pixel) for pixel in report["views"][0])
    assert marks == [mark(status) for status in POINTS]
    assert tinted[0] < bare[0] - 4
    return report["layers"]


def test_the_geopackage_opens_styled_indexed_and_aliased(qgis, folder):
    names = ["circles", "misses", "placed", "truth", "abstained", "radii"]
    layers = assert_drawn_in_the_palette(
        qgis, [f"{folder}/geoconf.gpkg|layername={name}" for name in names]
    )
    assert all(layers[name]["indexed"] for name in names[:-1])
    assert layers["circles"]["legend"][:2] == ["90% circle", "95% circle"]
    assert layers["placed"]["aliases"]["radius_m"] == "Radius (m)"
    assert layers["radii"]["aliases"]["radius_m"] == "Radius (m)"


def test_each_geojson_opens_styled(qgis, folder):
    assert_drawn_in_the_palette(
        qgis,
        [
            f"{folder}/{name}.geojson"
            for name in ("circles", "misses", "placed", "truth", "abstained")
        ],
    )


def test_the_project_opens_after_a_move_zoomed_to_the_data(qgis, folder):
    layers = assert_drawn_in_the_palette(qgis, f"{folder}/geoconf.qgz")
    assert list(layers)[4:9] == ["abstained", "truth", "placed", "misses", "circles"]
    assert "Fallback point" in layers["findings"]["legend"]
    assert layers["findings"]["aliases"]["advice"] == "What to do"
    assert not layers["OpenStreetMap"]["visible"]
    assert layers["placed"]["count"] == 63
    assert qgis(f"{folder}/geoconf.qgz")["selection"] == "#ffff00"
    assert layers["placed"]["tip"].startswith("<b>&lt;b>1 &amp; 2&lt;/b></b><br>ID: 00000")
    pixels = np.array(
        qgis(f"{folder}/geoconf.qgz", {"png": "view.png", "points": list(POINTS.values())})[
            "views"
        ][0]
    )
    assert pixels.min() > 0
    assert pixels.max() < 800
    assert np.ptp(pixels, axis=0).max() > 500


@pytest.fixture
def street():
    """A project with 300 pins along 70 m of a street, each with a circle of 1 km, and no locale."""
    rows = sample(300, locales=["FR"], abstain=0)
    rows = rows.assign(resolved_lat=47.0, resolved_lon=np.linspace(2, 2.001, 300))
    rows = with_errors(rows, np.repeat([1000, 2000], [279, 21]))
    points = rows[["true_lat", "true_lon", "resolved_lat", "resolved_lon"]]
    geoconf.audit(points).export("street", formats="gpkg")
    return "street/geoconf.qgz"


def test_overlapping_circles_are_one_light_area_at_the_primary_level(qgis, street):
    inside, between_levels, outside = (2.005, 46.997), (2.015, 46.993), (2.03, 46.982)
    view = {"box": [1.965, 46.977, 2.035, 47.023], "points": [inside, between_levels, outside]}
    report = qgis(
        street, view | {"png": "all.png"}, view | {"png": "one.png", "select": "$id = 101"}
    )
    pixels = report["views"][0]
    tinted, between, bare = (colour_at("all.png", pixel) for pixel in pixels)
    assert 200 < tinted[0] < bare[0] - 10
    assert between == bare
    red, _, blue = colour_at("one.png", pixels[0])
    assert red > blue + 50, "the selected circle shows in yellow"


def test_the_atlas_of_rows_without_a_locale_is_not_titled_all(qgis, street):
    (page,) = qgis(street, {"atlas": "all", "png": "page.png"})["views"]
    assert page["title"] == "How far off the geocoder is"
    assert page["table"][0][0] == "All rows"


def test_a_comparison_opens_styled(qgis):
    old = sample()
    for name, rows in (("old", old), ("new", old.assign(resolved_lat=old.resolved_lat + 0.01))):
        geoconf.audit(rows).export(name, formats="gpkg")
    geoconf.compare("old", "new").export("out")
    changes = qgis("out/compare.qgz")["layers"]["changes"]
    assert changes["legend"] == ["Better", "Newly answered", "Worse", "No longer answered"]
    assert (
        changes["count"] == pd.read_csv("out/compare.csv")[["n_better", "n_worse"]].to_numpy().sum()
    )


def test_the_project_shows_zones_doubtful_rows_and_cut_regions(qgis):
    county = ROOT / "examples" / "synthetic"
    rows = geoconf.read(county / "doorsteps.csv")
    result = geoconf.audit(
        rows, boundaries=county / "towns.geojson", zones=county / "depots.geojson"
    )
    result.export("out", formats="gpkg")
    doubtful = result.placed.query("zone_status == 'doubtful'")
    pin = doubtful[["resolved_lon", "resolved_lat"]].iloc[0].tolist()
    report = qgis("out/geoconf.qgz", {"png": "view.png", "points": [pin]})
    layers = report["layers"]
    first = result.zones.iloc[0]
    assert layers["doubtful"]["count"] == len(doubtful) < 1200
    assert layers["zones"]["count"] == 8
    assert f"Pins: {first.n_pins}<br>Trusted rows: {first.n_trusted}" in layers["zones"]["tip"]
    assert layers["circles"]["legend"][0] == "90% region"
    assert colour_at("view.png", report["views"][0][0]) == ImageColor.getrgb(PALETTE["zone"])


def test_a_row_leads_to_its_circle_and_a_circle_to_its_rows(qgis, folder):
    report = qgis(
        f"{folder}/geoconf.qgz",
        {"click": ["truth", "row_no = 2"]},
        {"click": ["placed", "row_no = 4"]},
        {"click": ["row_regions", "row_no = 1"]},
    )
    missed, unbounded, covered = report["views"]
    west, south, east, north = missed["box"]
    assert missed["selected"] == {"circles": 1, "misses": 1, "placed": 1, "truth": 1}
    assert 1.8 < west < 1.961
    assert 2.07 < east < 2.2
    assert 46.9 < south < 46.974
    assert 47.05 < north < 47.1
    assert unbounded["selected"] == {"placed": 1, "truth": 1}
    assert covered["call"] == "geoconf_show_row('geoconf_layer_row_regions', 1)"

    layers = report["layers"]
    assert sorted(layers["circles"]["related"]) == [1, 2, *range(5, 65)]
    assert layers["placed"]["title"] == "Row 1: <b>1 & 2</b>"
    assert re.search("300[01] m at 90%$", layers["circles"]["title"])
    assert layers["placed"]["columns"][:2] == ["", "row_no"], "the button comes first"
    assert layers["row_regions"]["count"] == 63
    assert layers["OpenStreetMap"]["rights"] == ["© OpenStreetMap contributors"]


def test_a_locale_and_a_theme_each_narrow_what_is_drawn(qgis, folder):
    steps = {
        "variable": {"locale": "XX"},
        "button": {},
        "misses": {"locale": "", "theme": "Misses"},
        "abstentions": {"theme": "Abstentions"},
    }
    points = list(POINTS.values())
    views = [{"png": f"{name}.png", "box": BOX, "points": points} | steps[name] for name in steps]
    views.insert(1, {"click": ["locales", "locale = 'FR'"]})
    pixels = qgis(f"{folder}/geoconf.qgz", *views)["views"][0]

    def drawn(name):
        pairs = zip(POINTS, pixels, strict=True)
        return [status for status, at in pairs if colour_at(f"{name}.png", at) == mark(status)]

    assert drawn("variable") == ["unbounded"]
    assert drawn("button") == ["covered", "missed", "abstained"]
    assert drawn("misses") == ["missed"]
    assert drawn("abstentions") == ["abstained"]


def test_far_out_a_rate_replaces_the_abstentions(qgis, folder):
    far = {"png": "far.png", "box": [-30, 30, 30, 60], "points": [POINTS["abstained"]]}
    report = qgis(f"{folder}/geoconf.qgz", far)
    x, y = report["views"][0][0]
    with Image.open("far.png") as image:
        middle = image.convert("RGB").crop((x - 5, y - 5, x + 5, y + 5))
    reds, greens, _ = np.asarray(middle, int).reshape(-1, 3).T
    assert (reds - greens).max() < 40
    assert min(colour_at("far.png", (x, y + 8))) > 245


def test_the_atlas_gives_each_locale_its_radii_and_the_guarantee_in_force(qgis):
    odd = "O'Hara [% 1 %] <b>"
    rows = with_errors(sample(600, locales=["FR"], abstain=0), 1000.5)
    rows = pd.concat([rows, rows.assign(locale=odd), rows[:1].assign(locale="XX")])
    worse = with_errors(sample(300, locales=["FR"], abstain=0), 9000)
    later = pd.concat([rows[rows.locale != "FR"], worse]).drop(columns="id")
    geoconf.audit(rows.drop(columns="id")).calibration.apply(later).export("out", formats="gpkg")
    pages = [{"atlas": locale, "png": "page.png"} for locale in ("FR", "XX", odd)]
    withdrawn, starved, kept = qgis("out/geoconf.qgz", *pages)["views"]
    assert kept["title"] == f"How far off the geocoder is: {odd}"
    assert kept["locales"] == ["FR", odd, "XX"]
    assert [line[1] for line in kept["table"]] == ["90%", "95%"]
    assert kept["table"][0][2] == "1,001 m"
    assert kept["table"][0][-1] == "on average over the locale"
    assert withdrawn["table"][0][-1].startswith("withdrawn")
    assert starved["table"][0][2] == "none yet"
    with Image.open("page.png") as image:
        assert image.height / image.width == pytest.approx(297 / 210, abs=0.01)
        the_map = np.asarray(image.convert("RGB").crop((50, 115, 740, 670)))
    assert (the_map == mark("covered")).all(axis=2).any()


def test_a_wide_page_hides_no_town_and_counts_the_rows_across_the_antimeridian(qgis):
    rows = sample(100, locales=["FJ"], abstain=0).assign(resolved_lat=-17.5)
    rows["resolved_lon"] = np.repeat([160.5, 175.5, -179.5], [40, 43, 17])
    rows = with_errors(rows, 1000)
    rows.loc[[0, 40], ANSWER] = None
    rows.loc[[0, 40], "true_lat"] = -17.9
    rows.loc[[1, 41], "true_lat"] = -17.52
    rows.loc[99, "locale"] = "XX"
    geoconf.audit(rows).export("out", formats="gpkg")
    pages = [{"atlas": locale, "png": f"{locale}.png"} for locale in ("FJ", "XX")]
    split, whole = qgis("out/geoconf.qgz", *pages)["views"]
    assert split["across"].endswith("which the table includes: 16.")
    assert whole["across"] == ""
    with Image.open("FJ.png") as image:
        the_map = np.asarray(image.convert("RGB").crop((50, 115, 740, 670)), int)
    for status in ("missed", "abstained"):
        distance = np.abs(the_map - mark(status)).max(axis=2)
        assert distance.min() < 30


def test_adaptive_radii_rank_the_rows_with_no_true_point(qgis):
    pytest.importorskip("lightgbm")
    rows = sample(2000, growth=0.7)
    rows.loc[1700:, ["true_lat", "true_lon"]] = None
    result = geoconf.audit(rows, adaptive="population")
    result.export("out", formats="gpkg")
    report = qgis("out/geoconf.qgz", {"table": "most_doubtful"}, {"png": "all.png"})
    radii = result.placed.query("status == 'unchecked'").set_index("id").radius_m
    assert radii[report["views"][0]].tolist() == sorted(radii, reverse=True)
    assert report["layers"]["most_doubtful"]["legend"] == ["Pin with a large radius"]


def test_the_widest_gap_comes_first_and_both_pins_are_drawn(qgis):
    rows, second = two_opinions()
    result = geoconf.audit(rows, second_opinion=second)
    result.export("out", formats="gpkg")
    unlabelled = result.placed.query("error_m.isna()").set_index("id")
    gaps = unlabelled.gap_m.sort_values(ascending=False)
    widest = unlabelled.loc[gaps.index[0]]
    pin = widest[["resolved_lon", "resolved_lat"]].to_numpy(float)
    other = widest[["second_lon", "second_lat"]].to_numpy(float)
    box = [*np.minimum(pin, other) - 0.01, *np.maximum(pin, other) + 0.01]
    points = [list(other), list(0.1 * pin + 0.9 * other)]
    report = qgis(
        "out/geoconf.qgz",
        {"table": "most_doubtful"},
        {"click": ["most_doubtful", f"row_no = {widest.row_no}"]},
        {"click": ["most_doubtful", "gap_m IS NULL"]},
        {"theme": "Most doubtful", "png": "pins.png", "box": box, "points": points},
    )
    listed, shown, _, (dot, (x, y)) = report["views"]
    np.testing.assert_array_equal(gaps[listed], gaps)
    assert (shown["box"][:2] < other).all() and (other < shown["box"][2:]).all()
    assert colour_at("pins.png", dot) == ImageColor.getrgb(PALETTE["ink"])
    with Image.open("pins.png") as image:
        assert image.crop((x - 5, y - 5, x + 5, y + 5)).convert("L").getextrema()[0] < 160
