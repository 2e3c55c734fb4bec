"""A radius follows how its labels were drawn: strata, skipped rows and repeats."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, errors_of, radii_of, with_errors

import geoconf
from geoconf.model.sampling_design import saved_lines

TRUE = ["true_lat", "true_lon"]


def rows_with(errors, **columns):
    pins = pd.DataFrame({"id": np.arange(len(errors)).astype(str), "resolved_lon": 2.0, **columns})
    return with_errors(pins.assign(resolved_lat=np.linspace(45, 46, len(pins))), errors)


def tiered(n=6000, seed=0):
    rng = np.random.default_rng(seed)
    tier = rng.choice(["roof", "street", "town"], n, p=[0.75, 0.2, 0.05])
    usual = pd.Series(tier).map({"roof": 2.0, "street": 4.0, "town": 7.0})
    return rows_with(rng.lognormal(usual, 0.8), tier=tier)


def sheet_for(rows, n_rows, **options):
    blank = geoconf.sample(rows.drop(columns=TRUE), n_rows, **options).to_label
    return blank.drop(columns=TRUE).merge(rows[["id", *TRUE]].drop_duplicates(), "left", "id")


def audit(rows, truth, **options):
    return geoconf.audit(geoconf.read(rows.drop(columns=TRUE), truth=truth), **options)


def sorted_errors(rows, sheet):
    return np.sort(errors_of(rows[rows.id.isin(sheet.dropna(subset=TRUE).id)]))


@pytest.mark.parametrize("how", ["blank", "marked", "guessed", "deleted", "unreadable"])
def test_a_row_that_was_passed_over_is_a_miss_and_later_ones_were_not_reached(how):
    rows = rows_with(np.arange(1.0, 501))
    sheet = sheet_for(rows, 80).astype({"true_lat": object})
    sheet.loc[49:, TRUE] = None
    expected = sorted_errors(rows, sheet.drop([3, 7, 20]))[44]
    if how == "deleted":
        sheet = sheet.drop([3, 7, 20])
    if how in ("blank", "marked"):
        sheet.loc[[3, 7, 20], TRUE] = None
    if how in ("marked", "guessed"):
        sheet.loc[[3, 7, 20], "not_found"] = "x"
    if how == "unreadable":
        sheet.loc[[3, 7, 20], "true_lat"] = "ask the owner"

    result = audit(rows, sheet.sample(frac=1, random_state=0))
    assert result.radii.radius_m[0] == pytest.approx(expected)
    assert np.isnan(result.radii.radius_m[1])
    assert "counts as a miss" in " ".join(result.notices)
    assert "can be had: all (92%)" in " ".join(result.notices)
    assert result.radii.guarantee[1] == "none: too many drawn rows were skipped"
    assert result.radii.rows_needed[1] == 3
    assert not result.failures


def test_marks_count_in_a_sheet_that_was_trimmed_to_its_ids_and_points():
    rows = rows_with(np.arange(1.0, 501))
    sheet = sheet_for(rows, 30)[["id", *TRUE, "not_found"]]
    sheet.loc[[3, 7], [*TRUE, "not_found"]] = [None, None, "x"]
    radii = audit(rows, sheet).radii
    assert radii.n_skipped[0] == 2
    assert radii.radius_m[0] == pytest.approx(sorted_errors(rows, sheet)[-1])


def test_the_last_row_counts_only_if_it_is_marked():
    rows = rows_with(np.arange(1.0, 501))
    sheet = sheet_for(rows, 20)
    sheet.loc[19, TRUE] = None
    assert audit(rows, sheet).radii.radius_m.notna().all()
    sheet.loc[19, "not_found"] = True
    radii = audit(rows, sheet).radii
    assert radii.guarantee[1] == "none: too many drawn rows were skipped"
    assert radii.n_skipped.tolist() == [1, 1]


def test_rows_that_a_first_sheet_did_not_reach_are_no_misses_after_a_top_up():
    rows = rows_with(np.arange(1.0, 501))
    first = sheet_for(rows, 40)
    first.loc[15:, TRUE] = None
    more = geoconf.sample(geoconf.read(rows.drop(columns=TRUE), truth=first), 10).to_label
    more = more.drop(columns=TRUE).merge(rows[["id", *TRUE]])
    result = audit(rows, [first, more])
    assert more.draw_no.tolist() == list(range(41, 51))
    assert result.radii[["n_calibration", "n_skipped"]].iloc[0].tolist() == [25, 0]
    assert not result.notices


def test_a_sheet_can_be_left_anywhere_and_every_stratum_has_its_share():
    sheet = sheet_for(tiered(), 300)
    halves = sheet[:150].stratum.value_counts() - sheet.stratum.value_counts() / 2
    assert halves.abs().max() <= 1


@pytest.mark.parametrize("written", ["{:,}", "{:_}", "{}.0", "{:,}.00"])
@pytest.mark.parametrize("mark", [",", ".", " "])
def test_a_sheet_keeps_its_strata_through_a_spreadsheet(written, mark):
    rows = tiered()
    sheet = sheet_for(rows, 150)
    sizes = sheet.stratum_rows.map(written.format).str.replace("_", mark)
    sheet.assign(stratum_rows=sizes).rename(columns=str.title).to_csv("back.csv", index=False)
    found = radii_of(audit(rows, "back.csv", flat=True))
    assert found == pytest.approx(radii_of(audit(rows, sheet, flat=True)))


def test_damaged_strata_are_refused_and_lost_ones_are_named():
    rows = tiered()
    sheet = sheet_for(rows, 150)
    with pytest.raises(geoconf.GeoconfError, match='stratum_rows holds "####"'):
        audit(rows, sheet.assign(stratum_rows="####"))
    assert "has lost its stratum" in audit(rows, sheet.drop(columns="stratum")).notices[0]


def test_tiers_are_groups_unless_flat():
    rows = tiered(900)
    placed = geoconf.audit(rows).placed
    assert placed.group_name.tolist() == rows.tier.tolist()
    assert set(geoconf.audit(rows, flat=True).radii.group_name) == {"all"}
    assert "town / a" in set(geoconf.audit(rows.assign(side="a"), by="side").radii.group_name)
    assert len(geoconf.sample(rows.drop(columns=TRUE), 90, flat=True).plan) == 1


def test_one_radius_for_strata_of_uneven_rates_is_weighted():
    rows, coverages, realized = tiered(), [], []
    for seed in range(12):
        result = audit(rows, sheet_for(rows, 400, seed=seed), flat=True, seed=seed)
        assert not result.failures
        coverages.append(np.mean(errors_of(rows) <= result.radii.radius_m[0]))
        realized.append(result.radii.realized[0])
    assert 0.895 < np.mean(coverages) < 0.93
    assert np.mean(realized) == pytest.approx(np.mean(coverages), abs=0.02)
    assert result.radii.median_m[0] == pytest.approx(np.median(errors_of(rows)), rel=0.25)


def test_a_stratum_with_no_label_is_all_infinity_and_costs_other_groups_nothing():
    rows = tiered()
    sheet = sheet_for(rows, 300)
    sheet = sheet[~sheet.id.isin(rows.id[rows.tier == "street"])]
    assert audit(rows, sheet, flat=True).radii.radius_m.isna().all()
    by_tier = audit(rows, sheet).radii.groupby("group_name").radius_m.count()
    assert by_tier.to_dict() == {"roof": 2, "street": 0, "town": 2}


def test_labels_drawn_by_tier_can_be_swept_and_can_test_flat_radii():
    rows = tiered().assign(population=lambda rows: rows.index % 50)
    read = geoconf.read(rows.drop(columns=TRUE), truth=sheet_for(rows, 600))
    flat = geoconf.audit(read, flat=True).radii.radius_m[0]
    assert geoconf.sweep(read, "population").table.mean_finite_radius_m[0] == pytest.approx(flat)
    later = geoconf.audit(tiered(seed=1), flat=True).calibration.apply(read)
    assert later.radii.realized[0] == pytest.approx(0.9, abs=0.03)
    assert not later.failures


def test_a_draw_from_a_log_gives_repeated_rows_their_weight():
    distinct = rows_with([5000.0] * 3 + list(range(1, 798)))
    rows = pd.concat([distinct, *[distinct[:3]] * 66])
    sheet = sheet_for(rows, 100)
    result = audit(rows, sheet, coverage=0.9)
    assert result.radii.n_calibration[0] == 100
    assert result.placed.query("split == 'calibration'").error_m.gt(4000).sum() == (
        sheet.id.isin(["0", "1", "2"]).sum()
    )
    assert result.radii.radius_m[0] == pytest.approx(5000, abs=1)


def test_the_design_is_saved_with_the_audit():
    rows = tiered()
    sheet = sheet_for(rows, 150)
    sheet.loc[4, TRUE] = None
    lines = saved_lines(audit(rows, sheet).export("out", formats=[])).to_pandas()
    assert set(lines.row_no) == set(sheet.id.astype(int) + 1)
    assert lines.weight.sum() == pytest.approx(len(rows))
    assert lines.row_no[lines.is_skipped].tolist() == [int(sheet.id[4]) + 1]
    geoconf.audit(rows).export("out", formats=[])
    assert not Path("out/drawn.csv").exists()


@pytest.mark.parametrize("folder", ["v2/labels", "v3/labels", "v3/labels-no-id"])
def test_a_stored_sheet_gives_the_radii_that_it_gave(folder):
    stored = ROOT / "tests/stored" / folder
    rows = geoconf.read(stored / "rows.csv", truth=stored / "to-label.csv")
    radii = geoconf.audit(rows, calibration_fraction="100%").radii
    expected = pd.read_csv(stored / "expected.csv")
    assert radii.radius_m.tolist() == pytest.approx(expected.radius_m.tolist(), nan_ok=True)


def test_placed_shows_each_rows_guarantee():
    rows = rows_with(np.arange(1.0, 203), locale=["FR"] * 100 + ["NL"] * 100 + ["LU"] * 2)
    calibration = geoconf.audit(rows).calibration
    drifted = with_errors(rows, np.where(rows.locale == "NL", 9000, 1))
    placed = calibration.apply(drifted).placed
    assert placed.groupby("locale").guarantee.agg(
        lambda texts: texts.unique().item()[:9]
    ).to_dict() == {
        "FR": "on averag",
        "LU": "none: too",
        "NL": "withdrawn",
    }
