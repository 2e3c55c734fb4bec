"""Read a PostgreSQL table, view or query, with its PostGIS geometries.

The rows are fetched once, in a read-only transaction, into a temporary Arrow file. So every pass
sees the same rows in the same order, memory stays flat, and no lock is held while geoconf works.
"""

import re
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.options import Reading
from geoconf.paths import shown
from geoconf.reading.containers import geometry, table
from geoconf.reading.containers.arrow import field_column
from geoconf.reading.containers.connection import connected, quoted
from geoconf.reading.containers.table import TYPE_NAME, Table
from geoconf.reading.containers.wkb import from_wkb

FORM = "PostgreSQL"
TABLE_PARAMETER = re.compile(r"(?<=[?&])table=([^&]*)&?")
SPATIAL_TYPES = ("geometry", "geography")
BATCH_BYTES = 2**23

FIND_TABLE = """
    SELECT n.nspname::text, c.relname::text, ARRAY(
        SELECT a.attname::text FROM pg_index i JOIN pg_attribute a
        ON a.attrelid = i.indrelid AND a.attnum = ANY(i.indkey)
        WHERE i.indrelid = c.oid AND i.indisprimary ORDER BY array_position(i.indkey, a.attnum))
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
    AND (c.relname = $1 AND pg_table_is_visible(c.oid) OR n.nspname || '.' || c.relname = $1)
    ORDER BY c.relname = $1 DESC
"""
FIND_CRS = """
    SELECT CASE WHEN upper(auth_name) IN ('EPSG', 'ESRI') THEN auth_name || ':' || auth_srid
    ELSE coalesce(nullif(srtext, ''), proj4text) END FROM spatial_ref_sys WHERE srid = $1
"""


