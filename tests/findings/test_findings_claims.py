"""The rates in docs/methods.md, simulated on synthetic rows whose trouble clusters by town."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import ANSWER, EXAMPLES, errors_of, with_errors

import geoconf
from geoconf.findings.concentrations import fisher_tests, slice_counts
from geoconf.model.notice import OWNER, Group, Quote

CONCENTRATIONS = ["abstentions", "misses", "abstention_area", "miss_area"]
TOWNS = 120


def country(n=4000, seed=0, locales=1, alike=False):
    """Rows drawn at random from fixed towns, of which town 0 is the largest.

    Errors grow with a town's size and towards the north, and each town has its own abstention rate,
    unless the towns are `alike`.
    """
    fixed, rng = np.random.default_rng(7), np.random.default_rng(seed)
    lat, lon = fixed.uniform((44, 0), (50, 8), (TOWNS, 2)).round(4).T
    size = 1 / np.arange(2, TOWNS + 2)
    scale = 4000 * np.sqrt(size) * (lat - 42) / 5 * fixed.lognormal(0, 0.4, TOWNS)
    abstention = fixed.beta(0.3, 3, TOWNS)
    if alike:
        scale, abstention = np.full(TOWNS, 800), np.full(TOWNS, 0.1)
    town = rng.choice(TOWNS, n, p=size / size.sum())
    rows = pd.DataFrame({
        "id": np.arange(n), "locale": [f"L{at}" for at in town % locales], "place": [f"Town {at}" for at in town],
        "resolved_lat": lat[town], "resolved_lon": lon[town], "population": 1e6 * size[town],
    })  # fmt: skip
    rows = with_errors(rows, scale[town] * rng.lognormal(0, 0.5, n), seed + 10_000)
    rows.loc[rng.random(n) < abstention[town], ANSWER] = None
    return rows, town


def dealt(town, seed, colours):
    """A random colour for each town or, without `colours`, a random number."""
    rng = np.random.default_rng([seed, colours or 0])
    if colours is None:
        return rng.random(TOWNS)[town]
    return np.char.add("colour ", rng.integers(colours, size=TOWNS).astype(str))[town]


def named(rows):
    found = geoconf.audit(rows).findings
    return set(zip(found.column, found.value, strict=True))


def test_values_dealt_to_rows_at_random_are_not_reported_however_towns_differ():
    rows, _ = country()
    rng = np.random.default_rng(1)
    columns = {f"dealt_{at}": rng.integers(2 + at, size=len(rows)) for at in range(30)}
    found = geoconf.audit(rows.assign(**columns)).findings
    assert found.column.eq("place").any()
    assert not found.column.isin(list(columns)).any()


@pytest.mark.parametrize("n", [60, 2000])
def test_the_test_of_slices_keeps_its_level_and_finds_a_plain_excess(n):
    """Each of 500 locales is one trial, with six slices."""
    rng = np.random.default_rng(n)
    locale, value = np.repeat(np.arange(500), n), rng.integers(6, size=500 * n)

    def share_of_locales_with_an_alarm(rate):
        rows = pl.DataFrame({"locale": locale, "failed": rng.random(len(locale)) < rate})
        tested = fisher_tests(slice_counts(rows, pl.Series(value)))
        return (
            tested.filter(pl.col("p") * pl.len().over("locale") < 0.05)["locale"].n_unique() / 500
        )

    assert share_of_locales_with_an_alarm(0.15) <= 0.05
    assert share_of_locales_with_an_alarm(np.where(value == 0, 0.9, 0.05)) >= 0.9


def test_tiers_dealt_to_rows_at_random_bring_no_advice():
    rows, _ = country()
    tier = np.random.default_rng(2).choice(["fine", "fair", "rough"], len(rows))
    notices = geoconf.audit(rows.assign(tier=tier), flat=True).notices
    assert "--flat" not in " ".join(notices)


def test_a_finding_lists_the_repeats_of_its_rows():
    rows, town = country(alike=True)
    rows.loc[town == 3, ANSWER] = None
    far = rows.index[(town == 2) & rows.place.notna()][:5]
    rows.loc[far, "true_lat"] += 3
    rows = pd.concat([rows] * 3, ignore_index=True).assign(id=range(3 * len(rows)))
    result = geoconf.audit(rows.assign(city=[f"Town {at}" for at in np.tile(town, 3)]))
    found = result.findings.set_index("kind")
    listed = result.layer("finding_rows").groupby("finding_id").size()
    for kind, n_distinct in [("namesake", 5), ("abstentions", (town == 3).sum())]:
        assert found.n_rows[kind] == listed[found.finding_id[kind]] == 3 * n_distinct


def test_a_tier_that_is_worse_in_town_after_town_is_found():
    rows, town = country(alike=True)
    rows = rows.assign(tier=np.where(town % 10 == 9, "rough", "fine")).dropna()
    result = geoconf.audit(
        with_errors(rows, errors_of(rows) * np.where(rows.tier == "rough", 4, 1)), flat=True
    )
    assert "tier = rough" in " ".join(result.notices)
    assert result.findings.value[0] == "rough"


def test_a_value_mixed_within_one_city_is_found():
    rows, town = country(alike=True)
    rows = rows[town == 0].assign(form=lambda city: np.where(city.id % 6 == 0, "paper", "web"))
    rows.loc[rows.form == "paper", ANSWER] = None
    rows.loc[rows.id % 25 == 1, ANSWER] = None
    assert ("form", "paper") in named(rows)


@pytest.mark.parametrize("column", ["city", "State_Name", None])
def test_a_city_that_abstains_is_named_as_a_place(column):
    rows, town = country(alike=True)
    rows.loc[town == 3, ANSWER] = None
    rows = rows.assign(colour=dealt(town, 0, 20), number=dealt(town, 0, None))
    if column:
        rows[column] = [f"Town {at}" for at in town]
    found = geoconf.audit(rows).findings.query("kind in @CONCENTRATIONS")
    assert set(found.column.fillna("area")) == {column or "area"}
    assert found.n_rows.sum() >= 0.9 * (town == 3).sum()


def test_a_state_is_not_blamed_for_its_one_failing_city():
    rows, town = country(alike=True)
    rows.loc[town == 0, ANSWER] = None
    found = geoconf.audit(rows.assign(state=[f"State {at}" for at in town % 8])).findings
    assert set(found.query("kind in @CONCENTRATIONS").kind) == {"abstention_area"}


@pytest.mark.parametrize("abstains", [True, False])
def test_repeats_of_one_true_point_make_no_finding(abstains):
    rows, _ = country(1000, alike=True)
    row = rows[rows.place.isna()][:1] if abstains else with_errors(rows.dropna()[:1], 20_000)
    found = geoconf.audit(pd.concat([rows, *[row] * 200]).assign(id=range(1200))).findings
    assert not found.kind.isin(CONCENTRATIONS).any()


def test_the_examples_show_their_faults():
    dump = geoconf.read(
        EXAMPLES / "synthetic/dump-v1.json", gazetteer=EXAMPLES / "synthetic/gazetteer.db"
    )
    assert ("state", "Lakes") in named(dump)
    assert ("state", "Alaska") in named(EXAMPLES / "airports.csv")


@pytest.mark.long
def test_towns_that_are_alike_and_centred_rarely_give_a_finding():
    kinds = []
    for seed in range(40):
        rows, town = country(1500, seed, alike=True)
        kinds += set(geoconf.audit(rows.assign(colour=dealt(town, seed, 5))).findings.kind)
    assert sum(kind in CONCENTRATIONS for kind in kinds) == 0
    assert kinds.count("off_centre") <= 1


class Stranger:
    def show(self, value):
        return "?" if isinstance(value, Quote | Group) else OWNER.show(value)


def test_every_value_place_and_position_is_typed_so_that_it_can_be_withheld():
    rows, town = country(alike=True)
    rows.loc[town == 0, ANSWER] = None
    rows.loc[town == 1, "resolved_lat"] += 0.05
    rows.loc[rows.index[town == 2][:5], "true_lat"] += 3
    rows.loc[rows.id % 20 == 0, ANSWER] = None
    rows["form"] = np.where(
        rows.id % 20 == 0, "Secret A", np.where(rows.id % 400 == 1, "Secret B", "Secret C")
    )
    audits = [geoconf.audit(rows, by="form"), geoconf.audit(rows.drop(columns="place"))]
    found = [finding for audit in audits for finding in audit._summary.findings]
    assert {finding.kind for finding in found} >= {
        "abstentions",
        "abstention_area",
        "off_centre",
        "namesake",
        "starved",
    }
    sentences = pd.Series([finding.notice.text(Stranger()) for finding in found])
    assert sentences.str.startswith("L0").all()
    assert not sentences.str.contains(r"Secret|Town|°|\d\.\d{3}").any()


def drift_alarms(seed, n, locales, growth=1.0):
    calibration = geoconf.audit(country(n, 2 * seed, locales)[0]).calibration
    later = country(n, 2 * seed + 1, locales)[0].dropna()
    result = calibration.apply(with_errors(later, errors_of(later) * growth))
    return [failure for failure in result.failures if failure.startswith("Coverage has dropped")]


@pytest.mark.long
def test_undrifted_rows_rarely_raise_the_alarm():
    assert sum(len(drift_alarms(seed, 400, locales=4)) for seed in range(60)) <= 1


@pytest.mark.long
def test_a_small_drop_everywhere_raises_the_combined_alarm():
    alarms = [
        alarm for seed in range(8) for alarm in drift_alarms(seed, 12_000, locales=30, growth=1.1)
    ]
    assert len(alarms) >= 6
    assert sum("together" in alarm for alarm in alarms) >= 4
