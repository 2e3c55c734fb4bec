"""The map of a comparison."""

import pandas as pd
import polars as pl
import pytest
from browsing import compared, expect, legend, search
from samples import sample

import geoconf
from geoconf.comparing.changes_map import error_texts


def test_the_comparisons_map(visit):
    old = sample()
    comparison = compared(old, old.assign(resolved_lat=old.resolved_lat + 0.01))
    page = visit("out/compare.html")
    assert legend(page) == comparison.changes.change.value_counts().to_dict()
    search(page, comparison.changes.id[0])
    errors = pl.from_pandas(comparison.changes[["old_error_m", "new_error_m"]])
    texts = error_texts(pl.col("old_error_m"), pl.col("new_error_m"))
    before, after, difference = errors.select(**texts).row(0)
    expect(page.locator("#card")).to_contain_text(
        f"Error before{before}Error after{after}Difference{difference}"
    )


@pytest.mark.parametrize(
    ("old", "new", "texts"),
    [
        (182_378.0, 12.0, ("182 km", "12 m", "−182 km")),
        (1_040.0, 8_234_160.0, ("1.04 km", "8,234 km", "+8,233 km")),
        (0.44, 2.96, ("0.44 m", "2.96 m", "+2.52 m")),
        (None, 999.7, (None, "1 km", None)),
        (250.0, None, ("250 m", None, None)),
    ],
)
def test_errors_and_their_difference_are_written_like_every_other_distance(old, new, texts):
    errors = pl.DataFrame({"old": [old], "new": [new]}).cast(pl.Float64)
    assert errors.select(**error_texts(pl.col("old"), pl.col("new"))).row(0) == texts


def test_the_page_names_a_country_with_no_partner_and_its_table_fits(visit):
    old = sample(600)
    new = old[old.locale != "FR"]
    compared(old, new.assign(resolved_lat=new.resolved_lat + 20))
    page = visit("out/compare.html")
    page.click("#to-notes")
    expect(page.get_by_text("No row of old in FR has a partner")).to_be_in_viewport()
    page.select_option("#locale", "US")
    expect(page.locator("#locale-radii strong")).to_have_css("margin-right", "6px")
    expect(page.locator("#radii [data-locale=US] .names")).to_contain_text("worse")
    assert page.locator("#radii thead th").count() == 3
    for width in (1300, 360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator("#radii").evaluate("box => box.scrollWidth - box.clientWidth") == 0


def test_a_card_says_that_one_candidates_circle_is_not_the_whole_region(visit):
    def ranked(first):
        second = first.assign(resolved_lon=first.resolved_lon + 1, rank=2)
        return geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})

    old = sample(abstain=0).assign(rank=1)
    compared(ranked(old), ranked(old.assign(resolved_lat=old.resolved_lat + 0.01)), candidates=2)
    page = visit("out/compare.html")
    page.locator("#row-list .row").first.click()
    expect(page.locator("#card")).to_contain_text("any other candidates")
