"""The second opinion on exported files."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from samples import sample

import geoconf
from geoconf.verifying.features import Features


def shrink(circles):
    circles.loc[0, "geometry"] = circles[:1].scale(0.7, 0.7)[0]
    return circles


def twist(circles):
    circles.loc[0, "geometry"] = gpd.GeoSeries.from_wkt(
        ["MULTIPOLYGON (((0 0, 1 1, 1 0, 0 1, 0 0)))"]
    )[0]
    return circles


def move(rows):
    rows.loc[0, "geometry"] = rows[:1].translate(1e-6, 0)[0]
    return rows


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
    "a moved pin": ("placed", move, "placed does not draw at their resolved point: 1."),
    "a moved true point": ("truth", move, "truth does not draw at their true point: 1."),
    "a wrong error": (
        "placed",
        lambda rows: rows.assign(error_m=rows.error_m - 0.02 * (rows.row_no == 1)),
        "error_m is not the distance between their points: 1.",
    ),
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


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A folder for each test to copy, by the formats that it holds."""
    result = geoconf.audit(sample(locales=["FJ", "FR"]))
    folder = tmp_path_factory.mktemp("sound")
    return {
        each: result.export(folder / each, formats=each) for each in ("gpkg", "geojson", "parquet")
    }


@pytest.mark.parametrize("form", ["GeoPackage", "GeoJSON"])
@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_catches(sound, cli, has_fiona, form, fault):
    layer, tamper, message = TAMPERING[fault]
    shutil.copytree(sound["gpkg" if form == "GeoPackage" else "geojson"], "out")
    path = "out/geoconf.gpkg" if form == "GeoPackage" else f"out/{layer}.geojson"
    tamper(gpd.read_file(path, layer=layer)).to_file(path, layer=layer)
    run = cli("verify", "out", "--json")
    failures = json.loads(run.out)["failures"]
    assert run.code == 1
    assert any(message in failure for failure in failures)
    assert all(failure.startswith(form) for failure in failures)


@pytest.mark.parametrize("fault", TAMPERING)
def test_verify_catches_in_geoparquet(sound, fault, tmp_path):
    layer, tamper, message = TAMPERING[fault]
    out = shutil.copytree(sound["parquet"], tmp_path / "out")
    path = out / f"{layer}.parquet"
    tamper(gpd.read_parquet(path)).to_parquet(path)
    assert any(message in failure for failure in geoconf.verify(out).failures)


def test_only_the_faulty_format_is_blamed():
    out = geoconf.audit(sample()).export("out", formats="gpkg,geojson,parquet")
    move(gpd.read_file(out / "placed.geojson")).to_file(out / "placed.geojson")
    (failure,) = geoconf.verify(out).failures
    assert failure.startswith("GeoJSON: ")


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


@pytest.mark.parametrize("layer", ["truth", "misses"])
def test_every_layer_has_the_same_error(layer):
    out = geoconf.audit(sample()).export("out", formats="parquet")
    path = out / f"{layer}.parquet"
    gpd.read_parquet(path).assign(error_m=1.0).to_parquet(path)
    (failure,) = geoconf.verify(out).failures
    assert f"another error_m in {layer}" in failure


@pytest.mark.parametrize("earth", ["sphere", "wgs84"])
def test_an_error_is_from_the_nearest_candidate_that_counts(earth):
    right = sample(80, locales=["FR"], abstain=0)
    first = right.assign(rank=1, resolved_lat=right.resolved_lat + 2)
    second = right.assign(rank=5, resolved_lat=right.resolved_lat.where(right.index > 9) + 1)
    lines = pd.concat([first, second, right.assign(rank=9)])
    result = geoconf.audit(geoconf.read(lines, columns={"rank": "rank"}), candidates=2, earth=earth)
    out = result.export("out", formats="gpkg,geojson,parquet")
    assert geoconf.verify(out).failures == []
    later = gpd.read_parquet(out / "candidates.parquet")
    later.assign(candidate_rank=5 - later.candidate_rank).to_parquet(out / "candidates.parquet")
    (failure,) = geoconf.verify(out).failures
    assert "error_m is not the distance" in failure


def test_fiona_must_count_the_same():
    pytest.importorskip("fiona", reason="fiona is not installed")
    out = geoconf.audit(sample()).export("out", formats="gpkg")
    with closing(sqlite3.connect(out / "geoconf.gpkg")) as database, database:
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = feature_count + 1")
    assert "fiona counts" in geoconf.verify(out).failures[0]


@pytest.mark.parametrize("form", ["gpkg", "geojson"])
@pytest.mark.parametrize("part", ["fields", "shapes"])
def test_fiona_must_read_the_same(monkeypatch, form, part):
    pytest.importorskip("fiona", reason="fiona is not installed")
    out = geoconf.audit(sample()).export("out", formats=form)

    def misread(fields, shapes):
        features = Features(fields, shapes)
        return features._replace(**{part: getattr(features, part)[::-1]})

    misread.none = Features.none
    monkeypatch.setattr("geoconf.verifying.files.Features", misread)
    monkeypatch.setattr("geoconf.verifying.geojson.Features", misread)
    assert "fiona reads other values" in geoconf.verify(out).failures[0]
