"""A value's spelling never depends on what was seen before it, or beside it."""

import polars as pl
import pytest
from samples import sample

import geoconf
from geoconf.model.spelling import Spellings


def test_the_commonest_spelling_is_added_and_known_ones_stand():
    typed = pl.Series(["lyon", "Lyon", "Lyon", "PARIS", "fr", " ", None])
    known = Spellings(["Paris"], capital_codes=True)
    spelt = known.with_commonest(typed).unify(typed, "?")
    assert spelt.to_list() == ["Lyon", "Lyon", "Lyon", "Paris", "FR", "?", "?"]
    assert known.unify(pl.Series(["lyon"]), "?").item() == "lyon"


@pytest.fixture
def calibration():
    geoconf.audit(sample().assign(kind="Roof"), by="kind").export("out", formats="csv")
    return geoconf.Calibration.load("out")


def names_of(calibration, rows):
    placed = calibration.apply(rows).placed
    return placed[["locale", "group_name", "center_id"]].to_numpy().tolist()


def new_rows(column, values):
    rows = sample(abstain=0).drop(columns=["true_lat", "true_lon"]).assign(kind="Roof")
    return rows.head(len(values)).assign(**{column: values})


@pytest.mark.parametrize("column", ["kind", "locale"])
def test_an_earlier_apply_changes_nothing(calibration, column):
    rows = new_rows(column, ["Street", "ROOF"])
    calibration.apply(new_rows(column, ["STREET", "STREET"]))
    assert names_of(calibration, rows) == names_of(geoconf.Calibration.load("out"), rows)


@pytest.mark.parametrize("column", ["kind", "locale"])
def test_the_other_rows_of_a_batch_change_nothing(calibration, column):
    rows = new_rows(column, ["Street", "STREET", "STREET", "roof"])
    together = names_of(calibration, rows)
    fresh = geoconf.Calibration.load("out")
    assert together == names_of(fresh, rows[:1]) + names_of(fresh, rows[1:])


def test_new_rows_take_the_calibrated_spelling(calibration):
    placed = calibration.apply(new_rows("kind", ["ROOF", " roof."])).placed
    assert placed.group_name.tolist() == ["Roof", "Roof"]
