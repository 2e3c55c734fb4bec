"""The built zip in real, headless QGIS."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import shapely
from qgis_python import PYTHON, skip_without_qgis
from samples import ROOT, sample

import geoconf

QGIS_PROCESS = os.environ.get("GEOCONF_QGIS_PROCESS")
ODD = "-x && $(touch hacked) 'é\""
# This checkout's geoconf, which also records the environment that it was given.
LAUNCHER = f"""#!{sys.executable}
import os, sys
open(__file__ + ".variables", "w").write(" ".join(os.environ))
sys.path.insert(0, {str(ROOT)!r})
from geoconf.cli import main
sys.exit(main())
"""
ROWS = sample(120, locales=["FR"])


def in_qgis(folder, *command):
    settings = {"QT_QPA_PLATFORM": "offscreen", "QGIS_CUSTOM_CONFIG_PATH": str(folder / "profile")}
    run = subprocess.run(
        command, capture_output=True, text=True, cwd=folder, env=os.environ | settings, timeout=300
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    skip_without_qgis()
    folder = tmp_path_factory.mktemp("plugin")
    geoconf.qgis_plugin(folder / "geoconf-qgis.zip")
    ROWS.to_csv(folder / "rows.csv", index=False)
    ROWS.to_csv(folder / "na.csv", index=False, na_rep="NA")
    ROWS.assign(resolved_lat=ROWS.resolved_lat + 1).to_csv(folder / "rival.csv", index=False)
    sample(700, locales=["FR"], abstain=0).to_csv(folder / "many.csv", index=False)
    (folder / "replies.txt").write_text("colour,size\nred,1\n")
    shape = shapely.geometry.mapping(shapely.box(-20, 30, 30, 60))
    zone = {"type": "Feature", "properties": {"name": "West"}, "geometry": shape}
    zones = {"type": "FeatureCollection", "features": [zone]}
    (folder / "zones.geojson").write_text(json.dumps(zones))
    for name, text in {"geoconf": LAUNCHER, "broken": f"#!{sys.executable}\nimport absent"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    in_qgis(folder, PYTHON, ROOT / "tests" / "qgis_plugin_probe.py")
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    return json.loads((folder / "report.json").read_text())


def radii_in(folder):
    return pd.read_csv(folder / "radii.csv").radius_m.tolist()


def test_a_layer_is_transformed_as_the_project_chose(folder):
    assert max(radii_in(folder / "shifted")) < 50


def test_the_provider_comes_and_goes(seen):
    names = ["apply", "audit", "sample", "scorecard"]
    assert sorted(seen["algorithms"]) == [f"geoconf:{name}" for name in names]
    assert seen["is_unloaded"]


@pytest.mark.parametrize("name", ["audit", "apply", "sample", "scorecard"])
def test_each_flag_has_its_parameter(seen, cli, name):
    flags = set(re.findall(r"^  --([a-z-]+)", cli(name, "--help").out, re.MULTILINE))
    flags -= {"json", "details", "out", "column", "scheduler", "overwrite"}
    # QGIS opens and writes databases and tables by itself.
    flags -= {"table", "query", "annotate", "radius-column", "database", "schema"}
    wanted = {flag.upper().replace("-", "_") for flag in flags}
    assert {"INPUT", "OUTPUT", *wanted} <= set(seen["algorithms"][f"geoconf:{name}"])


def test_audit_shows_a_handful_of_parameters_and_folds_the_rest(seen):
    shown = ["INPUT", "GEOMETRY", "TRUTH", "LOCALE_FIELD", "COVERAGE", "LOAD", "OUTPUT"]
    assert seen["unfolded"] == shown


def test_a_projected_selection_keeps_its_rows_and_distances(seen, folder):
    chosen = ROWS[:80]
    layers = seen["memory"]["layers"]
    assert layers["abstained"]["rows"] == chosen.resolved_lat.isna().sum()
    assert layers["placed"]["rows"] == chosen.resolved_lat.notna().sum()
    placed = json.loads((folder / ODD / "placed.geojson").read_text())["features"]
    errors = sorted(each["properties"]["error_m"] for each in placed)
    assert errors == pytest.approx(sorted(geoconf.audit(chosen).placed.error_m), abs=0.1)


def test_results_load_styled_and_in_order_in_one_group(seen):
    run = seen["labelled"]
    names = list(run["layers"])
    assert (run["group"], run["n_new_nodes"]) == ("geoconf audit", 1)
    assert names.index("placed") < names.index("misses") < names.index("circles")
    assert run["layers"]["placed"]["renderer"] != "singleSymbol"
    assert run["outputs"]["PASSED"]
    assert Path(run["outputs"]["HTML"]).name == "map.html"


def test_a_failed_gate_is_loud_and_still_loads(seen):
    run = seen["memory"]
    assert run["group"] == "FAILED: geoconf audit"
    assert run["errors"] == ["FAILED: " + run["outputs"]["FAILURES"]]
    assert "over 1 m in here" in run["outputs"]["FAILURES"]
    assert run["outputs"]["PASSED"] is False


def test_steps_and_the_report_reach_the_log(seen):
    assert "Calibrating" in seen["memory"]["steps"]
    assert "of 80 rows got" in " ".join(seen["memory"]["report"])


def test_text_meets_no_shell(seen, folder):
    assert (folder / ODD / "map.html").exists()
    assert not list(folder.rglob("hacked"))


def test_the_settings_of_qgis_stay_out(folder):
    names = (folder / "geoconf.variables").read_text().split()
    foreign = [name for name in names if name.startswith(("PYTHON", "GDAL", "PROJ_", "QGIS", "QT"))]
    assert foreign == ["PYTHONIOENCODING"]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("not_found", "Install geoconf outside QGIS"),
        ("broken", "No module named 'absent'"),
        ("bad_input", "replies.txt has no columns that look like a resolved point"),
        ("lost_rows", f"QGIS left {ROWS.resolved_lat.isna().sum()} of the file's rows out"),
    ],
)
def test_refusals_give_their_cause(seen, case, words):
    assert words in seen[case]["refusal"]


def test_cancel_stops_the_work(seen, folder):
    assert seen["cancelled"]["steps"][-1] == "Calibrating"
    assert seen["cancelled"]["n_new_nodes"] == 0
    assert not list(folder.glob("cancelled/*"))


def test_a_model_passes_an_audit_to_apply(seen, folder):
    expected = geoconf.audit(folder / "rows.csv").radii.radius_m.tolist()
    assert radii_in(folder / "model-apply") == pytest.approx(expected, abs=0.1)
    assert seen["model"]["group"] == "geoconf apply"
    assert seen["model"]["layers"]["zones"]["rows"] == 1


def test_unsaved_labels_on_a_sample_are_the_truth_of_an_audit(seen):
    assert seen["sample"]["layers"]["to_label"]["rows"] == 30
    assert seen["labelled"]["layers"]["truth"]["rows"] == 30


def test_a_sample_has_600_rows_unless_a_margin_is_given(seen):
    assert seen["preset"]["layers"]["to_label"]["rows"] == 600
    assert 0 < seen["margin"]["layers"]["to_label"]["rows"] < 600


def test_a_second_run_in_a_loaded_folder_shows_its_own_radii(seen):
    assert seen["labelled"]["layers"]["radii"]["rows"] == 2
    assert seen["again"]["layers"]["radii"]["rows"] == 3


def test_a_scorecard_ranks_a_layer_and_a_file(seen, folder):
    assert set(pd.read_csv(folder / "card" / "scorecard.csv").geocoder) == {"rows_csv", "rival"}
    assert Path(seen["scorecard"]["outputs"]["HTML"]).exists()


def test_text_keeps_its_zeros_its_filter_and_its_virtual_field(seen, folder):
    placed = json.loads((folder / "filtered" / "placed.geojson").read_text())["features"]
    cells = {each["properties"]["id"]: each["properties"]["half"] for each in placed}
    assert sorted(cells) == ROWS[20:].dropna(subset="resolved_lat").id.tolist()
    assert all(half == ("even", "odd")[int(key) % 2] for key, half in cells.items())


# Debian 12's qgis_process refuses every command, so this needs another.
if QGIS_PROCESS:

    def test_qgis_process_runs_an_audit(folder):
        arguments = ["INPUT=rows.csv", "OUTPUT=processed", "COVERAGE=80%"]
        in_qgis(folder, QGIS_PROCESS, "run", "geoconf:audit", "--", *arguments)
        expected = geoconf.audit(folder / "rows.csv", coverage=0.8).radii.radius_m.tolist()
        assert radii_in(folder / "processed") == pytest.approx(expected, abs=0.1)


def test_the_command_replaces_only_its_own_zip(cli):
    assert cli("qgis-plugin").code == 0
    assert cli("qgis-plugin").code == 0
    with zipfile.ZipFile("mine.zip", "w") as archive:
        archive.writestr("notes.txt", "mine")
    assert "is not geoconf's plugin" in cli("qgis-plugin", "--out", "mine.zip").err
    assert "should name a zip" in cli("qgis-plugin", "--out", "folder").err
