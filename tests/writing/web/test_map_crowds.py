"""Maps with too many rows to draw singly."""

import re

import pytest
from browsing import expect, legend, mapped, pixel_of, status_counts
from samples import sample

from geoconf import limits
from geoconf.auditing.map import of_audit


@pytest.mark.parametrize("most_circles", [5, 1000])
def test_past_the_row_limit_the_counts_stay_exact(visit, monkeypatch, most_circles):
    monkeypatch.setattr(limits, "MAP_ROWS", 100)
    monkeypatch.setattr(of_audit, "MOST_AGGREGATES", most_circles)
    result = mapped(sample(900))
    page = visit("out/map.html")
    assert legend(page) == status_counts(result)
    expect(page.locator(".remark").first).to_contain_text(
        "per circle" if most_circles > 30 else "per grid cell"
    )


def test_a_crowd_is_aggregated_and_a_click_zooms_in(visit):
    mapped(sample(20_000, locales=["FR"]))
    page = visit("out/map.html", "#view=3/47/2")
    expect(page.locator("#in-view")).to_contain_text("20,000 rows in view. Rings count")
    page.mouse.click(*pixel_of(page, 47, 2))
    page.wait_for_url(re.compile("#view=5/"))
