"""A file's plan is decided once, and what the reader says keeps the user's data apart."""

import pickle
from dataclasses import FrozenInstanceError
from pathlib import Path

import pandas as pd
import pytest
from samples import sample

import geoconf
from geoconf.model.notice import OWNER, File, Quote
from geoconf.options import Reading
from geoconf.reading.read import AnswerReader

TRUE = ["true_lat", "true_lon"]


class Stranger:
    def show(self, value):
        return "(withheld)" if isinstance(value, File | Quote) else OWNER.show(value)


@pytest.fixture
def joined():
    """Rows with a canary in each id and path, an unreadable pin, and ids with no partner."""
    cells = sample(60).assign(id=[f"canary{n}" for n in range(60)], http_status="OK")
    cells["resolved_lat"] = cells.resolved_lat.astype(object)
    cells.loc[9, "resolved_lat"] = "canary"
    cells[2:].drop(columns=TRUE).to_csv("canary-pins.csv", index=False)
    cells[:-2][["id", *TRUE]].to_csv("canary-truth.csv", index=False)
    return geoconf.read("canary-pins.csv", truth="canary-truth.csv")


def test_the_plan_holds_the_decisions_and_no_cell(joined):
    (plan,) = joined.source.inputs
    assert plan.resolved.columns == ("resolved_lat", "resolved_lon")
    assert (plan.roles["id"], plan.truth.key, plan.truth.name) == ("id", "id", "canary-truth.csv")
    assert plan.status.generic == (("http_status", True),)
    stored = pickle.dumps(plan)
    assert pickle.loads(stored) == plan
    assert b"canary1" not in stored
    with pytest.raises(FrozenInstanceError):
        plan.locale = "FR"


def test_notices_keep_ids_cells_and_paths_apart_from_their_words(joined):
    notices = joined.whole.notices
    assert {each.code for each in notices} == {"invalid_rows", "rows_without_truth", "unused_truth"}
    for notice in notices:
        assert "canary" in str(notice)
        assert "canary" not in notice.text(Stranger())


def test_a_long_table_may_have_forty_geocoders():
    rows = sample(12)
    names = [f"v{n}" for n in range(40)]
    lines = [
        rows.assign(geocoder=name, resolved_lat=rows.resolved_lat + n / 1e4)
        for n, name in enumerate(names)
    ]
    reader = AnswerReader.open(Reading(), None, None, None)
    assert [each.name for each in reader.read(pd.concat(lines), None, is_alone=True)] == names


def test_many_providers_are_no_geocoders():
    rows = sample(80).assign(provider=[f"clinic {n % 40}" for n in range(80)])
    assert "geocoder" not in geoconf.inspect(rows).summary["roles"]


@pytest.mark.parametrize("has_strata", [True, False])
def test_answers_have_weights_only_if_the_sheet_gives_the_size_of_its_strata(has_strata):
    rows = sample(60)
    sheet = rows[["id", *TRUE]][:30].assign(not_found="")
    if has_strata:
        sheet = sheet.assign(stratum="locale #1", stratum_rows=60)
    reader = AnswerReader.open(Reading(), None, sheet, None)
    (answers,) = reader.read(rows.drop(columns=TRUE), "one", is_alone=True)
    assert answers.rows["weight"].drop_nulls().to_list() == ([2.0] * 30 if has_strata else [])


@pytest.mark.parametrize("names", ["n,X,Y", "e,X,Y", "X,n,Y"])
def test_a_lone_n_or_e_is_no_coordinate_beside_x_and_y(names):
    cells = [{"X": "4.5", "Y": "51.9"}.get(name, "3") for name in names.split(",")]
    Path("rows.csv").write_text(f"id,{names}\n1,{','.join(cells)}\n")
    assert "resolved point Y, X;" in geoconf.read("rows.csv").descriptions[0]
