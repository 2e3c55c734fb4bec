"""Rows that are set aside come back whole, from memory, from disk and from a pickle."""

import gc
import pickle
import tempfile

import polars as pl
import pytest
from samples import sample

import geoconf
from geoconf.auditing.layers import spool
from geoconf.auditing.layers.judged import Judged, circles_layer
from geoconf.auditing.layers.spool import Spool
from geoconf.calibration.fitting import fit
from geoconf.options import Method

NUMBERS = pl.DataFrame({"number": range(25)})


@pytest.fixture(autouse=True)
def little_memory(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def contents(kept):
    return pl.concat(part.collect() for part in kept)


def test_frames_come_back_in_order_and_in_slices(monkeypatch):
    monkeypatch.setattr(spool, "SLICE_CELLS", 4)
    kept = Spool(NUMBERS.iter_slices(10))
    assert [len(part.collect()) for part in kept] == [4, 4, 2, 4, 4, 2, 4, 1]
    assert contents(kept).equals(NUMBERS)
    assert kept.n_rows == 25


def test_a_pickle_outlives_the_files(tmp_path):
    kept = Spool(NUMBERS.iter_slices(10))
    assert len(list(tmp_path.glob("geoconf-*/*"))) == 2
    pickled = pickle.dumps(kept)
    del kept
    gc.collect()
    assert list(tmp_path.glob("geoconf-*")) == []
    assert contents(pickle.loads(pickled)).equals(NUMBERS)


def tables_of(judged):
    layers = [*judged.row_layers(), circles_layer(judged.centers, judged.fitted)]
    return [pl.concat(layer.frames()).to_dicts() for layer in layers]


def test_judged_rows_and_their_radii_survive_a_pickle():
    rows = geoconf.read(sample(900))
    table = rows.whole.rows
    fitted, scored = fit(
        table, rows.columns, Method.parse(by="locale", adaptive="population"), None
    )
    judged = Judged.gather(scored.iter_slices(400), fitted, rows.columns)
    expected = tables_of(judged)
    pickled = pickle.dumps(judged)
    del judged
    gc.collect()
    restored = pickle.loads(pickled)
    assert tables_of(restored) == expected
    assert restored.fitted.judge(table, rows.columns)["radius_m"].equals(scored["radius_m"])
