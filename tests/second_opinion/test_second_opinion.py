"""A second opinion, from the join to the guarantee, on synthetic rows."""

import json
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from samples import GLOBE

import geoconf
from geoconf import GeoconfError
from geoconf.second_opinion.join import Join

TRUTH = ["true_lat", "true_lon"]


def two_geocoders(n=600, seed=0, second_spread=10, silent=0.0):
    """Each is about 10 m off, and kilometres off for a few rows of its own. Where the second is
    `silent`, the first is ten times worse."""
    rng = np.random.default_rng(seed)
    lat, lon = 45 + rng.random(n), 2 + rng.random(n)
    is_silent = rng.random(n) < silent

    def pins(spread, wrong):
        metres = rng.rayleigh(spread, n) * np.where(rng.random(n) < wrong, 200, 1)
        east, north, _ = GLOBE.fwd(lon, lat, rng.uniform(0, 360, n), metres)
        return pd.DataFrame({"id": np.arange(n), "resolved_lat": north, "resolved_lon": east})

    first = pins(np.where(is_silent, 100, 10), 0.15).assign(true_lat=lat, true_lon=lon)
    second = pins(second_spread, 0.05)
    second.loc[is_silent, ["resolved_lat", "resolved_lon"]] = np.nan
    return first, second.sample(frac=1, random_state=seed)


@pytest.mark.long
def test_100_labels_keep_the_guarantee_with_far_smaller_circles():
    first, second = two_geocoders(6000)
    errors = geoconf.audit(first).placed.error_m
    coverages, widest, medians = [], [], []
    for seed in range(30):
        rows = first.copy()
        hidden = rows.drop(rows.sample(100, random_state=seed).index).index
        rows.loc[hidden, TRUTH] = np.nan
        placed = geoconf.audit(rows, second_opinion=second, coverage=0.9).placed.loc[hidden]
        is_covered = errors[hidden] <= placed.radius_m
        coverages.append(is_covered.mean())
        is_widest = placed.gap_m > placed.gap_m.quantile(0.9)
        widest.append(is_covered[is_widest].mean())
        medians.append(placed.radius_m.median())
    # The mean of 30 draws has a standard error of 0.0055.
    assert np.mean(coverages) == pytest.approx(0.901, abs=0.017)
    # Nothing is guaranteed for the widest gaps, but they fare far better than in plain circles.
    assert np.mean(widest) > 1.5 * (errors[hidden][is_widest] <= errors.quantile(0.9)).mean()
    assert np.median(medians) < errors.quantile(0.9) / 10


def test_a_radius_is_the_threshold_plus_the_gap_beyond_the_median():
    first, second = two_geocoders(silent=0.3)
    first.loc[450:, TRUTH] = np.nan
    result = geoconf.audit(first, second_opinion=second, coverage=0.9)
    placed, radii = result.placed, result.radii.set_index("group_name")
    own = second.set_index("id").loc[first.id]
    np.testing.assert_array_equal(placed.second_lat, own.resolved_lat)
    gaps = GLOBE.inv(first.resolved_lon, first.resolved_lat, own.resolved_lon, own.resolved_lat)[2]
    np.testing.assert_allclose(placed.gap_m, gaps, rtol=1e-6)
    assert (placed.gap_m.isna() == (placed.group_name == "no second opinion")).all()
    allowance = (placed.gap_m - placed.gap_m.median()).clip(0).fillna(0)
    np.testing.assert_allclose(placed.radius_m, placed.group_name.map(radii.radius_m) + allowance)
    by_group = placed.groupby("group_name").radius_m
    np.testing.assert_allclose(by_group.max()[radii.index], radii.max_radius_m)
    np.testing.assert_allclose(by_group.mean()[radii.index], radii.mean_radius_m)
    assert radii.radius_m["no second opinion"] > 3 * radii.radius_m["second opinion"]


def test_a_saved_calibration_gives_a_row_the_same_radius_whatever_comes_with_it():
    first, second = two_geocoders(silent=0.3)
    audit = geoconf.audit(first, second_opinion=second)
    audit.calibration.save("saved.json")
    is_wide = ~(audit.placed.gap_m < 100)
    applied = geoconf.Calibration.load("saved.json").apply(first[is_wide], second_opinion=second)
    np.testing.assert_array_equal(applied.placed.radius_m, audit.placed.radius_m[is_wide])


def test_a_damaged_median_is_refused(tmp_path):
    first, second = two_geocoders()
    path = tmp_path / "saved.json"
    geoconf.audit(first, second_opinion=second).calibration.save(path)
    document = json.loads(path.read_text("utf-8"))
    document["median_gaps"][0]["median_gap_m"] = -1.0
    path.write_text(json.dumps(document))
    with pytest.raises(GeoconfError, match="damaged"):
        geoconf.Calibration.load(path)


