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


@pytest.mark.parametrize("half_width", [0.1, 0.25, 0.4, 5])
def test_the_best_can_depend_on_the_distance_in_an_area_of_any_size(half_width):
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


def test_three_towns_are_too_few():
    lat, lon, _ = scattered(np.random.default_rng(0), 300, 3)
    card = geoconf.scorecard(contest({"a": np.full(300, 10), "b": np.full(300, 900)}, lat, lon))
    assert "too few towns" in card.verdict


def test_a_town_on_the_lines_of_the_grid_counts_once():
    rng = np.random.default_rng(0)
    # Each of four towns lies on a corner of the grid, and so in four cells.
    corners = np.repeat([[40, 42, 44, 46], [1, 3, 5, 7]], 100, axis=1) - 0.113
    lat, lon = corners + rng.normal(0, 0.02, (2, 400))
    card = geoconf.scorecard(contest({"a": np.full(400, 10), "b": np.full(400, 900)}, lat, lon))
    assert "too few towns" in card.verdict


def test_too_few_answers_have_no_radius():
    errors = {
        "few": np.r_[np.full(8, 50), [np.nan] * 4],
        "none": np.full(12, np.nan),
        "all": np.full(12, 70),
    }
    lines = overall(geoconf.scorecard(contest(errors)))
    assert lines.radius_m.notna().to_dict() == {"all": True, "few": False, "none": False}


@pytest.mark.parametrize(("n_rows", "n_towns"), [(30, 30), (400, 25)])
def test_equally_good_geocoders_are_seldom_told_apart(n_rows, n_towns):
    rng = np.random.default_rng(3)
    n_told_apart = 0
    for _ in range(40):
        lat, lon, town = scattered(rng, n_rows, n_towns)
        luck = rng.normal(0, 1, (3, n_towns))[:, town]
        errors = rng.lognormal(4 + luck, 0.5)
        card = geoconf.scorecard(contest(dict(zip("abc", errors, strict=True)), lat, lon))
        n_told_apart += len(card.best) < 3
    assert n_told_apart <= 2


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
