"""Finding rows, and their cards."""

import re
from dataclasses import replace

import polars as pl
import pytest
from browsing import expect, mapped, pixel_of, search
from samples import ANSWER, sample

import geoconf


def test_search_and_clicks_open_rows_and_circles(visit):
    result = mapped(sample(locales=["FR"], towns=3))
    row = result.placed.sort_values("error_m").iloc[-1]
    page = visit("out/map.html")
    card = page.locator("#card")
    for query in (row.id, row.address.upper().replace("É", "E")):
        search(page, query)
        expect(card).to_contain_text(f"{row.address}Status MissedError{row.error_m / 1000:.3g} km")
        page.keyboard.press("Escape")
        expect(card).to_be_hidden()
    page.mouse.click(*pixel_of(page, row.true_lat, row.true_lon))
    expect(card).to_contain_text(row.address)
    page.mouse.click(*pixel_of(page, row.resolved_lat, row.resolved_lon))
    expect(card.locator("h2")).to_have_text(row.place)
    card.get_by_role("button", name="List these rows").click()
    n_here = (result.placed.place == row.place).sum()
    expect(page.locator("#rows-count")).to_contain_text(f"{n_here} rows placed here")
    page.keyboard.press("Enter")
    expect(card.locator("h2")).to_have_text(row.address)
    search(page, "no such row")
    expect(page.locator("#rows-count")).to_have_text("No row matches.")


def test_abstained_rows_with_no_point_are_listed(visit):
    rows = sample()
    rows.loc[7, [*ANSWER, "true_lat", "true_lon"]] = None
    mapped(rows)
    page = visit("out/map.html")
    page.locator("#without-point summary").click()
    page.locator("#without-point .entry").click()
    page.locator("#row-list .row").click()
    expect(page.locator("#card")).to_contain_text(
        f"{rows.address[7]}Status AbstainedReasonblank point"
    )


@pytest.mark.parametrize(
    ("guarantee", "shown"),
    [
        (
            "withdrawn: unlike rows",
            "The guarantee is withdrawn, so the radius promises nothing: unlike rows",
        ),
        ("about 90% over the pool", "Guaranteeabout 90% over the pool"),
    ],
)
def test_cards_give_the_guarantee_of_the_radii_table(visit, guarantee, shown):
    result = geoconf.audit(sample(abstain=0))
    radii = result._summary.radii.with_columns(guarantee=pl.lit(guarantee))
    result = replace(result, _summary=replace(result._summary, radii=radii))
    page = visit(result.export("out", formats="html") / "map.html")
    search(page, "00001")
    expect(page.locator("#card")).to_contain_text(shown)
    page.get_by_role("button", name="All rows placed here").click()
    expect(page.locator("#card")).to_contain_text(shown)
    expect(page.locator("#card")).not_to_contain_text(
        re.compile("at least|on average", re.IGNORECASE)
    )
