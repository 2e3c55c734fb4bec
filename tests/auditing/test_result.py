"""A result never changes, can be pickled, and shows in a notebook."""

import gc
import json
import pickle
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
from samples import sample

import geoconf
from geoconf.auditing.layers import spool


@pytest.mark.parametrize(
    "method", [{}, {"by": "place"}, {"adaptive": "population", "earth": "wgs84"}]
)
def test_a_pickled_result_exports_the_same_files(method):
    result = geoconf.audit(sample(900), **method)
    result.export("first", formats="csv,geojson,html")
    again = pickle.loads(pickle.dumps(result))
    again.export("again", formats="csv,geojson,html")
    assert repr(again) == repr(result)
    for path in Path("first").glob("[!.]*"):
        assert Path("again", path.name).read_bytes() == path.read_bytes(), path.name


def test_a_pickle_outlives_the_rows_that_were_set_aside_on_disk(monkeypatch, tmp_path):
    calibration = geoconf.audit(sample()).calibration
    sample(900, seed=2).to_parquet("parts", partition_cols=["locale"], index=False)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = calibration.apply("parts")
    placed, circles, pickled = result.placed, result.circles, pickle.dumps(result)
    assert list(tmp_path.glob("geoconf-*"))
    del result
    gc.collect()
    assert not list(tmp_path.glob("geoconf-*"))
    again = pickle.loads(pickled)
    assert again.placed.equals(placed)
    assert again.circles.equals(circles)


def test_editing_what_a_result_gives_does_not_change_it():
    result = geoconf.audit(sample(), max_radius=1)
    before = json.dumps(result.summary)
    placed = result.placed
    placed.loc[0, ["radius_m", "geometry"]] = None
    result.failures.clear()
    result.summary["failures"].clear()
    result.summary["counts"]["rows"] = 0
    assert result.placed.radius_m[0] > 0
    assert result.placed.geometry[0] is not None
    assert json.dumps(result.summary) == before
    with pytest.raises(FrozenInstanceError):
        result.radii = None


def test_a_notebook_gets_a_table_in_which_text_stays_text():
    html = geoconf.audit(sample(locales=["FR"]).assign(locale="<img src=x>"))._repr_html_()
    assert "<table" in html
    assert "90% radius" in html
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html


def test_an_unknown_layer_is_refused_with_the_choices():
    with pytest.raises(
        geoconf.GeoconfError, match=r"no layer circle\. Choose from placed, circles"
    ):
        geoconf.audit(sample()).layer("circle")


@pytest.mark.parametrize("formats", ["csv", "html"])
def test_an_unknown_map_column_is_refused_whatever_the_formats(formats):
    with pytest.raises(geoconf.GeoconfError, match="colour"):
        geoconf.audit(sample()).export("out", formats=formats, map_columns="colour")
    assert not Path("out").exists()
