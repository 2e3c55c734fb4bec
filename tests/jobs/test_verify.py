"""The second opinion on exported files."""

import json
from pathlib import Path

import geopandas as gpd
import pytest
from samples import sample

import geoconf


def shrink(circles):
    circles.loc[0, "geometry"] = circles[:1].scale(0.7, 0.7)[0]
    return circles


def twist(circles):
    circles.loc[0, "geometry"] = gpd.GeoSeries.from_wkt(
        ["MULTIPOLYGON (((0 0, 1 1, 1 0, 0 1, 0 0)))"]
    )[0]
    return circles


TAMPERING = {
    "a shrunken polygon": ("circles", shrink, "smaller than their radius"),
    "a covered row outside": (
        "placed",
        lambda rows: rows.assign(true_lat=rows.true_lat + 1),
        "lies outside their polygon",
    ),
    "a wrong status": (
        "placed",
        lambda rows: rows.assign(status="covered"),
        "have the wrong status",
    ),
    "a repeated row": (
        "abstained",
        lambda rows: rows.iloc[[0, *range(len(rows))]],
        "occur more than once",
    ),
    "an invalid polygon": ("circles", twist, "not valid polygons"),
    "a lost circle": ("circles", lambda circles: circles[1:], "are missing"),
    "a lost row": ("abstained", lambda rows: rows[1:], "rows that are lost"),
    "a lost true point": ("truth", lambda rows: rows[1:], "truth does not hold"),
    "a lost field": (
        "placed",
        lambda rows: rows.drop(columns="status"),
        "missing or cannot be read",
    ),
}


@pytest.mark.parametrize("form", ["GeoPackage", "GeoJSON"])
@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_catches(cli, form, fault):
    layer, tamper, message = TAMPERING[fault]
    geoconf.audit(sample(locales=["FJ", "FR"])).export("out", formats="gpkg,geojson")
    path = "out/geoconf.gpkg" if form == "GeoPackage" else f"out/{layer}.geojson"
    tamper(gpd.read_file(path, layer=layer)).to_file(path, layer=layer)
    run = cli("verify", "out", "--json")
    failures = json.loads(run.out)["failures"]
    assert run.code == 1
    assert any(message in failure for failure in failures)
    assert all(failure.startswith(form) for failure in failures)


@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_catches_in_geoparquet(fault, tmp_path):
    layer, tamper, message = TAMPERING[fault]
    out = geoconf.audit(sample(locales=["FJ", "FR"])).export(tmp_path / "out", formats="parquet")
    path = out / f"{layer}.parquet"
    tamper(gpd.read_parquet(path)).to_parquet(path)
    assert any(message in failure for failure in geoconf.verify(out).failures)


def test_verify_passes_sound_output_and_needs_some(cli):
    geoconf.audit(
        sample(locales=["FJ", "FR"])
        .astype(str)
        .replace({"Town 3": "x"})
        .assign(true_lat=lambda r: ["?!x", *r.true_lat[1:]])
    ).export("out")
    assert cli("verify", "out").code == 0
    assert not geoconf.verify(
        geoconf.audit(sample()).export("tables", formats="geojson,csv")
    ).failures
    Path("empty").mkdir()
    assert cli("verify", "empty").code == 2
