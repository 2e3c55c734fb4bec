"""report.html, of synthetic rows."""

import re

import numpy as np
import pandas as pd
import pytest
from samples import ANSWER, HOSTILE, sample, with_errors

import geoconf

TRUE = ["true_lat", "true_lon"]


def exported(rows, **options):
    out = geoconf.audit(rows, **options).export("out", formats="html", overwrite=True)
    return out / "report.html"


def one_town(n_rows=200, **columns):
    rows = sample(n_rows, locales=["FR"], towns=1, abstain=0)
    return with_errors(rows, np.linspace(10, 200, n_rows)).assign(**columns)


def test_it_opens_with_the_radius_and_fits_a_phone_and_two_sheets(visit):
    rows = sample(3000).assign(tier=np.resize(HOSTILE, 3000))
    result = geoconf.audit(rows, max_radius="1m")
    path = result.export("out", formats="html") / "report.html"
    phone = {"width": 360, "height": 740}
    page = visit(path, ready=False, java_script_enabled=False, viewport=phone)
    assert "of the real place" in page.inner_text("h1")
    assert page.locator(".caution").count() == len(result.failures) > 0
    assert "largest of 18 groups" in page.inner_text("#radii")
    assert page.locator("script, img").count() == 0
    assert page.locator("html").evaluate("page => page.scrollWidth") == 360
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) <= 2
    assert not re.search(r"Église|\d\.\d{3}", page.inner_html("main"))


def test_each_radius_is_marked_where_the_curve_reaches_its_level():
    html = exported(one_town(4000), coverage=[0.5, 0.9]).read_text("utf-8")
    heights = [100 - float(down) for down in re.findall(r'cy="([\d.]+)%"', html)]
    assert heights == pytest.approx([50, 90], abs=3)


def test_the_curve_weighs_labels_as_they_were_drawn():
    """A tenth of the rows are far off, but a fifth of the labels."""
    is_far = np.arange(4000) < 400
    rows = one_town(4000, kind=np.where(is_far, "far", "near"))
    rows = with_errors(rows, np.where(is_far, 5000, 20) + np.arange(4000) / 1000)
    answers = rows.drop(columns=TRUE)
    sheet = geoconf.sample(answers, 200, by="kind").to_label
    sheet[TRUE] = rows.set_index("id").loc[sheet.id, TRUE].to_numpy()
    assert (sheet.id.astype(int) < 400).mean() > 0.15
    html = exported(geoconf.read(answers, truth=sheet), flat=True).read_text("utf-8")
    points = re.search(r'class="series" points="(.*?)"', html)[1].split()
    assert 100 - float(points[len(points) // 2].split(",")[1]) == pytest.approx(90, abs=1)
    assert "geoconf drew the rows to label at random" in html


@pytest.mark.parametrize(("n_homes", "n_dark"), [(4, 0), (5, 1)])
def test_a_cell_needs_five_distinct_points_however_many_rows_it_has(n_homes, n_dark):
    town = one_town()
    hamlet = town[:40].assign(
        id="hamlet " + town.id,
        true_lat=town.resolved_lat[:40] + 0.1 + np.arange(40) % n_homes / 1e6,
        true_lon=town.resolved_lon,
    )
    hamlet[ANSWER] = None
    html = exported(pd.concat([town, hamlet.astype(town.dtypes)])).read_text("utf-8")
    assert html.count('<rect class="shade3"') == n_dark


def test_rows_across_the_antimeridian_are_drawn_together():
    html = exported(sample(2000, locales=["FJ"])).read_text("utf-8")
    columns = [int(x) for x in re.findall(r'<rect class="shade\d" x="(-?\d+)"', html)]
    assert 5 < max(columns) - min(columns) < 40


def test_three_rows_get_a_page_with_no_radius_curve_or_picture():
    html = exported(one_town(3)).read_text("utf-8")
    assert "no radius yet" in html
    assert "<svg" not in html


def test_only_an_audit_with_the_format_html_has_one():
    result = geoconf.audit(one_town())
    assert not (result.export("plain", formats="csv") / "report.html").exists()
    applied = result.calibration.apply(one_town())
    assert not (applied.export("applied", formats="html") / "report.html").exists()


def test_a_split_of_the_users_own_is_not_called_random():
    rows = sample(300, locales=["FR"]).assign(part=["calibration", "test"] * 150)
    out = geoconf.audit(geoconf.read(rows, columns={"split": "part"})).export("out", formats="html")
    assert "split by the sender" in (out / "report.html").read_text("utf-8")
