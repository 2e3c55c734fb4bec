"""What docs/compare.md says, by simulation on synthetic towns."""

import numpy as np
import pandas as pd
import pytest

import geoconf

DEGREES_PER_METRE = 1 / 111_195
PIN = ["resolved_lat", "resolved_lon"]


def homes(seed, locales=1, rows=600, towns=40):
    """True points round towns of unequal size, which spread wider to the north."""
    rng = np.random.default_rng(seed)
    locale = np.repeat(np.arange(locales), rows)
    town = locale * towns + (towns * rng.random(len(locale)) ** 1.5).astype(int)
    lat, lon = rng.uniform(0, 8, (2, locales * towns))[:, town]
    north, east = rng.normal(0, 200 + 100 * lat, (2, len(town))) * DEGREES_PER_METRE
    names = np.char.add("L", locale.astype(str))
    table = {"locale": names, "town": town, "middle_y": lat, "middle_x": lon}
    return pd.DataFrame(table).assign(
        id=np.arange(len(town)), true_lat=lat + north, true_lon=lon + east
    )


def resolved(rows, seed, kind="gazetteer", scale=1.0, abstain=0.05):
    """A resolver whose luck differs by town, in its errors and in its abstentions."""
    rng, town = np.random.default_rng([seed, 1]), rows.town.to_numpy()
    towns = town.max() + 1
    size = scale * rng.lognormal(6.5, 0.7, towns)[town] * DEGREES_PER_METRE
    if kind == "gazetteer":
        pins = (
            rows[["middle_y", "middle_x"]].to_numpy().T
            + size * rng.normal(size=(2, towns))[:, town]
        )
    else:
        pins = rows[["true_lat", "true_lon"]].to_numpy().T + size * rng.normal(size=(2, len(town)))
    pins[:, rng.random(len(town)) < abstain * rng.exponential(1, towns)[town]] = np.nan
    return rows[["id", "locale", "town", "true_lat", "true_lon"]].assign(
        resolved_lat=pins[0], resolved_lon=pins[1]
    )


def compared(old, new, old_method=None, new_method=None):
    for name, rows, method in (("old", old, old_method), ("new", new, new_method)):
        geoconf.audit(rows, **method or {}).export(name, formats="parquet", overwrite=True)
    return geoconf.compare("old", "new")


def without(rows, lost):
    rows = rows.copy()
    rows.loc[lost, PIN] = np.nan
    return rows


def errors(rows):
    return np.hypot(rows.true_lat - rows.resolved_lat, rows.true_lon - rows.resolved_lon)


@pytest.mark.parametrize("kind", ["gazetteer", "rooftop"])
def test_a_real_change_is_found(kind):
    truth = homes(0, locales=10, towns=150)
    good, bad = resolved(truth, 1, kind), resolved(truth, 2, kind, scale=2.5)
    assert set(compared(bad, good).table.verdict) == {"better"}
    assert set(geoconf.compare("new", "old").table.verdict) == {"worse"}


@pytest.mark.parametrize("which", ["random", "hardest", "one town"])
def test_a_pure_rise_in_abstention_is_worse(which):
    truth = homes(0, locales=10)
    old = resolved(truth, 1)
    lost = {
        "random": np.random.default_rng(0).random(len(old)) < 0.1,
        "hardest": errors(old).groupby(old.locale).rank(pct=True) > 0.9,
        "one town": truth.town % 40 == 0,
    }[which]
    assert set(compared(old, without(old, lost)).table.verdict) == {"worse"}


def test_a_gain_across_one_city_is_found():
    truth = homes(0, towns=1)
    assert compared(
        resolved(truth, 1), resolved(truth, 1, "rooftop", scale=0.05)
    ).table.verdict.tolist() == ["better"]


def test_a_release_that_places_a_lost_town_again_is_better_despite_a_few_slips():
    truth = homes(0)
    rows = resolved(truth, 1, abstain=0)
    new = without(rows, rows.index[truth.town == 9][:2])
    new.loc[rows.index[truth.town == 8][:5], "resolved_lat"] += 1
    assert compared(without(rows, truth.town == 0), new).table.verdict.tolist() == ["better"]


def test_accuracy_that_is_paid_for_with_abstentions_is_a_trade_off_and_passes_the_gate():
    truth = homes(0, rows=1500, towns=100)
    old, new = resolved(truth, 1, scale=3), resolved(truth, 2, abstain=0.3)
    assert compared(old, new).table.verdict.tolist() == ["trade-off"]
    assert geoconf.compare("old", "new", fail_if_worse=True).failures == []


def test_nearer_pins_with_more_gross_errors_are_mixed():
    truth = homes(0, rows=1500, towns=100)
    new = resolved(truth, 1, "rooftop", scale=0.2)
    new.loc[::5, "resolved_lat"] += 1
    assert compared(resolved(truth, 1, "rooftop"), new).table.verdict.tolist() == ["mixed"]
    assert geoconf.compare("old", "new", fail_if_worse=True).failures
    assert geoconf.scorecard("old", "new").verdict == "The best depends on the distance."


