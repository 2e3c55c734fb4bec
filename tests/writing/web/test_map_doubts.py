"""Rows with no true point, listed with the most doubtful first."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsing import colour_at, expect, mapped, pixel_of, unpacked
from PIL import Image
from samples import sample
from two_opinions import two_opinions

TRUTH = ["true_lat", "true_lon"]
PINS = ["resolved_lat", "resolved_lon", "second_lat", "second_lon"]
INK = (34, 48, 60)


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    return pd.read_csv(download.value.path(), dtype={"id": str})


def columns_of(path):
    page = Path(path).read_text("utf-8")
    return set(json.loads(re.search('id="geoconf-data">(.*?)</script>', page)[1]))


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


def test_the_widest_gap_comes_first_and_shows_both_pins(visit):
    rows, second = two_opinions()
    placed = mapped(rows, {"second_opinion": second}).placed
    wanted = placed.query("status == 'unchecked'").sort_values("gap_m", ascending=False)
    page = visit("out/map.html", "#kind=unchecked")
    expect(page.locator("#rows-count")).to_have_text(f"{len(wanted)} rows, widest gap first")
    table = saved(page)
    assert table.id.tolist() == wanted.id.tolist()
    np.testing.assert_allclose(table.gap_m, wanted.gap_m, rtol=1e-6)
    np.testing.assert_allclose(table[PINS], wanted[PINS], rtol=0, atol=1e-7)

    page.locator("#row-list .row").first.click()
    expect(page.locator("#card")).to_contain_text("Gap")
    pin, other = wanted[PINS].to_numpy()[0].reshape(2, 2)
    assert colour_at(page, *pixel_of(page, *other)) == INK
    x, y = pixel_of(page, *(pin + other) / 2)
    stretch = Image.open(io.BytesIO(page.screenshot())).crop((x - 6, y - 6, x + 6, y + 6))
    assert stretch.convert("L").getextrema()[0] < 100
    page.keyboard.press("Escape")
    assert colour_at(page, *pixel_of(page, *other)) != INK


def test_an_anonymous_map_holds_no_second_pin_or_gap():
    rows, second = two_opinions()
    result = mapped(rows, {"second_opinion": second})
    result.export("anonymous", formats="html", map_anonymous=True)
    of_rows = {"doubt", "gap", "secondLat", "secondLon"}
    assert of_rows <= columns_of("out/map.html")
    assert not of_rows & columns_of("anonymous/map.html")
    latitude = np.rint(result.placed.second_lat.dropna().iloc[:2] * 1e7).to_numpy("<i4").tobytes()
    assert latitude in unpacked("out/map.html")
    assert latitude not in unpacked("anonymous/map.html")
