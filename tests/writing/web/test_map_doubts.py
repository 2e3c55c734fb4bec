"""Rows with no true point, listed with the most doubtful first."""

import pandas as pd
import pytest
from browsing import expect, mapped
from samples import sample

TRUTH = ["true_lat", "true_lon"]


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    return pd.read_csv(download.value.path(), dtype={"id": str})


def test_adaptive_radii_rank_the_rows_with_no_true_point(visit):
    pytest.importorskip("lightgbm")
    rows = sample(2000, growth=0.7)
    rows.loc[1700:, TRUTH] = None
    placed = mapped(rows, {"adaptive": "population"}).placed
    radii = placed.query("status == 'unchecked'").radius_m.sort_values(ascending=False)
    assert radii.iloc[0] > 2 * radii.iloc[-1]
    page = visit("out/map.html")
    table = saved(page)
    errors = placed.error_m.dropna().sort_values(ascending=False)
    assert table.error_m[: len(errors)].tolist() == pytest.approx(errors.tolist(), rel=1e-6)
    assert table.radius_m[len(errors) : len(placed)].tolist() == pytest.approx(radii, rel=1e-6)
    assert "gap_m" not in table

    page.get_by_label("Kind of row").select_option("unchecked")
    expect(page.locator("#rows-count")).to_have_text(f"{len(radii)} rows, largest radius first")
    expect(page.locator("#row-list .row").first).to_contain_text("Radius ")


def test_a_radius_that_rows_share_ranks_none_of_them(visit):
    rows = sample(400, abstain=0)
    rows.loc[300:, TRUTH] = None
    mapped(rows)
    page = visit("out/map.html", "#kind=unchecked")
    expect(page.locator("#rows-count")).to_have_text("100 rows")
    assert saved(page).row_no.is_monotonic_increasing
