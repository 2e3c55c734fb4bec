"""Columns that are the error under another name are refused by their values, and honest ones are not."""

import numpy as np
import pandas as pd
import pytest
from samples import errors_of, sample, with_errors

import geoconf

REFUSAL = "give away each row's error"
DISGUISES = {
    "miles": lambda error, rng: error / 1609.344,
    "whole kilometres": lambda error, rng: (error / 1000).round(),
    "logarithm": lambda error, rng: np.log(error),
    "score": lambda error, rng: (100 / (1 + error / 500)).round(),
    "rank": lambda error, rng: error.argsort().argsort(),
    "noisy": lambda error, rng: error * rng.lognormal(0, 0.15, len(error)),
    "bands": lambda error, rng: pd.cut(
        error, [0, 300, 1000, 3000, np.inf], labels=list("dacb")
    ).astype(str),
    "flag": lambda error, rng: error < 1000,
    "mark": lambda error, rng: np.where(error > 1000, "check", None),
}


def labelled(n=600, seed=0):
    return sample(n, seed, abstain=0, growth=0.5)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_error_is_refused(disguise):
    rows = labelled()
    rows["quality"] = DISGUISES[disguise](errors_of(rows), np.random.default_rng(0))
    with pytest.raises(geoconf.GeoconfError, match=f"--adaptive quality: .*{REFUSAL}"):
        geoconf.audit(rows, adaptive="population,quality")


@pytest.mark.parametrize("method", [{"by": "quality"}, {"bin": "quality:2"}])
def test_groups_refuse_it_too_on_a_small_sample(method):
    rows = labelled(20)
    with pytest.raises(geoconf.GeoconfError, match=REFUSAL):
        geoconf.audit(rows.assign(quality=errors_of(rows)), **method)


def test_two_offsets_that_make_up_the_error_are_refused():
    rows = labelled()
    rows = rows.assign(a=rows.true_lat - rows.resolved_lat, b=rows.true_lon - rows.resolved_lon)
    with pytest.raises(geoconf.GeoconfError, match=REFUSAL):
        geoconf.audit(rows, adaptive="a,b")


@pytest.mark.parametrize("n", [20, 60, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_honest_strong_predictors_pass(n, seed):
    rng = np.random.default_rng(seed)
    tier = rng.integers(0, 3, n)
    accuracy = 10 * 30.0**tier * rng.uniform(1, 2, n)
    rows = labelled(n, seed).assign(kind=np.array(["roof", "street", "town"])[tier], reach=accuracy)
    rows = with_errors(rows, accuracy * np.sqrt(rng.random(n)), seed)
    result = geoconf.audit(rows, by="kind", bin=["reach:1", "population:1"])
    assert result.radii.group_name.nunique() == 3
