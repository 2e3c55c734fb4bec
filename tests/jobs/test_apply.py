"""Saved radii on new rows: in one piece, in batches and on a cluster."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from samples import errors_of, sample, with_errors

import geoconf
from geoconf import limits
from geoconf.inputs.containers.delimited import blocks
from geoconf.layers import centers, spool

STORED = Path(__file__).parents[1] / "stored"
TRUE = ["true_lat", "true_lon"]


@pytest.fixture(scope="module")
def calibration():
    return geoconf.audit(sample(900), model_version="4.1").calibration


def in_order(layer):
    return layer.sort_values([name for name in ("row_no", "center_id", "coverage") if name in layer], ignore_index=True)


@pytest.mark.parametrize(
    "method",
    [{}, {"bin": "population:9", "pool_small": True}, {"by": "place"}, {"adaptive": "population,place"}],
)
def test_apply_gives_the_audits_own_rows_the_same_circles(method):
    rows = sample(1500, growth=0.4)
    audited = geoconf.audit(rows, **method)
    audited.calibration.save("saved.json")
    applied = geoconf.Calibration.load("saved.json").apply(rows.drop(columns=TRUE))
    assert applied.circles.equals(audited.circles)
    assert applied.placed.radius_m.equals(audited.placed.radius_m)
    assert set(applied.placed.status) <= {"unchecked", "unbounded"}


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("method", ["plain", "by", "bin", "confidence", "adaptive", "candidates"])
def test_stored_calibrations_still_give_their_radii(method, version):
    expected = pd.read_csv(STORED / version / "expected.csv")[method]
    rows = geoconf.read(STORED / version / "rows.csv", columns={"rank": "rank"})
    placed = geoconf.Calibration.load(STORED / version / f"{method}.json").apply(rows).placed
    assert placed.radius_m.tolist() == pytest.approx(expected.tolist(), nan_ok=True)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_stored_output_folder_still_opens(version):
    assert not geoconf.verify(STORED / version / "folder").failures
    assert geoconf.compare(*[STORED / version / "folder"] * 2).table.verdict.tolist() == ["no clear change"]


def test_an_unseen_locale_is_unbounded_and_a_near_miss_is_named(calibration):
    rows = sample(30, abstain=0).drop(columns=TRUE).replace({"FR": "FRA", "US": "us "})
    result = calibration.apply(rows)
    assert result.placed.groupby("locale").status.first().to_dict() == {
        "FRA": "unbounded",
        "NA": "unchecked",
        "US": "unchecked",
    }
    assert ("FRA" not in set(result.circles.locale), "Did you mean FR?" in result.notices[0]) == (True, True)


def test_the_version_is_enforced_and_shown(cli, calibration, rows_csv):
    calibration.save("saved.json")
    assert "version 4.1" in cli("apply", "saved.json", rows_csv, "--model-version", "4.2").err
    run = cli("apply", "saved.json", rows_csv, "--model-version", "4.1", "--out", "out")
    assert (run.code, "version 4.1" in run.out, "(was " in run.out) == (0, True, True)
    for name in ("radii.csv", "summary.md", "map.html", "placed.geojson"):
        assert "4.1" in Path("out", name).read_text("utf-8")
    assert set(gpd.read_file("out/geoconf.gpkg", layer="circles").model_version) == {"4.1"}
    assert cli("verify", "out").code == 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:200], "not a whole"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 9'), "Upgrade"),
        (lambda text: text.replace('"thresholds": [\n    ', '"thresholds": [-'), "damaged"),
        (lambda text: text.replace('"seed"', '"sead"'), "damaged"),
    ],
)
def test_a_spoilt_calibration_is_refused(cli, calibration, rows_csv, spoil, cause):
    calibration.save("saved.json")
    Path("saved.json").write_text(spoil(Path("saved.json").read_text()))
    run = cli("apply", "saved.json", rows_csv)
    assert (run.code, cause in run.err) == (2, True)


def test_drift_fails_the_run_and_still_writes(cli, calibration):
    calibration.save("saved.json")
    rows = sample(900, seed=5, abstain=0)
    with_errors(rows, errors_of(rows) * np.where(rows.locale == "NA", 2, 1)).to_csv("new.csv", index=False)
    run = cli("apply", "saved.json", "new.csv", "--json", "--out", "out")
    (failure,) = json.loads(run.out)["failures"]
    assert (run.code, "dropped in NA" in failure, "FR" in failure, Path("out/map.html").exists()) == (
        1,
        True,
        False,
        True,
    )


def test_undrifted_rows_rarely_raise_the_alarm():
    # Small calibrations and large checks: the case in which ignoring the calibration's own error fails most runs.
    pool = sample(30_000, abstain=0)
    alarms = sum(
        bool(
            geoconf.audit(pool.sample(150, random_state=seed))
            .calibration.apply(pool.sample(3000, random_state=999 + seed))
            .failures
        )
        for seed in range(100)
    )
    assert alarms <= 3


def test_batches_and_spills_give_the_same_layers(calibration, monkeypatch):
    sample(2000, seed=3, locales=["FR", "FJ", "US"], towns=300).to_csv("new.csv", index=False)
    whole = calibration.apply("new.csv")
    for module, name, value in [
        (blocks, "BLOCK_BYTES", 20_000),
        (spool, "MEMORY_BYTES", 1),
        (spool, "SLICE_CELLS", 3000),
        (centers, "PART_CENTERS", 400),
        (limits, "MAP_ROWS", 1000),
    ]:
        monkeypatch.setattr(module, name, value)
    streamed = calibration.apply("new.csv")
    for name in ("circles", "placed", "truth", "misses", "abstained", "radii"):
        pd.testing.assert_frame_equal(in_order(streamed.layer(name)), in_order(whole.layer(name)))
    assert not geoconf.verify(streamed.export("out")).failures
    assert "exact counts per circle" in Path("out/map.html").read_text("utf-8")


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as running:
        yield running


def kill_a_worker_midway(cluster, killed):
    deadline = time.monotonic() + 60
    while len(list(Path("out").glob(".geoconf-work/new/placed/*"))) < 3 and time.monotonic() < deadline:
        time.sleep(0.005)
    os.kill(cluster.workers[0].pid, signal.SIGKILL)
    killed.append(len(list(Path("out").glob(".geoconf-work/new/placed/*"))))


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_writes_the_same_features(cli, calibration, cluster, kill):
    calibration.save("saved.json")
    sample(9000, seed=4, towns=600).assign(part=np.arange(9000) % 10).to_parquet(
        "parts", partition_cols=["locale", "part"], index=False
    )
    killed = []
    killer = threading.Thread(target=kill_a_worker_midway, args=(cluster, killed))
    if kill:
        killer.start()
    run = cli("apply", "saved.json", "parts", "--scheduler", cluster.scheduler_address, "--out", "out", "--json")
    if kill:
        killer.join()
        assert 3 <= killed[0] < 30
    alone = calibration.apply("parts")
    assert json.loads(run.out) == alone.summary
    for name in ("circles", "placed", "truth", "misses", "abstained"):
        pd.testing.assert_frame_equal(in_order(gpd.read_parquet(f"out/{name}")), in_order(alone.layer(name)))
    assert len(list(Path("out/placed").iterdir())) == 30
    assert (
        "reads Parquet"
        in cli("apply", "saved.json", STORED / "v1" / "rows.csv", "--scheduler", cluster.scheduler_address).err
    )
