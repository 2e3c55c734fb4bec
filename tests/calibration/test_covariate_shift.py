"""Labels that are unlike the rows. The towns are synthetic; their errors grow with population and to the east."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, errors_of, with_errors

import geoconf

TRUE = ["true_lat", "true_lon"]


def country(seed, n=4000, towns=400, locale="FR"):
    rng = np.random.default_rng(seed)
    lat, lon = rng.uniform(43, 50, towns).round(4), rng.uniform(-1, 7, towns).round(4)
    population = rng.lognormal(8, 1.5, towns).astype(int) + 50
    usual = 800 * (population / 3000) ** 0.35 * np.exp(0.08 * lon) * rng.lognormal(0, 0.25, towns)
    town = rng.integers(towns, size=n)
    rows = pd.DataFrame(
        {"locale": locale, "town": town, "resolved_lat": lat[town], "resolved_lon": lon[town]}
    )
    rows = rows.assign(id=[f"{locale}-{at}" for at in range(n)], population=population[town])
    return with_errors(rows, usual[town] * rng.lognormal(0, 0.6, n), seed)


def drawn(rows, seed, n=600, weights=None):
    return rows.index.isin(rows.sample(n, weights=weights, random_state=seed).index)


def is_populous(rows):
    return rows.population > rows.population.quantile(0.75)


def in_whole_towns(rows, seed):
    return (rows.town < 20).to_numpy()


def rarely_populous(rows, seed):
    return drawn(rows, seed, weights=np.where(is_populous(rows), 0.2, 1))


def mostly_populous(rows, seed):
    return drawn(rows, seed, weights=np.where(is_populous(rows), 4, 1))


def in_the_west(rows, seed):
    return (rows.resolved_lon < 1).to_numpy()


def partly_labelled(rows, labelled):
    rows = rows.copy()
    rows.loc[~labelled, TRUE] = np.nan
    return rows


def share_withdrawn(choose, runs=40):
    """Each locale is a run of its own."""
    locales = [country(seed, locale=f"L{seed}") for seed in range(runs)]
    rows = pd.concat(partly_labelled(rows, choose(rows, seed)) for seed, rows in enumerate(locales))
    return len(geoconf.audit(rows).summary["withdrawn"]) / runs


@pytest.mark.parametrize(
    ("choose", "least"), [(in_whole_towns, 0.8), (rarely_populous, 0.9), (in_the_west, 0.9)]
)
def test_unlike_labels_lose_the_guarantee(choose, least):
    assert share_withdrawn(choose) >= least


@pytest.mark.parametrize("n", [20, 600])
def test_labels_drawn_at_random_pass_without_a_word(n):
    for seed in range(15):
        rows = country(seed, 1500)
        result = geoconf.audit(partly_labelled(rows, drawn(rows, seed, n)))
        assert result.failures == []
        assert not any("differ" in notice for notice in result.notices)


def test_many_towns_vouch_for_other_towns():
    old, new = (
        pd.concat(country(seed + at, 4000, 500, f"L{at}") for at in range(20)) for seed in (0, 100)
    )
    result = geoconf.audit(old).calibration.apply(new.drop(columns=TRUE))
    assert result.failures == []


def test_a_harmless_difference_is_a_note():
    rows = country(1)
    labelled = mostly_populous(rows, 1)
    result = geoconf.audit(partly_labelled(rows, labelled))
    assert (errors_of(rows) <= result.placed.radius_m)[~labelled].mean() > 0.9
    assert result.failures == []
    assert any("differ" in notice and "population" in notice for notice in result.notices)


def test_a_column_that_predicts_nothing_may_change_freely():
    rows = country(2, 6000).assign(batch=["january"] * 3000 + ["may"] * 3000, serial=range(6000))
    result = geoconf.audit(rows[:3000]).calibration.apply(rows[3000:].drop(columns=TRUE))
    assert result.failures == []
    assert result.notices == []


def test_a_tier_without_labels_loses_the_guarantee_and_groups_may_change_their_mix():
    rows = country(3, 6000).assign(tier=np.resize(["roof", "street", "town"], 6000))
    rows = with_errors(
        rows, errors_of(rows) * rows.tier.map({"roof": 0.01, "street": 0.1, "town": 1})
    )
    production = rows[3000:].drop(columns=TRUE)
    flat = geoconf.audit(rows[:3000].query("tier != 'town'"), flat=True)
    (failure,) = flat.calibration.apply(production).failures
    assert "tier" in failure
    assert (
        geoconf.audit(rows[:3000], by="tier")
        .calibration.apply(production.query("tier == 'town'"))
        .failures
        == []
    )


@pytest.mark.parametrize("flat", [True, False])
def test_labels_that_sample_drew_at_uneven_rates_are_no_alarm(flat):
    """The rare tier is the accurate one, so unweighted labels would look far too kind."""
    rows = country(3, 6000)
    rows["tier"] = np.where(rows.population < rows.population.quantile(0.05), "roof", "town")
    rows = with_errors(rows, errors_of(rows) * np.where(rows.tier == "roof", 0.01, 1))
    unlabelled = rows.drop(columns=TRUE)
    for seed in range(3):
        sheet = geoconf.sample(unlabelled, 400, by="tier", seed=seed).to_label
        sheet = sheet.drop(columns=TRUE).merge(rows[["id", *TRUE]], on="id")
        result = geoconf.audit(geoconf.read(unlabelled, truth=sheet), flat=flat)
        for run in (result, result.calibration.apply(unlabelled)):
            assert run.failures == []
            assert not any("labelled rows differ" in notice for notice in run.notices)


def test_rows_that_lack_the_tier_are_told_of_flat():
    rows = country(3, 600).assign(tier=np.resize(["roof", "street"], 600))
    calibration = geoconf.audit(rows).calibration
    new = rows.drop(columns=TRUE)
    for lacking in (new.drop(columns="tier"), new.assign(tier=None)):
        with pytest.raises(geoconf.GeoconfError, match="--flat"):
            calibration.apply(lacking)
        assert geoconf.audit(rows, flat=True).calibration.apply(lacking).failures == []


def test_a_withdrawn_guarantee_is_gone_from_every_output(cli):
    french, other = country(4), country(5, locale="BE")
    rows = [
        partly_labelled(french, in_whole_towns(french, 4)),
        partly_labelled(other, drawn(other, 5)),
    ]
    pd.concat(rows).to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv", "--formats", "csv,html", "--out", "out")
    assert run.code == 1
    assert "withdrawn for FR" in run.said
    assert "where they lie" in run.said
    assert "drawn at random" in run.said
    for name in ("radii", "circles"):
        table = pd.read_csv(f"out/{name}.csv")
        assert table.guarantee.str.startswith("withdrawn").equals(table.locale == "FR")
    radii = pd.read_csv("out/radii.csv")
    assert radii.true_coverage_low.isna().equals(radii.locale == "FR")
    for name in ("summary.md", "map.html"):
        assert "no guarantee" in Path("out", name).read_text("utf-8")
    # Too few rows to test again, yet the audit's verdict stands.
    later = geoconf.Calibration.load("out").apply(french[:3].drop(columns=TRUE))
    assert later.summary["withdrawn"] == ["FR"]


def test_apply_withdraws_for_its_own_rows_alone():
    rows = country(6)
    geoconf.audit(rows[rarely_populous(rows, 6)]).export("audit", formats="csv")
    result = geoconf.Calibration.load("audit").apply(rows.drop(columns=TRUE))
    assert "population" in result.failures[0]
    assert result.circles.guarantee.str.startswith("withdrawn").all()
    assert "At least" not in result.details()
    assert (
        json.loads((result.export("out", formats="csv") / "calibration.json").read_bytes())[
            "withdrawn"
        ]
        == {}
    )


def test_a_drop_in_coverage_withdraws_the_guarantee():
    rows = country(7)
    result = geoconf.audit(rows).calibration.apply(with_errors(rows, 3 * errors_of(rows)))
    assert result.radii.guarantee.str.startswith("withdrawn").all()


def test_the_calibration_holds_no_true_point_and_no_value_of_a_column():
    rows = country(8)
    rows = rows.assign(
        gps=rows.true_lon, owner=np.where(is_populous(rows), "big@example.org", "small@example.org")
    )
    geoconf.audit(rows).calibration.save("calibration.json")
    text = Path("calibration.json").read_text()
    assert '"owner"' in text
    assert "example.org" not in text
    saved = json.loads(text)["labelled_rows"]
    edges = [edge for covariate in saved["covariates"] for edge in covariate["edges"] or []]
    assert edges
    assert not set(edges) & set(rows.true_lon)


def test_a_calibration_of_format_1_advises_a_new_audit():
    stored = ROOT / "tests" / "stored" / "v1"
    result = geoconf.Calibration.load(stored / "plain.json").apply(
        geoconf.read(stored / "rows.csv")
    )
    assert any("small locales" in notice and "new audit" in notice for notice in result.notices)


METHODS = [{"by": "size"}, {"bin": "size:2"}, {"adaptive": "size"}]


def sized(seed):
    rows = country(seed, 1000)
    return rows.assign(size=1.0 + is_populous(rows))


@pytest.mark.parametrize("method", METHODS)
def test_a_needed_column_that_only_the_labelled_rows_fill_stops_audit_and_apply(method):
    rows = sized(9)
    labelled = drawn(rows, 9, 400)
    calibration = geoconf.audit(rows[labelled], **method).calibration
    rows.loc[~labelled & (rows.index % 5 > 0), "size"] = np.nan
    rows = partly_labelled(rows, labelled)
    message = r"column size, which is blank in (7|8)\d% of the 600 rows .* but in 0% .* audit again"
    with pytest.raises(geoconf.GeoconfError, match=message):
        geoconf.audit(rows, **method)
    with pytest.raises(geoconf.GeoconfError, match=message):
        calibration.apply(rows[~labelled])
    with pytest.raises(geoconf.GeoconfError, match=r"no column size.* depends on .* audit again"):
        calibration.apply(rows.drop(columns="size"))


@pytest.mark.parametrize("method", METHODS)
def test_a_column_that_is_as_blank_on_the_labelled_rows_passes(method):
    rows = sized(9)
    rows.loc[rows.index % 5 > 0, "size"] = np.nan
    assert geoconf.audit(partly_labelled(rows, drawn(rows, 9)), **method).failures == []


@pytest.mark.parametrize("column", ["tier", "source"])
def test_a_value_that_only_the_unlabelled_rows_have_stops_an_audit(column):
    rows = sized(9)
    labelled = drawn(rows, 9)
    rows[column] = np.where(labelled, np.where(rows.index % 2, "roof", "street"), "#N/A")
    by = [] if column == "tier" else column
    with pytest.raises(geoconf.GeoconfError, match=rf"{column}, and 100% .* no labelled row has"):
        geoconf.audit(partly_labelled(rows, labelled), by=by)


def test_a_column_of_rare_values_does_not_stop_an_audit():
    rows = sized(9).assign(street=lambda rows: [f"S{at}" for at in rows.index])
    geoconf.audit(partly_labelled(rows, drawn(rows, 9)), by="street")


def test_a_missing_tier_is_not_blamed_on_a_flag():
    rows = sized(9).assign(tier="roof")
    with pytest.raises(geoconf.GeoconfError, match=r"^(?!--by).*no column tier.*--flat"):
        geoconf.audit(rows).calibration.apply(rows.drop(columns="tier"))


def test_labels_drawn_from_a_log_with_repeats_lie_where_its_rows_do():
    rows = country(3, 2000)
    log = pd.concat([rows, rows.iloc[[0] * 600]]).drop(columns=TRUE)
    sheet = geoconf.sample(log, 300).to_label.drop(columns=TRUE)
    sheet = sheet.join(rows.set_index(rows.id.astype(str))[TRUE], on="id")
    result = geoconf.audit(geoconf.read(log, truth=sheet))
    assert "where they lie" not in " ".join([*result.notices, *result.failures])


def test_blanks_are_judged_over_all_the_batches_of_a_stream(monkeypatch):
    rows = sized(9)
    calibration = geoconf.audit(rows, by="size").calibration
    monkeypatch.setattr("geoconf.reading.containers.table.BATCH_CELLS", 1)
    rows = pd.concat([rows] * 10, ignore_index=True).assign(id=range(10_000))
    for n_blank, name in [(3000, "few.parquet"), (7000, "most.parquet")]:
        new = rows.drop(columns=TRUE).assign(size=rows["size"].mask(rows.index < n_blank))
        new.to_parquet(name, row_group_size=1000)
    assert calibration.apply("few.parquet").summary["counts"]["placed"] == 10_000
    with pytest.raises(geoconf.GeoconfError, match="blank in 70%"):
        calibration.apply("most.parquet")


def test_a_cluster_stops_for_a_blank_column_and_leaves_no_output():
    distributed = pytest.importorskip("distributed")
    rows = sized(9)
    calibration = geoconf.audit(rows, by="size").calibration
    rows.drop(columns=TRUE).assign(size=np.nan).to_parquet("new.parquet")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, **local) as cluster,
        pytest.raises(geoconf.GeoconfError, match="blank in 100%"),
    ):
        calibration.apply_on_cluster("new.parquet", cluster.scheduler_address, "out")
    assert not Path("out").exists()


def test_another_geocoders_distance_is_an_honest_column_and_the_errors_name_is_not():
    rows = country(14, 600)
    gap = errors_of(rows) * np.random.default_rng(0).lognormal(0, 0.05, len(rows))
    assert geoconf.audit(rows.assign(gap=gap), bin="gap:2:quantile").radii.group_name.nunique() == 2
    with pytest.raises(geoconf.GeoconfError, match="derived from the true point"):
        geoconf.audit(rows.assign(error_m=gap), bin="error_m:2")


def test_a_batch_from_one_region_or_town_is_no_alarm():
    rows = country(15)
    calibration = geoconf.audit(rows[drawn(rows, 15, 400)]).calibration
    rows = rows.drop(columns=TRUE)
    regions = rows.groupby([rows.resolved_lat // 3, rows.resolved_lon // 3])
    for _, batch in [*regions, *rows[rows.town < 15].groupby("town")]:
        assert calibration.apply(batch).failures == []


def test_a_narrow_batch_of_hard_rows_gets_a_note():
    rows = country(15)
    calibration = geoconf.audit(rows[drawn(rows, 15)]).calibration
    result = calibration.apply(rows.nlargest(100, "population").drop(columns=TRUE))
    assert result.failures == []
    assert "in population. The radius holds on average" in result.notices[0]


def test_labels_from_one_region_do_not_vouch_for_a_town_in_another():
    rows = country(16)
    calibration = geoconf.audit(rows[in_the_west(rows, 16)]).calibration
    eastmost = rows[rows.resolved_lon == rows.resolved_lon.max()]
    assert "where they lie" in calibration.apply(eastmost.drop(columns=TRUE)).failures[0]


@pytest.mark.parametrize("name", ["plain", "by", "bin", "adaptive"])
def test_a_calibration_of_format_2_still_knows_where_its_labels_lay(name):
    stored = ROOT / "tests" / "stored" / "v2"
    geoconf.Calibration.load(stored / f"{name}.json").save("again.json")
    calibration = geoconf.Calibration.load("again.json")
    rows = pd.read_csv(stored / "rows.csv").drop(columns=TRUE, errors="ignore")
    assert calibration.apply(rows).failures == []
    moved = rows.assign(resolved_lat=rows.resolved_lat - 20)
    assert "where they lie" in calibration.apply(moved).failures[0]


@pytest.mark.parametrize(("n", "n_gross", "may_shrink"), [(20, 2, True), (1000, 200, False)])
def test_more_labels_are_advised_only_where_gross_errors_may_be_bad_luck(n, n_gross, may_shrink):
    rows = with_errors(country(17, n), np.where(np.arange(n) < n_gross, 300_000, 1000))
    (notice,) = [each for each in geoconf.audit(rows, coverage=0.9).notices if "Gross" in each]
    assert ("More labels may shrink it in FR" in notice) == may_shrink
    assert "will not" not in notice


@pytest.mark.parametrize("column", ["score", "population", "accuracy"])
def test_values_beyond_every_label_lose_the_guarantee_though_the_labels_show_no_trend(column):
    rows = country(10)
    labelled = drawn(rows, 10, 60)
    rows[column] = np.random.default_rng(0).uniform(0, 5, len(rows)) + np.where(labelled, 95, 50)
    (failure,) = geoconf.audit(partly_labelled(rows, labelled)).failures
    assert column in failure


def test_a_predictor_that_new_rows_lack_is_named():
    rows = country(11)
    (notice,) = (
        geoconf.audit(rows).calibration.apply(rows.drop(columns=[*TRUE, "population"])).notices
    )
    assert "no population" in notice


@pytest.mark.parametrize("column", ["locale", "kind"])
def test_a_pool_does_not_vouch_for_one_member(column):
    rows = country(12, 2100)
    rows[column] = [f"K{at % 12}" for at in range(97)] + ["HARD"] * 2003
    rows = with_errors(rows, np.where(rows[column] == "HARD", 30, 1) * errors_of(rows))
    result = geoconf.audit(
        partly_labelled(rows, rows.index < 100), by={column} - {"locale"}, pool_small=True
    )
    assert result.summary["withdrawn"] == ["HARD" if column == "locale" else "FR"]


def test_test_rows_that_refute_a_given_split_withdraw_the_guarantee():
    rows = country(13, 600)
    rows["part"] = np.where(errors_of(rows) < np.median(errors_of(rows)), "calibration", "test")
    result = geoconf.audit(geoconf.read(rows, columns={"split": "part"}))
    assert result.summary["withdrawn"] == ["FR"]


def test_the_largest_floats_in_a_covariate_can_be_saved():
    """A raster's NoData value is often the lowest float."""
    rows = country(0, 600).astype({"population": float})
    rows.loc[:20, "population"] = np.finfo(float).min
    rows.loc[21:40, "population"] = np.finfo(float).max
    geoconf.audit(rows).calibration.save("radii.json")
    assert geoconf.Calibration.load("radii.json").apply(rows.drop(columns=TRUE)).failures == []
