"""Labels that `sample` drew at different rates never share a guaranteed radius, on synthetic rows."""

import shlex

import numpy as np
import pandas as pd
import pytest
from samples import errors_of, with_errors

import geoconf

TRUE = ["true_lat", "true_lon"]
SIZES = {"roof": 2820, "street": 60, "postcode": 60, "town": 60}


def world(seed=0, sizes=SIZES):
    """Roofs are 10 m off and other tiers 2 km, times a factor for each town that grows to the north."""
    rng = np.random.default_rng(seed)
    tier = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    town = rng.integers(40, size=len(tier))
    rows = pd.DataFrame({"id": range(len(tier)), "tier": tier, "locale": "AA"})
    rows["resolved_lat"] = 45 + town / 10
    rows["resolved_lon"] = 2 + town % 7 / 3
    rows["floors"] = rng.integers(1, 9, len(tier))
    scale = rng.lognormal(0, 0.3, 40)[town] * (0.7 + town / 60) * np.where(tier == "roof", 10, 2000)
    return with_errors(rows, scale * rng.lognormal(0, 0.5, len(tier)), seed)


def read(rows, truth=None):
    return geoconf.read(rows.drop(columns=TRUE), truth=truth)


def labels(rows, n_rows=300, truth=None, **options):
    sheet = geoconf.sample(read(rows, truth), n_rows, **options).to_label
    sheet[TRUE] = rows.loc[sheet.id.astype(int), TRUE].to_numpy()
    return sheet


def test_the_refusal_names_the_flag_that_cures_it(cli):
    rows = world().rename(columns={"tier": "kind, of match"})
    rows.drop(columns=TRUE).to_csv("rows.csv", index=False)
    labels(rows, by="kind, of match").to_csv("to-label.csv", index=False)
    audit = ["audit", "rows.csv", "--truth", "to-label.csv", "--formats", "csv"]
    refused = cli(*audit)
    flag = "--by 'kind, of match'"
    assert refused.code == 2
    assert f"Audit with {flag} too" in " ".join(refused.said.split())
    assert cli(*audit, *shlex.split(flag)).code == 0
    assert "partner" not in pd.read_csv("geoconf-out/placed.csv")


@pytest.mark.parametrize("options", [{"by": "floors"}, {"bin": "floors:2"}, {"pool_small": True}])
def test_other_groups_are_no_cure(options):
    rows = world()
    with pytest.raises(geoconf.GeoconfError, match="Audit with --by tier too"):
        geoconf.audit(read(rows, labels(rows, by="tier")), **options)


@pytest.mark.parametrize("sheets", ["one group", "top-up", "no sample_id", "points apart"])
def test_sheets_of_any_history_are_recognised(sheets):
    rows = world()
    truth = labels(rows, by="tier")
    if sheets == "one group":
        truth = labels(rows, 19, by="tier")
        assert truth.stratum.nunique() == 1
    elif sheets == "top-up":
        first = labels(rows, 200)
        truth = [first, labels(rows, 100, first, by="tier")]
    elif sheets == "no sample_id":
        truth = truth.drop(columns="sample_id")
    else:
        truth = [truth[["id", *TRUE]], truth.assign(true_lat=np.nan, true_lon=np.nan)]
    with pytest.raises(geoconf.GeoconfError, match="Audit with --by tier too"):
        geoconf.audit(read(rows, truth))


def test_an_input_without_the_column_is_told_what_else_to_do():
    rows = world()
    with pytest.raises(geoconf.GeoconfError, match="lacks such a column"):
        geoconf.audit(read(rows.drop(columns="tier"), labels(rows, by="tier")))


@pytest.mark.parametrize(
    "options",
    [
        {"by": ["TIER", "floors"]},
        {"by": "alias"},
        {"bin": "code:4"},
        {"by": "tier", "pool_small": True},
    ],
)
def test_groups_that_keep_the_strata_apart_pass(options):
    rows = world()
    rows["alias"] = rows.tier.str.upper()
    rows["code"] = rows.tier.factorize()[0]
    result = geoconf.audit(read(rows, labels(rows, by="tier")), **options)
    assert result.failures == []


@pytest.mark.parametrize(
    ("sizes", "n_rows"), [({"roof": 1000, "town": 990}, 151), ({"roof": 200, "town": 40}, 240)]
)
def test_labels_in_proportion_pass(sizes, n_rows):
    rows = world(sizes=sizes)
    labelled = read(rows, labels(rows, n_rows, by="tier"))
    assert geoconf.audit(labelled).failures == []
    assert geoconf.sweep(labelled, "floors", max_bins=2).safe_bins == {"AA": 2}


def test_a_sweep_takes_one_group_at_a_time():
    rows = world()
    truth = labels(rows, by="tier")
    roofs = read(rows[rows.tier == "roof"], truth)
    assert geoconf.sweep(roofs, "floors", max_bins=1).safe_bins == {"AA": 1}
    with pytest.raises(geoconf.GeoconfError, match="each group of --by tier"):
        geoconf.sweep(read(rows, truth), "floors")


def test_another_geocoders_tiers_are_not_the_strata():
    rows = world()
    other = rows.assign(tier=np.where(rows.floors > 4, "roof", "town"))
    result = geoconf.audit(read(other, labels(rows, by="tier")), by="tier")
    assert result.radii.guarantee.str.startswith("withdrawn").all()
    assert "different rates" in result.failures[0]


def test_locales_that_were_drawn_apart_cannot_be_merged():
    rows = world()
    truth = labels(rows.assign(locale=rows.tier))
    result = geoconf.audit(read(rows.drop(columns="tier"), truth))
    assert result.radii.guarantee.str.startswith("withdrawn").all()


def test_whatever_passes_covers_its_share():
    coverages = []
    for seed, n_towns in enumerate([60, 300, 600, 960, 1000, 1040, 1700] * 3):
        rows = world(seed, {"roof": 2000 - n_towns, "town": n_towns})
        labelled = read(rows, labels(rows, 200, by="tier", seed=seed))
        try:
            result = geoconf.audit(labelled)
        except geoconf.GeoconfError:
            result = geoconf.audit(labelled, by="tier")
        coverages.append(np.mean(errors_of(rows) <= result.placed.radius_m.to_numpy()))
        if len(result.radii) == 2:
            assert abs(n_towns - 1000) <= 40
    assert np.mean(coverages) == pytest.approx(0.905, abs=0.02)


def test_a_locales_figures_are_of_all_its_rows():
    rows = world()
    errors = errors_of(rows)
    result = geoconf.audit(read(rows, labels(rows, by="tier")), by="tier")
    (locale,) = result.summary["locales"]
    assert locale["median_m"] == pytest.approx(np.median(errors), rel=0.2)
    assert locale["gross_share"] == pytest.approx(np.mean(errors > 1000), abs=0.005)
    (whole,) = geoconf.audit(rows, by="tier").summary["locales"]
    assert whole["median_m"] == pytest.approx(np.median(errors))


def test_apply_tests_its_radii_only_on_labels_in_their_mix():
    rows = world()
    plain = geoconf.audit(world(seed=1)).calibration
    grouped = geoconf.audit(rows, by="tier").calibration
    by_tier = read(rows, labels(rows, by="tier"))
    with pytest.raises(geoconf.GeoconfError, match="draw labels without that flag"):
        plain.apply(by_tier)
    assert grouped.apply(by_tier).summary["counts"]["checked"] == 300
    assert plain.apply(read(rows, labels(rows))).summary["counts"]["checked"] == 300
