"""`self-test` passes, and fails when the statistics are broken."""

import pytest

import geoconf
from geoconf.calibration import splitting
from geoconf.stats import ranks


@pytest.mark.parametrize("command", [["self-test"], ["--self-test", "--seed", "-5"]])
def test_the_self_test_passes(cli, command):
    run = cli(*command)
    assert run.code == 0
    assert run.out.count("realized") == 3


def test_a_wrong_quantile_fails_the_self_test(cli, monkeypatch):
    monkeypatch.setattr(ranks, "WEIGHT_TOLERANCE", 1)
    assert len(geoconf.self_test().failures) == 2
    thresholds = ranks.thresholds
    monkeypatch.setattr(ranks, "thresholds", lambda *given: 0.9 * thresholds(*given))
    assert len(geoconf.self_test().failures) == 5
    assert cli("self-test").code == 1


def test_a_split_by_latitude_fails_the_self_test(monkeypatch):
    monkeypatch.setattr(splitting, "_names", lambda rows: rows["point"].to_numpy())
    monkeypatch.setattr(splitting, "random_order", lambda names, seed: names)
    assert (
        sum("depends on where a row lies" in failure for failure in geoconf.self_test().failures)
        == 2
    )
