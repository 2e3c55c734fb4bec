"""The sweep's advice holds in the audit that it advises."""

import re
import shlex

import numpy as np
import pytest
from samples import sample, with_errors

import geoconf

ROWS = sample(700, locales=["FR"], towns=60, growth=0.5)


def starves(rows, binning, **method):
    radii = geoconf.audit(rows, bin=binning, **method).radii
    return radii.query("n_rows > n_abstained").radius_m.isna().any()


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"coverage": "0.8,0.97", "seed": 3},
        {"confidence": 0.8},
        {"calibration_fraction": "100%"},
    ],
)
def test_every_count_up_to_the_safe_one_is_safe_at_every_level(method):
    safe = geoconf.sweep(ROWS, "population:quantile", **method).safe_bins["FR"]
    counts = range(max(1, safe - 3), safe + 2)
    *within, beyond = (starves(ROWS, f"population:{bins}:quantile", **method) for bins in counts)
    assert not any(within)
    assert beyond


def test_a_larger_count_that_starves_none_by_luck_is_not_advised():
    # Three bins leave the middle rows alone; two and four join them to others.
    rows = sample(400, locales=["FR"], abstain=0).assign(
        size=np.repeat([0, 5.5, 3.5, 12], [130, 5, 130, 135])
    )
    swept = geoconf.sweep(rows, "size", max_bins=4)
    assert (swept.table.unbounded_share > 0).tolist() == [False, False, True, False]
    assert swept.safe_bins == {"FR": 2}


def test_the_advice_repeats_the_flags(cli):
    ROWS.to_csv("rows.csv", index=False)
    flags = ["--coverage", "80%,90%", "--calibration-fraction", "1/3", "--seed", "7"]
    said = cli("sweep", "rows.csv", "--over", "population:quantile", *flags, "--details").said
    advice = re.search(r"with (--bin .*?)\. A B", said)[1]
    assert shlex.split(advice) == ["--bin", "population:B:quantile", *flags]


def test_it_says_what_limits_each_locale():
    rows = sample(1600, locales=["FR", "NA", "US", "FJ"], towns=200, abstain=0)
    rows.loc[rows.locale == "NA", "population"] = None
    rows.loc[rows.locale == "US", "population"] = 5
    rows.loc[rows.index[rows.locale == "FR"][:3], "population"] = None
    rows = rows.drop(rows.index[rows.locale == "FJ"][10:])
    swept = geoconf.sweep(rows, "population:quantile", max_bins=3)
    limits = {
        "FJ": "too few rows",
        "FR": "--max-bins",
        "NA": "blank column",
        "US": "constant column",
    }
    assert swept.safe_bins == {"FJ": 0, "FR": 3, "NA": 0, "US": 1}
    assert swept.summary["limited_by"] == limits
    assert all(limit in repr(swept) for limit in limits.values())
    assert "In FR, the rows whose value is blank" in swept.summary["notices"][-1].replace('"', "")


def test_finer_bins_even_out_coverage_until_they_starve():
    rows = sample(3000, locales=["FR"], towns=600, growth=0.5)
    table = geoconf.sweep(rows, "population:quantile", max_bins=400).table.set_index("bins")
    assert table.worst_coverage[1] < 0.65
    assert table.worst_coverage[10] > 0.8
    assert table.unbounded_share[10] == 0
    assert table.unbounded_share[400] > 0.5


@pytest.mark.parametrize("method", [{}, {"confidence": 0.8}])
def test_its_radii_are_those_of_the_audit(method):
    swept = geoconf.sweep(ROWS, "population:quantile", max_bins=3, **method)
    placed = geoconf.audit(ROWS, bin="population:3:quantile", **method).placed
    assert swept.table.mean_finite_radius_m[2] == pytest.approx(placed.radius_m.mean())


def test_a_locale_with_no_test_rows_judges_each_row_by_the_others():
    rows = sample(100, locales=["FR"], abstain=0).assign(size=range(100))
    table = geoconf.sweep(with_errors(rows, rows["size"] + 1), "size", max_bins=1).table
    # The ten largest errors are the last slice, and each is over the 90th smallest of the others.
    assert table.worst_coverage.tolist() == [0]
