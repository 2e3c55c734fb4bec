"""Users' text stays text, and what was not asked for stays out."""

import numpy as np
from browsing import expect, legend, mapped, pixel_of, search, unpacked
from samples import ANSWER, HOSTILE, sample

import geoconf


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
