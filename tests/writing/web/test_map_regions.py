"""Regions have their true shapes."""

import pandas as pd
import polars as pl
import pytest
from browsing import expect, is_tinted, mapped, pixel_of
from region_samples import audit_with
from samples import GLOBE, sample, with_errors

import geoconf
from geoconf.model import fields
from geoconf.regions.kinds import KINDS

# For each row, whether the page's own module finds its true point in its region.
HOLDS = """async () => {
  const { loadData } = await import("geoconf/map/js/data.js");
  const { center, lat, lon, region } = await loadData();
  return Array.from(center, (at, mark) => region.holds(at, 0, [lat[mark], lon[mark]]));
}"""


def one_circle(lat, lon, metres):
    mapped(
        with_errors(
            sample(60, locales=["FR"], abstain=0).assign(resolved_lat=lat, resolved_lon=lon), metres
        )
    )


def test_fijis_circle_is_in_one_piece(visit):
    one_circle(-16.8, 179.99, 8000)
    page = visit("out/map.html")
    assert is_tinted(page, -16.83, 179.96)
    assert is_tinted(page, -16.83, 180.03)
    assert not is_tinted(page, -16.87, 180.06)


def test_a_vast_circle_has_its_true_shape(visit):
    one_circle(70.0, -30.0, 3e6)
    page = visit("out/map.html", "#view=3/55/-30&circle=0")
    for bearing in (185, 205):
        lon, lat, _ = GLOBE.fwd(-30, 70, bearing, 0.93 * 3e6)
        assert is_tinted(page, lat, lon)
        lon, lat, _ = GLOBE.fwd(-30, 70, bearing, 1.07 * 3e6)
        assert not is_tinted(page, lat, lon)


def test_a_union_is_drawn_and_opens_round_every_candidate(visit):
    first = sample(60, locales=["FR"], abstain=0).assign(
        resolved_lat=47.0, resolved_lon=2.0, rank=1
    )
    first = with_errors(first, 8000)
    second = first.assign(resolved_lon=2.5, rank=2)
    rows = geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})
    mapped(rows, {"candidates": 2})
    page = visit("out/map.html", "#view=10.5/47/2.25")
    assert is_tinted(page, 46.96, 2.5)
    assert not is_tinted(page, 46.96, 2.25)
    page.mouse.click(*pixel_of(page, 46.96, 2.5))
    expect(page.locator("#card")).to_contain_text("Candidates2: it could be any of them")


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.kind)
def test_the_page_agrees_with_each_rows_status(kind, visit, monkeypatch):
    result = audit_with(kind, monkeypatch)
    result.export("out", formats="html")
    holds = visit("out/map.html").evaluate(HOLDS)
    # The row that sets the radius lies on the rim, where the page's rounded numbers can go either way.
    assert ((result.placed.status == "covered") != holds).sum() <= 1


@pytest.mark.parametrize("shared", [True, False])
def test_a_field_with_a_formula_is_on_the_card_only_if_it_is_shared(shared, visit, monkeypatch):
    formula = pl.col("row_no") / 8
    added = fields.Field("eighth", pl.Float64, "An eighth", ("placed",), shared, formula=formula)
    monkeypatch.setattr(fields, "FIELDS", (*fields.FIELDS, added))
    result = mapped(sample(60, locales=["FR"], abstain=0))
    assert result.placed.eighth[2] == 0.375
    card = visit("out/map.html", "#row=3").locator("#card")
    expect(card).to_contain_text("Row3")
    assert ("An eighth0.375" in card.text_content()) == shared
