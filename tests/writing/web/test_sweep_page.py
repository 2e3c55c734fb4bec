"""The sweep's charts."""

import json

import numpy as np
import pytest
from browsing import expect
from samples import sample

import geoconf
from geoconf.units import share_text


def test_the_sweeps_slider_redraws_the_bins(visit):
    swept = geoconf.sweep(sample(3000, towns=300), "population:quantile")
    page = visit(swept.export("out") / "sweep.html")
    page.select_option("#locale", "US")
    assert page.input_value("#bins") == str(swept.safe_bins["US"])
    page.locator("#bins").fill("4")
    expect(page.locator("#scatter .radius")).to_have_count(4)
    worst = swept.table.query("locale == 'US' and bins == 4").worst_coverage.item()
    expect(page.locator("#worst_coverage-now")).to_have_text(share_text(worst))
    expect(page.locator(".curve")).to_have_count(3)


def test_the_view_survives_a_reload_and_the_notes_show(visit):
    rows = sample(900, towns=90)
    rows.loc[:499, "locale"] = "ZA"
    rows.loc[0, "true_lat"] = 95
    swept = geoconf.sweep(rows, "population:quantile", max_bins=5)
    page = visit(swept.export("out") / "sweep.html")
    assert page.locator("#locale option").all_inner_texts() == sorted(set(rows.locale))
    assert page.input_value("#locale") == "ZA"
    expect(page.locator(".note").first).to_contain_text("invalid")
    page.select_option("#locale", "US")
    assert swept.safe_bins["US"] != 2
    page.locator("#bins").fill("2")
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("US")
    expect(page.locator("#verdict")).to_contain_text("at 90% or 95%")
    expect(page.locator("#verdict")).to_contain_text("The charts show only 90%")
    expect(page.locator("#chosen")).to_have_text("2")


def test_a_private_column_is_drawn_by_its_percentiles(visit):
    rows = sample(900, locales=["FR"]).assign(income=np.arange(900) ** 2 + 7_654_321)
    path = geoconf.sweep(rows, "income:quantile", max_bins=4).export("out") / "sweep.html"
    page = visit(path, "#bins=4")
    expect(page.locator("#scatter")).to_contain_text("Percentile of income (values withheld)")
    expect(page.locator("#scatter .radius")).to_have_count(4)
    (locale,) = json.loads(page.locator("#sweep-data").text_content())["locales"]
    assert locale["bins"][3]["edges"] == pytest.approx([25, 50, 75], abs=0.5)
    assert 0 <= min(locale["values"]) < max(locale["values"]) <= locale["range"][1] == 100


LABELS = """svg => [...svg.querySelectorAll("text[text-anchor=middle]")].slice(0, -1)
    .map(label => [label.textContent, label.getBBox().x, label.getBBox().x + label.getBBox().width])"""
MULTIPLES = {"K": "e3", "M": "e6", "B": "e9", "T": "e12", ",": ""}


@pytest.mark.parametrize(("low", "high"), [(1e-7, 9e-7), (1.7e9, 1.7e9 + 90), (-4e8, 9e8)])
def test_ticks_read_at_any_scale_on_a_phone(visit, low, high):
    rows = sample().assign(population=np.linspace(low, high, 300))
    path = geoconf.sweep(rows, "population", max_bins=2).export("out") / "sweep.html"
    page = visit(path, viewport={"width": 360, "height": 700})
    texts, lefts, rights = zip(*page.locator("#scatter").evaluate(LABELS), strict=True)
    values = [float(text.translate(str.maketrans(MULTIPLES))) for text in texts]
    assert len(values) >= 2
    assert values == sorted(set(values))
    assert low <= values[0] < values[-1] <= high
    assert all(np.less(rights[:-1], lefts[1:]))
    assert rights[-1] <= page.locator("#scatter").bounding_box()["width"] + 0.5
    assert [label[0] for label in page.locator("#worst_coverage").evaluate(LABELS)] == ["1", "2"]
