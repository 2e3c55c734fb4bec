"""The scorecard's figures, ranks and verdicts, on synthetic geocoders."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from contests import contest, scattered

import geoconf


def overall(card):
    return card.table.query("locale == 'all'").set_index("geocoder")


def test_the_figures_have_their_known_values():
    steps = np.arange(1.0, 101) - 0.5
    patchy = np.r_[steps[:79], 5000, [np.nan] * 20]
    card = geoconf.scorecard(contest({"full": steps, "patchy": patchy}), within="20m,0.1 km")
    lines = overall(card)
    assert lines.within_20m.to_dict() == {"full": 0.2, "patchy": 0.2}
    assert lines["within_0.1km"].to_dict() == {"full": 1, "patchy": 0.79}
    assert lines.abstention.to_dict() == {"full": 0, "patchy": 0.2}
    assert lines.median_m.tolist() == pytest.approx([50, 40])
    # Ranks 91 of 100 and 73 of 80.
    assert lines.radius_m.tolist() == pytest.approx([90.5, 72.5])
    assert lines.radius_low_m["full"] == pytest.approx(83.5)
    assert lines.radius_high_m["full"] == pytest.approx(95.5)
    assert lines.gross_share.tolist() == [0, 1 / 80]
    assert lines.rmse_m["patchy"] == pytest.approx(np.sqrt(np.nanmean(patchy**2)))
    assert len(card.table) == 2


def test_abstaining_on_the_hard_rows_does_not_win():
    errors = np.random.default_rng(0).lognormal(4, 1, 600)
    shy = np.where(errors > np.quantile(errors, 0.8), np.nan, errors)
    card = geoconf.scorecard(contest({"shy": shy, "bold": errors}))
    assert overall(card).radius_m.idxmin() == "shy"
    assert card.verdict == "bold is the best."


def test_one_lost_city_makes_a_verdict():
    rng = np.random.default_rng(0)
    lat, lon, town = scattered(rng, 400, 8)
    errors = rng.lognormal(4, 1, 400)
    rows = contest({"new": np.where(town == 0, np.nan, errors), "old": errors}, lat, lon)
    assert geoconf.scorecard(rows).best == ["old"]


def test_ties_share_a_rank():
    rng = np.random.default_rng(1)
    errors = {name: rng.lognormal(mean, 1, 500) for name, mean in [("c", 6), ("a", 4), ("b", 4)]}
    card = geoconf.scorecard(contest(errors))
    assert overall(card)["rank"].to_dict() == {"a": 1, "b": 1, "c": 3}
    assert overall(card).tied_with["a"] == "b"
    assert card.verdict.endswith("tie for best.")


def test_the_best_can_depend_on_the_distance():
    half_width = 0.1
    rng = np.random.default_rng(2)
    lat, lon = 45 + rng.uniform(-half_width, half_width, (2, 1500))
    # Where the sharp one is sharp changes across the area.
    sharp = np.where(lat > 45 + 0.7 * half_width, 30, 8)
    sharp = np.where(rng.random(1500) < 0.06, 9000, sharp)
    errors = {"sharp": sharp, "safe": rng.uniform(15, 60, 1500)}
    card = geoconf.scorecard(contest(errors, lat, lon), within="20m,1km")
    assert card.verdict == "The best depends on the distance."
    assert "within 20 m, and behind it within 1 km" in repr(card)
    assert overall(card).rank_20m.to_dict() == {"sharp": 1, "safe": 2}
    assert overall(card).rank_1km.to_dict() == {"sharp": 2, "safe": 1}


def test_each_locale_has_its_own_ranks():
    locale = np.repeat(["FR", "all"], 200)
    errors = {"a": np.where(locale == "FR", 10, 900), "b": np.where(locale == "FR", 900, 10)}
    card = geoconf.scorecard(contest(errors, locale=locale), within=100)
    first = card.table.query("rank == 1").groupby("locale").geocoder.sum()
    assert first.to_dict() == {"all": "ab", "FR": "a", "all (locale)": "b"}


def test_too_few_answers_have_no_radius():
    errors = {
        "few": np.r_[np.full(8, 50), [np.nan] * 4],
        "none": np.full(12, np.nan),
        "all": np.full(12, 70),
    }
    lines = overall(geoconf.scorecard(contest(errors)))
    assert lines.radius_m.notna().to_dict() == {"all": True, "few": False, "none": False}


def test_releases_keep_their_order_and_judge_the_latest():
    errors = {name: np.full(200, metres) for name, metres in [("v1", 90), ("v2", 9), ("v3", 90)]}
    card = geoconf.scorecard(contest(errors), within="20m,100m", releases=True)
    assert card.verdict.startswith("The latest release, v3, is worse than v2 within 20 m.")


@pytest.mark.parametrize(
    "options", [{"within": "near"}, {"within": ""}, {"within": range(9)}, {"coverage": "0.9,0.95"}]
)
def test_bad_options_are_refused_before_reading(options):
    with pytest.raises(geoconf.GeoconfError, match=f"--{next(iter(options))}"):
        geoconf.scorecard("absent.csv", **options)


def test_the_command_writes_what_it_prints(cli):
    contest({"a": np.full(99, 10), "=b": np.full(99, 900)}).to_csv("rows.csv", index=False)
    run = cli("scorecard", "rows.csv", "--within", "20m", "--json")
    assert json.loads(run.out)["best"] == ["a"]
    assert pd.read_csv("geoconf-out/scorecard.csv").geocoder.tolist() == ["a", "'=b"]
    assert "a is the best." in Path("geoconf-out/scorecard.md").read_text("utf-8")
    assert Path("geoconf-out/suspect_labels.geojson").exists()


def test_a_slow_decay_in_one_locale_reaches_the_headline():
    locale = np.repeat(["DE", "FR"], [150, 1000])
    errors = np.random.default_rng(0).lognormal(8, 1, len(locale))
    nights = {
        f"night {night}": errors * np.where(locale == "DE", 1.033, 0.99) ** night
        for night in sorted(range(40), key=str)
    }
    rows = contest(nights, locale=locale)
    verdict = geoconf.scorecard(rows, releases=True, columns={"geocoder": "geocoder"}).verdict
    assert verdict.startswith("The latest release, night 39, shows no clear change from night 38.")
    assert "It has lost ground since night 0 in DE." in verdict


@pytest.mark.parametrize(
    ("names", "latest"),
    [
        (["v10", "v8", "v9"], "v10"),
        (["1.10", "1.9.1", "1.9"], "1.10"),
        (["run_30.12.26", "run_02.01.27", "run_10.01.27"], "run_10.01.27"),
        (["run_02.01.27", "run_10.01.27", "run_30.12.26"], None),
        (["12-30-26", "01-02-27"], "01-02-27"),
        (["30122026", "02012027"], "02012027"),
        (["02012027", "30122026"], None),
        (["w51", "w52", "w01"], "w01"),
        (["night01", "night02"], "night02"),
        (["Q3-2026", "Q4-2026", "Q1-2027"], "Q1-2027"),
        (["Q1-2027", "Q3-2026", "Q4-2026"], None),
        (["2025-12-30", "2026-01-05"], "2026-01-05"),
        (["old", "new"], "new"),
        (["new", "old"], None),
        (["1.0-rc1", "1.0"], None),
        (["05-01-2026", "30-12-2025"], None),
    ],
)
def test_releases_are_put_in_order_or_refused(names, latest):
    paths = [f"{name}.csv" for name in names]
    for path in paths:
        contest({"a": np.full(20, 9)}).drop(columns="geocoder").to_csv(path, index=False)
    if latest:
        assert f"release, {latest}," in geoconf.scorecard(*paths, releases=True).verdict
    else:
        with pytest.raises(geoconf.GeoconfError, match="1=FILE"):
            geoconf.scorecard(*paths, releases=True)


def test_the_order_of_a_tables_releases_is_printed():
    def card(*names, **options):
        return geoconf.scorecard(contest(dict.fromkeys(names, np.full(20, 9))), **options)

    assert "release" not in card("v1", "v2").verdict
    assert "From the oldest: v8, v9, v10." in " ".join(
        str(card("v9", "v10", "v8", releases=True)).split()
    )
    assert "oldest: 30.12.26, 02.01.27." in " ".join(
        str(card("30.12.26", "02.01.27", releases=True)).split()
    )
    with pytest.raises(geoconf.GeoconfError, match="their numbers give another"):
        card("w51", "w52", "w01", releases=True)


def test_a_sheet_that_lost_its_strata_is_a_simple_random_sample():
    rows = contest({"a": np.full(600, 9)}).drop(columns="geocoder")
    pins = rows.drop(columns=["true_lat", "true_lon"])
    sheet = geoconf.sample(pins, 60).to_label.drop(columns=["true_lat", "true_lon", "stratum_rows"])
    sheet = sheet.astype({"id": rows.id.dtype}).merge(rows[["id", "true_lat", "true_lon"]])
    inputs = {"near": pins, "far": pins.assign(resolved_lat=pins.resolved_lat + 0.1)}
    for name, own in inputs.items():
        geoconf.audit(geoconf.read(own, truth=sheet)).export(name, formats="csv")
    for card in (geoconf.scorecard(inputs, truth=sheet), geoconf.scorecard("near", "far")):
        assert card.best == ["near"]
        assert "No label stands" not in str(card)


def test_rows_of_the_truth_file_that_are_left_out_are_failures():
    rows = contest({"a": np.full(100, 9)})
    truth, pins = rows[["id", "true_lat", "true_lon"]], rows[["id", "resolved_lat", "resolved_lon"]]
    card = geoconf.scorecard({"a": pins[:50], "b": pins[10:55]}, truth=truth, within=20)
    assert overall(card).within_20.to_dict() == {"a": 0.5, "b": 0.45}
    card = geoconf.scorecard({"a": pins[:50], "b": pins[:50]}, truth=truth, within=20)
    assert overall(card).within_20.tolist() == [1, 1]
