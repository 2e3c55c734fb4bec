"""Callers can follow a long call, and cancel it."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import pytest
from samples import sample

import geoconf


@pytest.fixture(scope="module")
def result():
    return geoconf.audit(sample())


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def test_each_call_names_its_steps(result, rows_csv):
    auditing, applying, writing = [], [], []
    geoconf.audit(rows_csv, on_progress=auditing.append)
    result.calibration.apply(rows_csv, on_progress=applying.append)
    result.export("out", formats="gpkg", on_progress=writing.append)
    assert auditing[0] == "Reading rows.csv"
    assert auditing[-1] == "Calibrating"
    assert applying[-1] == "Applying the radii"
    assert "Writing geoconf.gpkg" in writing


def test_findings_are_looked_for_once_and_a_cancelled_search_is_made_again(rows_csv):
    steps, cancel = [], threading.Event()

    def cancel_the_search(step):
        if step == "Looking for findings":
            cancel.set()

    result = geoconf.audit(rows_csv)
    with pytest.raises(CancelledError):
        result.export("out", on_progress=cancel_the_search, cancel=cancel)
    result.export("out", on_progress=steps.append)
    result.export("again", on_progress=steps.append)
    assert steps.count("Looking for findings") <= 1
    assert result.findings.equals(geoconf.audit(rows_csv).findings)


def test_a_cancelled_audit_starts_no_further_step(rows_csv):
    steps, cancel = [], threading.Event()

    def cancel_when_calibrating(step):
        steps.append(step)
        if step == "Calibrating":
            cancel.set()

    with pytest.raises(CancelledError):
        geoconf.audit(rows_csv, on_progress=cancel_when_calibrating, cancel=cancel)
    assert steps[-1] == "Calibrating"


def test_an_apply_can_be_cancelled(result, rows_csv):
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        result.calibration.apply(rows_csv, on_progress=lambda step: cancel.set(), cancel=cancel)


def test_a_cancelled_export_leaves_the_earlier_output(result):
    before = files_in(geoconf.audit(sample(seed=1)).export("out", formats="csv"))
    cancel = threading.Event()
    with pytest.raises(CancelledError):
        result.export("out", formats="csv", on_progress=lambda step: cancel.set(), cancel=cancel)
    assert files_in("out") == before


def test_another_call_is_neither_followed_nor_cancelled(rows_csv):
    steps, others, cancel = [], [], threading.Event()

    def run_another_meanwhile(step):
        steps.append(step)
        cancel.set()
        with ThreadPoolExecutor(1) as pool:
            others.append(pool.submit(geoconf.audit, rows_csv).result())

    with pytest.raises(CancelledError):
        geoconf.audit(rows_csv, on_progress=run_another_meanwhile, cancel=cancel)
    others.append(geoconf.audit(rows_csv))
    assert len(others) == 2
    assert len(steps) == 1
