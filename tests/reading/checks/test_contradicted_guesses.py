"""Guesses that the cells contradict: a CRS, a country, a true point. All rows are synthetic."""

import numpy as np
import pandas as pd
import pyproj
import pytest
from samples import sample, with_errors

import geoconf
from geoconf import GeoconfError

TRUE = ["true_lat", "true_lon"]


def scattered(n=60, lat=47.0, lon=2.0, seed=0):
    rng = np.random.default_rng(seed)
    pins = {"resolved_lat": lat + rng.random(n), "resolved_lon": lon + rng.random(n)}
    return with_errors(pd.DataFrame({"id": range(n), **pins}), 100, seed)


def on_grid(rows, crs, where=slice(None)):
    to_grid = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    x, y = to_grid.transform(rows.true_lon[where].to_numpy(), rows.true_lat[where].to_numpy())
    rows = rows.copy()
    rows.loc[where, TRUE] = np.column_stack([y, x])
    return rows


def read(*given, **options):
    return geoconf.read(*given, **options).whole.rows


def test_a_crs_that_puts_points_outside_its_area_is_refused():
    rows = on_grid(scattered(lat=46.5, lon=7), 21781)
    with pytest.raises(GeoconfError, match="outside the area"):
        read(rows, crs="EPSG:2056")


@pytest.mark.parametrize("apart", [False, True])
def test_the_wrong_zone_is_seen_from_the_other_point(apart):
    rows = on_grid(scattered(), 32631)
    truth = rows[["id", *TRUE]] if apart else None
    with pytest.raises(GeoconfError, match="far east"):
        read(rows.drop(columns=TRUE) if apart else rows, truth=truth, crs="EPSG:32632")


@pytest.mark.parametrize(
    ("crs", "lat", "lon"), [(25833, 60, 5), (3460, -17, 178.5), (3857, -40, -70), (3763, 39, -8.5)]
)
@pytest.mark.parametrize("share", [0.1, 0.8, 1])
def test_metres_are_converted_and_degrees_among_them_are_kept(crs, lat, lon, share):
    rows = scattered(lat=lat, lon=lon)
    mixed = on_grid(rows, crs, rows.index < share * len(rows))
    assert read(mixed, crs=crs)[TRUE].to_numpy() == pytest.approx(rows[TRUE].to_numpy(), abs=1e-6)


def test_metres_beside_a_grids_origin_are_not_degrees():
    rows = on_grid(scattered(lat=39, lon=-8.5), 3763)
    rows.loc[0, TRUE] = 20, 30
    assert read(rows, crs=3763)["true_lat"][0] == pytest.approx(39.668, abs=0.001)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda x: x.round(2),
        lambda x: x.round(4),
        lambda x: np.trunc(x * 1000) / 1000,
        lambda x: (x * 3600).round() / 3600,
        lambda x: x.astype("float32").astype(float),
    ],
)
def test_a_reformatted_copy_is_not_truth(reformat):
    rows = scattered(lon=-80)
    rows[TRUE] = reformat(rows[["resolved_lat", "resolved_lon"]].to_numpy())
    with pytest.raises(GeoconfError, match="copy"):
        read(rows)


def test_rounded_truth_with_real_errors_is_truth():
    rows = scattered().round({"true_lat": 3, "true_lon": 3})
    assert len(read(rows)) == 60


def sent_abroad(returned):
    """French rows, of which four get a pin in another country."""
    rows = scattered().assign(country="FR")
    rows.loc[:3, "resolved_lat"] = [51.5, 45.5, -20.9, 14.6]
    rows.loc[:3, "resolved_lon"] = [-0.1, -73.6, 55.4, -61.0]
    if returned:
        rows.loc[:3, "country"] = ["GB", "CA", "RE", "MQ"]
    return rows


def test_a_country_that_follows_the_pin_is_not_the_locale():
    rows = sent_abroad(returned=True)
    assert set(read(rows)["locale"]) == {"all"}
    assert set(read(rows.assign(input_country="FR"))["locale"]) == {"FR"}
    assert "GB" in read(rows, columns={"locale": "country"})["locale"]


def test_a_returned_country_is_refused_once_a_truth_file_shows_it():
    rows = sent_abroad(returned=True)
    with pytest.raises(GeoconfError, match="goes with the geocoder's answer"):
        read(rows.drop(columns=TRUE), truth=rows[["id", *TRUE]])


def test_a_country_that_is_blank_just_on_abstentions_is_not_the_locale():
    rows = sample().rename(columns={"locale": "country"})
    assert set(read(rows)["locale"]) == {"FR", "NA", "US"}
    rows["country"] = rows.country.where(rows.resolved_lat.notna())
    assert set(read(rows)["locale"]) == {"all"}


@pytest.mark.parametrize("seed", range(5))
def test_the_users_own_country_stays_though_a_whole_country_is_sent_abroad(seed):
    neighbour = scattered(8, lon=3, seed=seed).assign(country="LU", resolved_lat=20.0)
    rows = pd.concat([sent_abroad(returned=False), neighbour])
    assert set(read(rows)["locale"]) == {"FR", "LU"}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_abroad", [10, 20, 30])
def test_a_returned_country_is_seen_though_many_pins_share_it(n_abroad, seed):
    rows = scattered(seed=seed).assign(country="FR")
    abroad = rows.index < n_abroad
    rows.loc[abroad, "resolved_lon"] -= 95
    assert set(read(rows)["locale"]) == {"FR"}
    rows.loc[abroad, "country"] = "US"
    assert set(read(rows)["locale"]) == {"all"}


def test_a_few_real_true_points_do_not_hide_a_rounded_copy():
    rows = scattered()
    rows.loc[3:, TRUE] = rows.loc[3:, ["resolved_lat", "resolved_lon"]].round(3).to_numpy()
    with pytest.raises(GeoconfError, match="rounding in 57 of 60 rows"):
        read(rows)


def test_a_returned_country_is_seen_though_whole_towns_stray():
    town = scattered(40).assign(true_lat=np.linspace(45, 45.01, 40), true_lon=5.0)
    rows = pd.concat([town, scattered(200)], ignore_index=True).assign(id=range(240), country="FR")
    rows.loc[:59, "resolved_lon"] -= 95
    rows.loc[:59, "country"] = "US"
    assert set(read(rows)["locale"]) == {"all"}


def test_thinly_sampled_countries_nearly_always_stay_though_one_is_sent_abroad():
    n_passed_over = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        pins = {"resolved_lat": 45 + 8 * rng.random(30), "resolved_lon": 12 * rng.random(30)}
        rows = with_errors(pd.DataFrame(pins), 100, seed)
        rows["country"] = [f"C{strip:.0f}" for strip in rows.true_lon // 2]
        rows.loc[rows.country == "C1", "resolved_lon"] -= 95
        n_passed_over += "all" in read(rows)["locale"]
    assert n_passed_over <= 3
