"""Joining a batch that has no ids to its true points, by order."""

import json
from pathlib import Path

import pytest

import geoconf


def audit(ids, lats, **roles):
    results = [[{"position": {"lat": 45.01 + n, "lon": 5.5}}] * 2 for n in range(3)]
    items = [{"response": {"results": each}} for each in results]
    Path("batch.json").write_text(json.dumps({"batchItems": items}))
    lines = [f"{name},{lat},5.5" for name, lat in zip(ids, lats, strict=True)]
    Path("truth.csv").write_text("\n".join(["id,lat,lon", *lines]))
    return geoconf.audit(
        geoconf.read("batch.json", truth="truth.csv", columns={"id": "row_no", **roles})
    )


@pytest.mark.parametrize(
    ("ids", "lats"), [("cab", (45, 46, 47)), ("234", (45, 46, 47)), ("312", (47, 45, 46))]
)
def test_each_query_gets_the_true_point_of_its_row(ids, lats):
    assert audit(ids, lats).placed.error_m.tolist() == pytest.approx([1112] * 3, abs=1)


def test_the_order_can_overrule_ids_that_are_row_numbers():
    placed = audit("312", (45, 46, 47), truth_id="row_no").placed
    assert placed.error_m.tolist() == pytest.approx([1112] * 3, abs=1)


def test_counts_that_differ_are_refused():
    with pytest.raises(geoconf.GeoconfError, match=r"3 queries and .* 2 rows"):
        audit("12", (45, 46))
