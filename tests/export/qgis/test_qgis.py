"""The layers in real, headless QGIS."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from samples import ANSWER, ROOT, sample, with_errors

import geoconf

PYTHON = os.environ.get("GEOCONF_QGIS_PYTHON", "/usr/bin/python3")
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
    if (
        not shutil.which(PYTHON)
        or subprocess.run([PYTHON, "-c", "import qgis.core"], capture_output=True).returncode
    ):
        pytest.skip(f"{PYTHON} has no QGIS: install python3-qgis, or set GEOCONF_QGIS_PYTHON")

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


def assert_drawn_in_the_palette(qgis, sources):
    inside, outside = (1.985, 46.99), (2.08, 46.94)
    report = qgis(
        sources, {"png": "view.png", "box": BOX, "points": [*POINTS.values(), inside, outside]}
    )
    with Image.open("view.png") as image:
        *marks, tinted, bare = (
            image.convert("RGB").getpixel(tuple(pixel)) for pixel in report["pixels"][0]
        )
    assert marks == [ImageColor.getrgb(PALETTE["marks"][status]["colour"]) for status in POINTS]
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
    assert list(layers)[3:8] == ["abstained", "truth", "placed", "misses", "circles"]
    assert "Fallback point" in layers["findings"]["legend"]
    assert layers["findings"]["aliases"]["advice"] == "What to do"
    assert not layers["OpenStreetMap"]["visible"]
    assert layers["placed"]["count"] == 63
    assert layers["placed"]["tip"].startswith("<b>&lt;b>1 &amp; 2&lt;/b></b><br>ID: 00000")
    pixels = np.array(
        qgis(f"{folder}/geoconf.qgz", {"png": "view.png", "points": list(POINTS.values())})[
            "pixels"
        ][0]
    )
    assert pixels.min() > 0
    assert pixels.max() < 800
    assert np.ptp(pixels, axis=0).max() > 500


def test_a_comparison_opens_styled(qgis):
    old = sample()
    for name, rows in (("old", old), ("new", old.assign(resolved_lat=old.resolved_lat + 0.01))):
        geoconf.audit(rows).export(name, formats="gpkg")
    geoconf.compare("old", "new").export("out")
    changes = qgis("out/compare.qgz")["layers"]["changes"]
    assert changes["legend"] == ["Better", "Newly placed", "Worse", "Newly abstained"]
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
    with Image.open("view.png") as image:
        colour = image.convert("RGB").getpixel(tuple(report["pixels"][0][0]))
    assert colour == ImageColor.getrgb(PALETTE["zone"])