def test_radii_are_applied_only_as_they_were_audited():
    first, second = two_geocoders()
    with pytest.raises(GeoconfError, match="guarantee nothing without it"):
        geoconf.audit(first, second_opinion=second).calibration.apply(first)
    with pytest.raises(GeoconfError, match="calibrated without --second-opinion"):
        geoconf.audit(first).calibration.apply(first, second_opinion=second)


@pytest.mark.parametrize("option", [{"candidates": 2}, {"boundaries": "a.gpkg"}, {"adaptive": "a"}])
def test_rival_options_are_refused(option):
    first, second = two_geocoders()
    with pytest.raises(GeoconfError, match=f"cannot be combined with --{next(iter(option))}"):
        geoconf.audit(first, second_opinion=second, **option)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop(columns="id"), "has no id column"),
        (lambda rows: rows.assign(id=rows.id + 10_000), "no id in"),
        (lambda rows: rows.assign(id=rows.id.clip(1)), "same id"),
        (lambda rows: rows.set_axis(["id", "resolved_lon", "resolved_lat"], axis=1), "swapped"),
    ],
)
def test_a_join_that_cannot_be_right_is_refused(spoil, message):
    first, second = two_geocoders()
    with pytest.raises(GeoconfError, match=message):
        geoconf.audit(first, second_opinion=spoil(second))


def test_unmatched_ids_are_counted_on_both_sides():
    first, second = two_geocoders()
    result = geoconf.audit(first[7:], second_opinion=second[second.id < 560])
    assert "for 40 placed rows" in str(result.notices)
    assert "7 ids" in str(result.notices)


def test_an_input_column_called_gap_m_gives_way_only_to_a_second_opinion():
    first, second = two_geocoders()
    first["gap_m"] = -1
    assert (geoconf.audit(first).placed.gap_m == -1).all()
    assert (geoconf.audit(first, second_opinion=second).placed.input_gap_m == -1).all()


def test_a_sample_has_a_stratum_without_a_second_opinion_and_shows_neither_pin():
    first, second = two_geocoders(3000, silent=0.02)
    rows = first.drop(columns=TRUTH)
    drawn = geoconf.sample(rows, 200, second_opinion=second)
    plan = drawn.plan.set_index("group_name")
    assert plan.n_placed["no second opinion"] == second.resolved_lat.isna().sum()
    sheet = drawn.to_label
    assert list(sheet) == list(geoconf.sample(rows, 200).to_label)
    sheet[TRUTH] = first.loc[sheet.id.astype(int), TRUTH].to_numpy()
    result = geoconf.audit(geoconf.read(rows, truth=sheet), second_opinion=second)
    assert result.placed.radius_m.notna().all()


@pytest.mark.long
def test_the_commands_join_a_second_file_by_the_id_that_the_user_names():
    first, second = two_geocoders()
    first.rename(columns={"id": "parcel"}).to_csv("first.csv", index=False)
    # Its `id` only counts its lines.
    second.assign(parcel=second.id, id=range(600)).to_csv("second.csv", index=False)
    flags = ["first.csv", "--second-opinion=second.csv", "--column=id=parcel", "--formats=parquet"]
    for command in (["audit", "--out=a"], ["apply", "--out=b", "a/calibration.json"]):
        subprocess.run([sys.executable, "-m", "geoconf", *command, *flags], check=True)
    (placed,) = Path("b").rglob("placed.parquet")
    assert pd.read_parquet(placed).gap_m.median() < 30


def test_batches_are_joined_and_counted_as_the_whole_is():
    first, second = two_geocoders(silent=0.2)
    rows = geoconf.read(first)
    whole, batched = (Join(second[:500], rows) for _ in range(2))
    parts = [batched.joined(part) for part in rows.whole.rows.iter_slices(70)]
    assert pl.concat(parts).equals(whole.joined(rows.whole.rows))
    assert list(map(str, batched.conclude())) == list(map(str, whole.conclude()))


def test_a_row_lists_the_zones_that_its_own_circle_reaches():
    first, second = two_geocoders()
    halves = [shapely.box(west, 44, west + 1.5, 47) for west in (1, 2.5)]
    zones = geopandas.GeoDataFrame({"name": ["west", "east"]}, geometry=halves, crs=4326)
    placed = geoconf.audit(first, second_opinion=second, zones=zones).placed
    reaches_both = placed.possible_zones.str.contains("west") & placed.possible_zones.str.contains(
        "east"
    )
    assert reaches_both.any()
    assert (reaches_both == (placed.edge_m < placed.radius_m)).all()
