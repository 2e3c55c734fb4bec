"""Two audits side by side."""

import pickle
from dataclasses import FrozenInstanceError
from pathlib import Path
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pytest
from samples import ANSWER, errors_of, sample

import geoconf
from geoconf.conformal.paired import Evidence
from geoconf.jobs.compare import verdicts

OLD = sample(3000, locales=["FR"], abstain=0.02)


def compared(new, old=OLD, formats="gpkg"):
    for name, rows in (("old", old), ("new", new)):
        geoconf.audit(rows, model_version=name).export(name, formats=formats)
    return geoconf.compare("old", "new")


def closer(rows, share):
    return rows.assign(
        **{
            f"resolved_{axis}": rows[f"resolved_{axis}"] * (1 - share)
            + rows[f"true_{axis}"] * share
            for axis in ("lat", "lon")
        }
    )


@pytest.mark.parametrize("formats", ["gpkg", "geojson", "parquet", "csv"])
def test_a_real_gain_is_better_from_any_format(formats):
    (line,) = compared(closer(OLD, 0.5)[::-1], formats=formats).table.itertuples()
    assert line.verdict == "better"
    assert line.n_paired == 3000
    assert line.n_worse == 0
    assert line.n_better == OLD.resolved_lat.count()
    assert line.radius_m_old == geoconf.audit(OLD).radii.radius_m[0]
    assert line.radius_m_change_low < -line.radius_m_old / 2 < line.radius_m_change_high < 0


def test_shrinking_the_radius_by_abstaining_is_worse(cli):
    new, worst = OLD.copy(), errors_of(OLD) > np.nanquantile(errors_of(OLD), 0.8)
    new.loc[worst, ANSWER] = None
    comparison = compared(new)
    (line,) = comparison.table.itertuples()
    assert line.radius_m_change_high < 0
    assert line.verdict == "worse"
    assert line.abstention_change == pytest.approx(worst.mean())
    assert line.end_to_end_change_low < -0.9 * worst.mean() < line.end_to_end_change_high < 0
    assert (
        sorted(comparison.changes.query("change == 'newly_abstained'").id) == OLD.id[worst].tolist()
    )
    assert cli("compare", "old", "new", "--out", "out").code == 0
    assert len(gpd.read_file("out/compare.gpkg", layer="changes")) == worst.sum()


def test_rows_without_ids_pair_by_their_true_point():
    old = OLD.drop(columns="id")
    comparison = compared(old[100:][::-1], old)
    assert comparison.table.n_paired[0] == 2900
    assert comparison.changes.empty
    assert "100 rows of old (version old) found no partner" in comparison.summary["notices"][0]


def test_unpaired_rows_are_reported_when_both_folders_have_one_name():
    for folder, rows in (("a/out", OLD), ("b/out", OLD[100:])):
        geoconf.audit(rows).export(folder, formats="csv")
    assert (
        "100 rows of out found no partner"
        in geoconf.compare("a/out", "b/out").summary["notices"][0]
    )


@pytest.mark.parametrize(
    ("new", "cause"),
    [(sample(3000, seed=1), "not audits of the same rows"), (OLD.assign(id="x"), "duplicate ids")],
)
def test_rows_that_cannot_be_paired_are_refused(new, cause):
    with pytest.raises(geoconf.GeoconfError, match=cause):
        compared(new)


@pytest.mark.parametrize("method", [{"coverage": 0.8}, {"earth": "wgs84"}, {"confidence": 0.9}])
def test_unlike_methods_are_refused(method):
    geoconf.audit(OLD).export("old", formats="csv")
    geoconf.audit(OLD, **method).export("new", formats="csv")
    (name,) = method
    with pytest.raises(geoconf.GeoconfError, match=f"differ in their .*--{name}"):
        geoconf.compare("old", "new")


@pytest.mark.parametrize(
    ("placing", "nearness", "tail", "verdict"),
    [
        (1.9, -1.9, 0, "no clear change"),
        (2, 0, 0, "better"),
        (0, 2, 0, "better"),
        (0, 0, 2, "better"),
        (-2, 0, 0, "worse"),
        (0, -2, 0, "worse"),
        (0, 0, -2, "worse"),
        (-2, 2, 0, "trade-off"),
        (2, -2, 0, "mixed"),
        (0, 2, -2, "mixed"),
        (-2, 2, -2, "mixed"),
    ],
)
def test_each_pattern_of_evidence_has_its_verdict(placing, nearness, tail, verdict):
    tests = verdicts.Tests(*(Evidence(lean, most=9) for lean in (placing, nearness, tail)))
    assert verdicts.verdict_of(tests, bar=2) == verdict


def test_a_comparison_is_immutable_and_can_be_pickled():
    comparison = compared(OLD[100:], formats="csv")
    comparison.summary["notices"].clear()
    assert "found no partner" in repr(comparison)
    assert pickle.loads(pickle.dumps(comparison)).summary == comparison.summary
    with pytest.raises(FrozenInstanceError):
        comparison._table = None


def test_the_gate_fails_a_worse_release_and_still_writes(cli):
    compared(closer(OLD, -1))
    run = cli("compare", "old", "new", "--fail-if-worse", "--out", "out")
    assert run.code == 1
    assert "FAILED: FR: the verdict is worse" in run.said
    assert "the verdict is worse" in Path("out/compare.md").read_text("utf-8")
    assert geoconf.compare("old", "new").failures == []
    assert geoconf.compare("old", "new", fail_if_worse=True).summary["passed"] is False
    assert cli("compare", "new", "old", "--fail-if-worse", "--out", "back").code == 0


def test_only_worse_and_mixed_fail_the_gate():
    judgements = {each.name: SimpleNamespace(verdict=each) for each in verdicts.Verdict}
    failed = [failure.split(":")[0] for failure in verdicts.failures(judgements)]
    assert failed == ["WORSE", "MIXED"]
