"""Planted faults are found, and clean data gives none."""

import numpy as np
import pandas as pd
import pytest
from samples import ANSWER, GLOBE, errors_of, sample, with_errors

import geoconf


def dressed(seed=0, n=6000):
    """With columns that have nothing to do with the outcome."""
    rng = np.random.default_rng(seed + 50)
    extra = {
        "state": rng.choice(["Berlin", "Bayern", "Hessen", "Sachsen"], n),
        "postcode": rng.integers(100, 200, n),
        "floor": rng.random(n),
    }
    return sample(n, seed, abstain=0.03, towns=90).assign(**extra)


def faults(rows):
    return geoconf.audit(rows).findings.query("kind not in ('starved', 'loosely_known')")


@pytest.mark.long
def test_clean_data_gives_no_finding():
    assert [len(faults(dressed(seed))) for seed in range(12)] == [0] * 12


def test_a_value_that_abstains_is_found_once_and_restatements_are_skipped():
    rows = dressed()
    rows.loc[(rows.locale == "FR") & (rows.state == "Berlin"), ANSWER] = None
    failed = rows.resolved_lat.isna()
    rows = rows.assign(
        state_code=rows.state.str[:2],
        outcome=np.where(failed, "fail", "ok"),
        n_found=1 - failed,
        colour=np.where(failed, "red", "green"),
        how_far=errors_of(rows),
        district=rows.state + (rows.postcode % 5).astype(str),
    )
    (found,) = faults(rows).itertuples()
    assert found.kind == "abstentions"
    assert found.locale == "FR"
    assert found.column == "state"
    assert found.value == "Berlin"
    assert found.rate == 1
    assert (
        f"FR: {found.n_rows / (failed & (rows.locale == 'FR')).sum():.0%} of abstentions have state = Berlin"
        in found.sentence
    )
    assert found.rate_elsewhere == pytest.approx(
        failed[(rows.locale == "FR") & (rows.state != "Berlin")].mean()
    )


def test_an_area_that_abstains_is_found():
    rows = dressed()
    inside = rows.true_lat.between(47, 48) & rows.true_lon.between(2, 3)
    rows.loc[inside, ANSWER] = None
    (found,) = faults(rows).itertuples()
    assert found.kind == "abstention_area"
    assert found.value == "47°N to 48°N, 2°E to 3°E"
    assert found.n_rows == inside.sum()


def test_a_value_that_misses_is_found():
    rows = dressed().dropna()
    found = faults(with_errors(rows, errors_of(rows) * np.where(rows.postcode == 150, 8, 1)))
    assert found[["kind", "column", "value"]].drop_duplicates().to_numpy().tolist() == [
        ["misses", "postcode", "150"]
    ]


def test_a_misplaced_centroid_gets_a_suggestion():
    rows = dressed()
    town = rows.place == "Town 3"
    lat, lon = rows[town].iloc[0][["resolved_lat", "resolved_lon"]]
    rows.loc[town, "resolved_lat"] += 0.05
    result = geoconf.audit(rows)
    (suggested,) = result.layer("suggested_centroids").itertuples()
    assert GLOBE.inv(lon, lat, suggested.geometry.x, suggested.geometry.y)[2] < 300
    assert faults(rows)[["kind", "value"]].to_numpy().tolist() == [["off_centre", "Town 3"]]
    assert "south of its centroid" in result.findings.sentence[0]


def test_namesakes_are_ranked_by_rows_affected():
    rows = dressed()
    for town, count in (("Town 4", 3), ("Town 6", 12)):
        rows.loc[rows.index[rows.place == town][:count], "true_lat"] += 3
    assert faults(rows)[["kind", "value", "n_rows"]].to_numpy().tolist() == [
        ["namesake", "Town 6", 12],
        ["namesake", "Town 4", 3],
    ]


def test_the_rows_asked_for_are_enough():
    few = pd.concat([sample(11, locales=["FR"], abstain=0), sample(60, locales=["NA"], abstain=0)])
    needed = geoconf.audit(few).findings.set_index("kind").rows_needed
    more = [
        sample(11 + needed["starved"], locales=["FR"], abstain=0),
        sample(60 + needed["loosely_known"], locales=["NA"], abstain=0),
    ]
    radii = geoconf.audit(pd.concat(more), coverage=0.9).radii
    assert radii.n_calibration[0] == 19
    assert radii.true_coverage_low[1] >= 0.87


def test_skipped_rows_are_asked_for_rather_than_new_ones():
    true = ["true_lat", "true_lon"]
    rows = sample(1000, locales=["FR"], abstain=0)
    sheet = geoconf.sample(rows.drop(columns=true), 200).to_label
    sheet = sheet.drop(columns=true).merge(rows[["id", *true]], on="id")
    sheet.loc[:39, true] = np.nan
    found = geoconf.audit(geoconf.read(rows.drop(columns=true), truth=sheet)).findings
    assert "rows that were skipped" in found.set_index("kind").sentence["starved"]


def test_rows_nearest_to_a_later_candidate_do_not_move_the_first():
    """The two candidates share a latitude."""
    rows = sample(60, locales=["FR"], abstain=0).assign(resolved_lat=47.0, resolved_lon=2.5)
    second = with_errors(rows, 50).assign(rank=2)
    second["true_lon"] += 0.02
    first = second.assign(resolved_lon=2.0, rank=1)
    ranked = geoconf.read(pd.concat([first, second]), columns={"rank": "rank"})
    assert geoconf.audit(ranked, candidates=2).layer("suggested_centroids").empty


def test_an_area_is_compared_only_with_rows_whose_place_is_known():
    rows = sample(6000, locales=["FR"], abstain=0.03, towns=40)
    rows.loc[rows.place == rows.place.dropna().iloc[0], ANSWER] = None
    rows.loc[rows.index % 4 > 0, ["true_lat", "true_lon"]] = None
    located = rows.dropna(subset="true_lat")
    n_abstained = located.resolved_lat.isna().sum()
    found = faults(rows.drop(columns="address")).query("kind == 'abstention_area'").iloc[0]
    elsewhere = (n_abstained - found.n_rows) / (len(located) - found.n_total)
    assert found.rate_elsewhere == pytest.approx(elsewhere, abs=1e-4)
    assert f"{found.n_rows / n_abstained:.0%} of labelled abstentions" in found.sentence


def test_labelling_more_of_the_abstentions_blames_no_area():
    rows = sample(6000, locales=["FR"], abstain=0.1, towns=20)
    is_unlabelled = rows.resolved_lat.notna() & (rows.index % 10 > 0)
    rows.loc[is_unlabelled, ["true_lat", "true_lon"]] = None
    assert "abstention_area" not in set(faults(rows).kind)
