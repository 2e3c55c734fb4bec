"""The level, the locale, the legend and the findings."""

import pytest
from browsing import expect, legend, mapped, status_counts
from samples import sample


def test_levels_and_filters_show_exact_counts_and_survive_a_reload(visit):
    result = mapped(sample(900))
    page = visit("out/map.html")
    assert legend(page) == status_counts(result)
    page.select_option("#level", "95%")
    page.locator("#radii button", has_text="NA").click()
    page.get_by_role("checkbox", name="Covered").uncheck()
    radius = result.radii.query("locale == 'NA' and coverage == 0.95").radius_m.item()
    missed = (result.placed.query("locale == 'NA'").error_m > radius).sum()
    abstained = (result.abstained.locale == "NA").sum()
    for _ in range(2):
        assert legend(page)["missed"] == missed
        assert page.input_value("#locale") == "NA"
        expect(page.locator("#in-view")).to_contain_text(f"{missed + abstained} rows in view")
        assert page.evaluate("map_geoconf.getCenter().lat") == pytest.approx(-22.5, abs=0.5)
        page.reload()
        page.wait_for_selector("html[data-ready=true]", state="attached")


def test_a_finding_takes_the_reader_there(visit):
    rows = sample(3000)
    rows.loc[rows.place == "Town 1", "resolved_lat"] += 0.05
    mapped(rows)
    page = visit("out/map.html")
    page.locator("#findings button", has_text="Town 1").first.click()
    assert page.evaluate("map_geoconf.getCenter().lng") == pytest.approx(
        rows.query("place == 'Town 1'").resolved_lon.iloc[0], abs=0.05
    )
