"""Writing a run to PostGIS, on a server that the tests start."""

import datetime as dt
import json
import subprocess
import sys
import uuid
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path

import polars as pl
import pytest
import qgis_python
from postgres_server import PASSWORD, run_sql
from samples import ROOT, sample

import geoconf
from geoconf.errors import GeoconfError
from geoconf.model.layer import Layer, point_at, table_layer
from geoconf.postgres import writing
from geoconf.writing.dataset import Dataset

PIN = point_at("pin", private=True)


def pins(name="placed", **columns):
    return table_layer(name, pl.DataFrame(columns).with_columns(pin_lat=1.5, pin_lon=2.5), PIN)


def write(url, *layers, schema=None, annotated=None):
    dataset = Dataset("geoconf", "map.html", "Test", layers, lambda: None)
    writing.write_tables(url, schema, dataset, annotated or pins("annotated", id=[1]))


def new_database(postgres):
    name = f"test_{uuid.uuid4().hex}"
    run_sql(postgres, f"CREATE DATABASE {name}")
    return f"{postgres.rpartition('/')[0]}/{name}"


@pytest.fixture(scope="module")
def database(postgres):
    url = new_database(postgres)
    run_sql(url, "CREATE EXTENSION postgis")
    return url


@pytest.fixture
def url(database):
    run_sql(database, "DROP SCHEMA IF EXISTS geoconf CASCADE", "DROP TABLE IF EXISTS layer_styles")
    return database


@pytest.fixture
def sql(url):
    return partial(run_sql, url)


