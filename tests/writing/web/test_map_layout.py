"""The page on paper, on small screens, in other browsers and without JavaScript."""

import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from browsing import expect, legend, mapped, pixel_of, search, status_counts
from samples import sample


def test_the_table_needs_no_javascript_and_prints(visit):
    result = mapped(sample())
    page = visit("out/map.html", ready=False, java_script_enabled=False)
    expect(page.locator("#radii tbody", has_text="FR")).to_contain_text(
        f"{result.radii.radius_m[0] / 1000:.3g} km"
    )
    assert page.locator("#radii .plot .radius").count() == 6
    page = visit("out/map.html")
    page.emulate_media(media="print")
    expect(page.locator("#radii table")).to_be_visible()
    expect(page.locator("#map_geoconf")).to_be_hidden()


def test_a_phone_shows_the_map_and_the_controls(visit):
    mapped(sample())
    page = visit("out/map.html", viewport={"width": 360, "height": 740}, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#map_geoconf").bounding_box()["height"] > 300
    search(page, "00001")
    expect(page.locator("#card")).to_be_in_viewport()


@pytest.mark.parametrize("width", [1300, 360])
@pytest.mark.parametrize("method", [{}, {"bin": "population:2:quantile"}])
def test_the_radii_table_fits_its_panel(visit, method, width):
    mapped(sample(6000), method)
    page = visit("out/map.html", viewport={"width": width, "height": 800})
    assert page.locator("#radii").evaluate("radii => radii.scrollWidth - radii.clientWidth") == 0


@pytest.mark.parametrize(("width", "height"), [(390, 750), (411, 915)])
def test_an_upright_phone_opens_on_the_data(visit, width, height):
    mapped(sample(locales=["FR"]))
    page = visit("out/map.html", viewport={"width": width, "height": height}, is_mobile=True)
    assert page.evaluate("map_geoconf.getZoom()") > 4


PHONE = {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True}
MANY_LOCALES = [f"L{n:02}" for n in range(40)]


def in_many_locales():
    rows = sample(1200, locales=["FR"], abstain=0.3)
    return rows.assign(locale=MANY_LOCALES * 30)


def test_on_a_phone_only_the_panel_scrolls_and_buttons_turn_the_list(visit):
    result = mapped(sample())
    page = visit("out/map.html", **PHONE)
    expect(page.locator("#locale")).to_be_in_viewport(ratio=1)
    expect(page.locator("#legend")).to_be_in_viewport(ratio=1)
    page.locator("#row-list").hover()
    before = page.evaluate("panel.scrollTop")
    page.mouse.wheel(0, 150)
    page.wait_for_function("before => panel.scrollTop > before", arg=before, timeout=3000)
    page.get_by_role("button", name="Next rows").click()
    seventh = result.placed.nlargest(7, "error_m").iloc[6]
    expect(page.locator("#row-list .row").first).to_contain_text(seventh.address)


@pytest.mark.parametrize(("width", "height"), [(768, 1024), (1024, 768), (1180, 820)])
def test_a_tablets_card_leaves_its_row_in_sight(visit, width, height):
    row = mapped(sample()).placed.query("status == 'missed'").iloc[0]
    page = visit("out/map.html", f"#row={row.row_no}", viewport={"width": width, "height": height})
    card = page.locator("#card").bounding_box()
    for point in ((row.true_lat, row.true_lon), (row.resolved_lat, row.resolved_lon)):
        assert card["x"] + card["width"] < pixel_of(page, *point)[0] < width


def test_many_failed_gates_leave_the_controls_in_sight(visit):
    mapped(in_many_locales(), {"max_abstention": "1%"})
    page = visit("out/map.html", "#locale=L07")
    assert page.locator(".failure li").text_content().count("%") > 30
    expect(page.locator(".failure summary")).to_be_in_viewport()
    expect(page.locator("#search")).to_be_in_viewport(ratio=1)


def test_the_print_is_one_sheet_and_no_filter_changes_its_table(visit):
    mapped(in_many_locales(), {"max_abstention": "1%"})
    page = visit("out/map.html")
    last = page.locator("#radii tbody").last.get_attribute("data-locale")
    filtered = visit("out/map.html", f"#locale={last}&hide=covered")
    for each in (page, filtered):
        each.emulate_media(media="print")
        expect(each.locator("#on-paper")).to_contain_text("report.html")
        assert len(re.findall(rb"/Type /Page\b", each.pdf())) == 1
    lines, with_chosen = (
        each.locator("#radii tbody:visible").all_text_contents() for each in (page, filtered)
    )
    assert with_chosen[:-1] == lines
    assert with_chosen[-1].strip().startswith(last)


def lacking(visit, feature):
    page = visit("out/map.html")
    page.add_init_script(f"delete {feature}")
    page.reload()
    return page


def test_the_map_works_without_what_safari_17_4_added(visit):
    result = mapped(sample())
    page = lacking(visit, "Map.groupBy")
    page.wait_for_selector("html[data-ready=true]", state="attached", timeout=5000)
    assert legend(page) == status_counts(result)
    expect(page.locator("#no-map")).to_be_hidden()


def test_an_older_browser_is_told_so_and_keeps_the_answer(visit):
    mapped(sample())
    page = lacking(visit, "window.DecompressionStream")
    for part in ("#no-map", "#answer", "#radii table"):
        expect(page.locator(part)).to_be_visible()


@pytest.mark.long
def test_firefox_draws_the_map(tmp_path):
    firefox = shutil.which("firefox-esr") or pytest.skip("no firefox-esr on PATH")
    mapped(sample())
    # Playwright drives only its own build of Firefox, so the page reports through `dump`.
    probe = """<script>
    addEventListener("error", ({ message }) => dump(`RESULT ${message}\\n`));
    new MutationObserver(() => dump(`RESULT ${document.getElementById("in-view").textContent}\\n`))
      .observe(document.documentElement, { attributeFilter: ["data-ready"] });
    </script>"""
    path = Path("out/map.html").resolve()
    path.write_text(path.read_text("utf-8").replace("<head>", f"<head>{probe}", 1), "utf-8")
    profile = tmp_path / "profile"
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    command = [firefox, "--headless", "--offline", "--no-remote", "--profile", profile]
    with subprocess.Popen([*command, path.as_uri()], stdout=subprocess.PIPE, text=True) as run:
        deadline = threading.Timer(60, run.kill)
        deadline.start()
        result = next((line for line in run.stdout if line.startswith("RESULT")), "no result")
        deadline.cancel()
        run.terminate()
    assert re.match(r"RESULT [1-9][\d,]* rows in view", result)
