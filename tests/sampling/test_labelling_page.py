"""to-label.html in real Chromium, from `sample` to `audit`. All rows are synthetic."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from writing.web.conftest import browser, visit  # noqa: F401

import geoconf

PAGE = "geoconf-out/to-label.html"
SHEET = "geoconf-out/to-label.csv"
HOSTILE = '=1+1 </script><img src=x onerror=alert(1)> {{7*7}} "Zürich", $&\nx'
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "is_mobile": True}


def rows(n=24, shift=0):
    frame = pd.DataFrame({"id": [f"r{number}" for number in range(n)], "locale": "CH"})
    frame["label"] = [f"Bahnhofstrasse {number}, Zürich" for number in range(n)]
    return frame.assign(resolved_lat=47.3 + shift + frame.index / 1000, resolved_lon=8.5 + shift)


@pytest.fixture
def open_page(visit):  # noqa: F811
    return lambda **options: visit(
        PAGE, permissions=["clipboard-read", "clipboard-write"], **options
    )


@pytest.fixture
def page(open_page):
    geoconf.sample(rows(), 24).export()
    return open_page()


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+V")


def label(page):
    """Pastes a point 0.001° north of the row's pin, which is 111 m, and goes on."""
    number = int(page.inner_text("#about").split()[1][1:])
    paste(page, f"{47.301 + number / 1000:.3f}, 8.5")
    page.keyboard.press("Enter")


def saved(page, press=None):
    with page.expect_download() as download:
        press() if press else page.keyboard.press("s")
    path = Path("downloads", download.value.suggested_filename)
    download.value.save_as(path)
    return path


def load(page, path):
    page.set_input_files("#file", path)
    page.wait_for_selector(f"text=Loaded {path.name}")


def take_range(page, first, last):
    page.click("summary")
    page.fill("#from", str(first))
    page.fill("#to", str(last))
    page.keyboard.press("Enter")


