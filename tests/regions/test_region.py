"""A new kind of region needs nothing but its own class, even if its score is not the distance."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
import shapely
from samples import ROOT, errors_of, sample

import geoconf
from geoconf.geodesy.multipolygons import multipolygons
from geoconf.geodesy.shapes import Shapes
from geoconf.regions import kinds
from geoconf.regions.circle import Circle


@dataclass(frozen=True)
class Northward(Circle):
    """The half disc north of the pin, and the whole disc of a quarter of the radius."""

    radius_fields = ("inner_radius_m",)

    def scored(self, rows):
        factor = pl.when(pl.col("true_lat") < pl.col("resolved_lat")).then(4).otherwise(1)
        return super().scored(rows).with_columns(score=pl.col("error_m") * factor)

    def shapes(self, circles):
        outer = super().shapes(circles).geometries()
        inner = super().shapes(circles.with_columns(pl.col("radius_m") / 4)).geometries()
        north = shapely.box(-180, circles["resolved_lat"].to_numpy(), 180, 90)
        shapes = multipolygons(shapely.union(shapely.intersection(outer, north), inner))
        return Shapes.of_polygons(shapes)

    def radii(self, full):
        return {"radius_m": full, "inner_radius_m": full / 4}

    @property
    def guarantee_clause(self):
        return "mostly to the north"


@pytest.fixture
def northward(monkeypatch):
    monkeypatch.setattr(kinds, "KINDS", (Northward,))


def scores_of(placed):
    return errors_of(placed) * np.where(placed.true_lat < placed.resolved_lat, 4, 1)


def french(n, seed=0):
    return sample(n, seed, locales=["FR"], abstain=0)


def test_the_radius_and_the_coverage_go_by_the_score(northward):
    result = geoconf.audit(french(400), coverage=0.9)
    placed = result.placed
    scores = scores_of(placed)
    radius = np.sort(scores[placed.split == "calibration"])[math.ceil(0.9 * 201) - 1]
    (line,) = result.radii.itertuples()
    assert line.radius_m == pytest.approx(radius)
    assert line.realized == np.mean(scores[placed.split == "test"] <= radius)
    assert line.guarantee.endswith("mostly to the north")


def test_errors_stay_distances(northward):
    result = geoconf.audit(french(400))
    errors = errors_of(result.placed)
    assert result.placed.error_m.to_numpy() == pytest.approx(errors)
    assert result.radii.median_m[0] == pytest.approx(np.median(errors))


def test_new_rows_are_covered_just_when_they_lie_in_their_shape(northward):
    geoconf.audit(french(400), coverage=0.9).calibration.save("saved.json")
    result = geoconf.Calibration.load("saved.json").apply(french(400, seed=1))
    placed = result.placed
    shapes = result.circles.set_index("center_id").geometry[placed.center_id].to_numpy()
    is_inside = shapely.intersects_xy(shapes, placed.true_lon, placed.true_lat)
    assert (placed.status == "covered").tolist() == is_inside.tolist()
    assert (result.misses.error_m < result.radii.radius_m[0]).any()
    assert geoconf.verify(result.export("out", formats="gpkg")).failures == []


def test_the_adaptive_model_learns_the_score(northward):
    rows = french(3000)
    rows["side"] = np.where(rows.true_lat < rows.resolved_lat, "south", "north")
    radius = geoconf.audit(rows, adaptive="side").placed.groupby("side").radius_m.median()
    assert 3 < radius["south"] / radius["north"] < 5


def test_no_other_room_knows_how_a_union_is_made():
    package = ROOT / "geoconf"
    knowing = set()
    for path in package.rglob("*.py"):
        if re.search(r"OTHER_LATS|other_lats|\.candidates *[<>=!]", path.read_text("utf-8")):
            knowing.add(path.relative_to(package).parts[0])
    assert knowing == {"regions", "reading", "model", "options.py"}
