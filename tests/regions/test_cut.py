"""Regions cut to boundaries, on synthetic towns."""

import json
import weakref
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyproj
import pytest
import shapely
from samples import GLOBE, errors_of

import geoconf
from geoconf.auditing.layers import shape_cache, spool
from geoconf.geodesy.shapes import Shapes

SIDE = 0.04
GRID = 12


def squares(west=30.0, south=10.0):
    """The south-western corners of a grid of towns."""
    column, row = np.divmod(np.arange(GRID**2), GRID)
    return west + column * SIDE, south + row * SIDE


def turned(lon):
    return (lon + 180) % 360 - 180


def towns(west=30.0, south=10.0, shift=0.0, awkward=False):
    x, y = squares(west + shift, south + shift)
    shapes = shapely.box(x, y, x + SIDE, y + SIDE)
    if awkward:
        holes = shapely.box(x + 0.018, y + 0.018, x + 0.022, y + 0.022)
        shapes[::3] = shapely.difference(shapes, holes)[::3]
        shapes[1::7] = shapely.buffer(shapes[1::7], 0.005)
        shapes = np.delete(shapes, [5, 50, 100])
    return geopandas.GeoDataFrame(geometry=shapes, crs=4326)


def doorsteps(n=1200, seed=0, west=30.0, south=10.0):
    """Each town's pin is near one of its corners. One true point in 25 strays anywhere nearby."""
    rng = np.random.default_rng(seed)
    x, y = squares(west, south)
    offsets = np.random.default_rng(9).choice([0.1, 0.2, 0.8, 0.9], (2, len(x))) * SIDE
    town = rng.integers(len(x), size=n)
    east, north = rng.uniform(0, SIDE, (2, n)) + rng.normal(0, 0.04, (2, n)) * (
        rng.random(n) < 0.04
    )
    return pd.DataFrame({
        "id": np.arange(n), "locale": "KE", "kind": np.where(town % 2, "odd", "even"),
        "resolved_lat": (y + offsets[0])[town], "resolved_lon": turned((x + offsets[1])[town]),
        "true_lat": y[town] + north, "true_lon": turned(x[town] + east),
    })  # fmt: skip


def primary_shapes(result, placed):
    circles = result.circles.query("level_no == 1").set_index("center_id")
    return circles.geometry[placed.center_id].to_numpy()


def assert_covered_just_when_inside(result):
    placed = result.placed
    is_inside = shapely.intersects_xy(
        primary_shapes(result, placed), placed.true_lon, placed.true_lat
    )
    is_covered = (placed.status == "covered").to_numpy()
    assert is_inside[is_covered].all()
    assert 0 < is_covered.sum() < len(placed)
    wrongly = placed[is_inside & ~is_covered]
    rims = wrongly[["inner_radius_m", "radius_m"]].to_numpy()
    excess = errors_of(wrongly)[:, None] / rims - 1
    assert ((excess > 0) & (excess < 0.0026)).any(axis=1).all()


@pytest.mark.parametrize(("west", "south"), [(30.0, 10.0), (179.78, -17.0), (10.0, 69.0)])
def test_a_point_is_covered_just_when_it_lies_in_the_shape(west, south):
    layer = towns(west, south, awkward=True)
    audit = geoconf.audit(doorsteps(1600, 0, west, south), boundaries=layer, coverage=0.8)
    assert audit.radii.outside_weight[0] > 1
    probes = doorsteps(4000, 1, west, south)
    noise = np.random.default_rng(2).normal(0, 0.012, (2, len(probes)))
    probes["true_lat"] += noise[0]
    probes["true_lon"] = turned(probes.true_lon + noise[1])
    audit.calibration.save("saved.json")
    result = geoconf.Calibration.load("saved.json").apply(probes, boundaries=layer)
    assert_covered_just_when_inside(result)
    assert result.circles.is_valid.all()
    assert geoconf.verify(result.export("out", formats=["gpkg", "geojson"])).failures == []


@pytest.mark.parametrize("west", [30.0, 179.78])
def test_the_radius_is_a_tight_outer_bound(west):
    circles = geoconf.audit(
        doorsteps(west=west), boundaries=towns(west), coverage=[0.9, 0.975]
    ).circles
    corners, owner = shapely.get_coordinates(circles.geometry, return_index=True)
    pins = circles.iloc[owner]
    distances = GLOBE.inv(pins.resolved_lon.to_numpy(), pins.resolved_lat.to_numpy(), *corners.T)[2]
    farthest = pd.Series(distances).groupby(owner).max() / circles.radius_m
    assert farthest.between(0.99, 1.0026).all()
    assert circles.query("level_no == 2").radius_m.nunique() > 1


