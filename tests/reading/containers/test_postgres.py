from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from postgres_server import PASSWORD, run_sql

import geoconf
from geoconf.options import Reading
from geoconf.reading.containers import postgres as reader
from geoconf.reading.containers.opening import open_table
from geoconf.reading.read import read_polygons

ODD = 'src.Pins "of"; 100%'


@pytest.fixture(scope="module")
def url(postgres):
    """Synthetic pins in Swiss metres, each 0.001° (111 m) south of its true point."""
    run_sql(
        postgres,
        "CREATE SCHEMA src",
        """CREATE TABLE src.pins AS SELECT 9007199254740992 + i AS id, md5(i::text)::uuid AS token,
        1.50::numeric AS fee, ARRAY[1.5] AS fees, '{"a": 1}'::jsonb AS doc, now() AS seen,
        ST_Transform(ST_Point(8 + i / 1e3, 47, 4326), 2056) AS geom,
        ST_Point(8 + i / 1e3, 47.001, 4326)::geography AS true_geom
        FROM generate_series(300, 1, -1) i""",
        "ALTER TABLE src.pins ADD PRIMARY KEY (id)",
        'CREATE VIEW src."Pins ""of""; 100%" AS SELECT id, geom FROM src.pins',
        "CREATE VIEW src.doors AS SELECT id, true_geom FROM src.pins",
        "CREATE VIEW src.places AS SELECT id, geom FROM src.pins",
        """CREATE TABLE src.areas AS SELECT 'A' AS zone, ST_Point(0, 0, 4326) AS seat,
        ST_Transform(ST_MakeEnvelope(7.9, 46.9, 8.4, 47.1, 4326), 2056) AS geom""",
        "CREATE SEQUENCE src.counter",
    )
    return postgres


def radius(rows):
    return geoconf.audit(rows).radii["radius_m"][0]


def test_geometry_and_geography_are_read_in_their_srid(url):
    assert radius(geoconf.read(url, table="src.pins")) == pytest.approx(111.2, abs=0.1)


def test_originals_keep_their_types_and_follow_the_key(url):
    whole = pa.Table.from_batches(open_table(url, Reading(table="src.pins")).originals())
    assert whole["id"].to_pylist() == [2**53 + i for i in range(1, 301)]
    assert whole["token"][0].as_py() == "c4ca4238-a0b9-2382-0dcc-509a6f75849b"
    assert whole["fee"][0].as_py() == "1.50"
    assert pa.types.is_timestamp(whole["seen"].type)


def test_every_pass_sees_the_same_rows(url, monkeypatch):
    monkeypatch.setattr(reader, "BATCH_BYTES", 2000)
    table = open_table(url, Reading(query="SELECT * FROM src.pins ORDER BY random() -- any"))
    one, other = pl.concat(table.every_batch()), pl.concat(table.every_batch())
    assert len(table.first) < len(one) == 300
    assert one.equals(other)


def test_side_tables(url):
    ids = "SELECT id, id AS place_id FROM src.pins;"
    sides = {"gazetteer": f"{url}?table=src.places", "truth": f"{url}?table=src.doors"}
    assert radius(geoconf.read(url, query=ids, **sides)) == pytest.approx(111.2, abs=0.1)
    layer = read_polygons(f"{url}?table=src.areas")
    assert layer.names == ("A",)
    assert layer.shapes[0].bounds == pytest.approx((7.9, 46.9, 8.4, 47.1), abs=1e-3)


def test_no_output_has_the_password(url, cli):
    sides = ["--truth", f"{url}?table=src.doors", "--zones", f"{url}?table=src.areas"]
    given = f"CH={url}?password={PASSWORD}"
    run = cli("audit", given, "--table", ODD, *sides, "--details", "--out", "out")
    assert run.code == 0, run.said
    assert set(pd.read_csv("out/radii.csv")["locale"]) == {"CH"}
    assert PASSWORD not in run.said
    assert not [path for path in Path("out").iterdir() if PASSWORD.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "names no table"),
        ({"table": "nope"}, "no table or view nope"),
        ({"table": "a", "query": "b"}, "not both"),
        ({"query": "SELEC 1"}, "syntax error"),
        ({"query": "SELECT nextval('src.counter')"}, "read-only"),
        ({"query": "SELECT 1 / (i - 50000) FROM generate_series(1, 60000) i"}, "division by zero"),
        ({"query": "SELECT * FROM src.pins WHERE false"}, "no rows"),
        ({"query": "SELECT geom FROM src.pins UNION ALL SELECT seat FROM src.areas"}, "2056, 4326"),
    ],
)
def test_refusals(url, asked, words):
    with pytest.raises(geoconf.GeoconfError, match=words) as caught:
        geoconf.audit(geoconf.read(url, **asked))
    assert PASSWORD not in str(caught.value)


def test_hex_ewkb_in_a_csv(url):
    rows = run_sql(url, "SELECT id, geom::text, true_geom::text FROM src.pins")
    frame = pd.DataFrame(rows, columns=["id", "geom", "true_geom"])
    frame.to_csv("copy.csv", index=False)
    assert radius(geoconf.read("copy.csv")) == pytest.approx(111.2, abs=0.1)
    frame[["id", "geom"]].to_csv("doors.csv", index=False)
    pins = frame[["id", "true_geom"]].set_axis(["id", "geom"], axis=1)
    assert radius(geoconf.read(pins, truth="doors.csv")) == pytest.approx(111.2, abs=0.1)
    frame.loc[5, "geom"] = frame["true_geom"][5]
    with pytest.raises(geoconf.GeoconfError, match="mixes the SRIDs"):
        geoconf.read(frame)


def test_unusual_types_are_readable(url):
    run_sql(url, "CREATE TYPE src.tier AS ENUM ('roof')")
    query = """SELECT 'roof'::src.tier, '10.0.0.1'::inet, int4range(1, 3), '{"a": 1}'::jsonb,
    NULL AS blank, '1 day'::interval, '12:00'::time, 'infinity'::timestamp, 'infinity'::date,
    ARRAY[md5('1')::uuid], 'a'::bytea, 1::money"""
    row = open_table(url, Reading(query=query)).first.row(0)
    assert row[:5] == ("roof", "10.0.0.1/32", "[1,3)", '{"a": 1}', None)
    assert "c4ca4238-a0b9" in row[9]


def test_a_table_comes_back_annotated(url):
    annotated = geoconf.audit(geoconf.read(url, table="src.pins")).annotated
    assert list(annotated["id"]) == [2**53 + i for i in range(1, 301)]
    assert annotated["geom"].crs == "EPSG:2056"


def test_types_that_arrow_lacks_come_back_in_annotated(url):
    query = "SELECT *, interval '1 month' AS wait, 'infinity'::timestamptz AS until FROM src.pins"
    result = geoconf.audit(geoconf.read(url, query=query))
    for _ in range(2):
        result.export("out", formats=[], database=url, annotate="back.csv")
    same = """SELECT count(*) FROM src.pins JOIN geoconf.annotated USING (id, token, fee, doc, seen)
        WHERE wait = interval '1 month' AND NOT isfinite(until)"""
    assert run_sql(url, same) == [(300,)]
    assert set(pd.read_csv("back.csv", dtype=str).until) == {"infinity"}


@pytest.mark.parametrize("flag", ["--databse", "--out", "--annotate"])
def test_a_url_given_to_the_wrong_flag_shows_no_password(cli, rows_csv, flag):
    run = cli("audit", rows_csv, "--formats=", flag, "postgresql://ann:secret@127.0.0.1/db")
    assert run.code == 2
    assert "secret" not in run.said
