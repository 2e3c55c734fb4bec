"""A path means the file of that name, whatever a library would make of its characters."""

import shutil
from pathlib import Path

import geopandas as gpd
import pytest
from samples import sample

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table

NAMES = ["new!rows", "a;b", "zip:rows", "file:rows", "-a #?%20[1]*|'é東", "~draft"]


def save(n_rows, path):
    """Under a plain name first, since GDAL could not write the other."""
    rows = sample(n_rows, abstain=0).drop(columns=["resolved_lat", "resolved_lon"])
    rows = rows.assign(res_lat=rows.true_lat + 0.01, res_lon=rows.true_lon)
    points = gpd.points_from_xy(rows.true_lon, rows.true_lat, crs=4326)
    layer = gpd.GeoDataFrame(rows, geometry=points)
    write = layer.to_parquet if path.suffix == ".parquet" else layer.to_file
    write(f"draft{path.suffix}")
    for part in Path().glob("draft.*"):
        shutil.move(part, path.with_suffix(part.suffix))


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".parquet"])
@pytest.mark.parametrize("name", NAMES)
def test_an_input_is_the_file_that_was_named(name, suffix):
    save(5, Path("rows" + suffix))
    save(7, Path(name + suffix))
    table = open_table(name + suffix, Reading())
    assert len(table.first) == 7


@pytest.mark.parametrize("name", NAMES)
def test_an_output_folder_is_written_verified_and_compared(name):
    result = geoconf.audit(sample(60))
    result.export(name, formats="gpkg,geojson,parquet,csv")
    assert [path.name for path in Path().iterdir()] == [name]
    assert geoconf.verify(name).failures == []
    for suffix in ("parquet", "gpkg", "geojson", "csv"):
        assert "FR" in geoconf.compare(name, name).table.locale.tolist()
        for file in Path(name).glob(f"*.{suffix}"):
            file.unlink()


def test_a_tilde_is_the_home_folder(cli, rows_csv, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cli("audit", "FR=~/rows.csv", "--out=~/a", "--formats=gpkg").code == 0
    assert cli("apply", "~/a", "~/rows.csv", "--out=~/b", "--formats=csv").code == 0
    geoconf.Calibration.load("~/a").apply("~/rows.csv").export("~/c", formats="csv")
    geoconf.compare("~/a", "~/a").export("~/d", formats="csv")
    assert geoconf.verify("~/a").failures == []
    assert sorted(path.name for path in Path().iterdir()) == ["a", "b", "c", "d", "rows.csv"]
