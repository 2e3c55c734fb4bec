"""Two audits side by side, and the second opinion on exported files."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
from samples import ANSWER, errors_of, sample

import geoconf

OLD = sample(3000, locales=["FR"], abstain=0.02)


def compared(new, old=OLD, formats="gpkg"):
    for name, rows in (("old", old), ("new", new)):
        geoconf.audit(rows, model_version=name).export(name, formats=formats)
    return geoconf.compare("old", "new")


def closer(rows, share):
    return rows.assign(
        **{
            f"resolved_{axis}": rows[f"resolved_{axis}"] * (1 - share) + rows[f"true_{axis}"] * share
            for axis in ("lat", "lon")
        }
    )


@pytest.mark.parametrize("formats", ["gpkg", "geojson", "parquet", "csv"])
def test_a_real_gain_is_better_from_any_format(formats):
    (line,) = compared(closer(OLD, 0.5)[::-1], formats=formats).table.itertuples()
    assert (line.verdict, line.n_paired, line.n_worse, line.n_better) == (
        "better",
        3000,
        0,
        OLD.resolved_lat.count(),
    )
    assert line.radius_m_old == geoconf.audit(OLD).radii.radius_m[0]
    assert line.radius_m_change_low < -line.radius_m_old / 2 < line.radius_m_change_high < 0


def test_shrinking_the_radius_by_abstaining_is_worse(cli):
    new, worst = OLD.copy(), errors_of(OLD) > np.nanquantile(errors_of(OLD), 0.8)
    new.loc[worst, ANSWER] = None
    comparison = compared(new)
    (line,) = comparison.table.itertuples()
    assert (line.radius_m_change_high < 0, line.verdict) == (True, "worse")
    assert line.abstention_change == pytest.approx(worst.mean())
    assert line.end_to_end_change_low < -0.9 * worst.mean() < line.end_to_end_change_high < 0
    assert sorted(comparison.changes.query("change == 'newly_abstained'").id) == OLD.id[worst].tolist()
    assert cli("compare", "old", "new", "--out", "out").code == 0
    assert len(gpd.read_file("out/compare.gpkg", layer="changes")) == worst.sum()


def test_rows_without_ids_pair_by_their_true_point():
    old = OLD.drop(columns="id")
    comparison = compared(old[100:][::-1], old)
    assert (comparison.table.n_paired[0], len(comparison.changes)) == (2900, 0)
    assert "100 rows of old (version old) found no partner" in comparison.summary["notices"][0]


def test_unpaired_rows_are_reported_when_both_folders_have_one_name():
    for folder, rows in (("a/out", OLD), ("b/out", OLD[100:])):
        geoconf.audit(rows).export(folder, formats="csv")
    assert "100 rows of out found no partner" in geoconf.compare("a/out", "b/out").summary["notices"][0]


@pytest.mark.parametrize(
    ("new", "cause"),
    [(sample(3000, seed=1), "not audits of the same rows"), (OLD.assign(id="x"), "duplicate ids")],
)
def test_rows_that_cannot_be_paired_are_refused(new, cause):
    with pytest.raises(geoconf.GeoconfError, match=cause):
        compared(new)


def shrink(circles):
    circles.loc[0, "geometry"] = circles[:1].scale(0.7, 0.7)[0]
    return circles


def twist(circles):
    circles.loc[0, "geometry"] = gpd.GeoSeries.from_wkt(["MULTIPOLYGON (((0 0, 1 1, 1 0, 0 1, 0 0)))"])[0]
    return circles


TAMPERING = {
    "a shrunken polygon": ("circles", shrink, "smaller than their radius"),
    "a covered row outside": (
        "placed",
        lambda rows: rows.assign(true_lat=rows.true_lat + 1),
        "lies outside their polygon",
    ),
    "an invalid polygon": ("circles", twist, "not valid polygons"),
    "a lost circle": ("circles", lambda circles: circles[1:], "are missing"),
    "a lost row": ("abstained", lambda rows: rows[1:], "rows that are lost"),
    "a lost true point": ("truth", lambda rows: rows[1:], "truth does not hold"),
    "a lost field": ("placed", lambda rows: rows.drop(columns="status"), "missing or cannot be read"),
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
    assert (run.code, any(message in failure for failure in failures)) == (1, True)
    assert all(failure.startswith(form) for failure in failures)


def test_verify_passes_sound_output_and_needs_some(cli):
    geoconf.audit(
        sample(locales=["FJ", "FR"])
        .astype(str)
        .replace({"Town 3": "x"})
        .assign(true_lat=lambda r: ["?!x", *r.true_lat[1:]])
    ).export("out")
    assert cli("verify", "out").code == 0
    assert not geoconf.verify(geoconf.audit(sample()).export("tables", formats="geojson,csv")).failures
    Path("empty").mkdir()
    assert cli("verify", "empty").code == 2