def cells(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_keyboard_alone_from_sample_to_audit(cli, open_page):
    rows().to_csv("rows.csv", index=False)
    run = cli("sample", "rows.csv", "--rows", 24)
    assert "Label 24 rows, and 1 of 1 locale will have a radius" in run.said
    assert "--truth geoconf-out/to-label.gpkg" in run.said
    page = open_page()
    page.keyboard.press("c")
    assert page.evaluate("navigator.clipboard.readText()") == cells(SHEET).label[0]
    page.keyboard.type("nbox sub\nxu")
    assert page.inner_text("#count") == "0 done, 24 to go"
    page.keyboard.type("x\n")
    for _ in range(10):
        label(page)
    page.reload()
    page.wait_for_selector("html[data-ready=true]", state="attached")
    assert page.inner_text("#position") == "Row 12 of 24"
    assert "Not saved" in page.inner_text("#saved")
    for _ in range(13):
        label(page)
    path = saved(page)
    assert "Not saved" not in page.inner_text("#saved")
    assert cells(path).loc[0, ["not_found", "note"]].tolist() == ["true", "box sub"]
    path.replace(Path("geoconf-out", path.name))
    assert cli(*shlex.split(run.out.splitlines()[-1])[1:]).code == 0
    radii = pd.read_csv("geoconf-out/radii.csv")
    assert radii.radius_m[0] == pytest.approx(111.2, abs=0.1)
    # The row that was not found is the one in twenty.
    assert pd.isna(radii.radius_m[1])


@pytest.mark.long
def test_two_ranges_go_back_as_two_files(open_page):
    geoconf.sample(rows(), 24).export()
    paths = []
    for first, last in [(1, 12), (13, 24)]:
        page = open_page()
        take_range(page, first, last)
        for _ in range(12):
            label(page)
        paths.append(saved(page))
    assert [path.name for path in paths] == ["to-label-rows-1-12.csv", "to-label-rows-13-24.csv"]
    radii = geoconf.audit(geoconf.read(rows(), truth=paths)).radii
    assert radii.n_calibration.tolist() == [24, 24]
    assert radii.radius_m.tolist() == pytest.approx([111.2] * 2, abs=0.1)


def test_touch_with_hostile_and_repeated_rows(open_page):
    hostile = rows(3).assign(label=HOSTILE)
    geoconf.sample(pd.concat([hostile, hostile]), 6).export()
    page = open_page(**TABLET)
    assert page.text_content("#query") == HOSTILE
    assert page.inner_text("#position") == "Row 1 of 3"
    for _ in range(5):
        page.touchscreen.tap(410, 286)
    assert page.input_value("#point") == "", "a tap from far out only zooms"
    page.touchscreen.tap(410, 286)
    page.fill("#note", HOSTILE.replace("\n", ""))
    page.tap("#next")
    page.tap("#next")
    assert "counts as a miss" in page.inner_text("#warning")
    page.tap("#next")
    page.tap("#not-found")
    page.tap("#next")
    assert page.inner_text("#passed") == "Passed over so far: 1."
    path = saved(page, lambda: page.tap("#save"))
    before, after = cells(SHEET), cells(path)
    kept = before.columns.drop(["true_lat", "true_lon", "not_found"])
    assert after[kept].equals(before[kept]) and len(after) == 6
    placed = after[after.true_lat != ""]
    assert placed.note.str.startswith("'=1+1").tolist() == [True, True]
    assert float(placed.true_lat.iloc[0]) == pytest.approx(20, abs=0.5)

    fresh = open_page()
    after.assign(sample_id="other").to_csv("other.csv", index=False)
    fresh.set_input_files("#file", "other.csv")
    fresh.wait_for_selector("text=other.csv was not loaded")
    content = path.read_bytes()
    fresh.set_input_files("#file", path)
    fresh.wait_for_selector("text=2 done, 1 to go")
    assert saved(fresh).read_bytes() == content


def test_keys_alone_pick_a_point_on_the_map(open_page):
    geoconf.sample(rows(), 24).export()
    page = open_page()
    page.keyboard.type(" " * 6)
    lat, lon = map(float, page.input_value("#point").split(","))
    assert (lat, lon) == pytest.approx((20, 0), abs=0.2)


def test_slips_are_queried(open_page):
    geoconf.sample(rows(), 24).export()
    page = open_page()
    paste(page, "-3.7, 40.4")
    assert "at sea" in page.inner_text("#warning")
    for _ in range(3):
        label(page)
    assert page.inner_text("#position") == "Row 4 of 24"
    page.keyboard.type("p8.49 47.38\n\n")
    assert "swapped" in page.inner_text("#warning")
    page.keyboard.press("w")
    assert page.input_value("#point") == "47.38, 8.49"
    assert page.is_hidden("#warning")
    paste(page, "46.2, 6.14")
    assert "right place" in page.inner_text("#warning")


def test_load_keeps_the_work_in_the_page(page):
    for point in ["47.38, 8.53", "47.123456789, 8.5"]:
        paste(page, point)
        page.keyboard.press("Enter")
    path = saved(page)
    old = cells(path)
    old.loc[2, "not_found"] = "true"
    old.to_csv(path, index=False)
    page.keyboard.type("bbp47.381, 8.531\n")
    load(page, path)
    assert "1 row differs" in page.inner_text("#warning")
    after = cells(saved(page))
    assert (after.true_lat[0], after.not_found[2]) == ("47.381", "true")


def test_not_found_asks_before_it_erases_a_point(page):
    paste(page, "47.38, 8.53")
    page.keyboard.press("x")
    assert "erase" in page.inner_text("#warning")
    assert page.input_value("#point") == "47.38, 8.53"
    page.keyboard.press("x")
    assert cells(saved(page)).loc[0, ["true_lat", "not_found"]].tolist() == ["", "true"]


def test_a_note_after_not_found_is_on_that_row(page):
    page.keyboard.type("xnno such\n")
    assert cells(saved(page)).loc[0, ["not_found", "note"]].tolist() == ["true", "no such"]


def test_neither_of_two_far_labels_is_blamed(page):
    page.keyboard.type("p8.53, 47.38\n\np47.38, 8.53\n")
    assert "km apart. Either may" in page.inner_text("#warning")
    assert page.is_hidden("#swap")


def test_the_file_of_a_range_holds_only_its_labels(page, open_page):
    take_range(page, 1, 12)
    label(page)
    other = open_page()
    take_range(other, 13, 24)
    label(other)
    load(other, saved(page))
    after = cells(saved(other))
    assert after.index[after.true_lat != ""].tolist() == [12]
    assert "outside your range: 1" in other.inner_text("#saved")
    other.fill("#from", "1")
    other.keyboard.press("Enter")
    assert "Not saved" in other.inner_text("#saved")


def test_load_resumes_in_the_range_of_the_file(page, open_page):
    take_range(page, 13, 24)
    label(page)
    fresh = open_page()
    load(fresh, saved(page))
    assert fresh.inner_text("#position") == "Row 14 of 24"
    assert fresh.inner_text("#count") == "1 done, 11 to go"
    other = open_page()
    take_range(other, 1, 12)
    label(other)
    load(fresh, saved(other))
    assert fresh.inner_text("#count") == "2 done, 22 to go"


def test_a_refused_paste_does_not_say_that_a_point_was_set(page):
    paste(page, "47.38, 8.53")
    paste(page, "Main St 4")
    assert "No point could be read" in page.inner_text("#warning")
    assert page.inner_text("#answer") == "Nothing was changed."


def test_spellings_of_a_point(open_page):
    geoconf.sample(rows(), 24).export()
    parse = """async text => {
        const { parsePoint } = await import("geoconf/labelling/coordinates.js");
        try { return parsePoint(text).point } catch { return null }
    }"""
    page = open_page()
    for text in [
        "47.5, -8.25", "(47.5 −8.25)", "47,5; -8,25", "47,5 -8,25", "47,5, -8,25", "47.5\t-8.25",
        "47°30'00\"N 8°15'00\"W", "W 8° 15′ N 47° 30′", "8.25W, 47.5N", "47° 30' -8° 15'",
        "POINT (-8.25 47.5)", "geo:47.5,-8.25", '{"lng": -8.25, "lat": 47.5}',
        "https://www.google.com/maps/place/X/@1.5,2.5,17z/data=!3d47.5!4d-8.25",
        "https://www.google.com/maps/@47.5,-8.25,17z",
        "https://www.openstreetmap.org/?mlat=47.5&mlon=-8.25#map=17/1.5/2.5",
        "https://www.openstreetmap.org/#map=17/47.5/-8.25",
        "https://www.bing.com/maps?cp=47.5%7E-8.25&lvl=16",
        "https://maps.apple.com/?ll=47.5,-8.25",
    ]:  # fmt: skip
        assert page.evaluate(parse, text) == [47.5, -8.25], text
    for text in ["", "47,38", "2683000, 1248000", "47N 8N", "Main St 4, 12", "47.5 8.25 400"]:
        assert page.evaluate(parse, text) is None, text


def test_requests_wait_until_asked_for(cli, open_page, visit):  # noqa: F811
    rows().assign(label="A & B #1").to_csv("rows.csv", index=False)
    host = "https://portal.example"
    flags = [f"--tiles={host}/{name}/{{z}}/{{x}}/{{y}}" for name in ("street", "aerial")]
    flags += ["--tiles-credit=<b>Us</b>", f"--lookup-url={host}/?q={{query}}"]
    assert cli("sample", "rows.csv", "--rows", 24, *flags).code == 0
    page = open_page()
    for target in (page, page.context):
        target.route(f"{host}/**", lambda route: route.fulfill(body=""))
    label(page)
    assert visit.problems == []
    assert "portal.example" in page.inner_text("#who-sees")
    with page.expect_request(f"{host}/aerial/**"):
        page.keyboard.press("2")
    assert "<b>Us</b>" in page.inner_text(".leaflet-control-attribution")
    with page.context.expect_page() as opened:
        page.keyboard.press("o")
    opened.value.wait_for_url(f"{host}/?q=A%20%26%20B%20%231")
    page.close()
    visit.problems[:] = [each for each in visit.problems if not each.startswith(host)]


def test_the_page_is_the_same_wherever_the_pins_are():
    # One row, since the order of a draw comes from a hash of each row's cells.
    for shift in (0, 20):
        geoconf.sample(rows(1, shift), 1).export(str(shift))
    assert Path("0/to-label.html").read_bytes() == Path("20/to-label.html").read_bytes()


@pytest.mark.parametrize(
    "flag", ["--lookup-url=javascript:{query}", "--tiles=https://a.example", "--tiles-credit=Us"]
)
def test_bad_flags_are_refused_before_reading(cli, flag):
    run = cli("sample", "absent.csv", "--rows", 5, flag)
    assert run.code == 2 and flag.partition("=")[0] in run.err
