"""From `sample` to `audit` through to-label.qgz, in real QGIS. The rows are synthetic."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from qgis_python import PYTHON, skip_without_qgis

import geoconf

PROBE = Path(__file__).parents[1] / "qgis_labelling_probe.py"
AWKWARD = "O'Neil \"St\" <b>[% 1 + 1 %]</b> ') # é"
# About two pixels of the probe's view.
CLOSE = {"abs": 2e-5}


def rows(n=40, shift=0.0):
    table = pd.DataFrame({"id": [f"{number:03}" for number in range(n)]})
    table["address"] = table.id + " " + AWKWARD
    return table.assign(resolved_lat=46 + shift + table.index / 20, resolved_lon=2.5 + shift)


def in_qgis(path, *steps):
    skip_without_qgis()
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    command = [PYTHON, PROBE, path, json.dumps(steps)]
    run = subprocess.run(command, env=offscreen, capture_output=True, text=True, timeout=60)
    assert "Traceback" not in run.stderr, run.stderr
    return json.loads(run.stdout)


def true_points(table, path):
    truth = geoconf.audit(geoconf.read(table, truth=path)).truth
    return {row.id: (row.geometry.x, row.geometry.y) for row in truth.itertuples()}


@pytest.mark.long
def test_one_click_a_row_from_a_moved_second_sample_to_the_audit():
    geoconf.sample(rows(), 5, seed=9).export("first")
    drawn = geoconf.sample(rows(), 20)
    drawn.export("first")
    Path("first").rename("moved")
    sheet = drawn.to_label
    places = {name: (2.501, 46 + int(name) / 20) for name in sheet.id}
    clicks = [("click", *place) for place in places.values()]
    seen = in_qgis("moved/to-label-2.qgz", ["start"], *clicks, ("click", 0, 0))
    assert seen["queries"][:20] == sheet.label.tolist()
    assert seen["queries"][20].startswith("No row is open")
    assert seen["view_km"] > 40_000
    assert seen["layers"]["OpenStreetMap"] is False
    found = true_points(rows(), "moved/to-label-2.gpkg")
    assert found == {name: pytest.approx(place, **CLOSE) for name, place in places.items()}
    labelled = Path("moved/to-label-2.gpkg").read_bytes()
    assert drawn.export("moved").name == "to-label-3.csv"
    assert Path("moved/to-label-2.gpkg").read_bytes() == labelled


@pytest.mark.long
def test_mistakes_are_mended_and_work_resumes():
    drawn = geoconf.sample(rows(), 8)
    path = drawn.export().with_suffix(".qgz")
    sheet = drawn.to_label
    # Each step, and the row that it leads to.
    script = [
        (["start"], 0),
        (["double_click", 9, 49], 1),
        (["drag"], 1),
        (["key", "b"], 0),
        (["click", 2.5, 47], 1),
        (["click", 9, 49], 2),
        (["button", "Back"], 1),
        (["key", "n"], 2),
        (["button", "Not found"], 3),
        (["start", 3], 2),
        (["click", 3.5, 46], 3),
        (["click", 9, 49], 4),
        (["key", "b"], 3),
        (["key", "e"], 3),
        (["key", "o"], 4),
    ]
    seen = in_qgis(path, *[step for step, _ in script], ["screenshot", "labelling.png"])
    assert seen["queries"][:-1] == [sheet.label[index] for _, index in script]
    assert seen["legend"] == {"done": 2, "not_found": 1, "open": 5}
    assert true_points(rows(), path.with_suffix(".gpkg")) == {
        sheet.id[0]: pytest.approx((2.5, 47), **CLOSE),
        sheet.id[2]: pytest.approx((3.5, 46), **CLOSE),
    }
    # The GeoPackage alone has the actions too, and a point added the ordinary way closes its row.
    again = in_qgis(
        path.with_suffix(".gpkg"), ["start"], ["add_point", sheet.id[3], 2, 47], ["start"]
    )
    assert again["queries"] == [sheet.label[3], sheet.label[3], sheet.label[4]]
    assert "3 done, 1 not found, 4 open" in again["progress"]


def test_the_project_holds_no_pin_and_no_cell():
    def project_of(table, folder):
        path = geoconf.sample(table, 10).export(folder).with_suffix(".qgz")
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    others = rows(shift=-30).assign(address="1 High Street")
    assert project_of(rows(), "one") == project_of(others, "other")


@pytest.mark.long
def test_a_project_that_was_only_looked_at_is_replaced():
    drawn = geoconf.sample(rows(), 8)
    in_qgis(drawn.export().with_suffix(".qgz"), ["start"], ["key", "o"])
    assert drawn.export().name == "to-label.csv"


@pytest.mark.long
def test_a_repeated_row_is_asked_for_once():
    table = pd.concat([rows(3)] * 2)
    path = geoconf.sample(table, 6).export().with_suffix(".qgz")
    seen = in_qgis(path, ["start"], *[["click", 2.5, 47]] * 3)
    assert seen["queries"][3].startswith("No row is open")
    assert seen["legend"]["done"] == 6


@pytest.mark.long
def test_a_click_from_far_out_zooms_in_and_is_no_label():
    drawn = geoconf.sample(rows(), 5)
    drawn.export("labels")
    seen = in_qgis("labels/to-label.qgz", ["start"], ["click", 2.5, 47, 20])
    assert seen["queries"] == [drawn.to_label.label[0]] * 2
    assert seen["legend"]["done"] == 0
    assert "Zoomed in" in seen["progress"]
