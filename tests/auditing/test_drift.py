"""New rows with a true point test the calibration."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import errors_of, sample, with_errors

import geoconf

INSIDE_M, OUTSIDE_M = 1, 90_000


def rows_of(locale, metres):
    rows = sample(len(metres), locales=["FR"], abstain=0)
    return with_errors(rows.assign(locale=locale, id=locale + rows.id), metres)


def missing(locale, n_missed, n_rows):
    is_missed = np.arange(n_rows) < n_missed
    return rows_of(locale, np.where(is_missed, OUTSIDE_M, INSIDE_M))


def calibrated(locales, n_rows, **method):
    rows = pd.concat(rows_of(locale, np.linspace(100, 2000, n_rows)) for locale in locales)
    return geoconf.audit(rows, calibration_fraction="100%", **method).calibration


def test_drift_fails_the_run_and_still_writes(cli):
    geoconf.audit(sample(900)).calibration.save("saved.json")
    rows = sample(900, seed=5, abstain=0)
    growth = np.where(rows.locale == "NA", 2, 1)
    with_errors(rows, errors_of(rows) * growth).to_csv("new.csv", index=False)
    run = cli("apply", "saved.json", "new.csv", "--json", "--out", "out")
    (failure,) = json.loads(run.out)["failures"]
    assert run.code == 1
    assert "dropped in NA" in failure
    assert "FR" not in failure
    assert Path("out/map.html").exists()


def test_a_withdrawal_stands_where_every_new_row_of_the_locale_abstains():
    rows = missing("A", 300, 600).assign(split=np.repeat(["test", "calibration"], 300))
    calibration = geoconf.audit(geoconf.read(rows, columns={"split": "split"})).calibration
    assert "withdrawn" in repr(calibration)
    result = calibration.apply(rows[:3].assign(resolved_lat=None, resolved_lon=None))
    assert result.radii.guarantee.str.startswith("withdrawn").all()
    assert "At least" not in result.details()
    assert result.failures == [], "no row was given that radius"


@pytest.mark.long
def test_undrifted_rows_rarely_raise_the_alarm():
    # Small calibrations and large checks: the case in which ignoring the calibration's own error fails most runs.
    population = sample(30_000, abstain=0)
    alarms = 0
    for seed in range(100):
        calibration = geoconf.audit(population.sample(150, random_state=seed)).calibration
        result = calibration.apply(population.sample(3000, random_state=999 + seed))
        alarms += bool(result.failures)
    assert alarms <= 3


def test_small_drops_everywhere_raise_the_alarm_together():
    locales = list("ABCDEFGH")
    calibration = calibrated(locales, 300, coverage=0.9)
    slightly_worse = [missing(locale, 16, 100) for locale in locales]
    assert calibration.apply(slightly_worse[0]).failures == []
    result = calibration.apply(pd.concat(slightly_worse))
    (failure,) = result.failures
    assert "across the locales and groups together, to 84.0%" in failure
    assert result.summary["withdrawn"] == locales


def test_a_pooled_locale_is_not_judged_alone():
    locales = list("ABCDEFGHIJ")
    calibration = calibrated(locales, 8, coverage=0.9, pool_small=True)
    easy = [missing(locale, 0, 30) for locale in locales[1:]]
    result = calibration.apply(pd.concat([missing("A", 30, 30), *easy]))
    assert result.radii.realized[0] == 0
    assert result.failures == []


def test_a_drop_in_the_pool_withdraws_all_its_locales_and_no_other():
    pooled = [rows_of(locale, np.linspace(100, 2000, 8)) for locale in "ABCDE"]
    alone = rows_of("Z", np.linspace(100, 2000, 100))
    calibration = geoconf.audit(
        pd.concat([*pooled, alone]), coverage=0.9, pool_small=True
    ).calibration
    hard = [missing(locale, 20, 30) for locale in "ABCD"]
    result = calibration.apply(pd.concat([*hard, missing("E", 0, 30), missing("Z", 0, 30)]))
    (failure,) = result.failures
    assert "dropped in the pooled locales (46.7% of 150 at 90%)" in failure
    assert result.summary["withdrawn"] == list("ABCDE")
