"""Users' text stays text, and what was not asked for stays out."""

import numpy as np
import pandas as pd
import pytest
from browsing import expect, legend, mapped, pixel_of, search, unpacked
from samples import ANSWER, HOSTILE, sample

import geoconf
from geoconf.options import Output


def test_users_text_comes_out_as_typed(visit):
    text = " ".join(HOSTILE)
    name = text.replace("/", "") + ".csv"
    sample(locales=["FR"]).assign(address=text, locale=text, place=text, **{text: text}).to_csv(
        name, index=False
    )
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
    assert b"Hush-hush" not in unpacked("out/map.html")
    assert "Église".encode() in unpacked("out/map.html")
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


def rings_of(rows):
    content = geoconf.audit(rows)._map_content(Output.parse(map_anonymous=True))
    return content.centers.to_pandas()


def visits(lats, lons, times):
    rows = pd.DataFrame({"resolved_lat": lats, "resolved_lon": lons})
    rows = rows.assign(true_lat=rows.resolved_lat + 1e-4, true_lon=rows.resolved_lon)
    return rows.loc[rows.index.repeat(times)].reset_index(drop=True)


def test_a_ring_takes_five_distinct_points_and_no_home_pulls_it():
    lats = [47.01, 47.2, 47.21, 47.22, 47.23]
    assert rings_of(visits(lats[:4], 2.01, [200, 9, 9, 9])).empty
    rows = visits(lats, 2.01, [200, 1, 1, 1, 1])
    rows.loc[200:, "true_lat"] -= 5e-5
    (ring,) = rings_of(rows).itertuples()
    assert ring.resolved_lat == pytest.approx(np.mean(lats), abs=0.01)


def test_scattered_rows_are_counted_but_get_no_far_ring(visit):
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rows = visits(48 + 5 * np.sin(turns), 16 + 7 * np.cos(turns), 1)
    assert rings_of(rows).empty
    mapped(rows, map_anonymous=True)
    page = visit("out/map.html")
    assert sum(legend(page).values()) == 12
    expect(page.locator("aside")).to_contain_text("12 rows are in the legend but have no ring")


def test_the_banner_names_the_columns_that_were_let_in(visit):
    mapped(sample(), map_anonymous=True)
    expect(visit("out/map.html").locator("aside")).to_contain_text("and no id, address, place name")
    mapped(sample(), {"by": "place"}, map_anonymous=True, map_columns="place")
    panel = visit("out/map.html").locator("aside")
    expect(panel).to_contain_text("Town 1")
    expect(panel).to_contain_text("may quote values of place,")
    expect(panel).not_to_contain_text("and no id, address, place name")
