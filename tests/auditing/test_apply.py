"""Saved radii on new rows: in one piece and in batches."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from layer_order import in_order
from samples import sample

import geoconf
from geoconf import limits
from geoconf.auditing.layers import centers, spool
from geoconf.reading.containers.csv import blocks

STORED = Path(__file__).parents[1] / "stored"
TRUE = ["true_lat", "true_lon"]


@pytest.fixture(scope="module")
def calibration():
    return geoconf.audit(sample(900), model_version="4.1").calibration


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"bin": "population:9", "pool_small": True},
        {"by": "place"},
        {"adaptive": "population,place"},
    ],
)
def test_apply_gives_the_audits_own_rows_the_same_circles(method):
    rows = sample(1500, growth=0.4)
    audited = geoconf.audit(rows, **method)
    audited.calibration.save("saved.json")
    applied = geoconf.Calibration.load("saved.json").apply(rows.drop(columns=TRUE))
    assert applied.circles.equals(audited.circles)
    assert applied.placed.radius_m.equals(audited.placed.radius_m)
    assert set(applied.placed.status) <= {"unchecked", "unbounded"}


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
@pytest.mark.parametrize("method", ["plain", "by", "bin", "confidence", "adaptive", "candidates"])
def test_stored_calibrations_still_give_their_radii(method, version):
    expected = pd.read_csv(STORED / version / "expected.csv")[method]
    rows = geoconf.read(STORED / version / "rows.csv", columns={"rank": "rank"})
    placed = geoconf.Calibration.load(STORED / version / f"{method}.json").apply(rows).placed
    assert placed.radius_m.tolist() == pytest.approx(expected.tolist(), nan_ok=True)


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
def test_a_stored_output_folder_still_opens(version):
    assert not geoconf.verify(STORED / version / "folder").failures
    assert geoconf.compare(*[STORED / version / "folder"] * 2).table.verdict.tolist() == [
        "no clear change"
    ]


def test_an_unseen_locale_is_unbounded_and_a_near_miss_is_named(calibration):
    rows = sample(30, abstain=0).drop(columns=TRUE).replace({"FR": "FRA", "US": "us "})
    result = calibration.apply(rows)
    assert result.placed.groupby("locale").status.first().to_dict() == {
        "FRA": "unbounded",
        "NA": "unchecked",
        "US": "unchecked",
    }
    assert "FRA" not in set(result.circles.locale)
    assert "Did you mean FR?" in result.notices[0]


@pytest.mark.parametrize(
    ("saved", "cause"), [("4.1", "for version 4.1 of"), (None, "for no stated version")]
)
def test_another_version_is_refused(cli, rows_csv, saved, cause):
    geoconf.audit(rows_csv, model_version=saved).calibration.save("saved.json")
    run = cli("apply", "saved.json", rows_csv, "--model-version", "4.2", "--out", "out")
    assert run.code == 2
    assert cause in run.err
    assert not Path("out").exists()


@pytest.mark.parametrize("version", ["spring-release", None])
def test_the_version_is_shown_only_if_it_is_set(cli, rows_csv, version):
    geoconf.audit(rows_csv, model_version=version).calibration.save("saved.json")
    flags = ["--model-version", version] if version else []
    run = cli("apply", "saved.json", rows_csv, *flags, "--out", "out", "--details")
    assert run.code == 0
    assert "(was " in run.out
    assert ("geocoder version" in run.out) == bool(version)
    for name in ("radii.csv", "summary.md", "map.html", "placed.geojson"):
        text = Path("out", name).read_text("utf-8")
        assert ("spring-release" in text) == bool(version), name
    circles = gpd.read_file("out/geoconf.gpkg", layer="circles")
    assert set(circles.model_version.fillna("")) == {version or ""}
    assert cli("verify", "out").code == 0


@pytest.mark.parametrize(
    "method",
    [{}, {"bin": "population:9", "pool_small": True}, {"by": "place"}, {"adaptive": "population"}],
)
def test_a_calibration_lists_the_radii_of_its_audit(method):
    result = geoconf.audit(sample(900, growth=0.4), **method)
    radii = result.calibration.radii
    assert list(radii) == [
        "locale",
        "group_name",
        "coverage",
        "radius_m",
        "n_calibration",
        "guarantee",
    ]
    pd.testing.assert_frame_equal(radii, result.radii[list(radii)])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:200], "not a whole"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 9'), "Upgrade"),
        (lambda text: text.replace('"thresholds": [\n    ', '"thresholds": [-'), "damaged"),
        (lambda text: text.replace('"seed"', '"sead"'), "damaged"),
    ],
)
def test_a_spoilt_calibration_is_refused(cli, calibration, rows_csv, spoil, cause):
    calibration.save("saved.json")
    Path("saved.json").write_text(spoil(Path("saved.json").read_text()))
    run = cli("apply", "saved.json", rows_csv)
    assert run.code == 2
    assert cause in run.err


def test_batches_and_spills_give_the_same_layers(calibration, monkeypatch):
    sample(2000, seed=3, locales=["FR", "FJ", "US"], towns=300).to_csv("new.csv", index=False)
    whole = calibration.apply("new.csv")
    for module, name, value in [
        (blocks, "BLOCK_BYTES", 20_000),
        (spool, "MEMORY_BYTES", 1),
        (spool, "SLICE_CELLS", 3000),
        (centers, "PART_CENTERS", 400),
        (limits, "MAP_ROWS", 1000),
    ]:
        monkeypatch.setattr(module, name, value)
    streamed = calibration.apply("new.csv")
    for name in ("circles", "placed", "truth", "misses", "abstained", "radii"):
        pd.testing.assert_frame_equal(in_order(streamed.layer(name)), in_order(whole.layer(name)))
    assert not geoconf.verify(streamed.export("out")).failures
    assert "exact counts per circle" in Path("out/map.html").read_text("utf-8")


def test_a_stored_calibration_with_a_second_opinion_still_gives_its_radii():
    stored = STORED / "v3" / "second-opinion"
    calibration = geoconf.Calibration.load(stored)
    placed = calibration.apply(stored / "rows.csv", second_opinion=stored / "second.csv").placed
    expected = pd.read_csv(stored / "expected.csv").radius_m
    assert placed.radius_m.tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_a_calibration_of_format_3_keeps_its_regions_and_trust():
    inputs, stored = (STORED / version / "polygons" for version in ("v2", "v3"))
    towns = inputs / "towns.parquet"
    result = geoconf.Calibration.load(stored).apply(
        inputs / "rows.csv", boundaries=towns, zones=towns
    )
    expected = pd.read_csv(stored / "expected.csv")
    pd.testing.assert_frame_equal(pd.DataFrame(result.placed[expected.columns]), expected)


def test_a_stored_calibration_with_polygons_still_gives_its_regions_and_trust():
    stored = STORED / "v2" / "polygons"
    towns = stored / "towns.parquet"
    calibration = geoconf.Calibration.load(stored)
    placed = calibration.apply(stored / "rows.csv", boundaries=towns, zones=towns).placed
    expected = pd.read_csv(stored / "expected.csv")
    assert placed.radius_m.tolist() == pytest.approx(expected.radius_m.tolist())
    assert placed.inner_radius_m.tolist() == pytest.approx(expected.inner_radius_m.tolist())
    assert set(expected.zone_status[placed.zone_status == "trusted"]) == {"trusted"}
