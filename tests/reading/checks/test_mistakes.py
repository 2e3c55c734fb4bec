"""The mistakes that must stop a run, or be remarked on."""

import pandas as pd
import pytest
from samples import sample

import geoconf


def swapped(rows, side, where=slice(None)):
    rows.loc[where, [f"{side}_lat", f"{side}_lon"]] = rows.loc[
        where, [f"{side}_lon", f"{side}_lat"]
    ].to_numpy(copy=True)
    return rows


MISTAKES = {
    "swapped in France": (lambda: swapped(sample(locales=["FR"]), "true"), "swapped"),
    "swapped in the US": (lambda: swapped(sample(locales=["US"]), "resolved"), "swapped"),
    "swapped in one locale": (
        lambda: swapped(rows := sample(), "true", rows.locale == "NA"),
        "points for NA",
    ),
    "metres": (lambda: sample().assign(true_lat=5e6, true_lon=4e5), "metres"),
    "a copy": (
        lambda: sample().assign(
            resolved_lat=lambda r: r.true_lat, resolved_lon=lambda r: r.true_lon
        ),
        "copy",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_that_would_give_a_wrong_radius_stops_the_run(cli, mistake):
    make, cause = MISTAKES[mistake]
    make().to_csv("rows.csv", index=False)
    run = cli("audit", "rows.csv")
    assert run.code == 2
    assert cause in run.err


def test_repeats_are_reported():
    rows = sample(abstain=0)
    assert not geoconf.audit(rows).notices
    repeated = geoconf.audit(pd.concat([rows, *[rows[:1]] * 30]))
    assert "330 labelled rows have 300 distinct true points" in repeated.notices[0]
