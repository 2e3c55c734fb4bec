"""One set of synthetic rows, and many ways to save it."""

import gzip
import json
import zipfile
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import xlwt
from samples import radii_of, sample

import geoconf

ROWS = sample(150)
CLEAN = ROWS.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
POINTS = ["true_lat", "true_lon", "resolved_lat", "resolved_lon"]


def assert_same(rows, text=ROWS.address):
    found, expected = geoconf.audit(rows), geoconf.audit(ROWS)
    assert radii_of(found) == pytest.approx(radii_of(expected), abs=1e-3)
    assert found.summary["counts"] == expected.summary["counts"]
    placed = found.placed.rename(columns=str.lower)
    assert placed.address.tolist() == text[ROWS.resolved_lat.notna()].tolist()
    assert placed.id.tolist() == expected.placed.id.tolist()


def layer(crs=4326):
    where = gpd.points_from_xy(ROWS.resolved_lon, ROWS.resolved_lat)
    where[ROWS.resolved_lat.isna().to_numpy()] = None
    return gpd.GeoDataFrame(ROWS.drop(columns=POINTS[2:]), geometry=where, crs=4326).to_crs(crs)


def zipped(path, *names):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("readme.txt", "About this file")
        for name in names:
            archive.write(name)


def zipped_shapefile(path):
    layer(3857).to_file("rows.shp")
    zipped(path, *Path().glob("rows.[sdpc]*"))


def old_excel(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    for y, row in enumerate([ROWS.columns, *ROWS.astype(object).to_numpy()]):
        for x, cell in enumerate(row):
            sheet.write(y, x, None if pd.isna(cell) else cell)
    book.save(path)


def untidy_workbook(path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Notes": ["exported by hand"]}).to_excel(
            book, sheet_name="about", index=False
        )
        ROWS.to_excel(book, sheet_name="rows", index=False, startrow=3, startcol=1)
        book.sheets["rows"]["B1"], book.sheets["rows"]["N6"], book.sheets["rows"]["N170"] = (
            "Results",
            "checked",
            "end",
        )


def records():
    return json.loads(ROWS.to_json(orient="records"))


def partitioned(path):
    Path(path).mkdir()
    for number, start in enumerate((0, 100)):
        ROWS[start : start + 100].to_parquet(f"{path}/part-{number}.parquet")


WRITERS = {
    "rows.csv": lambda path: Path(path).write_text(CLEAN, "utf-8"),
    "rows.tsv": lambda path: ROWS.to_csv(path, index=False, sep="\t"),
    "rows.txt": lambda path: ROWS.to_csv(path, index=False, sep="|"),
    "rows.csv.gz": lambda path: Path(path).write_bytes(gzip.compress(CLEAN.encode())),
    "csv.zip": lambda path: (ROWS.to_csv("rows.csv", index=False), zipped(path, "rows.csv")),
    "rows.xlsx": lambda path: ROWS.to_excel(path, index=False),
    "untidy.XLSX": lambda path: (untidy_workbook("a.xlsx"), Path("a.xlsx").rename(path)),
    "rows.ods": lambda path: ROWS.to_excel(path, index=False),
    "rows.xls": old_excel,
    "rows.json": lambda path: ROWS.to_json(path, orient="records", indent=1),
    "keyed.json": lambda path: Path(path).write_text(json.dumps({"rows": records()}), "utf-16"),
    "nan.json": lambda path: Path(path).write_text(
        json.dumps(ROWS.astype({"population": float}).to_dict("records"))
    ),
    "rows.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "rows.jsonl.gz": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "rows.parquet": ROWS.to_parquet,
    "parts": partitioned,
    "geo.parquet": lambda path: layer(3857).to_parquet(path, write_covering_bbox=True),
    "native.parquet": lambda path: layer().to_parquet(path, geometry_encoding="geoarrow"),
    "rows.geojson": lambda path: layer(3857).to_file(path),
    "rows.geojsonl": lambda path: Path(path).write_text(
        "\n".join(map(json.dumps, json.loads(layer().to_json())["features"]))
    ),
    "rows.gpkg": lambda path: layer(3395).to_file(path),
    "rows.shp": lambda path: layer().to_file(path),
    "shp.zip": zipped_shapefile,
    "rows.sqlite": lambda path: layer().to_file(path),
    "rows.gdb": lambda path: (
        layer().astype({"population": float}).to_file(path, driver="OpenFileGDB")
    ),
    "rows.fgb": lambda path: layer().to_file(path, SPATIAL_INDEX="NO"),
    "wkt.csv": lambda path: layer().to_csv(path, index=False),
    "pairs.csv": lambda path: (
        ROWS.drop(columns=POINTS[:2])
        .assign(truth=ROWS.true_lat.astype(str) + ", " + ROWS.true_lon.astype(str))
        .to_csv(path, index=False)
    ),
}


def assert_refused(run, *words):
    assert run.code == 2
    for word in words:
        assert word in run.err
