"""Two audits side by side."""

import pickle
from dataclasses import FrozenInstanceError
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
from samples import ANSWER, errors_of, sample, with_errors

import geoconf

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
    assert line.end_to_end_change == pytest.approx(-0.9 * worst.mean(), abs=0.03)
    assert line.end_to_end_change_high < 0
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


@pytest.mark.parametrize("method", [{"coverage": 0.8}, {"earth": "wgs84"}, {"confidence": 0.9}])
def test_unlike_methods_are_refused(method):
    geoconf.audit(OLD).export("old", formats="csv")
    geoconf.audit(OLD, **method).export("new", formats="csv")
    (name,) = method
    with pytest.raises(geoconf.GeoconfError, match=f"differ in their .*--{name}"):
        geoconf.compare("old", "new")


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


def test_audits_of_other_rows_are_refused():
    with pytest.raises(geoconf.GeoconfError, match="true points of new differ"):
        compared(sample(3000, seed=1))


@pytest.mark.parametrize("formats", ["gpkg", "csv"])
def test_text_in_a_coordinate_is_no_answer(formats):
    new = OLD.astype({"resolved_lat": object})
    new.loc[OLD.resolved_lat.first_valid_index(), "resolved_lat"] = "pending"
    assert compared(new, formats=formats).changes.change.tolist() == ["newly_abstained"]
    assert geoconf.scorecard("old", "new").table.n_invalid.max() == 1


@pytest.mark.parametrize("fate", ["unlabelled", "absent", "relabelled"])
def test_more_or_better_labels_are_no_better_release(fate):
    old = OLD.copy()
    if fate == "absent":
        old = old[150:]
    elif fate == "unlabelled":
        old.loc[:149, ["true_lat", "true_lon"]] = np.nan
    else:
        old.loc[:149, "true_lat"] += 1
    assert compared(OLD, old).table.verdict.tolist() == ["no clear change"]
    card = geoconf.scorecard("old", "new")
    assert card.best == ["old", "new"]
    assert set(card.table.n_rows) == {2850}


@pytest.mark.parametrize(("n_towns", "verdict"), [(7, "too few clusters"), (8, "worse")])
def test_the_gate_does_not_pass_on_too_few_clusters(n_towns, verdict):
    old = sample(280, locales=["FR"], abstain=0).assign(town=np.arange(280) % n_towns)
    for name, shift in (("old", 0), ("new", 2.3)):
        rows = old.assign(resolved_lat=old.resolved_lat + shift)
        geoconf.audit(rows).export(name, formats="csv")
    comparison = geoconf.compare("old", "new", clustered_by="town", fail_if_worse=True)
    assert comparison.verdict == verdict
    assert verdict in comparison.failures[0]
    card = geoconf.scorecard("old", "new", clustered_by="town")
    assert ("lie in 7, and a verdict takes at least 8" in card.verdict) == (n_towns == 7)
    assert card.best == ([] if n_towns == 7 else ["old"])


def test_a_failed_gate_is_printed_in_the_short_form():
    rows = sample(abstain=0)
    geoconf.audit(rows).export("old", formats="csv")
    geoconf.audit(rows.assign(resolved_lat=rows.resolved_lat + 0.1)).export("new", formats="csv")
    assert "FAILED" in repr(geoconf.compare("old", "new", fail_if_worse=True))


def test_the_counts_of_changes_say_how_many_rows_have_a_true_point():
    old = OLD.assign(true_lat=OLD.true_lat[:700], true_lon=OLD.true_lon[:700])
    assert "of 3,000 paired rows (700 with a true point):" in compared(old, old).details()


def test_the_counts_of_changed_rows_say_how_much_change_they_need():
    rows = sample(300, locales=["FR"], abstain=0)
    for name, error_m in (("old", 19.8), ("new", 20.3)):
        geoconf.audit(with_errors(rows, np.full(300, error_m))).export(name, formats="csv")
    result = geoconf.compare("old", "new", within="20m")
    assert result.verdict == "worse"
    assert "0 better and 0 worse by over 10% and 1 m" in " ".join(str(result).split())
