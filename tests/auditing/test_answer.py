"""The answer in words, and the short form that leads with it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ANSWER, EXAMPLES, sample, with_errors

import geoconf
from geoconf.units import distance_text


def words(text):
    return " ".join(str(text).split())


def opening(result):
    return words(repr(result).split("\n\n")[0])


def markdown(result, **options):
    result.export("out", formats="csv", **options)
    return Path("out/summary.md").read_text("utf-8").replace("\\", "")


def one_locale(n=400, **options):
    return sample(n, locales=["FR"], **options)


@pytest.mark.long
def test_the_airports_fit_one_screen(cli):
    Path("examples").mkdir()
    Path("examples/airports.csv").write_bytes((EXAMPLES / "airports.csv").read_bytes())
    run = cli("audit", "examples/airports.csv")
    lines = (run.out + run.err).splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
    assert "∞" not in run.out
    assert "328 of 1,952 rows got no answer" in run.said
    assert run.said.count("Label more") == 1


def test_the_answer_gives_the_figures_of_the_files():
    result = geoconf.audit(one_locale(), coverage=[0.95, 0.9])
    line = result.radii.iloc[0]
    assert opening(result) == (
        f"FR: 19 in 20 answers are within {distance_text(line.radius_m)} of the real place, "
        f"and half within {distance_text(line.median_m)}. "
        f"{line.n_abstained} of 400 rows got no answer."
    )
    assert markdown(result).split("\n\n")[1] == opening(result)


def test_a_tiers_radius_is_not_claimed_for_the_other_tiers():
    rows = one_locale(abstain=0)
    rows["tier"] = ["rooftop"] * 300 + ["street"] * 97 + ["town"] * 3
    said = opening(geoconf.audit(rows))
    assert "9 in 10 of the 300 answers marked 'rooftop'" in said
    assert "For another 97 answers" in said
    assert "no radius yet for 3 answers" in said


def test_a_pool_promises_nothing_for_one_member():
    result = geoconf.audit(sample(36, abstain=0), pool_small=True)
    assert "About 9 in 10 answers in the pool of small locales as a whole" in opening(result)


def test_too_few_labels_promise_nothing():
    said = opening(geoconf.audit(one_locale(6, abstain=0)))
    assert said.startswith("FR: There is no radius yet: it takes at least 3 more labelled rows.")


def test_a_withdrawn_radius_promises_nothing():
    rows = one_locale(abstain=0)
    rows.loc[300:, ["true_lat", "true_lon"]] = None
    rows.loc[300:, "resolved_lat"] += 5
    result = geoconf.audit(rows)
    assert result.summary["withdrawn"] == ["FR"]
    assert "No distance can be promised" in opening(result)
    assert "no promise" in repr(result)


def test_apply_states_its_condition():
    calibration = geoconf.audit(one_locale()).calibration
    result = calibration.apply(one_locale(seed=1).drop(columns=["true_lat", "true_lon"]))
    assert "if these rows are like the labelled ones" in opening(result)


def test_adaptive_radii_show_their_large_ones():
    result = geoconf.audit(sample(1500, growth=1.0, locales=["FR"]), adaptive="population")
    radii = result.placed["radius_m"]
    assert f"reaches {distance_text(radii.max())}" in opening(result)
    assert f"averages {distance_text(radii.mean())}" in opening(result)
    assert max(map(len, repr(result).splitlines())) <= 100


def test_details_prints_the_rest_and_both_forms_print_failures(cli, rows_csv):
    short = cli("audit", rows_csv, "--formats", "csv", "--max-radius", "1m")
    full = cli("audit", rows_csv, "--formats", "csv", "--max-radius", "1m", "--details")
    assert "true coverage" not in short.out
    assert geoconf.audit(rows_csv, max_radius="1m").details() in full.out
    assert "FAILED: " in short.out
    assert "FAILED: " in full.out


def test_an_anonymous_summary_has_no_median_of_a_few_points():
    few = sample(3, locales=["US"], abstain=0).assign(id=["a", "b", "c"])
    rows = pd.concat([one_locale(), with_errors(few, np.full(3, 77_700.0))])
    for options in ({}, {"pool_small": True}):
        result = geoconf.audit(rows, **options)
        assert "77.7 km" in markdown(result)
        assert "77.7 km" not in markdown(result, map_anonymous=True)


def test_a_shared_note_is_a_whole_sentence():
    rows = one_locale()
    rows.loc[0, "true_lat"] = 999
    assert "invalid.csv gives the reasons." in markdown(geoconf.audit(rows))


@pytest.mark.parametrize("anonymous", [False, True])
def test_only_columns_that_are_safe_to_ask_for_are_recommended(anonymous):
    rows = one_locale(600)
    rows["customer"] = np.where(np.arange(600) % 4, "Ordinary", "Hush-hush")
    rows.loc[rows["customer"] == "Hush-hush", ANSWER] = None
    result = geoconf.audit(rows, bin="resolved_lat:2")
    withheld = result.disclosure(formats="csv", map_anonymous=anonymous)[0]
    assert "resolved_lat" not in withheld
    assert ("--map-columns customer" in withheld) != anonymous
