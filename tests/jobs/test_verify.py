"""The second opinion on exported files."""

import json
import subprocess
import sys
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


@pytest.fixture(params=["with fiona", "without fiona"])
def has_fiona(request, monkeypatch):
    if request.param == "with fiona":
        pytest.importorskip("fiona", reason="fiona is not installed")
        return True
    monkeypatch.setitem(sys.modules, "fiona", None)
    return False


@pytest.mark.parametrize("form", ["GeoPackage", "GeoJSON"])
@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_catches(cli, has_fiona, form, fault):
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


def test_verify_passes_sound_output_and_needs_some(cli, has_fiona):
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


def test_verify_says_when_it_had_no_second_reader(cli, has_fiona):
    result = geoconf.audit(sample())
    result.export("out", formats="gpkg,geojson,parquet")
    run = cli("verify", "out")
    assert run.code == 0
    assert ("GeoPackage and GeoJSON had no second reader" in run.said) is not has_fiona
    assert bool(json.loads(cli("verify", "out", "--json").out)["left_out"]) is not has_fiona
    assert geoconf.verify(result.export("tables", formats="parquet")).left_out == ()


def test_a_file_that_is_no_layer_is_a_failure(has_fiona):
    out = geoconf.audit(sample()).export("out", formats="gpkg,geojson")
    (out / "geoconf.gpkg").write_text("cut")
    (out / "placed.geojson").write_text("cut")
    assert ["cannot be read" in failure for failure in geoconf.verify(out).failures] == [True, True]


def test_a_geopackage_is_read_audited_and_verified_where_fiona_cannot_be_imported():
    rows = sample()
    gpd.GeoDataFrame(rows, geometry=[None] * len(rows), crs=4326).to_file("rows.gpkg")
    program = (
        "import sys; sys.modules['fiona'] = None; import geoconf;"
        "print(geoconf.verify(geoconf.audit('rows.gpkg').export('out')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).startswith(b"Verified")
