"""The union of circles round a row's first candidates."""

import numpy as np
import pandas as pd
import pytest
import shapely
from samples import errors_of, sample

import geoconf


def ranked(n=200, seed=0):
    """A third of the rows have the right town second, and a namesake first."""
    right = sample(n, seed, locales=["FR"], abstain=0)
    namesake = right.assign(resolved_lat=right.resolved_lat + 3, place="Namesake")
    misled = np.random.default_rng(seed).random(n) < 1 / 3
    return pd.concat([right.assign(rank=1 + misled), namesake.assign(rank=2 - misled)]).sample(
        frac=1, random_state=1
    )


def audit_of_ranked(rows, **method):
    return geoconf.audit(geoconf.read(rows, columns={"rank": "rank"}), **method)


def test_candidates_are_one_answer():
    lines = ranked()
    first, both = audit_of_ranked(lines), audit_of_ranked(lines, candidates=2)
    assert first.radii.radius_m[0] > 300_000 > 5000 > both.radii.radius_m[0]
    assert both.summary["counts"]["rows"] == 200
    assert len(both.layer("candidates")) == 200
    nearest = lines.assign(error=errors_of(lines)).groupby("id").error.min()
    assert both.placed.error_m.to_numpy() == pytest.approx(nearest[both.placed.id].to_numpy())
    assert set(shapely.get_num_geometries(both.circles.geometry)) == {2}
    assert both.misses.to_crs(2154).length.max() < 20_000
    assert not geoconf.verify(both.export("out", formats="gpkg")).failures


def test_candidates_keep_their_coverage():
    lines = ranked(12_000).assign(locale=lambda rows: rows.id.str[-2:])
    realized = audit_of_ranked(lines, candidates=2, coverage=0.9).radii.realized
    assert 0.9 - 0.015 <= realized.mean() <= 0.9 + 1 / 61 + 0.015


def test_doubtful_ranks_are_refused():
    with pytest.raises(geoconf.GeoconfError, match="same rank twice"):
        audit_of_ranked(ranked().assign(rank=1))


def test_rows_with_one_pin_and_other_candidates_get_their_own_shapes():
    first = sample(60, locales=["FR"], abstain=0, towns=1).assign(rank=1)
    second = first.assign(rank=2, resolved_lat=first.resolved_lat + np.resize([1, 2], 60))
    result = audit_of_ranked(pd.concat([first, second[:40]]), candidates=2, coverage=0.9)
    assert result.circles.n_rows.tolist() == [20, 20, 20]
    assert sorted(result.circles.n_candidates) == [1, 2, 2]
    assert "union of up to 2" in result.circles.guarantee[0]
