"""The map and the sweep page in real Chromium."""

import base64
import gzip
import io
import json
import os
import re
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import folium
import numpy as np
import polars as pl
import pytest
from PIL import Image
from samples import ANSWER, GLOBE, HOSTILE, sample, with_errors

import geoconf
from geoconf import limits
from geoconf.export.pages.map import of_audit

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("GEOCONF_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium on PATH: install it, or set GEOCONF_CHROMIUM")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file. Requests beyond loopback are stopped, and like console errors they fail the test."""
    contexts, problems = [], []

    def open_page(path, fragment="", ready=True, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1300, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.goto(Path(path).resolve().as_uri() + fragment)
        if ready:
            page.wait_for_selector("html[data-ready=true]", state="attached")
        return page

    open_page.problems = problems
    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


def mapped(rows, method=None, **options):
    result = geoconf.audit(rows, **(method or {}))
    result.export("out", formats="html", **options)
    return result


def legend(page):
    return {
        label.inner_text().split()[0].lower(): int(label.locator("output").inner_text().replace(",", ""))
        for label in page.locator("#legend label:visible").all()
    }


def pixel_of(page, lat, lon):
    at = page.evaluate("point => map_geoconf.latLngToContainerPoint(point)", [lat, lon])
    box = page.locator("#map_geoconf").bounding_box()
    return box["x"] + at["x"], box["y"] + at["y"]


def is_tinted(page, *points):
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return [image.getpixel(pixel_of(page, *point)) not in {(248, 246, 241), (223, 232, 238)} for point in points]


def search(page, text):
    page.locator("input[type=search]").fill(text)
    page.keyboard.press("Enter")


def unpacked(path):
    """Everything in the page, packed or not."""
    page = Path(path).read_text("utf-8")
    blocks = json.loads(re.search('id="geoconf-data">(.*?)</script>', page)[1])
    return page.encode() + b"".join(gzip.decompress(base64.b64decode(data)) for _, data in blocks.values())


def test_levels_and_filters_show_exact_counts_and_survive_a_reload(visit):
    result = mapped(sample(900))
    page = visit("out/map.html")
    assert legend(page) == result.placed.status.value_counts().to_dict() | {"abstained": len(result.abstained)}
    page.select_option("#level", "95%")
    page.locator("#radii button", has_text="NA").click()
    page.get_by_role("checkbox", name="Covered").uncheck()
    radius = result.radii.query("locale == 'NA' and coverage == 0.95").radius_m.item()
    missed, abstained = (
        (result.placed.query("locale == 'NA'").error_m > radius).sum(),
        (result.abstained.locale == "NA").sum(),
    )
    for _ in range(2):
        assert (legend(page)["missed"], page.input_value("#locale")) == (missed, "NA")
        expect(page.locator("#in-view")).to_contain_text(f"{missed + abstained} rows in view")
        assert page.evaluate("map_geoconf.getCenter().lat") == pytest.approx(-22.5, abs=0.5)
        page.reload()
        page.wait_for_selector("html[data-ready=true]", state="attached")


def test_search_and_clicks_open_rows_and_circles(visit):
    result = mapped(sample(locales=["FR"], towns=3))
    row, page = result.placed.sort_values("error_m").iloc[-1], visit("out/map.html")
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
    expect(card).to_contain_text(f"Show more ({(result.placed.place == row.place).sum() - 25} left)")
    card.locator(".entry").first.press("Enter")
    expect(card.locator("h2")).to_have_text(row.address)
    search(page, "no such row")
    expect(page.locator("#matches")).to_have_text("No row matches.")


def test_abstained_rows_with_no_point_are_listed(visit):
    rows = sample()
    rows.loc[7, [*ANSWER, "true_lat", "true_lon"]] = None
    mapped(rows)
    page = visit("out/map.html")
    page.locator("#pointless summary").click()
    page.locator("#pointless .entry").click()
    expect(page.locator("#card")).to_contain_text(f"{rows.address[7]}Status AbstainedReasonblank point")


def test_users_text_comes_out_as_typed(visit):
    text = " ".join(HOSTILE)
    name = text.replace("/", "") + ".csv"
    sample(locales=["FR"]).assign(address=text, locale=text, place=text, **{text: text}).to_csv(name, index=False)
    mapped([{text: name}], {"by": [text], "model_version": text}, map_columns=[text])
    page = visit("out/map.html")
    search(page, "00001")
    assert page.locator("#card").inner_text().count(text) == 6
    assert page.title() == page.locator("h1").inner_text() == f"Geocoder audit of {name}"
    assert page.locator("#radii tbody").inner_text().count(text) == 2
    geoconf.sweep([{text: name}], "population").export("out")
    expect(visit("out/sweep.html").locator("#verdict")).to_contain_text(text)


def test_other_columns_and_anonymous_rows_stay_out_of_the_page(visit):
    rows = sample(3000).assign(customer=np.where(np.arange(3000) % 4, "Ordinary", "Hush-hush"))
    rows.loc[rows.customer == "Hush-hush", ANSWER] = None
    result = mapped(rows)
    assert "Hush-hush" in result.findings.sentence[0]
    assert (b"Hush-hush" in unpacked("out/map.html"), "Église".encode() in unpacked("out/map.html")) == (
        False,
        True,
    )
    mapped(rows, map_columns="customer")
    assert b"customer = Hush-hush" in unpacked("out/map.html")
    mapped(rows, map_anonymous=True)
    secrets = [
        b"Hush-hush",
        "Église".encode(),
        b"02998",
        *(np.int32(round(lat * 1e7)).tobytes() for lat in rows.true_lat[:20]),
    ]
    assert not any(secret in unpacked("out/map.html") for secret in secrets)
    town = result.circles.iloc[0]
    lat, lon = (np.floor(np.array([town.resolved_lat, town.resolved_lon]) * 64) + 0.5) / 64
    page = visit("out/map.html", f"#view=13/{lat}/{lon}")
    assert 2988 <= sum(legend(page).values()) <= 3000
    page.mouse.click(*pixel_of(page, lat, lon))
    covered = len(result.placed.query("place == @town.place and status == 'covered'"))
    expect(page.locator("#card")).to_contain_text(f"Covered{covered} rows")
    expect(page.locator("#card")).to_contain_text("within a cell about 1.74 km across")


@pytest.mark.parametrize(
    ("guarantee", "shown"),
    [
        ("withdrawn: unlike rows", "The guarantee is withdrawn, so the radius promises nothing: unlike rows"),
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
    expect(page.locator("#card")).not_to_contain_text(re.compile("at least|on average", re.IGNORECASE))


@pytest.mark.parametrize("most_circles", [5, 1000])
def test_past_the_row_limit_the_counts_stay_exact(visit, monkeypatch, most_circles):
    monkeypatch.setattr(limits, "MAP_ROWS", 100)
    monkeypatch.setattr(of_audit, "MOST_AGGREGATES", most_circles)
    result = mapped(sample(900))
    page = visit("out/map.html")
    assert legend(page) == result.placed.status.value_counts().to_dict() | {"abstained": len(result.abstained)}
    expect(page.locator(".remark").first).to_contain_text("per circle" if most_circles > 30 else "per grid cell")


def test_a_crowd_is_aggregated_and_a_click_zooms_in(visit):
    mapped(sample(20_000, locales=["FR"]))
    page = visit("out/map.html", "#view=3/47/2")
    expect(page.locator("#in-view")).to_contain_text("20,000 rows in view. Rings count")
    page.mouse.click(*pixel_of(page, 47, 2))
    page.wait_for_url(re.compile("#view=5/"))


def test_a_finding_takes_the_reader_there(visit):
    rows = sample(3000)
    rows.loc[rows.place == "Town 1", "resolved_lat"] += 0.05
    mapped(rows)
    page = visit("out/map.html")
    page.locator("#findings button", has_text="Town 1").first.click()
    assert page.evaluate("map_geoconf.getCenter().lng") == pytest.approx(
        rows.query("place == 'Town 1'").resolved_lon.iloc[0], abs=0.05
    )


def one_circle(lat, lon, metres):
    mapped(with_errors(sample(60, locales=["FR"], abstain=0).assign(resolved_lat=lat, resolved_lon=lon), metres))


def test_fijis_circle_is_in_one_piece(visit):
    one_circle(-16.8, 179.99, 8000)
    page = visit("out/map.html")
    assert is_tinted(page, (-16.83, 179.96), (-16.83, 180.03), (-16.87, 180.06)) == [True, True, False]


def test_a_vast_circle_has_its_true_shape(visit):
    one_circle(70.0, -30.0, 3e6)
    page = visit("out/map.html", "#view=3/55/-30&circle=0")
    points = [GLOBE.fwd(-30, 70, bearing, 3e6 * part)[1::-1] for bearing in (185, 205) for part in (0.93, 1.07)]
    assert is_tinted(page, *points) == [True, False] * 2


def test_the_table_needs_no_javascript_and_prints(visit):
    result = mapped(sample())
    page = visit("out/map.html", ready=False, java_script_enabled=False)
    expect(page.locator("#radii tbody", has_text="FR")).to_contain_text(f"{result.radii.radius_m[0] / 1000:.3g} km")
    assert page.locator("#radii .plot .radius").count() == 6
    page = visit("out/map.html")
    page.emulate_media(media="print")
    expect(page.locator("#radii table")).to_be_visible()
    expect(page.locator("#map_geoconf")).to_be_hidden()


def test_a_phone_shows_the_map_and_the_controls(visit):
    mapped(sample())
    page = visit("out/map.html", viewport={"width": 360, "height": 740}, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#map_geoconf").bounding_box()["height"] > 400
    search(page, "00001")
    expect(page.locator("#card")).to_be_in_viewport()


@pytest.fixture
def tiles():
    Image.new("RGB", (256, 256), "lime").save(png := io.BytesIO(), "PNG")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(png.getvalue())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_users_tiles_load_only_on_a_click(visit, tiles):
    mapped(sample(), tiles=tiles + "{z}/{x}/{y}.png")
    page = visit("out/map.html")
    assert visit.problems == []
    page.get_by_role("button", name="Street map").click()
    expect(page.locator("#streets")).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(500)  # tiles fade in
    assert Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel((900, 700)) == (0, 255, 0)
    assert all(url.startswith(tiles) for url in visit.problems)
    visit.problems.clear()


def test_a_street_map_that_cannot_load_says_so(visit):
    mapped(sample())
    page = visit("out/map.html")
    page.get_by_role("button", name="Street map").click()
    expect(page.locator("#streets-message")).to_contain_text("could not load")
    visit.problems.clear()


def test_the_notebook_map_is_folium_and_works_in_its_frame(visit):
    notebook_map = geoconf.audit(sample()).map()
    folium.CircleMarker([47, 2]).add_to(notebook_map)
    Path("cell.html").write_text('<meta charset="utf-8">' + notebook_map._repr_html_(), "utf-8")
    frame = visit("cell.html", ready=False).frame_locator("iframe")
    expect(frame.locator("#in-view")).to_contain_text("300 rows in view")
    expect(frame.locator(".leaflet-overlay-pane path")).to_have_count(1)


def test_the_comparisons_map(visit):
    old = sample()
    for name, rows in (("old", old), ("new", old.assign(resolved_lat=old.resolved_lat + 0.01))):
        geoconf.audit(rows).export(name, formats="gpkg")
    comparison = geoconf.compare("old", "new")
    page = visit(comparison.export("out") / "compare.html")
    assert legend(page) == comparison.changes.change.value_counts().to_dict()
    search(page, comparison.changes.id[0])
    expect(page.locator("#card")).to_contain_text(f"Error before{comparison.changes.old_error_m[0]:.0f} m")


def test_the_sweeps_slider_redraws_the_bins(visit):
    swept = geoconf.sweep(sample(3000, towns=300), "population:quantile")
    page = visit(swept.export("out") / "sweep.html")
    page.select_option("#locale", "US")
    assert page.input_value("#bins") == str(swept.safe_bins["US"])
    page.locator("#bins").fill("4")
    expect(page.locator("#scatter .radius")).to_have_count(4)
    worst = swept.table.query("locale == 'US' and bins == 4").worst_coverage.item()
    expect(page.locator("#worst_coverage-now")).to_have_text(f"{round(100 * worst, 1):g}%")
    expect(page.locator(".curve")).to_have_count(3)
