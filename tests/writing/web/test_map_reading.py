"""What a reader can tell from the picture, the cards and the print."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from browsing import compared, expect, is_tinted, mapped, pixel_of
from PIL import Image
from samples import GLOBE, sample, with_errors

import geoconf

SWAPPED_POINTS = {"true_lat": "resolved_lat", "true_lon": "resolved_lon"}
SWAPPED_POINTS |= {resolved: true for true, resolved in SWAPPED_POINTS.items()}


def at_one_pin(metres, lat=47.0):
    rows = sample(len(metres), locales=["FR"], abstain=0, towns=1)
    return with_errors(rows.assign(resolved_lat=lat, resolved_lon=2.0), metres)


def share_of_blue_lines(page):
    """Of the pixels of the map. A tint is too pale to count."""
    image = Image.open(io.BytesIO(page.locator("#map_geoconf").screenshot())).convert("RGB")
    red, _, blue = np.asarray(image, int).T
    return np.mean(blue - red > 35)


def fact(page, caption):
    return page.locator(f"#card dt:has-text('{caption}') + dd").first


def test_the_page_opens_with_the_answer_and_follows_the_locale(visit):
    rows = sample(600)
    result = mapped(rows)
    page = visit("out/map.html", viewport={"width": 360, "height": 740})
    answer = page.locator("#answer")
    expect(answer).to_contain_text("9 in 10 answers are within")
    expect(answer).to_be_in_viewport(ratio=1)
    opening = answer.inner_text()
    for locale in ("US", "FR"):
        page.select_option("#locale", locale)
        radius = result.radii.query("locale == @locale").radius_m.iloc[0]
        expect(answer).to_contain_text(f"{locale}: 9 in 10 answers are within {radius / 1000:.3g}")
        expect(page.locator("#locale-radii")).to_contain_text(f"{radius / 1000:.3g} km")
    page.select_option("#locale", "")
    expect(answer).to_have_text(opening)


def test_the_marks_are_explained(visit):
    miss = mapped(sample()).placed.query("status == 'missed'").iloc[0]
    page = visit("out/map.html", f"#row={miss.row_no}")
    expect(page.locator("#legend")).to_contain_text("Real place outside its circle (missed)")
    expect(page.locator("#card")).to_contain_text("Real place outside its circle")


def test_findings_that_ask_for_labels_become_one_line(visit):
    result = mapped(sample(12, abstain=0))
    assert set(result.findings.kind) == {"starved"}
    page = visit("out/map.html")
    expect(page.locator("#findings")).to_have_count(0)
    expect(page.locator("#more-labels")).to_contain_text("Label more rows")


def test_the_notes_are_on_the_page(visit):
    result = mapped(at_one_pin(np.repeat([10, 50_000], [80, 20])))
    assert result.notices
    expect(visit("out/map.html").locator("#notes li")).to_have_text(
        [notice.replace("the DataFrame", "the input") for notice in result.notices]
    )


def test_a_street_level_geocoder_is_readable_and_a_row_shows_its_error(visit):
    rng = np.random.default_rng(0)
    rows = sample(400, locales=["FR"], abstain=0)
    rows = rows.assign(
        resolved_lat=rng.uniform(47, 47.03, 400), resolved_lon=rng.uniform(2, 2.04, 400)
    )
    rows = with_errors(rows, np.where(rows.index % 5, 5, 1000))
    mapped(rows)
    page = visit("out/map.html")
    expect(page.locator("#in-view")).to_contain_text("Overlapping circles are merged")
    assert share_of_blue_lines(page) < 0.04
    assert is_tinted(page, 47.015, 1.995)
    page.locator("#circles").uncheck()
    expect(page.locator("#in-view")).not_to_contain_text("circles")
    assert not is_tinted(page, 47.015, 1.995)

    row = rows.iloc[1]
    page.mouse.click(*pixel_of(page, row.true_lat, row.true_lon))
    expect(page.locator("#card")).to_contain_text(row.address)
    truth = pixel_of(page, row.true_lat, row.true_lon)
    pin = pixel_of(page, row.resolved_lat, row.resolved_lon)
    assert np.hypot(*np.subtract(truth, pin)) > 40
    page.get_by_text("Show the whole circle").click()
    page.wait_for_url(re.compile(r"view=1[45]"))


def test_unchecked_rows_on_one_pin_are_counted(visit):
    rows = at_one_pin(np.linspace(500, 2000, 244))
    rows.loc[60:, ["true_lat", "true_lon"]] = None
    mapped(rows)
    page = visit("out/map.html", ready=False)
    page.add_init_script(
        "window.written = []; CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text)"
    )
    page.reload()
    expect(page.locator("#in-view")).to_contain_text("if that is not known, at the geocoder's pin")
    assert "184" in page.evaluate("written")
    page.mouse.click(*pixel_of(page, 47, 2))
    expect(fact(page, "Unchecked")).to_have_text("184 rows")


def test_a_card_lists_candidates_that_the_radii_do_not_use(visit):
    first = at_one_pin(np.full(60, 100)).assign(rank=1)
    second = first.assign(resolved_lon=2.5, place="Elsewhere", rank=2)
    lines = pd.concat([first, second[1:]])
    result = mapped(geoconf.read(lines, columns={"rank": "rank"}))
    *_, metres = GLOBE.inv(2, 47, 2.5, 47)
    page = visit("out/map.html", "#row=2")
    kilometres = re.search(
        r"Elsewhere: (\S+) km from the first", fact(page, "Candidate 2").inner_text()
    )
    assert float(kilometres[1]) == pytest.approx(metres / 1000, abs=0.2)
    expect(fact(page, "Candidate 2")).to_contain_text("no circle of its own")
    expect(visit("out/map.html", "#row=1").locator("#card")).not_to_contain_text("Candidate")
    result.export("anonymous", formats="html", map_anonymous=True)
    assert "candidateLat" not in visit("anonymous/map.html").inner_html("#geoconf-data")


def test_a_near_miss_never_reads_like_its_radius(visit):
    result = mapped(at_one_pin(np.linspace(14_500, 14_510, 100)))
    miss = result.placed.query("status == 'missed'").sort_values("error_m").iloc[0]
    page = visit("out/map.html", f"#row={miss.row_no}")
    error, radius = (fact(page, caption).inner_text() for caption in ("Error", "radius"))
    assert float(error.split()[0]) > float(radius.split()[0])
    assert float(error.split()[0]) == pytest.approx(miss.error_m / 1000, abs=0.01)
    expect(page.locator("#card")).not_to_contain_text("pole")


def test_a_polar_circle_is_said_to_be_beyond_the_map(visit):
    mapped(at_one_pin(np.full(60, 5000), lat=-89.9))
    page = visit("out/map.html", "#row=1")
    expect(fact(page, "Near a pole")).to_contain_text("cannot draw")
    expect(page.locator("#in-view")).to_contain_text("The map ends at 85°")


def test_a_withdrawn_circle_is_grey(visit):
    audited = mapped(at_one_pin(np.linspace(500, 2000, 300)))
    applied = audited.calibration.apply(at_one_pin(np.linspace(5000, 6000, 300)))
    applied.export("applied", formats="html")
    view = "#view=13/47/2&hide=covered"
    assert share_of_blue_lines(visit("out/map.html", view)) > 0.0005
    page = visit("applied/map.html", view)
    expect(page.locator("#in-view")).to_contain_text("their guarantee is withdrawn")
    assert is_tinted(page, 47.005, 2.001)
    assert share_of_blue_lines(page) < 0.0001


def test_a_comparison_keeps_a_withdrawn_guarantee_withdrawn(visit):
    rows = sample(300, locales=["FR"], abstain=0, towns=300).assign(
        split=["calibration", "test"] * 150
    )
    unlike = with_errors(rows, np.where(rows.split == "test", 20_000, 1000))
    swapped = [each.rename(columns=SWAPPED_POINTS) for each in (rows, unlike)]
    compared(*(geoconf.read(each, columns={"split": "split"}) for each in swapped))
    page = visit("out/compare.html", "#row=2")
    expect(fact(page, "Guarantee")).to_contain_text("withdrawn")
