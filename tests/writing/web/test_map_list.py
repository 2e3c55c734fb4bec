"""The list of rows: what fills it, how it moves, and what it saves."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from browsing import compared, expect, legend, mapped, pixel_of, search, unpacked
from samples import ANSWER, sample

import geoconf
from geoconf.options import Output
from geoconf.writing.web.map.content import Pointer
from geoconf.writing.web.map.page import folium_map

NAMES = ["Tromsø lufthavn", "Łódź", "St John’s", "Tromsø", '=1+1,"x"']


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    rows = sample(3000, abstain=0).assign(ticket=[f"T-{n}x" for n in range(3000)])
    rows.loc[(rows.place == "Town 1") & (rows.index % 3 > 0), "true_lon"] += 0.08
    rows.loc[(rows.place == "Town 1") & (rows.index % 3 == 1), "true_lon"] -= 0.16
    rows.loc[:4, "address"] = NAMES
    rows.loc[:4, "locale"] = ["FR", "FR", "FR", "US", "FR"]
    rows.loc[9, ["address", "true_lat"]] = ["Nowhere Lane", 123.456]
    rows.loc[2990:, ANSWER] = None
    result = geoconf.audit(rows)
    folder = result.export(
        tmp_path_factory.mktemp("list") / "out", formats="html", map_columns="ticket"
    )
    return result, folder / "map.html"


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    return pd.read_csv(download.value.path(), dtype={"id": str})


def entries(page):
    return page.locator("#row-list .row")


def test_the_list_is_sorted_keeps_its_place_and_saves(visit, audited):
    result, path = audited
    placed = result.placed.sort_values("error_m", ascending=False)
    page = visit(path)
    expect(page.locator("#rows-count")).to_have_text("2,999 rows, largest error first")
    assert saved(page).status.tolist()[-10:] == ["abstained"] * 10
    page.get_by_role("checkbox", name="Abstained").uncheck()
    table = saved(page)
    assert table.error_m.tolist() == pytest.approx(placed.error_m.tolist(), rel=1e-6)
    by_id = table.set_index("id").loc[placed.id]
    assert by_id.status.tolist() == placed.status.tolist()
    assert by_id.radius_m.tolist() == pytest.approx(placed.radius_m.tolist(), rel=1e-6)
    assert by_id.label["00004"] == "'" + NAMES[4]

    page.locator("#row-list").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(entries(page).last).to_contain_text(placed.address.iloc[-1])
    entries(page).last.click()
    expect(page.locator("#card h2")).to_have_text(placed.address.iloc[-1])
    expect(entries(page).last).to_have_attribute("aria-selected", "true")
    entries(page).first.click()
    page.go_back()
    expect(page.locator("#card")).to_be_hidden()
    expect(entries(page).last).to_contain_text(placed.address.iloc[-1])


def test_a_finding_selects_exactly_its_rows_whatever_was_ticked(visit, audited):
    result, path = audited
    finding = next(found for found in result._summary.findings if found.kind.startswith("miss"))
    page = visit(path, "#hide=missed&level=95")
    entry = page.locator(f"#findings button[value='{finding.id}']")
    entry.scroll_into_view_if_needed()
    before = entry.bounding_box()
    entry.click()
    expect(entry).to_have_attribute("aria-pressed", "true")
    expect(entry).to_contain_text(str(finding.advice))
    assert entry.bounding_box() == before
    assert legend(page) == {"covered": 0, "missed": finding.n_rows, "abstained": 0}
    expect(page.locator("#in-view")).to_contain_text(f"{finding.n_rows} rows in view")
    assert sorted(saved(page).row_no) == sorted(finding.row_numbers)
    page.go_back()
    expect(page.get_by_role("checkbox", name="Missed")).not_to_be_checked()
    expect(entry).to_have_attribute("aria-pressed", "false")


def test_findings_are_filtered_before_they_are_cut(visit, audited):
    pointers = [Pointer(f"Finding {n}", "FR" if n < 310 else "US", None, n) for n in range(312)]
    content = replace(audited[0]._map_content(Output.parse()), pointers=pointers)
    folium_map(content, Output.parse()).save("many.html")
    page = visit("many.html")
    page.locator("#findings").get_by_role("button", name="Show more").click()
    expect(page.locator("#findings li")).to_have_count(312)
    page.select_option("#locale", "US")
    expect(page.locator("#findings li")).to_have_text(["Finding 310", "Finding 311"])


def test_search_folds_ranks_counts_and_obeys_the_filters(visit, audited):
    page = visit(audited[1])
    best = {
        "lodz": "Łódź",
        "john's st": NAMES[2],
        "t-77x": "77 Rue",
        "row 1,234": "1233 Rue",
        "nowhere": "Nowhere Laneunreadable",
        "Tromso": "Tromsø",
    }
    for query, text in best.items():
        search(page, query)
        expect(entries(page).first).to_contain_text(text)
    expect(entries(page).last).to_contain_text("Tromsø lufthavn")
    page.select_option("#locale", "FR")
    expect(page.locator("#rows-count")).to_have_text("1 row matches")
    page.get_by_role("button", name="Show 1 more").click()
    expect(page.locator("#rows-count")).to_contain_text("2 rows match")
    search(page, "l’eglise")
    expect(page.locator("#rows-count")).to_contain_text("2,994 rows match")


def test_an_icon_follows_the_level(visit, audited):
    result, path = audited
    wide = result.radii.query("locale == 'US' and coverage == 0.95").radius_m.item()
    row = result.placed.query(f"locale == 'US' and status == 'missed' and error_m < {wide}").iloc[0]
    page = visit(path, f"#search={row.id}")
    icon = entries(page).first.get_by_role("img")
    expect(icon).to_have_accessible_name("Missed")
    page.select_option("#level", "95%")
    expect(icon).to_have_accessible_name("Covered")


def test_a_few_keys_reach_the_table_and_a_card(visit, audited):
    result, path = audited
    page = visit(path)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#radii")).to_be_focused()
    for key in ("/", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#card")).to_be_focused()
    second_worst = result.placed.nlargest(2, "error_m").iloc[1]
    expect(page.locator("#card h2")).to_have_text(second_worst.address)
    page.keyboard.press("Escape")
    expect(page.locator("#row-list")).to_be_focused()


def test_a_phone_shows_the_row_of_a_desktops_link(visit, audited):
    result, path = audited
    row = result.placed.iloc[20]
    link = f"#view=14/{row.true_lat}/{row.true_lon - 0.03}&row={row.row_no}"
    page = visit(path, link, viewport={"width": 360, "height": 740}, is_mobile=True)
    x, y = pixel_of(page, row.true_lat, row.true_lon)
    assert 0 < x < 360
    assert 0 < y < page.locator("#card").bounding_box()["y"]


def test_a_kind_of_change_leads_to_its_worst_row(visit):
    old = sample()
    comparison = compared(old, old.assign(resolved_lat=old.resolved_lat + 0.01))
    changes = comparison.changes.assign(by=lambda rows: rows.new_error_m - rows.old_error_m)
    worse = changes.query("change == 'worse'").sort_values("by", ascending=False)
    page = visit("out/compare.html")
    page.select_option("#rows-kind", "worse")
    assert sum(legend(page).values()) == len(worse)
    expect(entries(page).first).to_contain_text(worse.id.iloc[0])
    expect(entries(page).first).to_contain_text(re.compile(r"Error .+m → .+m \(\+.+m\) ·"))
    table = saved(page)
    assert table.difference_m.tolist() == pytest.approx(worse.by.tolist(), rel=1e-6)
    by_id = table.set_index("id").loc[worse.id]
    assert by_id.old_error_m.tolist() == pytest.approx(worse.old_error_m.tolist(), rel=1e-6)
    page.select_option("#rows-kind", "better")
    assert saved(page).difference_m[0] == pytest.approx(changes.by.min(), rel=1e-6)


def test_cells_that_slid_stay_out_of_the_page(tmp_path):
    rows = sample()
    rows.insert(1, "customer", "Ordinary")
    rows.insert(3, "note", "Hush-hush")
    lines = rows.to_csv(index=False).splitlines()
    lines[3] = lines[3].replace("Ordinary", "Smith,Hush-hush")
    lines[5] = lines[5].replace("Ordinary,", "")
    path = tmp_path / "slid.csv"
    path.write_text("\n".join(lines), "utf-8")
    assert len(mapped(path).invalid) == 2
    assert b"Hush-hush" not in unpacked("out/map.html")


def test_the_sender_is_told_when_rows_have_no_names():
    result = geoconf.audit(sample().drop(columns=["id", "address"]))
    assert "no id or label" in result.disclosure()[-1]
    assert "no id or label" not in " ".join(result.disclosure(map_columns="place"))
    assert "no id or label" not in " ".join(geoconf.audit(sample()).disclosure())


@pytest.mark.parametrize(("width", "height"), [(1300, 800)])
def test_the_search_and_the_list_stay_at_hand(visit, audited, width, height):
    page = visit(audited[1], viewport={"width": width, "height": height})
    expect(page.locator("#search")).to_be_in_viewport(ratio=1)
    expect(entries(page).first).to_be_in_viewport(ratio=1)
    page.locator("#findings button").first.click()
    expect(page.locator("#rows-count")).to_contain_text("of this finding")
    expect(page.locator("#row-list")).to_be_in_viewport(ratio=0.99)


def test_a_locales_radii_leave_the_list_in_sight(visit, audited):
    page = visit(audited[1], "#locale=FR")
    expect(page.locator("#locale-radii")).to_be_in_viewport()
    expect(page.locator("#row-list")).to_be_in_viewport(ratio=0.99)


def test_a_cleared_search_stays_cleared_when_the_level_changes_at_once(visit, audited):
    page = visit(audited[1], "#search=lodz")
    page.evaluate(
        """() => {
          const [search, level] = ["search", "level"].map((id) => document.getElementById(id));
          search.value = "";
          search.dispatchEvent(new Event("input"));
          level.selectedIndex = 1;
          level.dispatchEvent(new Event("change"));
        }"""
    )
    expect(page.locator("#rows-count")).to_contain_text("2,999 rows")
    expect(page.locator("#search")).to_have_value("")


def test_an_invalid_row_has_a_card_that_survives_a_reload(visit, audited):
    page = visit(audited[1])
    search(page, "nowhere")
    expect(page.locator("#card")).to_contain_text("Nowhere LaneStatusInvalid")
    page.reload()
    expect(page.locator("#card")).to_contain_text("T-9x")
    page.keyboard.press("Escape")
    expect(page.locator("#card")).to_be_hidden()


def test_the_search_offers_only_what_the_rows_have(visit, audited):
    prompt = visit(audited[1]).get_attribute("#search", "placeholder")
    assert prompt == "Find by id, address, place, ticket or row number"
    mapped(sample().drop(columns=["id", "address"]))
    assert (
        visit("out/map.html").get_attribute("#search", "placeholder")
        == "Find by place or row number"
    )


def test_search_puts_whole_words_first_and_ignores_punctuation(visit):
    rows = sample(abstain=0)
    # The worse matches have the larger errors, which would list them first.
    names = [
        "63 Eisenhutweg",
        "Cerro Moreno",
        "Renon",
        "Eisenhutweg 3, Berlin",
        "Reno/Tahoe",
        "St. Mary's",
    ]
    worst = geoconf.audit(rows).placed.nlargest(len(names), "error_m").row_no - 1
    rows.loc[worst, "address"] = names
    rows.loc[rows.place == "Town 4", "place"] = "Ambridge"
    mapped(rows)
    page = visit("out/map.html")
    for query, name in {"3 Eisenhutweg": names[3], "st marys": names[5], "Reno,": names[4]}.items():
        search(page, query)
        expect(page.locator("#card h2")).to_have_text(name)
    expect(entries(page)).to_contain_text(["Reno/Tahoe", "Renon", "Cerro Moreno"])
    search(page, "ambridge")
    assert saved(page).place.tolist() == ["Ambridge"] * 10


def test_a_search_keeps_the_chosen_kind(visit, audited):
    result, path = audited
    missed = result.placed.query("status == 'missed' and address.str.contains('Rue')")
    page = visit(path, "#kind=missed")
    search(page, "rue")
    page.reload()
    expect(page.locator("#rows-kind")).to_have_value("missed")
    assert sorted(saved(page).id) == sorted(missed.id)
    page.select_option("#rows-kind", "abstained")
    expect(page.locator("#rows-count")).to_contain_text("10 rows match")
    page.get_by_role("button", name="more that the filters hide").click()
    expect(page.locator("#rows-count")).to_contain_text("2,994 rows match")


def test_a_sent_link_keeps_its_zoom(visit, audited):
    result, path = audited
    row = result.placed.nlargest(1, "error_m").iloc[0]
    for east in (0, 0.01):
        page = visit(path, f"#view=18/{row.true_lat}/{row.true_lon + east}&row={row.row_no}")
        assert page.evaluate("map_geoconf.getZoom()") == 18
        assert 0 < pixel_of(page, row.true_lat, row.true_lon)[0] < 1300


def test_invalid_rows_obey_the_locale_and_rows_with_no_point_show_theirs(visit):
    rows = sample(abstain=0)
    french, american = (rows.index[rows.locale == name] for name in ("FR", "US"))
    rows.loc[[*french[:2], american[0]], "true_lat"] = 123
    rows.loc[american[1], [*ANSWER, "true_lat", "true_lon"]] = None
    mapped(rows)
    page = visit("out/map.html", "#kind=invalid&locale=FR")
    assert saved(page).locale.tolist() == ["FR", "FR"]
    page = visit("out/map.html")
    for without_point in american[:2]:
        search(page, rows.id[french[5]])
        search(page, rows.id[without_point])
        assert page.evaluate("map_geoconf.getBounds().contains([39, -98])")
    expect(page.locator("#card")).to_contain_text("this row has no point")
