"""Groups, confidence, adaptive radii and the sweep."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from samples import radii_of, sample, with_errors

import geoconf


def tiered(n=600, seed=0, shares=(0.6, 0.3, 0.04, 0.03, 0.03)):
    rng = np.random.default_rng(seed)
    tier = rng.choice(5, n, p=shares)
    rows = sample(n, seed, locales=["FR"], abstain=0).assign(
        tier=np.array(["roof", "street", "zip", "town", "state"])[tier]
    )
    # Whole metres, for ties.
    return with_errors(rows, np.ceil(rng.pareto(1.5, n) * 4.0**tier), seed)


def test_each_group_has_its_own_order_statistic():
    rows = tiered()
    rows.loc[:40, "tier"] = None
    rows.loc[100:200, "tier"] = rows.tier.str.upper() + " "
    result = geoconf.audit(rows, by="Tier", coverage=0.9)
    assert set(result.radii.group_name) == {"(blank)", "roof", "street", "zip", "town", "state"}
    for line in result.radii.itertuples():
        scores = [
            *sorted(
                result.placed.query(
                    "group_name == @line.group_name and split == 'calibration'"
                ).error_m
            ),
            np.nan,
        ]
        assert line.radius_m == pytest.approx(scores[-(-9 * len(scores) // 10) - 1], nan_ok=True)
        assert line.rows_needed == max(0, 9 - line.n_calibration)


def test_bin_edges_ignore_errors_and_later_values_go_to_the_end_bins():
    rows = sample(900, locales=["FR"], abstain=0).assign(size=np.arange(900) ** 2 / 899**2 * 300)
    result = geoconf.audit(rows, bin="size:3")
    assert result.radii.group_name.unique().tolist() == [
        "size < 100",
        "100 ≤ size < 200",
        "size ≥ 200",
    ]
    assert geoconf.audit(with_errors(rows, 5), bin="size:3").placed.group_name.equals(
        result.placed.group_name
    )
    assert set(geoconf.audit(rows, bin="size:3:quantile").radii.n_rows) == {300}
    later = result.calibration.apply(rows[:4].assign(size=[-5, 100, 1e9, None])).placed
    assert later.group_name.tolist() == [
        "size < 100",
        "100 ≤ size < 200",
        "size ≥ 200",
        "size (blank)",
    ]
    assert later.radius_m.isna().tolist() == [False, False, False, True]


def test_small_groups_are_pooled_and_the_guarantee_says_so():
    result = geoconf.audit(tiered(300), pool_small=True)
    assert result.radii.group_name.unique().tolist() == ["roof", "street", "other"]
    assert result.radii.radius_m.notna().all()
    for table in (result.radii, result.circles):
        assert table.guarantee.str.contains("pool").equals(table.group_name == "other")
    later = result.calibration.apply(tiered()[:3].assign(tier=["zip", "new", "other"])).placed
    assert later.radius_m.notna().tolist() == [True, False, False]


def test_a_flat_audit_points_out_uneven_tiers():
    assert any("--flat" in notice for notice in geoconf.audit(tiered(), flat=True).notices)
    shuffled = tiered().assign(tier=lambda rows: rows.tier[::-1].to_numpy())
    assert not any("--flat" in notice for notice in geoconf.audit(shuffled, flat=True).notices)


@pytest.mark.parametrize(
    "method",
    [
        {"by": "tier"},
        {"by": "tier", "pool_small": True},
        {"bin": "population:3:quantile", "flat": True},
        {"adaptive": "tier"},
    ],
)
def test_coverage_over_many_calibrations_lies_within_its_bounds(method):
    # Each locale is an independent draw of the whole procedure.
    rows = tiered(90_000, shares=(0.6, 0.2, 0.08, 0.06, 0.06)).assign(
        locale=np.arange(90_000) // 300
    )
    radii = geoconf.audit(rows, coverage=0.9, calibration_fraction=0.5, **method).radii
    radii = radii.dropna(subset=["radius_m", "realized"])
    for _, lines in radii.groupby("group_name") if "by" in method else [(None, radii)]:
        noise = 3.5 * lines.realized.std() / len(lines) ** 0.5
        upper = 0.9 + (1 / (lines.n_calibration + 1)).mean() + 0.02  # ties add a little
        assert 0.9 - noise <= lines.realized.mean() <= upper + noise


def test_confidence_widens_radii_and_starves_sooner():
    rows = pd.concat(
        [sample(900, locales=["FR"], abstain=0), sample(56, locales=["NA"], abstain=0)]
    )
    plain, sure = (
        geoconf.audit(rows, coverage=0.9, confidence=level, calibration_fraction=0.5).radii
        for level in (None, 0.95)
    )
    assert sure.radius_m[0] > plain.radius_m[0]
    assert sure.true_coverage_low[0] >= 0.9
    assert plain.true_coverage_low[0] < 0.9
    assert np.isnan(sure.radius_m[1])
    assert sure.rows_needed[1] == 2
    assert "95% confidence" in sure.guarantee[0]


def test_adaptive_circles_are_smaller_even_and_nested():
    rows = sample(9000, towns=300, growth=0.6)
    flat, adaptive = geoconf.audit(rows), geoconf.audit(rows, adaptive="population")
    tested = adaptive.placed.query("split == 'test'")
    assert tested.id.tolist() == flat.placed.query("split == 'test'").id.tolist()
    assert tested.radius_m.median() < 0.7 * flat.placed.radius_m.median()
    assert (tested.status == "covered").groupby(
        pd.qcut(tested.population, 4), observed=True
    ).mean().min() > 0.85
    inner, outer = (
        adaptive.circles.query("coverage == @level").geometry.to_numpy() for level in (0.9, 0.95)
    )
    assert shapely.covers(outer, inner).all()
    assert "evenness only measured" in adaptive.radii.guarantee[0]


def test_only_training_rows_shape_the_adaptive_model():
    rows = sample(1500, abstain=0, growth=0.5)
    first = geoconf.audit(rows, adaptive="population")
    for part, same in (("calibration", True), ("test", True), ("training", False)):
        moved = rows.assign(resolved_lat=rows.resolved_lat + 0.02 * (first.placed.split == part))
        second = geoconf.audit(moved, adaptive="population")
        assert second.placed.split.equals(first.placed.split)
        assert (
            second.calibration._fitted.scale.lightgbm == first.calibration._fitted.scale.lightgbm
        ) == same


@pytest.mark.parametrize("column", ["true_lat", "error_m", "Distance", "expected_city"])
def test_columns_derived_from_the_truth_are_refused(column):
    with pytest.raises(geoconf.GeoconfError, match="derived from the true point"):
        geoconf.audit(
            sample().assign(Distance=1, expected_city="x"), adaptive=["population", column]
        )


def is_held_by_the_others(row, placed):
    is_other = (placed.group_name == row.group_name) & (placed.id != row.id)
    scores = [*sorted(placed.error_m[is_other & (placed.split == "calibration")]), np.inf]
    return row.error_m <= scores[-(-9 * len(scores) // 10) - 1]


@pytest.mark.parametrize("kind", ["", ":quantile"])
def test_a_sweep_agrees_with_the_audit_at_each_number_of_bins(kind):
    rows = sample(900, locales=["FR"], growth=0.5).assign(
        size=np.random.default_rng(0).lognormal(0, 0.6, 900)
    )
    swept = geoconf.sweep(rows, "size" + kind, max_bins=50)
    table = swept.table.set_index("bins")
    test_ids = geoconf.audit(rows).placed.query("split == 'test'").id
    for bins in (1, 3, 11, 50):
        placed = geoconf.audit(rows, bin=f"size:{bins}{kind}").placed
        tested = placed[placed.id.isin(test_ids)].sort_values("size")
        held = np.array([is_held_by_the_others(row, placed) for row in tested.itertuples()])
        worst = min(part.mean() for part in np.split(held, np.arange(1, 10) * len(held) // 10))
        expected = [worst, placed.radius_m.isna().mean(), placed.radius_m.mean()]
        assert table.loc[bins].tolist()[1:] == pytest.approx(expected)


def test_the_sweep_command(cli, rows_csv):
    run = cli("sweep", rows_csv, "--over", "population", "--json", "--out", "out")
    assert set(json.loads(run.out)["safe_bins"]) == {"FR", "NA", "US"}
    lines = Path("out/sweep.csv").read_text().splitlines()
    assert lines[0] == "locale,bins,worst_coverage,unbounded_share,mean_finite_radius_m"
    assert len(lines) == 181


def test_radii_do_not_depend_on_row_order_with_any_method():
    rows = tiered(1500)
    for method in ({"by": "tier", "bin": "population:2"}, {"adaptive": "tier,population"}):
        one, other = (radii_of(geoconf.audit(each, **method)) for each in (rows, rows[::-1]))
        assert one == pytest.approx(other, nan_ok=True)