class Snapshot:
    """The rows of a table or query, kept on disk for as long as this object lasts.

    `systems` has the CRS of each geometry or geography column, or None where its SRID is 0. Those
    columns hold ISO WKB.
    """

    def __init__(self, given: str, reading: Reading) -> None:
        url, relation = _split(given)
        query = None
        if relation is None and not reading.is_side_file:
            relation, query = reading.table, reading.query
        if not (relation or query):
            flags = "" if reading.is_side_file else ", or give --table NAME or --query SQL"
            raise GeoconfError(f"{shown(url)} names no table. Add ?table=NAME to the URL{flags}.")
        # It ends as a path does, so that a title shows the table and not the server.
        self.name = f"{shown(url).partition('?')[0]}/{relation or 'query'}"
        progress.report(f"Reading {self.name}")
        with tempfile.NamedTemporaryFile(prefix="geoconf-", delete=False) as file:
            self._path = Path(file.name)
        weakref.finalize(self, self._path.unlink, missing_ok=True)

        with connected(url) as connection, connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            select = query.rstrip("; \t\r\n") if query else _select(cursor, str(relation), url)
            srids = self._fetch(cursor, select)
            self.systems = {name: self._crs(cursor, name, found) for name, found in srids.items()}

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows in order. No rows give one empty batch."""
        with pa.OSFile(str(self._path)) as file, pa.ipc.open_stream(file) as reader:
            yield from reader

    def _fetch(self, cursor: Any, select: str) -> dict[str, set[int]]:
        """Write the rows to disk, and return the SRIDs that each spatial column holds."""
        # The line break ends any comment.
        cursor.execute(f"SELECT * FROM ({select}\n) AS given LIMIT 0")
        fields = list(cursor.fetch_arrow_table().schema)
        # Columns go by position, since a query may repeat a name.
        aliases = [f"c{position}" for position in range(len(fields))]
        spatial = {a: f.name for a, f in zip(aliases, fields, strict=True) if _is_spatial(f)}
        names = [field.name for field in fields]
        if repeated := {name for name in spatial.values() if names.count(name) > 1}:
            raise GeoconfError(f"{self.name} has {listed(repeated)} twice. Rename one with AS.")
        given = f"({select}\n) AS given ({', '.join(aliases)})"
        fields = _with_infinite_dates_as_text(cursor, given, aliases, fields)
        wanted = list(map(_readable, aliases, fields))
        wanted += [f"ST_SRID({alias}) AS {alias}_srid" for alias in spatial]
        cursor.adbc_statement.set_options(
            **{"adbc.postgresql.batch_size_hint_bytes": str(BATCH_BYTES)}
        )
        cursor.execute(f"SELECT {', '.join(wanted)} FROM {given}")
        srids: dict[str, set[int]] = {name: set() for name in spatial.values()}
        reader = cursor.fetch_record_batch()
        schema = pa.schema(map(_stored, fields, reader.schema))
        self.n_batches = 0
        with pa.ipc.new_stream(str(self._path), schema) as writer:
            for batch in reader:
                progress.checkpoint()
                for alias, name in spatial.items():
                    srids[name].update(pc.unique(batch[f"{alias}_srid"]).drop_null().to_pylist())
                columns = [getattr(each, "storage", each) for each in batch.columns[: len(fields)]]
                writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
                self.n_batches += 1
            if not self.n_batches:
                writer.write_batch(pa.RecordBatch.from_pylist([], schema))
        return srids

    def _crs(self, cursor: Any, column: str, srids: set[int]) -> str | None:
        if len(srids) > 1:
            raise GeoconfError(
                f"{self.name}: {column} mixes the SRIDs {listed(sorted(srids))}. "
                "Bring them to one with ST_Transform, in a view or --query."
            )
        if srids <= {0}:
            return None
        (srid,) = srids
        cursor.execute(FIND_CRS, (srid,))
        found = cursor.fetchall()
        return geometry.crs_name(found[0][0] if found else f"EPSG:{srid}")


def read_database(given: str, reading: Reading) -> Table:
    """Read the table that the URL or `reading` names, or else the query, as a `Table`."""
    snapshot = Snapshot(given, reading)
    name = snapshot.name
    systems = {
        column: geometry.with_datum(crs, reading.crs, name)
        for column, crs in snapshot.systems.items()
    }

    def frame(batch: pa.RecordBatch) -> pl.DataFrame:
        columns = []
        for field, values in zip(batch.schema, batch.columns, strict=True):
            if field.name in systems:
                y, x = geometry.inner_points(from_wkb(values, name))
                columns += geometry.point_columns(field.name, y, x, systems[field.name])
            else:
                columns.append(field_column(field, values))
        return table.frame_of(columns, name)

    start = next(snapshot.batches())
    sample = start.slice(0, table.SAMPLE_ROWS)
    return Table(
        name=name,
        form=FORM,
        first=frame(start),
        stream=(lambda: map(frame, snapshot.batches())) if snapshot.n_batches > 1 else None,
        originals=snapshot.batches,
        geometries=systems,
        shaped=[each for each in systems if geometry.holds_shapes(from_wkb(sample[each], name))],
    )


def _split(given: str) -> tuple[str, str | None]:
    """Return the URL without its `table=NAME`, which libpq does not know, and that name."""
    named = TABLE_PARAMETER.search(given)
    if named is None:
        return given, None
    return TABLE_PARAMETER.sub("", given).rstrip("?&"), unquote(named[1])


def _select(cursor: Any, relation: str, url: str) -> str:
    """Return the SQL that reads TABLE or SCHEMA.TABLE, in the order of any primary key."""
    cursor.execute(FIND_TABLE, (relation,))
    found = cursor.fetchall()
    if not found:
        raise GeoconfError(
            f"{shown(url)} has no table or view {relation}. Check the spelling and the case. "
            "Write a table of another schema as SCHEMA.TABLE."
        )
    schema, name, key = found[0]
    order = f" ORDER BY {', '.join(map(quoted, key))}" if key else ""
    return f"SELECT * FROM {quoted(schema)}.{quoted(name)}{order}"


def _type_name(field: pa.Field) -> str:
    """Return the PostgreSQL type of a column that has no plain Arrow type, or else no text."""
    if field.type in (pa.uuid(), pa.binary(16)):
        return "uuid"
    # The driver marks json and jsonb alike. Before pyarrow 19 the mark stays in the metadata.
    if "arrow.json" in f"{field.type} {field.metadata}":
        return "jsonb"
    if pa.types.is_interval(field.type):
        return "interval"
    return str((field.metadata or {}).get(TYPE_NAME, b"").decode())


def _with_infinite_dates_as_text(
    cursor: Any, given: str, aliases: list[str], fields: list[pa.Field]
) -> list[pa.Field]:
    """Mark each column of dates or times that holds `infinity`, which Arrow cannot, to be read as text."""
    types = {}
    for at, field in enumerate(fields):
        if pa.types.is_date(field.type):
            types[at] = "date"
        elif pa.types.is_timestamp(field.type):
            types[at] = "timestamptz" if field.type.tz else "timestamp"
    if not types:
        return fields
    tests = [f"bool_or(NOT isfinite({aliases[at]}))" for at in types]
    cursor.execute(f"SELECT {', '.join(tests)} FROM {given}")
    [found] = cursor.fetchall()
    fields = list(fields)
    for at, is_infinite in zip(types, found, strict=True):
        if is_infinite:
            fields[at] = fields[at].with_metadata({TYPE_NAME: types[at]})
    return fields


def _is_spatial(field: pa.Field) -> bool:
    return _type_name(field) in SPATIAL_TYPES


def _readable(alias: str, field: pa.Field) -> str:
    """Return the SQL for a column. Types that would come as raw bytes, like uuid, come as text."""
    if _is_spatial(field):
        return f"ST_AsBinary({alias})"
    if pa.types.is_list(field.type) and _type_name(field.type.value_field):
        return f"{alias}::text[]"
    return f"{alias}::text" if _type_name(field) else alias


def _stored(own: pa.Field, fetched: pa.Field) -> pa.Field:
    """Return a column's field with a plain Arrow type, and its PostgreSQL type as metadata."""
    kind = getattr(fetched.type, "storage_type", fetched.type)
    return pa.field(
        own.name, kind, metadata={TYPE_NAME: _type_name(own)} if _type_name(own) else None
    )
