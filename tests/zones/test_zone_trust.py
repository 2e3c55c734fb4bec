"""Trust in a zone is earned from labels, and lost to them."""

import numpy as np
import pandas as pd
import pytest
from samples import ROOT
from scipy import stats
from zoned import DEGREE_M, grid, rows_at, scattered, unlabelled

import geoconf
from geoconf.units import share_text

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
    assert "label 1 more" in short.details()
    assert statuses(geoconf.audit(deep_inside(29), zones=ZONES)) == {"trusted"}


def test_a_tighter_limit_takes_more_labels():
    result = geoconf.audit(deep_inside(40), zones=ZONES, zone_error="5%")
    assert result.summary["zones"]["classes"][0]["labels_needed"] == 19


def test_copies_count_once():
    rows = pd.concat([deep_inside(25)] * 4)
    assert statuses(geoconf.audit(rows, zones=ZONES)) == {"doubtful"}


def test_trust_reaches_no_nearer_an_edge_than_the_labels_nor_outside():
    calibration = geoconf.audit(deep_inside(200), zones=ZONES).calibration
    strays = np.array([[1.01, 1.125], [5, 5]])
    rows = pd.concat([deep_inside(200), rows_at(strays, strays)])
    placed = calibration.apply(unlabelled(rows), zones=ZONES).placed
    assert placed.zone_status.tolist() == ["trusted"] * 200 + ["doubtful"] * 2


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


def test_no_pin_at_an_edge_is_trusted_though_the_average_is_good():
    rows = scattered(3000, error_m=300)
    assert is_wrong(rows).mean() < 0.03
    calibration = geoconf.audit(rows, zones=ZONES).calibration
    pins = np.column_stack([1.25 + np.array([1, 20, 300, 1500]) / DEGREE_M, np.full(4, 1.125)])
    placed = calibration.apply(unlabelled(rows_at(pins, pins)), zones=ZONES).placed
    assert placed.zone_status.tolist() == ["doubtful", "doubtful", "doubtful", "trusted"]


def test_a_second_candidate_in_another_zone_leaves_no_clear_region():
    first = deep_inside(60).assign(id=range(60), rank=1)
    second = first[:10].assign(rank=2, resolved_lon=1.375)
    placed = geoconf.audit(pd.concat([first, second]), zones=ZONES, candidates=2).placed
    assert (placed.zone_status == "doubtful").tolist() == (placed.n_candidates == 2).tolist()


def test_a_region_cut_at_the_zones_edge_is_not_clear():
    """True points keep to their pin's zone, so regions are cut at its edge, well within their radius."""
    rows = scattered(400, error_m=2000)
    for axis in ("lat", "lon"):
        low = rows[f"resolved_{axis}"] // 0.25 * 0.25
        rows[f"true_{axis}"] = rows[f"true_{axis}"].clip(low + 1e-6, low + 0.25 - 1e-6)
    placed = geoconf.audit(rows, zones=ZONES, boundaries=ZONES).placed
    in_one_zone = placed[placed.possible_zones == placed.zone]
    assert in_one_zone.sort_values("edge_m").zone_status.iloc[0] == "doubtful"


def test_a_users_own_weight_column_is_not_read():
    rows = deep_inside(40).assign(weight=[1000] + [1] * 39, is_skipped=True)
    assert statuses(geoconf.audit(rows, zones=ZONES)) == {"trusted"}


@pytest.mark.parametrize(("n_skipped", "status"), [(0, "trusted"), (14, "doubtful")])
def test_rows_that_the_labellers_skipped_count_against_trust(n_skipped, status, tmp_path):
    rows = deep_inside(1000).assign(id=range(1000))
    unlabelled(rows).assign(id=rows.id).to_csv(tmp_path / "rows.csv", index=False)
    geoconf.sample(tmp_path / "rows.csv", 200).export(tmp_path / "drawn")
    sheet = pd.read_csv(tmp_path / "drawn" / "to-label.csv")
    truth = ["true_lat", "true_lon"]
    sheet[truth] = rows.loc[sheet.id, truth].to_numpy()
    sheet.loc[sheet.index < n_skipped, truth] = np.nan
    sheet.to_csv(tmp_path / "truth.csv", index=False)
    labelled = geoconf.read(tmp_path / "rows.csv", truth=tmp_path / "truth.csv")
    result = geoconf.audit(labelled, zones=ZONES, coverage=0.8)
    assert result.placed.radius_m.notna().all()
    assert statuses(result) == {status}


def test_a_row_known_to_be_in_the_wrong_zone_is_doubtful():
    rows = deep_inside(200)
    rows.loc[7, "true_lon"] = 1.6
    audit = geoconf.audit(rows, zones=ZONES)
    for result in (audit, audit.calibration.apply(rows, zones=ZONES)):
        assert result.placed.query("zone_status == 'doubtful'").row_no.tolist() == [8]
        assert result.summary["zones"]["n_trusted"] == result.zones.n_trusted.sum() == 199


def test_the_error_is_printed_by_distance_from_the_edge(tmp_path):
    rows = scattered(1500, error_m=1500)
    result = geoconf.audit(rows, zones=ZONES)
    nearest = result.summary["zones"]["classes"][0]
    wrong = is_wrong(rows[result.placed.edge_m < nearest["to_m"]])
    assert nearest["wrong_share"] == pytest.approx(wrong.mean())
    assert wrong.mean() > 0.25
    out = result.export(tmp_path / "out", formats=[])
    for text in (result.details(), (out / "summary.md").read_text("utf-8")):
        assert f"{share_text(wrong.mean())} of {len(wrong)}" in text


def test_the_verdicts_that_0_2_0_stored_give_way_to_its_counts():
    stored = ROOT / "tests" / "stored" / "v2" / "polygons"
    layers = dict.fromkeys(["boundaries", "zones"], stored / "towns.parquet")
    rows = pd.read_csv(stored / "rows.csv").filter(regex="^(?!true_)")
    placed = geoconf.Calibration.load(stored).apply(rows, **layers).placed
    # It trusted every pin from 250 m, where its labels began. Those nearest are now the tested band.
    assert set(placed.zone_status[placed.edge_m.between(250, 600)]) == {"doubtful"}
    assert set(placed.zone_status[placed.edge_m > 1000]) == {"trusted"}


def beside_an_edge(n, metres, true_metres):
    """Pins and true points so far west of an edge."""
    lat = np.linspace(1.1, 1.15, n)
    pins = np.column_stack([np.full(n, 1.25 - metres / DEGREE_M), lat])
    return rows_at(pins, np.column_stack([np.full(n, 1.25 - true_metres / DEGREE_M), lat]))


def crossing(n):
    """Rows whose errors are as small as ever, yet cross an edge."""
    return beside_an_edge(n, 22, -5)


@pytest.fixture(scope="module")
def trusting():
    """Trusts pins 22 m from an edge, well within their radius, as a band of nearer pins is right."""
    rows = pd.concat([beside_an_edge(150, 11, 90), beside_an_edge(150, 22, 100)])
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


def test_a_class_over_the_limit_reads_too_often_wrong():
    result = geoconf.audit(scattered(600, error_m=300), zones=ZONES)
    classes = result.summary["zones"]["classes"]
    over = [line for line in classes if (line["wrong_share"] or 0) > 0.1]
    assert "trusted if clear" in {line["zone_status"] for line in over}
    assert {line["cause"] for line in over} == {"too often wrong"}
