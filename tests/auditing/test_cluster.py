"""Saved radii on a Dask cluster."""

import json
import os
import signal
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from layer_order import in_order
from samples import sample
from shapely import box

import geoconf
from geoconf.geodesy.polygons import Polygons


@pytest.fixture(scope="module")
def calibration():
    return geoconf.audit(sample(900), model_version="4.1").calibration


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    ) as running:
        yield running


def kill_a_worker_midway(cluster, killed):
    deadline = time.monotonic() + 60
    while (
        len(list(Path("out").glob(".geoconf-work/new/placed/*"))) < 3
        and time.monotonic() < deadline
    ):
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
    run = cli(
        "apply",
        "saved.json",
        "parts",
        "--scheduler",
        cluster.scheduler_address,
        "--out",
        "out",
        "--json",
    )
    if kill:
        killer.join()
        assert 3 <= killed[0] < 30
    alone = calibration.apply("parts")
    assert json.loads(run.out) == alone.summary
    for name in ("circles", "placed", "truth", "misses", "abstained"):
        pd.testing.assert_frame_equal(
            in_order(gpd.read_parquet(f"out/{name}")), in_order(alone.layer(name))
        )
    assert len(list(Path("out/placed").iterdir())) == 30


def test_a_layer_is_not_sent_with_every_task(cluster, monkeypatch):
    zones = gpd.GeoDataFrame(geometry=[box(1, 46, 2, 48), box(2, 46, 3, 48)], crs=4326)
    calibration = geoconf.audit(sample(), zones=zones).calibration
    rows = sample(600, seed=4).drop(columns=["true_lat", "true_lon"])
    rows.assign(part=np.arange(600) % 20).to_parquet("parts", partition_cols=["part"], index=False)
    sent = []
    pack = Polygons.__getstate__
    monkeypatch.setattr(Polygons, "__getstate__", lambda layer: sent.append(1) or pack(layer))
    calibration.apply_on_cluster("parts", cluster.scheduler_address, "out", zones=zones)
    assert len(gpd.read_parquet("out/placed")) == rows.resolved_lat.count()
    assert 0 < len(sent) < 20


def test_a_cluster_reads_only_parquet(calibration, cluster, rows_csv):
    with pytest.raises(geoconf.GeoconfError, match="reads Parquet"):
        calibration.apply_on_cluster(rows_csv, cluster.scheduler_address, "out")


def test_waiting_for_a_cluster_without_workers_can_be_cancelled(calibration):
    distributed = pytest.importorskip("distributed")
    sample().to_parquet("rows.parquet")
    cancel = threading.Event()

    def cancel_when_waiting(step):
        if step.startswith("Waiting"):
            cancel.set()

    idle = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with idle, pytest.raises(CancelledError):
        calibration.apply_on_cluster(
            "rows.parquet",
            idle.scheduler_address,
            "out",
            on_progress=cancel_when_waiting,
            cancel=cancel,
        )
    assert not Path("out").exists()
