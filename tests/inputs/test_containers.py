"""The same rows, however they were saved, give the same radii and text."""

import csv
import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import geopandas as gpd
import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlwt
from samples import radii_of, sample

import geoconf
from geoconf.inputs.containers.delimited import parser as blocks
from geoconf.inputs.containers.delimited import reader as delimited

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
        pd.DataFrame({"Notes": ["exported by hand"]}).to_excel(book, sheet_name="about", index=False)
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
    "nan.json": lambda path: Path(path).write_text(json.dumps(ROWS.astype({"population": float}).to_dict("records"))),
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
    "rows.gdb": lambda path: layer().astype({"population": float}).to_file(path, driver="OpenFileGDB"),
    "rows.fgb": lambda path: layer().to_file(path, SPATIAL_INDEX="NO"),
    "wkt.csv": lambda path: layer().to_csv(path, index=False),
    "pairs.csv": lambda path: (
        ROWS.drop(columns=POINTS[:2])
        .assign(truth=ROWS.true_lat.astype(str) + ", " + ROWS.true_lon.astype(str))
        .to_csv(path, index=False)
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_container(name):
    WRITERS[name](name)
    assert_same(name)


@pytest.mark.parametrize(
    "make", [lambda: pl.from_pandas(ROWS), layer, lambda: ROWS.set_index("id"), lambda: ROWS.astype(object)]
)
def test_data_frames(make):
    assert_same(make())


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert_same("-")


def test_projected_columns_beside_degrees():
    true = gpd.GeoSeries.from_xy(ROWS.true_lon, ROWS.true_lat, crs=4326).to_crs(3857)
    ROWS.drop(columns=POINTS[:2]).assign(gold_x=true.x, gold_y=true.y).to_csv("rows.csv", index=False)
    assert_same(geoconf.read("rows.csv", crs="EPSG:3857"))
    with pytest.raises(geoconf.GeoconfError, match=r"look like metres.*--crs"):
        geoconf.read("rows.csv")


def sexagesimal(degrees, sides):
    minutes, seconds = divmod(round(abs(degrees) * 3600, 6), 60)
    return f"{minutes // 60:.0f}°{minutes % 60:.0f}'{seconds:.6f}\"{sides[degrees < 0]}"


def unquoted_dms():
    rows = ROWS.assign(
        true_lat=[sexagesimal(y, "NS") for y in ROWS.true_lat],
        true_lon=[sexagesimal(x, "EW") for x in ROWS.true_lon],
    )
    return rows.to_csv(index=False, sep=";", quoting=csv.QUOTE_NONE, quotechar="~")


TYPED = {
    "semicolons and decimal commas": lambda: ROWS.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda: ROWS.to_csv(index=False, decimal=","),
    "CRLF": lambda: CLEAN.replace("\n", "\r\n"),
    "CR": lambda: CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip,
    "a title": lambda: "Geocoding results, week 12\nCountry,all\n\n" + CLEAN,
    "a separator line": lambda: "sep=;\n" + ROWS.to_csv(index=False, sep=";"),
    "empty rows": lambda: CLEAN.replace("\n0002", "\n\n   \n,,,,,,,,\n0002") + ",,,\n\n",
    "trailing empty columns": lambda: CLEAN.replace("\n", ",,\n"),
    "trailing separators in the body": lambda: HEADER + "\n" + BODY.replace("\n", ",\n"),
    "blank last cells left off": lambda: CLEAN.replace(",,,,\n", "\n"),
    "notes beside the table": lambda: CLEAN.replace("\n0002", ",,ask about this one\n0002"),
    "spaces after commas": lambda: "\n".join(
        ", ".join(f'"{c}"' if "," in c else c for c in row) for row in csv.reader(io.StringIO(CLEAN))
    ),
    "other names": lambda: (
        "ID,Address,Country,Gold Latitude,GOLD LONGITUDE,Place,predictedLat,predictedLng,pop\n" + BODY
    ),
    "other locale spellings": lambda: (
        CLEAN.replace(",FR,", ",fr,", 9).replace(",US,", ",US ,", 9).replace(",NA,", ",na,")
    ),
    "Unicode minus": lambda: CLEAN.replace(",-", ",−"),
    "hemisphere letters": lambda: ROWS.assign(true_lat=[f"{abs(y)} {'NS'[y < 0]}" for y in ROWS.true_lat]).to_csv(
        index=False
    ),
    "degrees, minutes and seconds": unquoted_dms,
}


@pytest.mark.parametrize("way", TYPED)
def test_ways_of_typing(way):
    Path("rows.csv").write_bytes(TYPED[way]().encode())
    assert_same("rows.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    Path("rows.csv").write_bytes(CLEAN.encode(encoding))
    assert_same("rows.csv")


def test_an_accent_far_into_the_file_and_a_named_encoding():
    for encoding, word, given in (("cp1252", "Straße €", None), ("cp1251", "Улица", "cp1251")):
        text = pd.Series(["x" * 3000] * 149 + [word])
        ROWS.assign(address=text).to_csv("rows.csv", index=False, encoding=encoding)
        assert_same(geoconf.read("rows.csv", encoding=given), text)


@pytest.mark.parametrize("block", [97, 1000, 10**6])
def test_quoted_line_breaks_across_blocks(monkeypatch, block):
    for module in (blocks, delimited):
        monkeypatch.setattr(module, "BLOCK_BYTES", block)
    text = ROWS.address.str.replace(", ", ',\n"the"\n\n')
    ROWS.assign(address=text).to_csv("rows.csv", index=False)
    assert_same("rows.csv", text)


def test_a_row_with_too_many_cells_is_invalid_not_shifted():
    Path("rows.csv").write_text(CLEAN + "x,y,FR,47,1,2,5,Town,47,2\n", "utf-8")
    invalid = geoconf.audit("rows.csv").invalid
    assert (invalid.row_no.tolist(), "10 cells under 9 column names" in invalid.reason[0]) == ([151], True)


@pytest.mark.parametrize("padding", ["", "," * 8])
def test_a_note_under_the_table_is_no_abstention(padding):
    Path("rows.csv").write_text(f"{CLEAN}Source: the survey of last week{padding}\nx9,,,,,,,,\n", "utf-8")
    result = geoconf.audit("rows.csv")
    assert result.invalid.id.tolist() == ["Source: the survey of last week"]
    assert result.abstained.id.iloc[-1] == "x9"


def test_sheets_and_layers_are_chosen_by_name(cli):
    with pd.ExcelWriter("two.xlsx") as book:
        for name, rows in (("old", sample(50, seed=3)), ("new", ROWS)):
            rows.to_excel(book, sheet_name=name, index=False)
    layer()[:9].to_file("two.gpkg", layer="old")
    layer().to_file("two.gpkg", layer="new")
    for name, option in (("two.xlsx", "sheet"), ("two.gpkg", "layer")):
        run = cli("audit", name)
        assert (run.code, f"--{option}" in run.err, "old, new" in run.err) == (2, True, True)
        assert_same(geoconf.read(name, **{option: "NEW"}))
    shown = cli("inspect", "two.gpkg", "--layer", "new").said
    assert all(part in shown for part in ("layers old, new", "geometry: EPSG:4326", "150 rows", "00001"))


@pytest.mark.parametrize(
    "name",
    [
        "rows.csv.gz",
        "csv.zip",
        "rows.xlsx",
        "rows.json",
        "rows.jsonl",
        "rows.parquet",
        "rows.gpkg",
        "rows.geojson",
    ],
)
def test_a_truncated_file_is_refused(cli, name):
    WRITERS[name](name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 2 // 3])
    run = cli("audit", name)
    assert (run.code, "truncated" in run.err, name in run.err) == (2, True, True)


@pytest.mark.parametrize("text", [CLEAN[:-25], CLEAN + '9,"9 Rue', CLEAN.replace('", ', "", 1).replace('",', ",", 1)])
def test_a_cut_line_or_open_quote_is_refused(cli, text):
    Path("rows.csv").write_text(text, "utf-8")
    run = cli("audit", "rows.csv")
    assert (run.code, "truncated" in run.err) == (2, True)


@pytest.mark.parametrize("part", ["rows.shp", "rows.dbf"])
def test_a_cut_shapefile_is_refused(cli, part):
    layer().to_file("rows.shp")
    Path(part).write_bytes(Path(part).read_bytes()[:2000])
    assert f"{part} is shorter than its header says" in cli("audit", "rows.shp").err


def test_a_shapefile_that_does_not_name_its_encoding(cli):
    layer().to_file("rows.shp", encoding="cp1252")
    Path("rows.cpg").unlink()
    assert "--encoding cp1252" in cli("audit", "rows.shp").err
    assert_same(geoconf.read("rows.shp", encoding="cp1252"))


def test_gml_is_read_and_nothing_is_left_beside_it():
    layer().dropna().to_file("rows.gml")
    Path("rows.xsd").unlink()
    assert geoconf.inspect("rows.gml").summary["outcomes"] == {"placed": ROWS.resolved_lat.count()}
    assert [path.name for path in Path().iterdir()] == ["rows.gml"]


def test_as_many_columns_as_the_limit_allows():
    extra = pd.DataFrame("x", ROWS.index[:20], [f"c{number}" for number in range(1891)])
    geoconf.audit(pd.concat([ROWS[:20], extra], axis=1)).export("out", formats="gpkg,csv")
    assert gpd.read_file("out/geoconf.gpkg", layer="placed").c1890[0] == pd.read_csv("out/placed.csv").c1890[0] == "x"


def repeated_cells():
    cell = '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="90"/>'
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f'<table:table-row table:number-rows-repeated="999999">{cell}')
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
    "keys.json": (lambda: json.dumps([{str(key): 1} for key in range(20_000)]).encode(), "1,900 columns"),
    "sparse.csv": (lambda: (HEADER + ",c" * 1800 + "\n" + "1,2\n" * 50_000).encode(), "leaves out over"),
    "sparse.json": (lambda: json.dumps([{str(key % 1800): 1} for key in range(50_000)]).encode(), "leaves out over"),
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
    assert (run.code, limit in run.err) == (2, True), run.err[:300]


@pytest.mark.parametrize(
    "content",
    [b"", b"\n\n", HEADER.encode(), b"[]", b"{}", b"[1, 2]", b"7", bytes(range(256)) * 9, b"one column\n1\n"],
)
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.gpkg", "a.xlsx"])
def test_a_file_with_no_rows_gets_a_message(cli, name, content):
    Path(name).write_bytes(content)
    run = cli("audit", name)
    assert (run.code, name in run.err) == (2, True)
