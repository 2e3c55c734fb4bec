"""What docs/checks.md says of compare, by simulation on synthetic towns."""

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
    return rows[["id", "locale", "true_lat", "true_lon"]].assign(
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
def test_equally_good_resolvers_get_no_verdict_in_a_whole_table(kind):
    tables = []
    for seed, (locales, rows, towns) in enumerate([(100, 12, 4), (60, 300, 8), (60, 300, 40)]):
        truth = homes(seed, locales, rows, towns)
        tables.append(
            compared(resolved(truth, 10 + seed, kind), resolved(truth, 20 + seed, kind)).table
        )
    assert set(pd.concat(tables).verdict) == {"no clear change"}
    table = pd.concat(tables[1:])
    for measure in ("radius_m", "abstention", "end_to_end", "within_old_radius"):
        excludes_zero = (table[f"{measure}_change_low"] > 0) | (table[f"{measure}_change_high"] < 0)
        assert excludes_zero.mean() <= 0.1, measure


@pytest.mark.parametrize("kind", ["gazetteer", "rooftop"])
def test_equally_good_resolvers_seldom_get_a_verdict_from_a_few_large_towns(kind):
    verdicts = []
    for seed in range(12):
        truth = homes(seed, towns=3 + seed % 6)
        verdicts += compared(
            resolved(truth, 100 + seed, kind), resolved(truth, 200 + seed, kind)
        ).table.verdict.tolist()
    assert verdicts.count("no clear change") >= 11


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


def test_accuracy_that_is_paid_for_with_abstentions_is_a_trade_off_and_the_reverse_is_mixed():
    truth = homes(0, rows=1500, towns=100)
    old, new = resolved(truth, 1, scale=3), resolved(truth, 2, abstain=0.3)
    assert compared(old, new).table.verdict.tolist() == ["trade-off"]
    assert geoconf.compare("new", "old").table.verdict.tolist() == ["mixed"]


def test_nearer_pins_with_more_gross_errors_are_mixed():
    truth = homes(0, rows=1500, towns=100)
    new = resolved(truth, 1, "rooftop", scale=0.2)
    new.loc[::5, "resolved_lat"] += 1
    assert compared(resolved(truth, 1, "rooftop"), new).table.verdict.tolist() == ["mixed"]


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


def test_copies_count_once():
    truth = homes(0, rows=3, towns=1)
    old, new = (resolved(truth, 1, "rooftop", scale, 0).drop(columns="id") for scale in (1, 0.1))
    comparison = compared(pd.concat([old] * 30), pd.concat([new] * 30))
    assert comparison.table.verdict.tolist() == ["no clear change"]
    assert "too few towns" in comparison.summary["notices"][0]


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


def test_a_town_on_the_lines_of_the_grid_counts_once():
    truth = homes(0, towns=4)
    scatter = np.random.default_rng(0).normal(0, 0.02, (len(truth), 2))
    truth[["true_lat", "true_lon"]] = 2 * truth[["town"]].to_numpy() + 39.887 + scatter
    old, new = (resolved(truth, 1, "rooftop", scale, 0) for scale in (1, 0.1))
    assert compared(old, new).table.verdict.tolist() == ["no clear change"]