@pytest.fixture
def role(sql):
    name = f"role_{uuid.uuid4().hex}"
    sql(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    return name


def types_of(sql, table):
    query = f"""SELECT attname::text, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = '{table}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
    return dict(sql(query))


def test_an_audit_is_written_whole_and_again(url, sql):
    dataset = geoconf.audit(sample())._dataset()
    for _ in range(2):
        writing.write_tables(url, None, dataset, pins("annotated", id=[1]))
    for layer in dataset.layers:
        table, expected = f"geoconf.{layer.name}", layer.to_pandas()
        assert sql(f"SELECT count(*) FROM {table}") == [(len(expected),)]
        if layer.geometry:
            shapes = sql(f"SELECT ST_AsBinary(geom) FROM {table} ORDER BY fid")
            assert [shape for (shape,) in shapes] == list(expected.geometry.to_wkb())
    indexed = sql("SELECT tablename::text FROM pg_indexes WHERE indexdef LIKE '%gist (geom)'")
    spatial = ["annotated", *(layer.name for layer in dataset.layers if layer.geometry)]
    assert sorted(name for (name,) in indexed) == sorted(spatial)
    assert sql("SELECT DISTINCT ST_SRID(geom) FROM geoconf.circles") == [(4326,)]
    assert sql("SELECT count(*) FROM layer_styles WHERE useAsDefault") == [(len(dataset.layers),)]


NOON = dt.datetime(2024, 2, 29, 12, 0, 0, 5)
VALUES = [
    (2**62 + 1, pl.Int64, "bigint", "4611686018427387905"),
    (2**64 - 1, pl.UInt64, "numeric", "18446744073709551615"),
    (255, pl.UInt8, "smallint", "255"),
    (0.5, pl.Float32, "real", "0.5"),
    (Decimal("-12.05"), pl.Decimal(9, 2), "numeric", "-12.05"),
    (True, pl.Boolean, "boolean", "true"),
    ("a\0b'; --", pl.String, "text", "a\ufffdb'; --"),
    ("x", pl.Categorical, "text", "x"),
    (b"\0\1", pl.Binary, "bytea", r"\x0001"),
    (NOON.date(), pl.Date, "date", "2024-02-29"),
    (NOON.time(), pl.Time, "time without time zone", "12:00:00.000005"),
    (NOON, pl.Datetime("ns"), "timestamp without time zone", "2024-02-29 12:00:00.000005"),
    (NOON, pl.Datetime("us", "UTC"), "timestamp with time zone", "2024-02-29 12:00:00.000005+00"),
    (dt.timedelta(minutes=2), pl.Duration, "interval", "00:02:00"),
    ([1, None], pl.List(pl.Int64), "bigint[]", "{1,NULL}"),
    (["a\0"], pl.List(pl.String), "text[]", "{a\ufffd}"),
    ({"a": [1]}, pl.Struct({"a": pl.List(pl.Int8)}), "json", '{"a":[1]}'),
    (None, pl.Null, "text", None),
]


@pytest.mark.parametrize(("value", "dtype", "kind", "text"), VALUES, ids=str)
def test_values_keep_their_types(url, sql, value, dtype, kind, text):
    table = table_layer("annotated", pl.Series("v", [value, None], dtype).to_frame())
    write(url, annotated=table)
    sql("CREATE VIEW geoconf.mine AS SELECT v::text FROM geoconf.annotated")
    write(url, annotated=table)
    assert types_of(sql, "geoconf.annotated") == {"v": kind}
    assert sql("SET TIME ZONE 'UTC'", "TABLE geoconf.mine") == [(text,), (None,)]


def test_hostile_names_stay_names(url, sql):
    long = "é" * 40
    names = ['"; DROP TABLE x; --', "Town", "town", "$1 %s", "xmin", "a\0", long, f"{long}b", ""]
    schema = 'it\'s "a".b; %I $1'
    for _ in range(2):
        columns = {name: [place] for place, name in enumerate(names)}
        write(url, pins(**columns), schema=schema, annotated=pins("annotated", geom=["mine"]))
    prefix = '"it\'s ""a"".b; %I $1"'
    [(row,)] = sql(f"SELECT (to_jsonb(t) - 'geom' - 'fid')::text FROM {prefix}.placed t")
    stored = [*names[:4], "xmin_2", "a\ufffd", "é" * 31, "é" * 30 + "_2", "column"]
    assert json.loads(row) == {name: place for place, name in enumerate(stored)}
    assert sql(f"SELECT geom, ST_X(geom_2) FROM {prefix}.annotated") == [("mine", 2.5)]


@pytest.mark.parametrize("schema", ["", "é" * 32, "a\0"])
def test_an_impossible_schema_is_refused(url, schema):
    with pytest.raises(GeoconfError, match="1 to 63 bytes"):
        write(url, schema=schema)


def test_views_and_grants_outlive_a_change_of_columns(url, sql, role):
    write(url, pins(id=[1], used=["a"], unused=[1], retyped=[1]), pins("truth", id=[1]))
    sql(
        "CREATE VIEW geoconf.mine AS SELECT id, used, ST_X(geom) FROM geoconf.placed",
        f"GRANT SELECT ON geoconf.placed TO {role}",
    )
    write(url, pins(new=[0.5], retyped=["x"], id=[2]))
    assert sql("TABLE geoconf.mine") == [(2, None, 2.5)]
    assert sql("SELECT new, retyped FROM geoconf.placed") == [(0.5, "x")]
    assert "unused" not in types_of(sql, "geoconf.placed")
    assert sql(f"SELECT has_table_privilege('{role}', 'geoconf.placed', 'SELECT')") == [(True,)]
    assert sql("SELECT id FROM geoconf.truth") == []
    with pytest.raises(GeoconfError, match=r"was bigint and is now text, but view geoconf.mine"):
        write(url, pins(id=["three"]))
    assert sql("SELECT id FROM geoconf.mine") == [(2,)]


def test_a_users_table_is_left_alone(url, sql):
    write(url, pins(id=[1]))
    sql("ALTER TABLE geoconf.placed RENAME TO kept", "CREATE TABLE geoconf.truth AS SELECT 7 AS id")
    write(url, pins(id=[2]))
    with pytest.raises(GeoconfError, match="already has truth, which geoconf did not write"):
        write(url, pins(id=[3]), pins("truth", id=[3]))
    ids = [sql(f"SELECT id FROM geoconf.{table}") for table in ("kept", "placed", "truth")]
    assert ids == [[(1,)], [(2,)], [(7,)]]


def test_a_column_that_the_user_added_stops_the_run(url, sql):
    dataset = geoconf.audit(sample())._dataset()
    writing.write_tables(url, None, dataset, pins("annotated", id=[1]))
    sql("ALTER TABLE geoconf.placed ADD COLUMN checked text DEFAULT 'by hand'")
    with pytest.raises(GeoconfError, match=r"placed.*column checked"):
        writing.write_tables(url, None, dataset, pins("annotated", id=[1]))
    assert sql("SELECT DISTINCT checked FROM geoconf.placed") == [("by hand",)]


def test_a_users_default_style_stays_the_default(url, sql):
    write(url, pins(id=[1]))
    sql("UPDATE layer_styles SET styleName = 'mine'")
    write(url, pins(id=[1]))
    styles = sql("SELECT styleName, useAsDefault FROM layer_styles ORDER BY id")
    assert styles == [("mine", True), ("geoconf", False)]


def test_a_failed_run_leaves_the_last_tables(url, sql):
    def parts():
        yield pl.LazyFrame({"id": [2]})
        raise GeoconfError("A bad row")

    write(url, pins(id=[1]))
    with pytest.raises(GeoconfError, match="A bad row"):
        write(url, pins(id=[2]), annotated=Layer("annotated", parts))
    assert (
        sql("SELECT id FROM geoconf.placed UNION ALL SELECT id FROM geoconf.annotated")
        == [(1,)] * 2
    )


STALLING = """
import sys
sys.path[:0] = sys.argv[2:]
from test_tables import Layer, pins, pl, write

def parts():
    yield pl.LazyFrame({"id": [2]})
    print("writing", flush=True)
    sys.stdin.read()

write(sys.argv[1], pins(id=[2]), annotated=Layer("annotated", parts))
"""


def test_a_killed_run_leaves_the_last_tables(url, sql):
    write(url, pins(id=[1]))
    command = [sys.executable, "-c", STALLING, url, ROOT / "tests", ROOT / "tests" / "postgres"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        said = run.stdout.readline()
        run.kill()
    assert said.strip() == b"writing"
    assert sql("SELECT id FROM geoconf.placed") == [(1,)]
    write(url, pins(id=[3]))
    assert sql("SELECT id FROM geoconf.placed") == [(3,)]


def test_a_table_in_use_is_not_waited_for_without_end(url, monkeypatch):
    monkeypatch.setattr(writing, "LOCK_WAIT", "50ms")
    write(url, pins(id=[1]))
    with writing.connected(url) as reader, reader.cursor() as cursor:
        cursor.execute("LOCK geoconf.placed IN ACCESS SHARE MODE")
        with pytest.raises(GeoconfError, match="Another session"):
            write(url, pins(id=[2]))


def test_no_postgis(postgres):
    with pytest.raises(GeoconfError, match="CREATE EXTENSION postgis") as refusal:
        write(new_database(postgres))
    assert PASSWORD not in str(refusal.value)


def test_no_permission_and_then_a_schema_of_ones_own(url, sql, role):
    limited = url.replace("tester", role)
    with pytest.raises(GeoconfError, match=r"permission denied for database .* Ask") as refusal:
        write(limited, pins(id=[1]))
    assert PASSWORD not in str(refusal.value)
    sql(f"CREATE SCHEMA geoconf AUTHORIZATION {role}", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.warns(UserWarning, match="no QGIS styles"):
        write(limited, pins(id=[1]))
    assert sql("SELECT id FROM geoconf.placed") == [(1,)]


IN_QGIS = """
import json, os, sys
os.environ["QT_QPA_PLATFORM"] = "offscreen"
from qgis.core import QgsApplication, QgsDataSourceUri, QgsVectorLayer
from urllib.parse import urlsplit

app = QgsApplication([], False)
app.initQgis()
url = urlsplit(sys.argv[1])
found = {}
for name, geometry in json.loads(sys.argv[2]).items():
    source = QgsDataSourceUri()
    source.setConnection(url.hostname, str(url.port), url.path[1:], url.username, url.password)
    source.setDataSource("geoconf", name, geometry)
    layer = QgsVectorLayer(source.uri(), name, "postgres")
    renderer = layer.renderer().type() if geometry else None
    found[name] = [len(list(layer.getFeatures())), renderer, layer.displayExpression()]
print(json.dumps(found), flush=True)
os._exit(0)
"""


@pytest.mark.long
def test_qgis_opens_the_tables_with_their_styles(url):
    qgis_python.skip_without_qgis()
    dataset = geoconf.audit(sample())._dataset()
    layers = [layer for layer in dataset.layers if layer.name in ("circles", "placed", "radii")]
    writing.write_tables(url, None, replace(dataset, layers=layers), pins("annotated", id=[1, 1]))
    asked = {"circles": "geom", "placed": "geom", "radii": "", "annotated": "geom"}
    command = [qgis_python.PYTHON, "-c", IN_QGIS, url, json.dumps(asked)]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for layer in layers:
        assert found[layer.name][0] == len(layer.to_pandas())
    assert found["circles"][1] == found["placed"][1] == "RuleRenderer"
    assert "address" in found["placed"][2]
    assert "coverage" in found["radii"][2]
    assert found["annotated"][0] == 2


def test_a_table_gets_its_radii_from_the_command_line(url, sql, cli, rows_csv):
    sql(
        "CREATE SCHEMA geoconf",
        """CREATE TABLE geoconf.addresses AS SELECT n::bigint AS id, 'FR' AS locale,
        ST_SetSRID(ST_Point(2, 47), 4326)::geometry(Point, 4326) AS geom FROM generate_series(1, 3) n""",
    )
    assert cli("audit", rows_csv, "--formats=", "--out", "old").code == 0
    apply = ["apply", "old/calibration.json", url, "--database", url, "--formats=", "--out", "new"]
    # The second run reads a table that it also writes.
    for table in ("geoconf.addresses", "geoconf.annotated"):
        run = cli(*apply, "--table", table)
        assert run.code == 0, run.said
        assert PASSWORD not in run.said
        rows = sql("SELECT id, ST_X(geom), geoconf_radius_m > 0 FROM geoconf.annotated")
        assert rows == [(1, 2, True), (2, 2, True), (3, 2, True)]


def test_a_failed_gate_leaves_the_last_tables(url, sql, cli, rows_csv):
    audit = ["audit", rows_csv, "--database", url, "--formats="]
    assert cli(*audit, "--max-radius", "900km").code == 0
    before = sql("TABLE geoconf.radii")
    run = cli(*audit, "--max-radius", "1m", "--coverage", "0.8")
    assert run.code == 1
    assert "tables were left as they were" in run.said
    assert sql("TABLE geoconf.radii") == before


def test_a_scorecard_reads_tables(url, sql, cli):
    for name, off in (("near", 0.0001), ("far", 0.01)):
        sql(f"""CREATE TABLE {name} AS SELECT n AS id, 47 + n / 100.0 AS true_lat, 2.5 AS true_lon,
        47 + n / 100.0 + {off} AS resolved_lat, 2.5 AS resolved_lon FROM generate_series(1, 50) n""")
    joint = "&" if "?" in url else "?"
    for flags in ([], ["--releases"]):
        run = cli(
            "scorecard", f"{url}{joint}table=far", f"{url}{joint}table=near", *flags, "--json"
        )
        assert json.loads(run.out)["best"] == ["near"]
        assert PASSWORD not in run.said + Path("geoconf-out/scorecard.html").read_text("utf-8")
