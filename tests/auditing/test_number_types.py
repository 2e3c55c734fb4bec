"""Input columns are numbers wherever nothing is lost by it."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from samples import sample

import geoconf
from geoconf.reading.containers.csv import blocks


def carried(cells, name="extra"):
    rows = sample(60, abstain=0).assign(**{name: np.resize(cells, 60)})
    rows.to_csv("rows.csv", index=False)
    return geoconf.audit("rows.csv").placed[name][: len(cells)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12", "-3", "0"], [12, -3, 0]),
        (["1.5", "2", ""], [1.5, 2, np.nan]),
        (["7", "NA"], [7, np.nan]),
        (["0.90", "0.75"], [0.9, 0.75]),
    ],
)
def test_numbers_are_numbers(cells, numbers):
    assert carried(cells).tolist() == pytest.approx(numbers, nan_ok=True)


@pytest.mark.parametrize(
    "cells",
    [["007", "12"], ["+33", "1"], ["1e5", "2"], ["1.10", "1.9"], ["9007199254740993"], ["1", "x"]],
)
def test_what_a_number_would_change_stays_text(cells):
    assert carried(cells).tolist() == cells


def test_a_postcode_stays_text():
    assert carried(["75001", "13002"], "postcode").tolist() == ["75001", "13002"]


def test_every_format_holds_numbers_and_ids_that_javascript_keeps(rows_csv):
    geoconf.audit(rows_csv).export("out", formats="gpkg,geojson,parquet")
    assert gpd.read_file("out/geoconf.gpkg", layer="placed").population.dtype == np.int64
    assert gpd.read_parquet("out/placed.parquet").population.dtype == np.int64
    features = json.loads(Path("out/placed.geojson").read_bytes())["features"]
    assert {type(feature["properties"]["population"]) for feature in features} == {int}
    ids = [feature["properties"]["center_id"] for feature in features]
    assert [int(float(f"{each:.15g}")) for each in ids] == ids


def test_the_last_batch_has_a_say():
    rows = sample(100, abstain=0).assign(floor="3")
    streamed = pd.concat([rows] * 1500, ignore_index=True).drop(columns=["true_lat", "true_lon"])
    streamed.loc[len(streamed) - 1, "floor"] = "03"
    streamed.to_csv("rows.csv", index=False)
    placed = geoconf.audit(rows).calibration.apply("rows.csv").placed
    assert placed.floor.iloc[[0, -1]].tolist() == ["3", "03"]
    assert placed.population.dtype == np.int64


@pytest.mark.parametrize("last", ["12", "007", "-0", "x", "3000000000", " 5"])
def test_one_late_cell_decides_for_an_audit_as_it_does_for_a_stream(monkeypatch, last):
    """An audit holds each block's whole numbers compactly, and `apply` does not."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3000)
    rows = sample(200, abstain=0).assign(extra=[*map(str, range(-9, 190)), last], blank="")
    rows.loc[5, "true_lat"] = 123
    rows.to_csv("rows.csv", index=False)
    audited = geoconf.audit("rows.csv")
    applied = audited.calibration.apply("rows.csv")
    assert audited.invalid["extra"].tolist() == ["-4"]
    assert audited.placed[["extra", "blank"]].equals(applied.placed[["extra", "blank"]])
    assert str(audited.placed["extra"].iloc[-1]) == last