@pytest.mark.parametrize("earth", ["sphere", "wgs84"])
def test_areas_are_geodesic_and_the_saving_is_against_plain_circles(earth):
    rows = doorsteps(900)
    result = geoconf.audit(rows, boundaries=towns(), earth=earth, coverage=0.9)
    geod = GLOBE if earth == "sphere" else pyproj.Geod(ellps="WGS84")
    circles = result.circles
    expected = [geod.geometry_area_perimeter(shape)[0] / 1e6 for shape in circles.geometry]
    assert circles.area_km2.tolist() == pytest.approx(expected, rel=1e-4)
    plain_km = geoconf.audit(rows, earth=earth, coverage=0.9).radii.radius_m[0] / 1000
    mean_area = np.average(expected, weights=circles.n_rows)
    assert result.radii.mean_area_km2[0] == pytest.approx(mean_area, rel=1e-3)
    assert result.radii.area_saved[0] == pytest.approx(
        1 - mean_area / (np.pi * plain_km**2), abs=0.003
    )
    assert result.radii.area_saved[0] > 0.5
    assert "cut to the boundaries" in result.radii.guarantee[0]


def test_the_rows_that_choose_come_from_the_test_half():
    rows = doorsteps(800)
    split = geoconf.audit(rows, boundaries=towns()).placed.split
    plain_split = geoconf.audit(rows).placed.split
    assert split.value_counts().to_dict() == {"calibration": 400, "test": 200, "training": 200}
    assert (split == "calibration").equals(plain_split == "calibration")


def test_without_test_rows_some_calibration_rows_choose():
    result = geoconf.audit(doorsteps(800), boundaries=towns(), calibration_fraction="100%")
    assert result.placed.split.value_counts().to_dict() == {"calibration": 600, "training": 200}


def test_coverage_holds_on_small_samples():
    layer, fresh = towns(awkward=True), doorsteps(1500, 99)
    shares = []
    for seed in range(15):
        audit = geoconf.audit(doorsteps(240, seed), boundaries=layer, coverage=0.9)
        shares.append(audit.calibration.apply(fresh, boundaries=layer).radii.realized[0])
    assert 0.88 < np.mean(shares) < 0.925


@pytest.mark.parametrize("shift", [SIDE / 2, 0.8])
def test_useless_boundaries_leave_the_plain_circles(shift):
    rows = doorsteps()
    result = geoconf.audit(rows, boundaries=towns(shift=shift))
    assert result.radii.radius_m.tolist() == geoconf.audit(rows).radii.radius_m.tolist()
    assert result.radii.area_saved.tolist() == [0, 0]
    assert "cut" not in result.radii.guarantee[0]
    assert any("did not help in KE" in notice for notice in result.notices)


def test_a_level_near_the_share_of_gross_errors_is_cut_too():
    rows = doorsteps(2000)
    rows.loc[::25, "true_lat"] += 2
    for seed in range(4):
        radii = geoconf.audit(rows, coverage=0.95, seed=seed, boundaries=towns()).radii
        assert radii.outside_weight.item() > 1


def test_useless_boundaries_leave_the_adaptive_radii():
    rows = doorsteps()
    with_layer = geoconf.audit(rows, boundaries=towns(shift=SIDE / 2), adaptive="resolved_lat")
    without = geoconf.audit(rows, adaptive="resolved_lat")
    assert with_layer.placed.radius_m.equals(without.placed.radius_m)


def test_a_small_locale_keeps_plain_circles_and_its_test_rows():
    rows = pd.concat([doorsteps(800), doorsteps(150, 1).assign(locale="UG")]).drop(columns="id")
    result = geoconf.audit(rows, boundaries=towns(), coverage=0.9)
    assert (result.radii.outside_weight > 1).tolist() == [True, False]
    assert result.radii.n_test.tolist() == [200, 50]
    assert any(
        "Too few labelled rows to try the boundaries in UG" in each for each in result.notices
    )


def test_a_pin_in_no_polygon_gets_about_the_plain_circle():
    rows = doorsteps(2000)
    result = geoconf.audit(rows, boundaries=towns().iloc[4:], coverage=0.9)
    bare = result.circles.query("resolved_lon < 30.04 and resolved_lat < 10.16")
    plain = geoconf.audit(rows, coverage=0.9).radii.radius_m[0]
    assert bare.radius_m.tolist() == pytest.approx([plain] * 4, rel=0.15)
    assert bare.area_km2.to_numpy() == pytest.approx(np.pi * (bare.radius_m / 1000) ** 2, rel=0.005)


