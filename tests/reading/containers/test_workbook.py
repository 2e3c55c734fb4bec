"""Excel and OpenDocument workbooks."""

import pandas as pd
from samples import sample
from saved_rows import ROWS, assert_refused, assert_same

import geoconf


def test_a_sheet_is_chosen_by_name(cli):
    with pd.ExcelWriter("two.xlsx") as book:
        sample(50, seed=3).to_excel(book, sheet_name="old", index=False)
        ROWS.to_excel(book, sheet_name="new", index=False)
    assert_refused(cli("audit", "two.xlsx"), "--sheet", "old, new")
    assert_refused(cli("audit", "two.xlsx", "--sheet", "other"), "no sheet other", "old, new")
    assert_same(geoconf.read("two.xlsx", sheet="NEW"))


def test_a_sheet_is_whole_across_batches(monkeypatch):
    monkeypatch.setattr("geoconf.reading.containers.excel.BATCH_ROWS", 40)
    ROWS.to_excel("rows.xlsx", index=False)
    assert_same("rows.xlsx")