@pytest.mark.parametrize("new_method", [{}, {"calibration_fraction": "100%"}])
def test_audits_without_test_rows_compare(new_method):
    truth = homes(0, towns=100)
    comparison = compared(
        resolved(truth, 1, scale=3),
        resolved(truth, 2),
        {"calibration_fraction": "100%"},
        new_method,
    )
    (line,) = comparison.table.itertuples()
    assert line.verdict == "better"
    assert line.within_old_radius_change_low > 0
    assert pd.isna(line.end_to_end_change)


def test_the_old_radius_does_not_favour_the_rows_that_set_it():
    truth = homes(0, locales=150, rows=22, towns=500)
    old, new = (resolved(truth, seed, "rooftop", abstain=0) for seed in (1, 2))
    table = compared(old, new).table
    # Judged by their own radius, 21 of 22 old rows would lie within it.
    assert table.within_old_radius_old.mean() == pytest.approx(20 / 22)
    assert table.within_old_radius_change.mean() == pytest.approx(0, abs=0.02)


def test_the_table_shows_like_for_like_within_100_columns():
    truth = homes(0, locales=2)
    lines = repr(compared(resolved(truth, 1), resolved(truth, 2, scale=2000, abstain=0.3))).split(
        "\n\n"
    )[1]
    assert "within the old radius" in lines
    assert max(map(len, lines.splitlines())) <= 100


@pytest.mark.parametrize("fate", ["invalid", "absent"])
def test_a_lost_locale_fails_the_gate(fate):
    old = resolved(homes(0, locales=3), 1)
    new = old[old.locale != "L1"]
    if fate == "invalid":
        new = old.assign(resolved_lat=old.resolved_lat.where(old.locale != "L1"))
    compared(old, new)
    (failure,) = geoconf.compare("old", "new", fail_if_worse=True).failures
    assert failure.startswith("L1: ")


def test_labels_of_whole_towns_need_clustered_by(cli):
    truth = homes(0, locales=30, rows=300, towns=24)
    assert set(compared(resolved(truth, 1), resolved(truth, 2)).table.verdict) > {"no clear change"}
    table = geoconf.compare("old", "new", clustered_by="town").table
    assert set(table.verdict) == {"no clear change"}
    for measure in ("radius_m", "abstention", "end_to_end", "within_old_radius"):
        excludes_zero = (table[f"{measure}_change_low"] > 0) | (table[f"{measure}_change_high"] < 0)
        assert excludes_zero.mean() <= 0.1, measure
    assert "No clear winner" in cli("scorecard", "old", "new", "--clustered-by", "town").said
    assert cli("compare", "old", "new", "--clustered-by", "twon").code == 2


def test_one_lost_town_fails_the_gate():
    truth = homes(0)
    old = resolved(truth, 1)
    compared(old, old.assign(resolved_lat=old.resolved_lat + 2.5 * (truth.town == 0)))
    assert geoconf.compare("old", "new", fail_if_worse=True).failures


def test_a_small_loss_in_every_locale_fails_the_gate():
    old = resolved(homes(0, locales=20, rows=50), 1, abstain=0)
    comparison = compared(old, without(old, old.index[::25]))
    assert set(comparison.table.verdict) == {"no clear change"}
    (failure,) = geoconf.compare("old", "new", fail_if_worse=True).failures
    assert failure.startswith("All locales together: the verdict is worse")


def test_both_commands_agree_in_every_locale():
    truth = homes(0, locales=30, rows=300, towns=4)
    table = compared(resolved(truth, 1), resolved(truth, 2)).table.set_index("locale")
    card = geoconf.scorecard("old", "new").table
    first = card.query("rank == 1").groupby("locale").geocoder.agg(lambda own: "".join(sorted(own)))
    expected = {"better": "new", "worse": "old", "mixed": "newold", "no clear change": "newold"}
    verdicts = table.verdict[table.verdict != "trade-off"]
    assert set(verdicts) == set(expected)
    assert first[verdicts.index].tolist() == verdicts.map(expected).tolist()


def test_a_locales_line_does_not_depend_on_anothers_rows():
    truth = homes(0, locales=2)
    old, new = resolved(truth, 1), resolved(truth, 2)
    before = compared(old, new).table
    new.loc[new.locale == "L0", "resolved_lat"] += 3
    pd.testing.assert_frame_equal(compared(old, new).table[1:], before[1:])


def test_abstention_is_judged_on_unlabelled_rows_too():
    old = resolved(homes(0, rows=2000), 1)
    old.loc[200:, ["true_lat", "true_lon"]] = np.nan
    assert compared(old, without(old, old.index[-50:])).verdict == "worse"
    assert geoconf.scorecard("old", "new").best == ["old"]


def test_a_locale_with_no_label_is_named_and_hides_no_loss_elsewhere():
    old = resolved(homes(0, locales=2), 1)
    old.loc[old.locale == "L1", ["true_lat", "true_lon"]] = np.nan
    comparison = compared(old, old.assign(resolved_lat=old.resolved_lat + (old.id < 100)))
    assert comparison.table.verdict.tolist() == ["worse", "no clear change"]
    assert "Only abstention is compared in L1, with no label." in comparison.summary["notices"]
