"""Datum shifts of points, and layers that differ only by rounding."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

import geoconf


def rows_in(crs, lon, lat, error_degrees):
    rng = np.random.default_rng(0)
    lon, lat = rng.normal([lon, lat], 0.1, (300, 2)).T
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    pins = {"resolved_lat": lat + rng.normal(0, error_degrees, 300), "resolved_lon": lon}
    return pd.DataFrame(pins | {"true_lat": y, "true_lon": x})


def test_points_on_a_datum_with_no_known_shift_are_refused():
    rows = rows_in(3828, 121, 24, 1e-4)
    with pytest.raises(geoconf.GeoconfError, match=r"Taiwan Datum 1967.*towgs84"):
        geoconf.read(rows, crs=3828)
    stated = "+proj=tmerc +lon_0=121 +k=0.9999 +x_0=250000 +ellps=aust_SA +towgs84=-752,-358,-179"
    result = geoconf.audit(geoconf.read(rows_in(stated, 121, 24, 1e-4), crs=stated))
    assert result.radii.radius_m.max() < 40


@pytest.mark.parametrize(("error_degrees", "is_noted"), [(5e-5, True), (1e-2, False)])
def test_a_datum_shift_is_noted_only_beside_small_radii(error_degrees, is_noted):
    rows = geoconf.read(rows_in(27700, -1, 52, error_degrees), crs=27700)
    assert ("datum shift that brought the true points" in str(geoconf.audit(rows))) == is_noted


def test_rounding_along_shared_edges_changes_no_possible_zones():
    rng = np.random.default_rng(0)
    seeds = rng.uniform([2, 46], [2.5, 46.5], (40, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    towns = gpd.GeoDataFrame({"name": [f"t{n}" for n in range(40)]}, geometry=cells, crs=4326)
    points = rng.uniform([2, 46], [2.5, 46.5], (1000, 2))
    pins = seeds[np.linalg.norm(points[:, None] - seeds, axis=2).argmin(axis=1)]
    columns = ["true_lon", "true_lat", "resolved_lon", "resolved_lat"]
    rows = pd.DataFrame(np.hstack([points, (points + 3 * pins) / 4]), columns=columns)
    copy = towns.set_geometry(shapely.transform(cells, lambda xy: xy.round(12)), crs=4326)
    first, second = (
        geoconf.audit(rows, boundaries=each, zones=towns).placed for each in (towns, copy)
    )
    assert (first.inner_radius_m < first.radius_m).all()
    assert first.possible_zones.tolist() == second.possible_zones.tolist()


def test_a_geographic_crs_supplies_no_datum_since_it_would_shift_the_pins_too():
    rows = rows_in(4326, 121, 24, 1e-4).assign(id=range(300))
    points = gpd.points_from_xy(rows.pop("true_lon"), rows.pop("true_lat"), crs=3821)
    gpd.GeoDataFrame(rows[["id"]], geometry=points).to_file("truth.gpkg")
    stated = "+proj=longlat +ellps=aust_SA +towgs84=-752,-358,-179"
    with pytest.raises(geoconf.GeoconfError, match="is not a projected system"):
        geoconf.read(rows, truth="truth.gpkg", crs=stated)


@pytest.mark.parametrize(("n_copied", "is_noted"), [(250, True), (0, False)])
def test_truth_that_is_mostly_the_pin_rounded_is_noted(n_copied, is_noted):
    rows = rows_in(4326, 2, 47, 1e-2)
    pins = rows[["resolved_lat", "resolved_lon"]].round(4).to_numpy()
    rows.loc[: n_copied - 1, ["true_lat", "true_lon"]] = pins[:n_copied]
    assert ("same as the pin" in " ".join(geoconf.audit(rows).notices)) == is_noted


@pytest.mark.parametrize("name", ["a.gpkg", "a.parquet", "a.geojson", "esri.json"])
def test_the_cure_for_an_unknown_datum_works_in_every_container(name):
    stated = "+proj=tmerc +lon_0=121 +k=0.9999 +x_0=250000 +ellps=aust_SA +towgs84=-752,-358,-179"
    on_grid, in_degrees = rows_in(stated, 121, 24, 0), rows_in(4326, 121, 24, 0)
    x, y = on_grid.true_lon, on_grid.true_lat
    truth = in_degrees[["true_lat", "true_lon"]] + 1e-4
    layer = gpd.GeoDataFrame(truth, geometry=gpd.points_from_xy(x, y), crs=3828)
    if name == "esri.json":
        system = {"spatialReference": {"wkid": 3828}}
        pins = [{"x": east, "y": north} | system for east, north in zip(x, y, strict=True)]
        truth.assign(geometry=pins).to_json(name, orient="records")
    else:
        (layer.to_parquet if name == "a.parquet" else layer.to_file)(name)
    with pytest.raises(
        geoconf.GeoconfError, match=rf"{name}: .*Taiwan Datum 1967.*--crs"
    ) as refusal:
        geoconf.read(name)
    advised = str(refusal.value).split("'")[1].replace("X,Y,Z", "-752,-358,-179")
    placed = geoconf.audit(geoconf.read(name, crs=advised)).placed
    np.testing.assert_allclose(placed.resolved_lat, in_degrees.true_lat, rtol=0, atol=1e-6)
    np.testing.assert_allclose(placed.resolved_lon, in_degrees.true_lon, rtol=0, atol=1e-6)
