"""Gates and notes count every row, and the table says what labels leave uncertain."""

import numpy as np
import pandas as pd
from samples import ANSWER, errors_of, sample, with_errors

import geoconf


def with_unreadable(rows, which):
    rows = rows.astype({"resolved_lat": object})
    rows.loc[which, "resolved_lat"] = "quota exceeded"
    return rows


def test_invalid_rows_count_against_the_abstention_gate_and_the_resolved_share():
    rows = sample(200, locales=["FR"], abstain=0)
    result = geoconf.audit(with_unreadable(rows, rows.index < 50), max_abstention="20%")
    assert result.failures == ["Abstention is over 20% in FR (25.0%, counting 50 invalid rows)."]
    assert "75.0%" in result.details()
    assert (
        geoconf.audit(with_unreadable(rows, rows.index < 50), max_abstention="25%").failures == []
    )


def test_a_locale_of_invalid_rows_fails_both_gates():
    rows = sample(300, abstain=0)
    result = geoconf.audit(
        with_unreadable(rows, rows.locale == "US"), max_abstention="50%", max_radius="99km"
    )
    assert result.failures == [
        "The 90% radius is over 99 km in US (∞).",
        "Abstention is over 50% in US (100%, counting 100 invalid rows).",
    ]


def test_invalid_rows_of_no_locale_count_for_the_whole_run():
    rows = sample(100, locales=["FR"], abstain=0)
    rows.loc[:19, "locale"] = [f"shifted {at}" for at in range(20)]
    (failure,) = geoconf.audit(with_unreadable(rows, rows.index < 20), max_abstention="5%").failures
    assert "all rows together (20.0%" in failure


def test_apply_notes_a_rise_in_abstention():
    calibration = geoconf.audit(sample(600, abstain=0)).calibration
    rows = sample(600, seed=1, abstain=0)
    assert calibration.apply(rows).notices == []
    rows.loc[(rows.locale == "US") & (rows.index % 10 > 0), ANSWER] = None
    (notice,) = calibration.apply(rows).notices
    assert "risen since the audit in US (from 0% to" in notice


def test_a_radius_that_gross_errors_set_is_marked_and_explained():
    rows = sample(900, abstain=0)
    namesake = (rows.locale == "US") & (rows.index % 5 == 0)
    result = geoconf.audit(with_errors(rows, np.where(namesake, 400_000, errors_of(rows))))
    (notice,) = (notice for notice in result.notices if "Gross errors" in notice)
    assert "in US (at 90%" in notice
    assert "--candidates" in notice
    assert [line[:2] for line in result.details().splitlines() if "km!" in line] == ["US"]


def test_the_table_fits_100_columns():
    rows = sample(3000).assign(
        tier=pd.Series(np.resize(["interpolated on the street", "roof"], 3000))
    )
    for method in ({"flat": True}, {}, {"coverage": [0.8, 0.9, 0.95], "flat": True}):
        result = geoconf.audit(rows, **method)
        assert max(map(len, f"{result}\n{result.details()}".splitlines())) <= 100


def test_the_radius_gate_names_the_tier_that_fails_it():
    rows = sample(400, locales=["FR"], abstain=0)
    is_town = rows.index % 4 == 0
    rows = with_errors(rows, np.where(is_town, 5000, 20))
    rows["tier"] = np.where(is_town, "town", "rooftop")
    (failure,) = geoconf.audit(rows, max_radius="1km").failures
    assert "over 1 km in FR / town (5" in failure
