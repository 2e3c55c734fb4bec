"""Zones in the map: their outlines, each row's card, the doubtful rows and the measured errors."""

import geopandas as gpd
import pandas as pd
import shapely
from browsing import expect, is_tinted, legend, mapped, search, unpacked
from samples import EXAMPLES

import geoconf
from geoconf import limits
from geoconf.options import Output

CALLOUTS = EXAMPLES / "synthetic" / "callouts.csv"
DEPOTS = EXAMPLES / "synthetic" / "depots.geojson"
RECORD_TEXTS = """() => {
  window.written = [];
  CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text);
}"""


def zoned(layer=DEPOTS, **options):
    return mapped(geoconf.read(CALLOUTS), {"zones": layer}, **options)


def test_the_switch_leaves_the_doubtful_rows_until_a_search_lifts_it(visit):
    placed = zoned().placed
    doubtful = placed.query("zone_status == 'doubtful'")
    page = visit("out/map.html")
    page.get_by_role("checkbox", name="zone is doubtful").check()
    page.reload()
    expect(page.locator("#doubtful-count")).to_have_text(f"{len(doubtful)}")
    assert legend(page) == doubtful.status.value_counts().to_dict()
    search(page, placed.query("zone_status == 'trusted'").id.iloc[0])
    page.get_by_role("button", name="more that the filters hide").click()
    expect(page.locator("#doubtful")).not_to_be_checked()


def test_a_card_gives_the_zones_as_text_and_the_panel_each_class(visit):
    layer = gpd.read_file(DEPOTS)
    result = zoned(layer.assign(name="<b>" + layer.name))
    row = result.placed[result.placed.possible_zones.str.count("Depot") > 1].iloc[0]
    page = visit("out/map.html")
    search(page, row.id)
    possible = row.possible_zones.replace(";", "; ")
    expect(page.locator("#card")).to_contain_text(
        f"Pin's zone{row.zone}Zone status{row.zone_status.title()}Possible zones (90%){possible}"
    )
    lines = page.locator("#zones tbody tr").all_inner_texts()
    assert len(lines) > 3
    for line in lines:
        assert " ".join(line.split()) in " ".join(result.details().split())


def test_a_zones_edge_is_drawn(visit):
    zoned()
    lon, lat = gpd.read_file(DEPOTS).geometry[0].exterior.coords[5]
    page = visit("out/map.html", f"#view=15/{lat}/{lon}&hide=covered+missed")
    assert any(is_tinted(page, lat + step * 2e-5, lon) for step in (0, -1, 1))
    assert not is_tinted(page, lat + 0.003, lon)


def test_the_antimeridian_is_no_edge_and_makes_no_zone_wide(visit):
    rows = pd.DataFrame({"id": range(40), "resolved_lat": -17.0, "resolved_lon": 179.95})
    rows = rows.assign(true_lat=-17 + rows.id * 1e-5, true_lon=179.9501)
    zone = shapely.box(179.9, -17.1, 180.1, -16.9)
    mapped(rows, {"zones": gpd.GeoDataFrame({"name": ["Island"]}, geometry=[zone], crs=4326)})

    def is_drawn(lon):
        page = visit("out/map.html", f"#view=15/-17.05/{lon}&hide=covered+missed")
        return any(is_tinted(page, -17.05, lon + step * 2e-5) for step in (0, -1, 1))

    assert is_drawn(179.9)
    assert not is_drawn(180)
    page = visit("out/map.html", "#view=7/-17/180")
    page.evaluate(RECORD_TEXTS)
    page.evaluate("map_geoconf.setZoom(8, {animate: false})")
    page.wait_for_timeout(300)
    assert "Island" not in page.evaluate("written")
    page.evaluate("map_geoconf.setZoom(10, {animate: false})")
    page.wait_for_function("written.includes('Island')")


def test_a_map_of_counts_still_finds_the_doubtful_rows(visit, monkeypatch):
    monkeypatch.setattr(limits, "MAP_ROWS", 100)
    n_doubtful = (zoned().placed.zone_status == "doubtful").sum()
    page = visit("out/map.html", "#only=doubtful")
    expect(page.locator("#in-view")).to_contain_text(f"{n_doubtful} rows in view")


def test_an_anonymous_map_has_no_zones():
    zoned(map_anonymous=True)
    page = unpacked("out/map.html")
    assert b"Depot" not in page
    assert b'"zoneRings"' not in page


def test_the_table_names_each_tier_and_has_no_column_for_a_single_group(visit):
    zoned()
    expect(visit("out/map.html").locator("#zones thead th").first).to_have_text("Pin")
    rows = pd.read_csv(CALLOUTS).assign(tier=["rooftop", "street"] * 600)
    mapped(rows, {"zones": DEPOTS})
    groups = visit("out/map.html").locator("#zones td:first-child").all_inner_texts()
    assert set(groups) == {"rooftop", "street"}


def test_the_saved_list_has_the_zones_and_a_search_finds_them(visit):
    doubtful = zoned().placed.query("zone_status == 'doubtful'").set_index("row_no").sort_index()
    page = visit("out/map.html", "#only=doubtful")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    saved = pd.read_csv(download.value.path(), index_col="row_no").sort_index()
    for name in ("zone", "zone_status", "possible_zones"):
        assert saved[name].fillna("").tolist() == doubtful[name].fillna("").tolist()
    zone = doubtful.zone.mode()[0]
    search(page, zone)
    expect(page.locator("#card")).to_contain_text(f"Pin's zone{zone}")


def test_counts_are_written_over_the_zones(visit, monkeypatch):
    monkeypatch.setattr(limits, "MAP_ROWS", 100)
    zoned()
    page = visit("out/map.html")
    page.evaluate(RECORD_TEXTS)
    page.evaluate("map_geoconf.fire('moveend') && null")
    written = page.evaluate("written")
    last_zone = max(at for at, text in enumerate(written) if "Depot" in text)
    assert last_zone < min(at for at, text in enumerate(written) if text.isdigit())


def test_an_anonymous_map_keeps_the_zone_figures_but_no_rate_on_a_few_labels():
    def rates(rows):
        result = geoconf.audit(rows, zones=DEPOTS)
        content = result._map_content(Output.parse(map_anonymous=True))
        return [line.cells[4].text for line in content.report.annex.lines]

    rows = pd.read_csv(CALLOUTS)
    assert any(" of " in rate for rate in rates(rows))
    rows.loc[4:, ["true_lat", "true_lon"]] = None
    assert set(rates(rows)) == {"–"}
