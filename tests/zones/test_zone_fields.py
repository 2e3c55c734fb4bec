"""A row's zone, its distance from an edge, and the zones that its region touches."""

import numpy as np
import pandas as pd
import pytest
import shapely
from zoned import DEGREE_M, grid, layer_of, rows_at, scattered, unlabelled

import geoconf
from geoconf.zones.possible_zones import OUTSIDE, TOO_MANY, UNBOUNDED, names_in


def blobs():
    """Zones with overlaps, gaps, a hole, a twin and a T-junction."""
    random = np.random.default_rng(1)
    centers = shapely.points(random.uniform(1, 2, (40, 2)))
    discs = shapely.buffer(centers, random.uniform(0.02, 0.15, 40), quad_segs=3)
    holed = shapely.box(1, 1, 1.5, 1.5) - shapely.box(1.1, 1.1, 1.12, 1.12)
    beside = [shapely.box(1.5, 1, 1.8, 1.2), shapely.box(1.5, 1.2, 1.8, 1.4)]
    return layer_of([*discs, discs[0], holed, *beside])


def with_second_candidates(rows):
    first = rows.assign(id=range(len(rows)), rank=1)
    second = first.assign(rank=2, resolved_lon=first.resolved_lon + 0.3)
    return pd.concat([first, second])


def in_tall_strips(rows):
    """True points that mostly keep to the pin's strip, so that cutting pays."""
    return rows.assign(true_lon=rows.resolved_lon + (rows.true_lon - rows.resolved_lon) / 50)


STRIPS = layer_of([shapely.box(x / 50.3, 0, (x + 1) / 50.3, 3) for x in range(50, 101)])
ROWS = scattered(400, error_m=2000)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {}),
        (ROWS, {"earth": "wgs84"}),
        (with_second_candidates(ROWS), {"candidates": 2}),
        (in_tall_strips(ROWS), {"boundaries": STRIPS}),
    ],
)
def test_possible_zones_are_those_that_the_drawn_region_touches(rows, options):
    zones = blobs()
    result = geoconf.audit(rows, zones=zones, coverage=0.9, **options)
    regions = result.circles.set_index("center_id").geometry
    land = zones.union_all()
    for row in result.placed.itertuples():
        region = regions[row.center_id]
        expected = set(zones.zone[zones.intersects(region)])
        if not land.covers(region):
            expected.add(None)
        assert set(names_in(row.possible_zones)) == expected


def test_edge_distances_match_a_search_of_every_edge():
    zones = blobs()
    placed = geoconf.audit(ROWS, zones=zones).placed
    edges = shapely.union_all(zones.boundary)
    # So near the equator, degrees are as good as square.
    expected = shapely.distance(placed.geometry.values, edges) * DEGREE_M
    assert placed.edge_m.to_numpy() == pytest.approx(expected, rel=0.002, abs=0.1)


def applied(zones, pins, error_m=500):
    within = shapely.get_coordinates(zones.representative_point()[:1])
    rows = pd.concat([scattered(60, error_m=error_m), rows_at(within, within)])
    calibration = geoconf.audit(rows, zones=zones).calibration
    return calibration.apply(unlabelled(rows_at(pins, pins)), zones=zones)


def test_distance_is_over_the_ground_in_the_far_north():
    placed = applied(layer_of([shapely.box(10, 70, 12, 80)]), [[10.5, 79.8]]).placed
    assert placed.edge_m[0] == pytest.approx(0.5 * DEGREE_M * np.cos(np.radians(79.8)), rel=0.001)


def test_the_antimeridian_is_no_edge():
    halves = shapely.MultiPolygon([shapely.box(179, -1, 180, 1), shapely.box(-180, -1, -179, 1)])
    row = applied(layer_of([halves]), [[179.999, 0.1]]).placed.iloc[0]
    assert row.possible_zones == "z0"
    assert row.edge_m == pytest.approx(0.9 * DEGREE_M, rel=0.001)


def test_polygons_of_one_name_are_one_zone():
    zones = layer_of([shapely.box(1, 1, 2, 3), shapely.box(2, 1, 3, 3)], ["AE", "AE"])
    result = applied(zones, [[2.001, 1.5]])
    assert result.placed.possible_zones[0] == "AE"
    assert result.placed.edge_m[0] == pytest.approx(0.5 * DEGREE_M, rel=0.001)
    assert len(result.zones) == 2


def test_a_pin_outside_all_has_no_zone():
    row = applied(grid(), [[0.999, 1.1]]).placed.iloc[0]
    assert pd.isna(row.zone)
    assert row.possible_zones == f"z0;{OUTSIDE}"


@pytest.mark.parametrize("error_m", [9_000, 20_000])
def test_a_list_is_whole_or_absent(error_m):
    zones = grid(40, 0.025)
    result = geoconf.audit(scattered(100, error_m=error_m), zones=zones, coverage=0.9)
    regions = result.circles.set_index("center_id").geometry[result.placed.center_id]
    n_touched = np.array([zones.intersects(region).sum() for region in regions])
    is_unlisted = result.placed.possible_zones == TOO_MANY
    assert is_unlisted.tolist() == (n_touched > 200).tolist()
    assert set(result.zones.n_unlisted) == {is_unlisted.sum()}


def test_a_row_without_a_radius_could_be_anywhere():
    placed = geoconf.audit(scattered(5), zones=grid()).placed
    assert set(placed.possible_zones) == {UNBOUNDED}
    assert set(placed.zone_status) == {"doubtful"}


def test_a_column_named_zone_is_kept():
    rows = scattered(40).assign(Zone="mine")
    assert set(geoconf.audit(rows).placed.Zone) == {"mine"}
    assert set(geoconf.audit(rows, zones=grid()).placed.input_Zone) == {"mine"}


def test_names_stay_text_and_out_of_the_summary(tmp_path):
    names = ['=1+1;"x"', "007", "Smith farm", OUTSIDE]
    zones = grid(2, 0.5).assign(zone=names)
    result = geoconf.audit(scattered(300), zones=zones)
    out = result.export(tmp_path / "out", formats=["gpkg", "geojson", "parquet"])
    assert {name for text in result.placed.possible_zones for name in names_in(text)} > set(names)
    assert "\"'=1+1" in (out / "zones.csv").read_text()
    assert "Smith" not in (out / "summary.md").read_text()
    assert geoconf.verify(out).failures == []


@pytest.mark.parametrize(
    ("file", "old", "new", "fault"),
    [
        ("placed.geojson", '"doubtful"', '"trusted"', "zone_status is not that of their class"),
        ("placed.geojson", '"possible_zones":"z5"', '"possible_zones":"z6"', "leave out"),
        ("zones.csv", "z5,", "z5,1", "counts wrongly: z5"),
        ("calibration.json", '"weight_wrong": 0', '"weight_wrong": -1', "missing or impossible"),
    ],
)
def test_verify_sees_an_edit(tmp_path, file, old, new, fault):
    result = geoconf.audit(scattered(400, error_m=2000), zones=grid())
    out = result.export(tmp_path / "out", formats="geojson")
    (out / file).write_text((out / file).read_text().replace(old, new))
    assert fault in " ".join(geoconf.verify(out).failures)
