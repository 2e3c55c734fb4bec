"""Rows are the same whole, in batches and in parts, and never change."""

import pickle
from concurrent.futures import CancelledError
from dataclasses import FrozenInstanceError
from threading import Event

import polars as pl
import pytest
from samples import sample

import geoconf
from geoconf.reading.read import Review


@pytest.fixture
def rows():
    cells = sample()
    cells.loc[150, "resolved_lat"] = 95
    cells[:100].to_parquet("a.parquet", index=False)
    cells[100:].to_parquet("b.parquet", index=False, row_group_size=40)
    return geoconf.read("a.parquet", "b.parquet")


def copied(thing):
    return pickle.loads(pickle.dumps(thing))


def in_parts(rows):
    for part in rows.parts():
        yield from copied(part).batches()


@pytest.mark.parametrize("batches_of", [geoconf.Rows.batches, in_parts])
def test_batches_add_up_to_the_whole(rows, batches_of):
    batches = list(batches_of(rows))
    review = sum((copied(batch.review) for batch in batches), Review())
    assert pl.concat(batch.rows for batch in batches).equals(rows.whole.rows)
    assert rows.notices_from(review) == rows.whole.notices
    assert "1 row of b.parquet went to the layer 'invalid'. The first is row 151" in str(
        rows.whole.notices[0]
    )


def test_a_frame_has_no_parts():
    with pytest.raises(geoconf.GeoconfError, match="reads Parquet"):
        geoconf.read(sample()).parts()


def test_the_source_can_be_pickled(rows):
    source = copied(rows.source)
    assert source.title == "a.parquet and 1 more"
    assert [path.name for path in source.paths] == ["a.parquet", "b.parquet"]


def test_rows_cannot_be_changed_and_show_only_their_own_names(rows):
    with pytest.raises(FrozenInstanceError):
        rows.whole = None
    assert [name for name in dir(rows) if not name.startswith("_")] == ["descriptions"]


def test_reading_can_be_followed_and_cancelled(rows_csv):
    steps = []
    geoconf.read(rows_csv, on_progress=steps.append)
    assert steps[0] == "Reading rows.csv"
    cancel = Event()
    with pytest.raises(CancelledError):
        geoconf.read(rows_csv, on_progress=lambda _: cancel.set(), cancel=cancel)
