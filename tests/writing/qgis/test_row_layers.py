"""What the project and the GeoPackage add to the rows, read without QGIS."""

import json
import zipfile

import geopandas
import pandas as pd
import pytest
from samples import ANSWER, sample

import geoconf


def attached(name):
    with zipfile.ZipFile("out/geoconf.qgz") as archive:
        return geopandas.GeoDataFrame.from_features(json.loads(archive.read(f"{name}.geojson")))


def test_placed_has_its_circles_radius_at_every_level():
    rows = sample(1200).assign(radius_50_m="mine")
    result = geoconf.audit(rows, coverage=[0.9, 0.5, 0.975])
    placed = result.placed
    radii = result.circles.pivot(index="center_id", columns="coverage", values="radius_m")
    expected = radii.loc[placed.center_id, [0.9, 0.5, 0.975]].to_numpy()
    assert (placed[["radius_m", "radius_50_m", "radius_97_5_m"]].to_numpy() == expected).all()
    assert set(placed.input_radius_50_m) == {"mine"}


def test_row_regions_hold_each_placed_row_once_with_its_columns():
    odd = 'a"; DROP {x}'
    rows = sample(300, locales=["FR"]).assign(**{odd: "kept", "Guarantee": "mine"})
    rows["Coverage"] = "mine too"
    rows.loc[rows.resolved_lat.first_valid_index(), "locale"] = "XX"
    result = geoconf.audit(rows)
    result.export("out", formats="gpkg")
    regions = geopandas.read_file("out/geoconf.gpkg", layer="row_regions")
    assert regions.row_no.tolist() == result.placed.row_no.tolist()
    assert set(regions[odd]) == {"kept"}
    assert set(regions.input_Guarantee) == {"mine"}
    assert set(regions.input_Coverage) == {"mine too"}
    assert set(regions) ^ set(result.placed) == {"coverage", "Coverage", "input_Coverage"}
    assert regions.guarantee.tolist() == result.placed.guarantee.tolist()
    assert regions.geometry.isna().tolist() == (regions.locale == "XX").tolist()
    covered = regions.query("status == 'covered'")
    truths = geopandas.points_from_xy(covered.true_lon, covered.true_lat, crs=4326)
    assert covered.geometry.array.contains(truths).all()
    assert set(covered.coverage) == {0.9}


def test_rates_count_only_rows_with_a_true_point():
    rows = sample(100, locales=["FR"], abstain=0).assign(true_lat=47.5, true_lon=2.5)
    rows.loc[:9, ANSWER] = None
    rows.loc[:19, "locale"] = "BE"
    rows.loc[50:, ["true_lat", "true_lon"]] = None
    geoconf.audit(rows).export("out", formats="gpkg")
    finest = attached("abstention_rates").query("cell_degrees == 1")
    rates = dict(zip(finest.locale.fillna("both"), finest.rate, strict=True))
    assert rates == {"both": 0.2, "BE": 0.5, "FR": 0}


def test_every_locale_gets_a_page_even_across_the_antimeridian_or_with_no_point():
    fiji = sample(60, abstain=0).assign(locale="FJ", true_lat=-17.0, true_lon=178.0)
    fiji.loc[:9, "true_lon"] = -179.0
    fiji = fiji.assign(resolved_lat=-17.001, resolved_lon=fiji.true_lon)
    nowhere = sample(1, abstain=1).assign(locale="XX", true_lat=None, true_lon=None)
    geoconf.audit(pd.concat([fiji, nowhere]).drop(columns="id")).export("out", formats="gpkg")
    boxes = attached("locales").set_index("locale").bounds
    assert boxes.loc["FJ"].tolist() == pytest.approx([178, -17, 178, -17], abs=0.01)
    assert boxes.maxx["XX"] - boxes.minx["XX"] == 360
