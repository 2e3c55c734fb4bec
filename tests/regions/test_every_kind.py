"""What every kind of region must do. A kind is tested here as soon as it is in `KINDS`."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from region_samples import audit_with, inputs_of, ranked_doorsteps
from samples import GLOBE, ROOT

import geoconf
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.regions.kinds import KINDS


@pytest.fixture(params=KINDS, ids=lambda kind: kind.kind)
def kind(request):
    return request.param


@pytest.fixture
def audit(kind, monkeypatch):
    return audit_with(kind, monkeypatch)


def shapes_of(result):
    return result.circles.set_index("center_id").geometry[result.placed.center_id].to_numpy()


def test_saved_radii_cover_new_rows_just_when_they_lie_in_their_shape(audit, kind):
    inputs = inputs_of(kind, seed=1)
    rows = ranked_doorsteps(seed=1)
    audit.calibration.save("saved.json")
    result = geoconf.Calibration.load("saved.json").apply(rows, **inputs)
    placed = result.placed
    unsaved = audit.calibration.apply(rows, **inputs).placed
    pd.testing.assert_frame_equal(placed, unsaved)

    is_covered = (placed.status == "covered").to_numpy()
    assert is_covered.mean() == pytest.approx(0.9, abs=0.05)
    shapes = shapes_of(result)
    true_points = shapely.points(placed.true_lon, placed.true_lat)
    assert shapely.intersects(shapes, true_points)[is_covered].all()
    # Polygons are drawn a little too wide: 0.25% of the radius is less than this many degrees.
    margins = placed.radius_m.to_numpy() * 0.003 / 111_000
    assert not shapely.intersects(shapely.buffer(shapes, -margins), true_points)[~is_covered].any()


def test_a_shape_lies_between_its_inner_radius_and_its_radius(audit):
    circles = audit.circles
    inner = circles.get("inner_radius_m", circles.radius_m)
    for bearing in range(0, 360, 30):
        start = circles.resolved_lon, circles.resolved_lat, np.full(len(circles), bearing)
        lon, lat, _ = GLOBE.fwd(*start, inner)
        assert shapely.intersects_xy(circles.geometry, lon, lat).all()
        lon, lat, _ = GLOBE.fwd(*start, circles.radius_m * 1.003)
        assert not shapely.intersects_xy(circles.geometry, lon, lat).any()


def test_verify_passes_the_export_and_finds_shapes_that_are_too_large(audit):
    folder = audit.export("out", formats="parquet")
    assert geoconf.verify(folder).failures == []
    (path,) = folder.rglob("circles.parquet")
    circles = geopandas.read_parquet(path)
    wider = multipolygons(shapely.buffer(circles.geometry.to_numpy(), 0.02))
    circles.set_geometry(wider, crs=circles.crs).to_parquet(path)
    assert "missed, yet their true point lies in" in str(geoconf.verify(folder).failures)


def test_no_other_package_imports_a_kind_of_region():
    # The plain circle is the default of pages that have no calibration.
    modules = {kind.__module__ for kind in KINDS if kind.kind != "circle"}
    knowing = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "geoconf").rglob("*.py")
        if path.parent.name != "regions"
        and any(name in path.read_text("utf-8") for name in modules)
    }
    assert not knowing
