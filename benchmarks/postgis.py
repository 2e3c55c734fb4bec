"""Time `geoconf apply` from a PostGIS table to tables, against GeoPandas, on synthetic rows.

GeoPandas computes nothing. It is timed twice: copying the input table, and copying the tables that
geoconf wrote. Each copy gets a spatial index. The server is the one that the tests start.

usage: python benchmarks/postgis.py [--rows N]
"""

import argparse
import inspect
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager

from run import GEOCONF, HERE, geoconf, head, line, measure, prepare

LOAD = """
import sys
from adbc_driver_postgresql.dbapi import connect
sys.path.insert(0, sys.argv[3])
from synthetic import production

n = int(sys.argv[2])
with connect(sys.argv[1], autocommit=True) as connection, connection.cursor() as cursor:
    cursor.adbc_ingest("loaded", production(n, n // 10).to_arrow())
    cursor.execute('''CREATE TABLE addresses AS SELECT id, address, locale, place_id, place, population,
        ST_SetSRID(ST_Point(resolved_lon, resolved_lat), 4326)::geometry(Point, 4326) AS geom FROM loaded''')
    cursor.execute("DROP TABLE loaded")
    cursor.execute("VACUUM ANALYZE addresses")
"""
COPY = """
import sys
import geopandas
import sqlalchemy

engine = sqlalchemy.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg2:"))
for table in sys.argv[2:]:
    rows = geopandas.read_postgis(f"SELECT * FROM {table}", engine, crs=4326)
    rows.to_postgis(f"copy_of_{table.replace('.', '_')}", engine)
"""
SPATIAL_TABLES = """SELECT 'geoconf.' || f_table_name FROM geometry_columns
WHERE f_table_schema = 'geoconf'"""


def compare(url, run_sql, n):
    subprocess.run([sys.executable, "-c", LOAD, url, str(n), HERE], check=True)
    prepare("rows.csv", min(n, 100_000))
    measure([*GEOCONF, "audit", "rows.csv", "--formats=", "--out", "old"])
    apply = f"apply old/calibration.json {url} --table addresses --database {url} --formats="
    ours = measure(geoconf(apply))
    written = [table for (table,) in run_sql(url, SPATIAL_TABLES)]
    # `to_postgis` refuses a table without any shape, such as that of the abstained rows.
    filled = [table for table in written if run_sql(url, f"SELECT count(geom) FROM {table}")[0][0]]
    copy = [sys.executable, "-c", COPY, url]
    results = {
        "`geoconf apply`, table to tables": ours,
        "GeoPandas, copying the input table": measure([*copy, "addresses"]),
        "GeoPandas, copying geoconf's spatial tables": measure([*copy, *filled]),
    }
    head(f"{n:,} rows", "Time", "Against geoconf", "Peak memory")
    for name, (seconds, mb) in results.items():
        line(name, f"{seconds:.1f} s", f"{seconds / ours[0]:.1f}×", f"{mb:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    chosen = parser.parse_args()
    sys.path.append(str(HERE.parent / "tests"))
    import postgres_server

    server = contextmanager(inspect.unwrap(postgres_server.postgres))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), server() as address:
        compare(address, postgres_server.run_sql, chosen.rows)
