"""Trust in a zone is earned from labels, and lost to them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from zoned import DEGREE_M, grid, rows_at, scattered, unlabelled

import geoconf

ZONES = grid()


def deep_inside(n):
    """Rows near the middle of one zone."""
    random = np.random.default_rng(0)
    pins = random.uniform(1.12, 1.13, (n, 2))
    return rows_at(pins, pins + random.normal(0, 0.001, (n, 2)))


def is_wrong(rows):
    pins = rows[["resolved_lon", "resolved_lat"]].to_numpy() // 0.25
    truths = rows[["true_lon", "true_lat"]].to_numpy() // 0.25
    return (pins != truths).any(axis=1)


def statuses(result):
    return set(result.placed.zone_status)


def test_29_right_labels_earn_trust_and_28_do_not():
    short = geoconf.audit(deep_inside(28), zones=ZONES)
    assert statuses(short) == {"doubtful"}
    assert "label 1 more" in str(short)
    assert statuses(geoconf.audit(deep_inside(29), zones=ZONES)) == {"trusted"}


def test_a_tighter_limit_takes_more_labels():
    result = geoconf.audit(deep_inside(40), zones=ZONES, zone_error="5%")
    assert result.summary["zones"]["classes"][0]["labels_needed"] == 19


def test_copies_count_once():
    rows = pd.concat([deep_inside(25)] * 4)
    assert statuses(geoconf.audit(rows, zones=ZONES)) == {"doubtful"}


def test_trust_reaches_no_nearer_an_edge_than_the_labels_nor_outside():
    calibration = geoconf.audit(deep_inside(200), zones=ZONES).calibration
    pins = np.array([[1.125, 1.125], [1.01, 1.125], [5, 5]])
    placed = calibration.apply(unlabelled(rows_at(pins, pins)), zones=ZONES).placed
    assert placed.zone_status.tolist() == ["trusted", "doubtful", "doubtful"]


def test_pins_that_gross_errors_put_outside_are_doubtful():
    inside = scattered(1000, error_m=100)
    strays = scattered(60, seed=1).assign(resolved_lon=np.linspace(20, 30, 60))
    placed = geoconf.audit(pd.concat([inside, strays]), zones=ZONES).placed
    assert set(placed.possible_zones[1000:]) == {"(outside all zones)"}
    assert set(placed.zone_status[1000:]) == {"doubtful"}
    assert (placed.zone_status[:1000] == "trusted").mean() > 0.8


def test_each_class_has_its_exact_bound():
    rows = scattered(1500, error_m=1500, gross=0.02)
    result = geoconf.audit(rows, zones=ZONES)
    for line in result.summary["zones"]["classes"]:
        within = result.placed.edge_m.between(line["from_m"], line["to_m"] or np.inf, "left")
        test = stats.binomtest(is_wrong(rows[within]).sum(), within.sum(), alternative="less")
        assert line["wrong_high"] == pytest.approx(test.proportion_ci().high)
    assert statuses(result) == {"trusted", "doubtful"}


def towns(seed, gross):
    """A population whose towns each share a pin, an offset, and the luck of being a namesake."""
    random = np.random.default_rng(seed)
    pins = random.uniform(1, 2, (300, 2))
    centers = pins + random.normal(0, 800 / DEGREE_M, pins.shape) * pins[:, :1]
    is_namesake = random.random(300) < gross
    centers[is_namesake] = random.uniform(1, 2, (is_namesake.sum(), 2))
    town = random.integers(0, 300, 6000)
    return rows_at(pins[town], centers[town] + random.normal(0, 500 / DEGREE_M, (6000, 2)))


def overtrusted_share(n_labels, gross, n_locales):
    """The share of locales that trust a class whose whole population is over the limit, and of rows trusted."""
    populations = [towns(seed, gross).assign(locale=f"L{seed}") for seed in range(n_locales)]
    samples = [
        rows.sample(n_labels, replace=True, random_state=seed)
        for seed, rows in enumerate(populations)
    ]
    labelled = pd.concat(samples).assign(draw=np.arange(n_labels * n_locales))
    audit = geoconf.audit(labelled, zones=ZONES)
    everyone = pd.concat(populations, ignore_index=True)
    new = everyone[["locale", "resolved_lat", "resolved_lon"]]
    placed = audit.calibration.apply(new, zones=ZONES).placed.assign(wrong=is_wrong(everyone))
    by_locale = dict(list(placed[["locale", "edge_m", "wrong"]].groupby("locale")))
    overtrusted = set()
    for line in audit.summary["zones"]["classes"]:
        rows = by_locale[line["locale"]]
        within = rows.edge_m.between(line["from_m"], line["to_m"] or np.inf, "left")
        if line["zone_status"] == "trusted" and rows.wrong[within].mean() > 0.1:
            overtrusted.add(line["locale"])
    return len(overtrusted) / n_locales, (placed.zone_status == "trusted").mean()


@pytest.mark.parametrize(("n_labels", "gross"), [(40, 0.05), (300, 0.11), (1000, 0.03)])
def test_a_class_over_the_limit_is_seldom_trusted(n_labels, gross):
    overtrusted, trusted = overtrusted_share(n_labels, gross, n_locales=40)
    assert overtrusted <= 0.1
    assert trusted > 0


def crossing(n):
    """Rows whose errors are as small as ever, yet cross an edge."""
    lat = np.linspace(1.1, 1.15, n)
    pins = np.column_stack([np.full(n, 1.2499), lat])
    return rows_at(pins, pins + np.array([0.0002, 0]))


@pytest.fixture(scope="module")
def trusting():
    """Trusts pins 11 m from an edge."""
    rows = crossing(100).assign(true_lon=np.linspace(1.249, 1.2495, 100))
    return geoconf.audit(rows, zones=ZONES).calibration


def test_labels_that_contradict_the_trust_fail_the_run(trusting, tmp_path):
    assert statuses(trusting.apply(unlabelled(crossing(30)), zones=ZONES)) == {"trusted"}
    result = trusting.apply(crossing(30), zones=ZONES)
    assert "in the wrong zone in all (100% of 30)" in result.failures[0]
    assert statuses(result) == {"doubtful"}
    assert result.zones.n_trusted.sum() == 0
    assert geoconf.verify(result.export(tmp_path / "out", formats="gpkg")).failures == []


def test_a_withdrawn_guarantee_leaves_no_trust():
    calibration = geoconf.audit(deep_inside(200), zones=ZONES).calibration
    drifted = deep_inside(200)
    result = calibration.apply(drifted.assign(true_lat=drifted.true_lat + 0.02), zones=ZONES)
    assert result.summary["withdrawn"] == ["all"]
    assert statuses(result) == {"doubtful"}


def test_batches_and_a_saved_calibration_agree_with_the_audit(tmp_path):
    rows = scattered(3000, error_m=1500)
    audit = geoconf.audit(rows, zones=ZONES)
    audit.calibration.save(tmp_path / "saved.json")
    for number in range(3):
        rows[number * 1000 :][:1000].to_parquet(tmp_path / f"{number}.parquet")
    parts = geoconf.read([f"all={tmp_path / f'{number}.parquet'}" for number in range(3)])
    result = geoconf.Calibration.load(tmp_path / "saved.json").apply(parts, zones=ZONES)
    assert result.failures == []
    assert result.zones.equals(audit.zones)
    assert result.zones.n_pins.sum() == 3000


def test_a_cluster_takes_back_trust_from_parts_already_written(trusting, tmp_path):
    distributed = pytest.importorskip("distributed")
    crossing(30).to_parquet(tmp_path / "rows.parquet")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        out = tmp_path / "out"
        trusting.apply_on_cluster(
            tmp_path / "rows.parquet", cluster.scheduler_address, out, zones=ZONES
        )
    assert set(pd.read_parquet(out / "placed").zone_status) == {"doubtful"}
    assert pd.read_csv(out / "zones.csv").n_possible.sum() == 60
    assert geoconf.verify(out).failures == []
    next((out / "placed").iterdir()).unlink()
    assert geoconf.verify(out).failures
