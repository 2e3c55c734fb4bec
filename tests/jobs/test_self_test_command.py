"""`self-test` passes, and fails when the statistics are broken."""

import numpy as np
import pytest

import geoconf
from geoconf.conformal import ranks, split


@pytest.mark.parametrize("command", [["self-test"], ["--self-test"], ["self-test", "--seed", "-5"]])
def test_the_self_test_passes(cli, command):
    run = cli(*command)
    assert run.code == 0
    assert run.out.count("realized") == 3


def test_a_wrong_quantile_fails_the_self_test(cli, monkeypatch):
    monkeypatch.setattr(ranks, "rank", lambda n, level, confidence: int(n * (level - 0.005)))
    assert len(geoconf.self_test().failures) == 5
    assert cli("self-test").code == 1


def test_a_split_that_ignores_the_coordinates_fails_the_self_test(monkeypatch):
    draws = split.draws
    monkeypatch.setattr(
        split, "draws", lambda words, sizes, seed: draws(np.zeros_like(words), sizes, seed)
    )
    assert (
        sum("depends on where a row lies" in failure for failure in geoconf.self_test().failures)
        == 2
    )
