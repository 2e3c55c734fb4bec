"""CSV and its kin, however they were typed."""

import csv
import io
import random
from pathlib import Path

import geopandas as gpd
import polars as pl
import pytest
from saved_rows import BODY, CLEAN, HEADER, POINTS, ROWS, assert_refused, assert_same

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers.csv import blocks
from geoconf.reading.containers.csv.reader import BlockParser
from geoconf.reading.containers.opening import open_table


def test_projected_columns_beside_degrees():
    true = gpd.GeoSeries.from_xy(ROWS.true_lon, ROWS.true_lat, crs=4326).to_crs(3857)
    ROWS.drop(columns=POINTS[:2]).assign(gold_x=true.x, gold_y=true.y).to_csv(
        "rows.csv", index=False
    )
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
        ", ".join(f'"{c}"' if "," in c else c for c in row)
        for row in csv.reader(io.StringIO(CLEAN))
    ),
    "other names": lambda: (
        "ID,Address,Country,Gold Latitude,GOLD LONGITUDE,Place,predictedLat,predictedLng,pop\n"
        + BODY
    ),
    "other locale spellings": lambda: (
        CLEAN.replace(",FR,", ",fr,", 9).replace(",US,", ",US ,", 9).replace(",NA,", ",na,")
    ),
    "Unicode minus": lambda: CLEAN.replace(",-", ",−"),
    "hemisphere letters": lambda: ROWS.assign(
        true_lat=[f"{abs(y)} {'NS'[y < 0]}" for y in ROWS.true_lat]
    ).to_csv(index=False),
    "degrees, minutes and seconds": unquoted_dms,
}


@pytest.mark.parametrize("way", TYPED)
def test_ways_of_typing(way):
    Path("rows.csv").write_bytes(TYPED[way]().encode())
    assert_same("rows.csv")


@pytest.mark.parametrize("block", [97, 1000, 10**6])
def test_quoted_line_breaks_across_blocks(monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    text = ROWS.address.str.replace(", ", ',\n"the"\n\n')
    ROWS.assign(address=text).to_csv("rows.csv", index=False)
    assert_same("rows.csv", text)


def test_a_row_with_too_many_cells_is_invalid_not_shifted():
    Path("rows.csv").write_text(CLEAN + "x,y,FR,47,1,2,5,Town,47,2\n", "utf-8")
    invalid = geoconf.audit("rows.csv").invalid
    assert invalid.row_no.tolist() == [151]
    assert "10 cells under 9 column names" in invalid.reason[0]


@pytest.mark.parametrize("padding", ["", "," * 8])
def test_a_note_under_the_table_is_no_abstention(padding):
    Path("rows.csv").write_text(
        f"{CLEAN}Source: the survey of last week{padding}\nx9,,,,,,,,\n", "utf-8"
    )
    result = geoconf.audit("rows.csv")
    assert result.invalid.id.tolist() == ["Source: the survey of last week"]
    assert result.abstained.id.iloc[-1] == "x9"


@pytest.mark.parametrize(
    "text", [CLEAN[:-25], CLEAN + '9,"9 Rue', CLEAN.replace('", ', "", 1).replace('",', ",", 1)]
)
def test_a_cut_line_or_open_quote_is_refused(cli, text):
    Path("rows.csv").write_text(text, "utf-8")
    run = cli("audit", "rows.csv")
    assert_refused(run, "truncated")


def cells_of(path):
    table = open_table(path, Reading())
    return pl.concat(table.every_batch()).drop("problem").rows()


@pytest.mark.parametrize("block", [1, 23, 10**6])
def test_quotes_are_read_as_the_csv_module_reads_them(monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    cells = [
        "a",
        '5" nail',
        'x""',
        '"b,c"',
        '"d\ne"',
        '"\n"',
        '"f,"',
        '"g""\n""h"',
        '""""',
        '"i"j"',
        '",""\n"',
    ]
    chance = random.Random(block)
    lines = [",".join(chance.choices(cells, k=2)) for _ in range(150)]
    body = "\n".join(lines)
    Path("rows.csv").write_bytes(f"lat,lon\n{body}".encode())
    records = csv.reader(io.StringIO(body))
    assert cells_of("rows.csv") == list(map(tuple, records))


@pytest.mark.parametrize("block", [5, 10**6])
def test_a_quote_left_open_in_the_last_column_is_refused_with_its_line(monkeypatch, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    Path("rows.csv").write_text('lat,lon,note\n1,2,"two\nlines"\n3,4,"open\n5,6,lost\n')
    with pytest.raises(geoconf.GeoconfError, match="line 4: a quote opens"):
        cells_of("rows.csv")


def test_each_block_of_a_large_file_is_parsed_once(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    parsed = []
    parse = BlockParser.parse

    def recording(parser, block):
        parsed.append(block.data)
        return parse(parser, block)

    monkeypatch.setattr(BlockParser, "parse", recording)
    Path("rows.csv").write_bytes(CLEAN.encode())
    assert len(geoconf.read("rows.csv")) == len(ROWS)
    assert len(parsed) > 3
    assert b"".join(parsed) == BODY.encode()
