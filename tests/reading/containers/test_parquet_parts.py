"""Parts that were written one by one are one table, and none is read more than it must be."""

from pathlib import Path

import pytest
from samples import sample

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table

ROWS = sample(60, abstain=0)
EARLY = ROWS[:30]
LATE = ROWS[30:]


def folder_of(*parts):
    Path("job").mkdir()
    for number, part in enumerate(parts):
        part.to_parquet(f"job/part-{number}.parquet", index=False)
    return "job"


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (1, 0.75, [1, 0.75]),
        (7, "007", ["7", "007"]),
        (True, 7, ["true", "7"]),
        (2**62 + 1, 0.5, [str(2**62 + 1), "0.5"]),
        (None, True, [None, True]),
    ],
)
def test_a_column_whose_type_differs_between_parts_loses_nothing(early, late, expected):
    placed = geoconf.audit(folder_of(EARLY.assign(extra=early), LATE.assign(extra=late))).placed
    assert placed.extra.iloc[[0, -1]].tolist() == expected


def test_a_gazetteers_parts_may_differ_in_types_and_order():
    places = ROWS[["resolved_lat", "resolved_lon"]].assign(place_id=range(60))
    late = places[30:].astype({"place_id": float}).iloc[:, ::-1]
    rows = ROWS[["true_lat", "true_lon"]].assign(place_id=range(60))
    placed = geoconf.audit(geoconf.read(rows, gazetteer=folder_of(places[:30], late))).placed
    assert placed.resolved_lat.tolist() == ROWS.resolved_lat.tolist()


@pytest.mark.parametrize("step", [1, -1])
def test_parts_with_other_columns_are_refused(step):
    parts = [EARLY, LATE.drop(columns="resolved_lat")]
    with pytest.raises(geoconf.GeoconfError, match=r"only one of.*part-1.*column resolved_lat"):
        geoconf.audit(folder_of(*parts[::step]))


def test_an_empty_first_part_hides_nothing():
    pins = ROWS.resolved_lat.astype(str) + "," + ROWS.resolved_lon.astype(str)
    rows = ROWS.drop(columns=["resolved_lat", "resolved_lon"]).assign(resolved=pins)
    placed = geoconf.audit(folder_of(rows[:0], rows)).placed
    assert placed.resolved_lat.tolist() == ROWS.resolved_lat.tolist()


@pytest.mark.parametrize(("n_rows", "streams"), [(2000, False), (2001, True)])
def test_a_file_is_read_again_only_if_it_outgrows_its_first_batch(monkeypatch, n_rows, streams):
    monkeypatch.setattr("geoconf.reading.containers.table.BATCH_CELLS", 20_000)
    table = open_table(folder_of(ROWS.sample(n_rows, replace=True, random_state=0)), Reading())
    assert table.streams == streams
    assert sum(map(len, table.every_batch())) == n_rows