def test_it_combines_with_groups_confidence_and_adaptive_radii():
    rows = doorsteps(2400)
    result = geoconf.audit(rows, boundaries=towns(), by="kind", confidence=0.9, adaptive="kind")
    assert (result.radii.outside_weight > 1).all()
    assert_covered_just_when_inside(result)


def test_each_candidate_is_cut_to_its_own_polygon():
    right = doorsteps(1200)
    wrong = right.assign(**doorsteps(1200, 5)[["resolved_lat", "resolved_lon"]])
    right["rank"] = 1 + right.id % 2
    wrong["rank"] = 3 - right["rank"]
    rows = pd.concat([right, wrong]).sort_values(["id", "rank"])
    result = geoconf.audit(rows, boundaries=towns(), candidates=2, coverage=0.9)
    placed = result.placed
    is_inside = shapely.intersects_xy(
        primary_shapes(result, placed), placed.true_lon, placed.true_lat
    )
    assert is_inside[placed.status == "covered"].all()
    assert is_inside[placed.status == "missed"].mean() < 0.05
    assert result.radii.area_saved[0] > 0.5
    assert geoconf.verify(result.export("out", formats="gpkg")).failures == []


def test_verify_finds_shapes_that_were_not_cut():
    result = geoconf.audit(doorsteps(2000), boundaries=towns())
    folder = result.export("out", formats=["geojson", "csv"])
    circles = geopandas.read_file(folder / "circles.geojson")
    assert pd.read_csv(folder / "circles.csv").area_km2.tolist() == pytest.approx(
        circles.area_km2.tolist()
    )
    circles.geometry = circles.envelope
    circles.to_file(folder / "circles.geojson")
    (failure,) = geoconf.verify(folder).failures
    assert "missed, yet their true point lies in their polygon" in failure


def test_the_adaptive_model_learns_nothing_from_rows_in_the_wrong_town():
    rows = doorsteps(2000)
    rng = np.random.default_rng(3)
    rows["kind"] = np.where(rng.random(len(rows)) < 0.1, "ambiguous", "clear")
    is_namesake = (rows.kind == "ambiguous") & (rng.random(len(rows)) < 0.3)
    rows.loc[is_namesake, "true_lat"] += 0.25
    result = geoconf.audit(rows, boundaries=towns(), adaptive="kind", coverage=0.9)
    assert result.radii.max_radius_m[0] < 1.5 * result.radii.radius_m[0]


def test_shapes_that_were_set_aside_come_back_the_same(monkeypatch):
    result = geoconf.audit(doorsteps(), boundaries=towns())
    result.export("memory", formats=["geojson"])
    monkeypatch.setattr(shape_cache, "MOST_VERTICES", 0)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    result.export("disk", formats=["gpkg", "geojson"])
    assert Path("disk/circles.geojson").read_text() == Path("memory/circles.geojson").read_text()
    packaged = geopandas.read_file("disk/geoconf.gpkg", layer="circles")
    assert packaged.geometry.to_wkb().equals(result.circles.geometry.to_wkb())


def test_a_piece_is_drawn_once_and_forgotten_after_its_last_reader():
    drawn = []

    def draw(circles):
        shapes = Shapes.of_polygons(np.array([shapely.MultiPolygon([shapely.box(0, 0, 1, 1)])]))
        drawn.append(weakref.ref(shapes))
        return shapes

    cache = shape_cache.ShapeCache(draw, n_readers=3)
    piece = pl.DataFrame({"center_id": [7], "level_no": [1]})
    alive = []
    for _ in range(3):
        cache(piece)
        alive.append([each() is not None for each in drawn])
    assert alive == [[True], [True], [False]]


def test_a_damaged_weight_is_refused():
    geoconf.audit(doorsteps(400), boundaries=towns()).calibration.save("saved.json")
    document = json.loads(Path("saved.json").read_text("utf-8"))
    document["cuts"][0]["outside_weight"] = 0
    Path("saved.json").write_text(json.dumps(document), "utf-8")
    with pytest.raises(geoconf.GeoconfError, match="damaged"):
        geoconf.Calibration.load("saved.json")


def test_compare_says_that_its_radii_are_of_plain_circles():
    rows = doorsteps(400)
    geoconf.audit(rows).export("old", formats="csv")
    geoconf.audit(rows, boundaries=towns()).export("new", formats="csv")
    assert "of plain circles" in " ".join(str(geoconf.compare("old", "new")).split())
