"""The claims of docs/methods.md, simulated. Each locale is an independent draw; coverage is measured on fresh rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import EXAMPLES, ROOT, errors_of, radii_of, sample, with_errors

import geoconf

TOWNS = pd.DataFrame({
    "resolved_lat": np.linspace(45, 48, 12),
    "resolved_lon": np.tile([2.0, 3.0, 4.0], 4),
    "spread": np.geomspace(0.003, 0.03, 12),
    "population": np.geomspace(500, 50_000, 12).round(),
    "kind": np.repeat(["village", "town", "city"], 4),
})  # fmt: skip


def country(locales, size, seed=0, towns=TOWNS, weights=None):
    """Synthetic addresses around round towns that grow to the north, each resolved to its town's middle."""
    rng = np.random.default_rng(seed)
    rows = towns.sample(
        locales * size, replace=True, weights=weights, random_state=seed
    ).reset_index(drop=True)
    north, east = rng.normal(0, 1, (2, len(rows))) * rows.pop("spread").to_numpy()
    locale = np.char.add("L", (np.arange(len(rows)) // size).astype(str))
    return rows.assign(
        locale=locale, true_lat=rows.resolved_lat + north, true_lon=rows.resolved_lon + east
    )


def true_coverage(radii, **where):
    fresh = np.sort(errors_of(country(1, 100_000, seed=99, **where)))
    return np.searchsorted(fresh, radii, side="right") / len(fresh)


def on_fresh_rows(result, fresh):
    """The bounded ones, with `covered`."""
    placed = result.calibration.apply(fresh).placed.dropna(subset="radius_m")
    return placed.assign(covered=placed.status == "covered")


@pytest.mark.parametrize("towns", [TOWNS, TOWNS[:1]], ids=["twelve towns", "one town"])
@pytest.mark.parametrize(("size", "fraction"), [(18, 0.5), (19, None), (9, None), (39, "100%")])
def test_small_locales_are_covered_as_promised(towns, size, fraction):
    radii = geoconf.audit(
        country(800, size, towns=towns), coverage=0.9, calibration_fraction=fraction
    ).radii
    coverage = true_coverage(radii.radius_m, towns=towns)
    assert coverage.mean() == pytest.approx(0.9, abs=0.011)
    assert np.mean(coverage < radii.true_coverage_low) == pytest.approx(0.05, abs=0.025)
    assert np.mean(coverage > radii.true_coverage_high) == pytest.approx(0.05, abs=0.025)


def test_the_split_ignores_the_locales_name():
    rows = country(1, 300)
    assert geoconf.audit(rows).placed.split.equals(
        geoconf.audit(rows.assign(locale="FR")).placed.split
    )


def test_a_users_split_stands_in_a_small_locale():
    rows = country(1, 20).assign(part=["calibration"] * 7 + ["test"] * 13)
    radii = geoconf.audit(geoconf.read(rows, columns={"split": "part"})).radii
    assert radii.n_calibration.tolist() == [7, 7]
    assert radii.rows_needed.tolist() == [2, 12]


def test_the_airports_have_97_bounded_locales():
    radii = geoconf.audit(EXAMPLES / "airports.csv", flat=True).radii
    assert radii.query("coverage == 0.9").radius_m.count() == 97


def test_the_radius_interval_holds_the_true_quantile():
    radii = geoconf.audit(country(500, 160)).radii
    fresh = errors_of(country(1, 100_000, seed=99))
    for level, lines in radii.groupby("coverage"):
        quantile = np.quantile(fresh, level)
        holds = (lines.radius_low_m <= quantile) & (quantile <= lines.radius_high_m)
        assert 0.94 <= holds.mean() < 0.995
        assert lines.radius_m.between(lines.radius_low_m, lines.radius_high_m).all()


@pytest.mark.parametrize(("size", "has_end"), [(35, False), (36, True)])
def test_the_interval_has_no_upper_end_on_a_small_sample(size, has_end):
    radii = geoconf.audit(country(1, size), coverage=0.9, calibration_fraction="100%").radii
    assert radii.radius_high_m.notna().tolist() == [has_end]


@pytest.mark.parametrize(("usual", "share"), [(10, 0.1), (100, 0.05)])
def test_gross_errors_are_far_beyond_the_median_and_over_a_kilometre(usual, share):
    rows = with_errors(sample(20, locales=["FR"], abstain=0), [usual] * 17 + [900, 1500, 2500])
    result = geoconf.audit(rows)
    assert result.radii.median_m[0] == pytest.approx(usual, abs=0.02)
    assert result.radii.gross_share[0] == share
    assert geoconf.audit(rows, by="place").calibration._fitted.locale_errors[
        "gross_share"
    ].to_list() == [share]


@pytest.mark.parametrize("fraction", [None, "100%", 0.3])
def test_a_saved_calibration_keeps_its_method_and_its_intervals(fraction):
    result = geoconf.audit(country(3, 200), calibration_fraction=fraction)
    result.calibration.save("saved.json")
    loaded = geoconf.Calibration.load("saved.json")
    fields = ["radius_low_m", "radius_m", "radius_high_m", "median_m", "gross_share"]
    assert loaded._fitted.method == result.calibration._fitted.method
    assert loaded._fitted.stored_version == 3
    assert loaded._fitted.locale_errors.equals(result.calibration._fitted.locale_errors)
    assert loaded.apply(country(3, 5, seed=1)).radii[fields].equals(result.radii[fields])


def test_a_version_1_calibration_is_still_known_as_one_when_saved_again():
    stored = ROOT / "tests/stored/v1"
    geoconf.Calibration.load(stored / "plain.json").save("again.json")
    again = geoconf.Calibration.load("again.json")
    assert json.loads(Path("again.json").read_bytes())["format_version"] == 3
    assert again._fitted.stored_version == 1
    assert again._fitted.method.calibration_fraction == 0.5
    assert (
        again.apply(stored / "rows.csv").radii[["radius_low_m", "median_m"]].isna().all(axis=None)
    )


def test_two_rows_repeated_nine_times_earn_no_radius():
    result = geoconf.audit(pd.concat([country(1, 2)] * 9), coverage=0.9)
    assert result.radii.radius_m.isna().all()
    assert result.radii.rows_needed.tolist() == [7]
    assert any("2 distinct true points" in notice for notice in result.notices)


def test_repeats_keep_their_weight_in_any_order():
    rows = country(1, 60)
    far = with_errors(rows[:1], 90_000)
    log = pd.concat([rows, *[far] * 15, *[rows[:30]] * 7])
    radii = radii_of(geoconf.audit(log))
    assert radii == radii_of(geoconf.audit(log.sample(frac=1, random_state=0)))
    assert geoconf.audit(pd.concat([rows, *[far] * 15])).radii.radius_m[0] == pytest.approx(90_000)


def test_a_batch_that_is_repeated_whole_raises_no_drift_alarm():
    calibration = geoconf.audit(country(1, 400)).calibration
    batch = pd.concat([country(1, 8, seed=1), with_errors(country(1, 2), 90_000)])
    assert not calibration.apply(pd.concat([batch] * 100)).failures


@pytest.mark.parametrize("method", [{"by": "kind"}, {"bin": "population:3:quantile"}])
def test_each_group_is_covered(method):
    result = geoconf.audit(country(200, 150), coverage=0.9, **method)
    by_kind = on_fresh_rows(result, country(200, 150, seed=1)).groupby("kind").covered.mean()
    assert by_kind.between(0.885, 0.94).all()


def test_confidence_holds_for_nearly_every_calibration():
    radii = geoconf.audit(country(600, 46), coverage=0.9, confidence=0.95).radii
    assert 0.02 < np.mean(true_coverage(radii.radius_m) < 0.9) < 0.07


def test_adaptive_radii_cover_the_locale():
    result = geoconf.audit(country(100, 200), coverage=0.9, adaptive="population")
    assert 0.89 <= on_fresh_rows(result, country(100, 200, seed=1)).covered.mean() <= 0.925


@pytest.mark.parametrize("pool_small", [False, True])
def test_adaptive_radii_starve_no_group(pool_small):
    rows = country(60, 130)
    plain = geoconf.audit(rows, by="kind", pool_small=pool_small).radii
    adaptive = geoconf.audit(rows, by="kind", pool_small=pool_small, adaptive="population").radii
    assert adaptive.n_training.sum() > 0
    assert adaptive.radius_m.isna().equals(plain.radius_m.isna())


def test_starved_locales_share_the_pools_radius():
    rows = pd.concat([country(13, 3), country(1, 60, seed=1).assign(locale="large")])
    result = geoconf.audit(rows, coverage=0.9, pool_small=True)
    pool = result.radii.query("locale != 'large'")
    assert result.calibration._fitted.has_pool
    assert set(pool.group_name) == {"other"}
    assert set(pool.n_calibration) == {3}
    assert pool.radius_m.to_numpy() == pytest.approx(np.sort(errors_of(rows[:39]))[35])
    assert pool.true_coverage_low.to_numpy() == pytest.approx(0.81, abs=0.01)
    assert pool.guarantee.str.match("about .*not for any member").all()
    later = result.calibration.apply(country(14, 20, seed=2))
    assert later.placed.query("radius_m.isna()").locale.unique().tolist() == ["L13"]
    assert not any("dropped" in failure for failure in later.failures)


def test_a_pool_covers_only_about_its_target():
    """The hard group is pooled just when the sample holds too few of it, so the pool sees too little of it."""
    towns = TOWNS.assign(kind=[*"abcdefghijk", "hard"], spread=[0.003] * 11 + [0.1])
    where = {"towns": towns, "weights": [3] * 11 + [11]}
    result = geoconf.audit(
        country(600, 44, **where),
        coverage=0.9,
        by="kind",
        pool_small=True,
        calibration_fraction="100%",
    )
    pooled = on_fresh_rows(result, country(600, 100, seed=1, **where)).query(
        "group_name == 'other'"
    )
    with_the_hard = pooled.groupby("locale").filter(lambda rows: (rows.kind == "hard").any())
    assert pooled.covered.mean() == pytest.approx(0.9, abs=0.015)
    assert 0.85 < with_the_hard.covered.mean() < 0.89
    assert pooled.query("kind == 'hard'").covered.mean() < 0.7
