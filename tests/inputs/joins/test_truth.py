"""True points from a file of their own."""

import geopandas as gpd
import pytest
from samples import radii_of, sample

import geoconf


def test_truth_is_joined_by_id_in_any_order(cli):
    rows = sample()
    rows.drop(columns=["true_lat", "true_lon"]).to_csv("results.csv", index=False)
    truth = rows.rename(columns={"true_lon": "LON", "true_lat": "LAT", "id": "ID"})[
        ["LON", "LAT", "ID"]
    ][::-1]
    assert radii_of(geoconf.audit(geoconf.read("results.csv", truth=truth))) == radii_of(
        geoconf.audit(rows)
    )
    truth.replace({"00005": "stray", "00006": ""}).to_csv("truth.csv", index=False)
    said = cli("audit", "results.csv", "--truth", "truth.csv").said
    assert "ids 00005, 00006" in said
    assert "ids stray" in said
    assert "1 row of truth.csv had no id" in said
    truth.replace({"00005": "00004"}).to_csv("truth.csv", index=False)
    assert (
        "duplicate ids, so true points cannot be joined: 00004"
        in cli("audit", "results.csv", "--truth", "truth.csv").err
    )
    with pytest.raises(geoconf.GeoconfError, match=r"duplicate ids.*00001"):
        geoconf.read(rows.replace({"00002": "00001"}), truth=truth)
    assert "--truth PATH" in cli("audit", "results.csv").err


def test_overture_truth_brings_its_country():
    rows = sample()
    where = gpd.points_from_xy(rows.true_lon, rows.true_lat)
    gpd.GeoDataFrame({"id": rows.id, "country": rows.locale}, geometry=where, crs=4326).to_parquet(
        "overture.parquet"
    )
    results = rows.drop(columns=["true_lat", "true_lon", "locale"])
    assert radii_of(geoconf.audit(geoconf.read(results, truth="overture.parquet"))) == radii_of(
        geoconf.audit(rows)
    )
