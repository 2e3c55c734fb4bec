"""The sweep's charts."""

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
