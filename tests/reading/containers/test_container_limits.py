"""Input up to a limit is read, and past it is refused."""

import gzip
import io
import json
import sqlite3
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import geopandas as gpd
import openpyxl
import pandas as pd
import pytest
import shapely
from saved_rows import BODY, CLEAN, HEADER, ROWS, assert_refused, layer

import geoconf


@pytest.mark.long
def test_as_many_columns_as_the_limit_allows():
    extra = pd.DataFrame("x", ROWS.index[:20], [f"c{number}" for number in range(1891)])
    geoconf.audit(pd.concat([ROWS[:20], extra], axis=1)).export("out", formats="gpkg,csv")
    assert gpd.read_file("out/geoconf.gpkg", layer="placed").c1890[0] == "x"
    assert pd.read_csv("out/placed.csv").c1890[0] == "x"


def repeated_cells():
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="90"/>'
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml", f'<table:table-row table:number-rows-repeated="999999">{cell}'
        )
    return stream.getvalue()


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1048576"] = "lat", 1
    book.save(stream := io.BytesIO())
    return stream.getvalue()


TOO_MUCH = {
    "cell.csv": (lambda: (CLEAN + "1," + "x" * 11 * 2**20 + ",FR\n").encode(), "10 MB"),
    "line.csv": (lambda: b"a" * 40 * 2**20, "131,072 characters"),
    "columns.csv": (lambda: (HEADER + ",c" * 5000 + "\n" + BODY).encode(), "1,900 columns"),
    "keys.json": (
        lambda: json.dumps([{str(key): 1} for key in range(20_000)]).encode(),
        "1,900 columns",
    ),
    "sparse.csv": (
        lambda: (HEADER + ",c" * 1800 + "\n" + "1,2\n" * 50_000).encode(),
        "leaves out over",
    ),
    "sparse.json": (
        lambda: json.dumps([{str(key % 1800): 1} for key in range(50_000)]).encode(),
        "leaves out over",
    ),
    "deep.json": (lambda: b"[" * 10**6, "64 deep"),
    "nested.json": (lambda: b'[{"a":' + b"[" * 70 + b"]" * 70 + b"}]", "64 deep"),
    "bomb.csv.gz": (lambda: gzip.compress(b"0" * 2**24, 9) * 200, "unpacks to over"),
    "repeated.ods": (repeated_cells, "50,000,000 cells"),
    "far.xlsx": (far_cell, "50,000,000 cells"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused(cli, name):
    make, limit = TOO_MUCH[name]
    Path(name).write_bytes(make())
    run = cli("audit", name)
    assert_refused(run, limit)


def saved_with_one_shape(name, wkb):
    """Save the rows with this WKB as the pin of the first that has one."""
    rows = layer().dropna(subset="geometry").to_wkb()
    rows.loc[rows.index[0], "geometry"] = wkb
    if name.endswith(".csv"):
        rows.assign(geometry=rows.geometry.map(bytes.hex)).to_csv(name, index=False)
    elif name.endswith(".parquet"):
        rows.to_parquet(name)
    else:
        layer().dropna(subset="geometry").to_file(name, layer="pins", SPATIAL_INDEX="NO")
        with sqlite3.connect(name) as file:
            blob = b"GP\0\1" + struct.pack("<i", 4326) + wkb
            file.execute("UPDATE pins SET geom = ? WHERE fid = 1", (blob,))
        file.close()


@pytest.mark.parametrize(
    ("name", "said"), [("a.parquet", "32 deep"), ("a.gpkg", "32 deep"), ("a.csv", "1 invalid")]
)
def test_a_geometry_nested_without_end_does_not_crash_the_process(name, said):
    saved_with_one_shape(name, struct.pack("<BII", 1, 6, 1) * 200_000 + shapely.Point(2, 48).wkb)
    command = [sys.executable, "-m", "geoconf", "audit", name, "--formats", "csv", "--details"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == (0 if name == "a.csv" else 2)
    assert said in run.stdout + run.stderr


@pytest.mark.parametrize("name", ["a.parquet", "a.gpkg", "a.csv"])
@pytest.mark.parametrize(
    "form", [{"flavor": "iso"}, {"byte_order": 0}, {"include_srid": True}], ids=str
)
def test_a_detailed_shape_is_still_read(name, form):
    disc = shapely.Point(2, 48).buffer(0.01, quad_segs=500)
    shape = shapely.set_srid(shapely.multipolygons([disc]), 4326)
    saved_with_one_shape(name, shapely.to_wkb(shape, **form))
    first = geoconf.audit(name).placed.iloc[0]
    assert (first.resolved_lon, first.resolved_lat) == pytest.approx((2, 48), abs=1e-4)
