"""Writing layers as PostGIS tables, in one transaction, through ADBC's bulk ingest (binary COPY).

A table is geoconf's if its comment says so. Such a table is emptied and refilled, never dropped, so
the views and grants on it stay.
"""

import json
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa
from adbc_driver_manager import Error

from geoconf.errors import GeoconfError, listed
from geoconf.geodesy.shapes import Shapes
from geoconf.model.cells import quoted
from geoconf.model.layer import Layer
from geoconf.paths import shown
from geoconf.postgres.columns import is_legal, legal_names, sql_type, storable
from geoconf.reading.read import connected
from geoconf.threads import ahead
from geoconf.writing import styles
from geoconf.writing.dataset import Dataset

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Cursor

DEFAULT_SCHEMA = "geoconf"
KEY = "fid"
GEOMETRY = "geom"
# It names its table, so a table that the user renames or moves is the user's from then on.
# The names of its columns follow, as JSON, to tell them from any that the user adds.
MARK = "Written by geoconf as {table}. The next run replaces its rows. Its columns: "
INDEX_MARK = "Built by geoconf."
LOCK_WAIT = "60s"
STAGE = "geoconf_stage"

LOCK_TIMEOUT = "55P03"

TAKE_TURNS = "SELECT 1 FROM pg_advisory_xact_lock(hashtext('geoconf'))"
POSTGIS_SCHEMA = (
    "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'"
)
HAS_SCHEMA = "SELECT 1 FROM pg_namespace WHERE nspname = $1::text"
RELATIONS = """SELECT relname::text, obj_description(pg_class.oid, 'pg_class')
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE nspname = $1::text"""
COLUMNS = """SELECT attname::text, format_type(atttypid, atttypmod), (
    SELECT string_agg(DISTINCT coalesce(
        'view ' || ev_class::regclass::text, pg_describe_object(classid, objid, 0)), ', ')
    FROM pg_depend LEFT JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND pg_rewrite.oid = objid
    WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
        AND deptype = 'n' AND classid <> 'pg_constraint'::regclass
) FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped"""
INDEXES = """SELECT indexrelid::regclass::text, obj_description(indexrelid, 'pg_class')
FROM pg_index WHERE indrelid = $1::text::regclass"""
TYPE_SPELLING = "SELECT format_type(to_regtype(quote_ident($1::text)), NULL)"
COMMENT = "SELECT format('COMMENT ON %s IS %L', $1::text, $2::text)"

# Asked beforehand, because ADBC cannot roll back to a savepoint.
STYLES_ACCESS = """SELECT styles.oid IS NULL, CASE
    WHEN public.oid IS NULL OR NOT has_schema_privilege(public.oid, 'USAGE') THEN false
    WHEN styles.oid IS NULL THEN has_schema_privilege(public.oid, 'CREATE')
    ELSE has_table_privilege(styles.oid, 'SELECT') AND has_table_privilege(styles.oid, 'INSERT')
        AND has_table_privilege(styles.oid, 'DELETE') AND coalesce(
            has_sequence_privilege(pg_get_serial_sequence('public.layer_styles', 'id'), 'USAGE'), true)
END FROM (SELECT to_regnamespace('public')::oid) AS public (oid)
LEFT JOIN pg_class AS styles ON relnamespace = public.oid AND relname = 'layer_styles'"""
# As QGIS creates it.
STYLES_TABLE = """CREATE TABLE public.layer_styles (
    id serial PRIMARY KEY, f_table_catalog varchar, f_table_schema varchar, f_table_name varchar,
    f_geometry_column varchar, styleName text, styleQML xml, styleSLD xml, useAsDefault boolean,
    description text, owner varchar(63) DEFAULT current_user, ui xml,
    update_time timestamp DEFAULT current_timestamp, type varchar)"""
OF_TABLE = """f_table_catalog = current_database()
    AND f_table_schema = $1::text AND f_table_name = $2::text"""
REMOVE_STYLE = f"DELETE FROM public.layer_styles WHERE {OF_TABLE} AND styleName = 'geoconf'"
ADD_STYLE = f"""INSERT INTO public.layer_styles (
    f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault
) SELECT current_database(), $1::text, $2::text, nullif($3::text, ''), 'geoconf',
    XMLPARSE(DOCUMENT $4::text),
    NOT EXISTS (SELECT FROM public.layer_styles WHERE {OF_TABLE} AND useAsDefault)"""


def write_tables(url: str, schema: str | None, dataset: Dataset, annotated: Layer) -> None:
    """Write each layer and `annotated` as a table of the schema, with the layers' QGIS styles.

    Either all are written or nothing changes. geoconf's tables from an earlier run that this one
    lacks are emptied. Raises `GeoconfError` if a table of the user's has one of the names, or if the
    server refuses.
    """
    name = DEFAULT_SCHEMA if schema is None else schema
    if not is_legal(name):
        raise GeoconfError(f"{name!r} cannot name a schema. Give --schema a name of 1 to 63 bytes.")
    with connected(url) as connection, connection.cursor() as cursor:
        try:
            target = _Schema(cursor, name, shown(url))
            target.prepare([layer.name for layer in (*dataset.layers, annotated)])
            for layer in dataset.layers:
                target.fill(layer, has_key=True)
            target.fill(annotated, has_key=False)
            target.store_styles(dataset)
            connection.commit()
        except Error as error:
            if error.sqlstate != LOCK_TIMEOUT:
                raise
            raise GeoconfError(
                f"Another session has kept the tables of {name} at {shown(url)} in use for "
                f"{LOCK_WAIT}. End its transaction, and run again."
            ) from None


class _Schema:
    """The schema that is being written, within one transaction."""

    def __init__(self, cursor: "Cursor", name: str, place: str) -> None:
        self._cursor = cursor
        self._name = name
        self._place = place
        self._existing: set[str] = set()

    def prepare(self, tables: list[str]) -> None:
        """Check that these tables may be written, create the schema, and empty geoconf's tables."""
        self._run(TAKE_TURNS)
        self._run(f"SET LOCAL lock_timeout = '{LOCK_WAIT}'")
        postgis = self._run(POSTGIS_SCHEMA)
        if not postgis:
            raise GeoconfError(
                f"The database at {self._place} has no PostGIS. Ask its administrator to run: "
                "CREATE EXTENSION postgis"
            )
        self._run("SELECT set_config('search_path', $1::text, true)", postgis[0][0])
        # IF NOT EXISTS would need the right to create schemas even where this one exists.
        if not self._run(HAS_SCHEMA, self._name):
            self._run(f"CREATE SCHEMA {quoted(self._name)}")
        comments = dict(self._run(RELATIONS, self._name))
        self._existing = {
            name for name in comments if (comments[name] or "").startswith(self._mark(name))
        }
        theirs = [name for name in tables if name in comments and name not in self._existing]
        if theirs:
            raise GeoconfError(
                f"The schema {self._name} at {self._place} already has {listed(theirs)}, which "
                "geoconf did not write. Rename that, or choose another schema with --schema."
            )
        for name in sorted(self._existing):
            self._refuse_added_columns(name, comments[name])
        if self._existing:
            own = ", ".join(f"ONLY {self._table(name)}" for name in sorted(self._existing))
            self._run(f"TRUNCATE {own}")

    def fill(self, layer: Layer, has_key: bool) -> None:
        """Stream a layer into its empty table, and index it. If `has_key`, rows are numbered in `fid`."""
        table = self._table(layer.name)
        pieces = layer.pieces()
        first = next(pieces)
        as_sent = _columns_of(layer, first[0].schema, has_key)
        columns = as_sent | self._known_types(layer)
        if layer.name in self._existing:
            self._drop_index(table)
            self._alter(table, columns)
        else:
            self._create(layer.name, columns, has_key)
        names = json.dumps(self._column_names(layer.name), ensure_ascii=False)
        self._comment(f"TABLE {table}", self._mark(layer.name) + names)
        batches = ahead(_batches(chain([first], pieces), list(columns), has_key))
        if columns == as_sent:
            for batch in batches:
                self._cursor.adbc_ingest(
                    layer.name, batch, mode="append", db_schema_name=self._name
                )
        else:
            self._fill_with_casts(table, batches, as_sent, columns)
        if layer.geometry:
            self._build_index(table, list(columns)[-1])

    def store_styles(self, dataset: Dataset) -> None:
        """Replace geoconf's rows of `public.layer_styles`. A default style of the user's stays the default.

        Many roles may write only to a schema of their own. They get the tables, and a warning.
        """
        [(is_missing, is_allowed)] = self._run(STYLES_ACCESS)
        if not is_allowed:
            warnings.warn(
                f"The tables at {self._place} have no QGIS styles, because your role may not write "
                "public.layer_styles. Ask the database's administrator for that right.",
                stacklevel=1,
            )
            return
        if is_missing:
            self._run(STYLES_TABLE)
        for layer in dataset.layers:
            geometry = GEOMETRY if layer.geometry else ""
            self._run(REMOVE_STYLE, self._name, layer.name)
            self._run(ADD_STYLE, self._name, layer.name, geometry, _qml_of(layer, dataset))

    def _column_names(self, name: str) -> list[str]:
        return [column for column, _, _ in self._run(COLUMNS, self._table(name))]

    def _refuse_added_columns(self, name: str, comment: str) -> None:
        own = comment.removeprefix(self._mark(name))
        names = self._column_names(name)
        added = [each for each in names if json.dumps(each, ensure_ascii=False) not in own]
        if added:
            raise GeoconfError(
                f"{self._table(name)} has the column {listed(added)}, which geoconf did not write, and "
                "whose values this run would erase. Move them to a table of your own and drop the column, "
                "rename the table, or choose another schema with --schema."
            )

    def _known_types(self, layer: Layer) -> dict[str, str]:
        """Return those of the layer's `sql_types` that this database has, as `format_type` spells them."""
        found = {name: self._run(TYPE_SPELLING, kind)[0][0] for name, kind in layer.sql_types}
        return {
            name: kind for name, kind in found.items() if kind and legal_names([name]) == [name]
        }

    def _fill_with_casts(
        self,
        table: str,
        batches: Iterator[pa.Table],
        as_sent: dict[str, str],
        columns: dict[str, str],
    ) -> None:
        """Load through a temporary table, since a bulk load cannot turn text into a type such as uuid."""
        definitions = ", ".join(f"{quoted(name)} {kind}" for name, kind in as_sent.items())
        self._run(f"CREATE TEMPORARY TABLE {STAGE} ({definitions}) ON COMMIT DROP")
        for batch in batches:
            self._cursor.adbc_ingest(STAGE, batch, mode="append", temporary=True)
        casts = ", ".join(f"{quoted(name)}::{kind}" for name, kind in columns.items())
        names = ", ".join(map(quoted, columns))
        self._run(f"INSERT INTO {table} ({names}) SELECT {casts} FROM pg_temp.{STAGE}")

    def _create(self, name: str, columns: dict[str, str], has_key: bool) -> None:
        definitions = [f"{quoted(column)} {kind}" for column, kind in columns.items()]
        if has_key:
            definitions[0] += " PRIMARY KEY"
        self._run(f"CREATE TABLE {self._table(name)} ({', '.join(definitions)})")

    def _alter(self, table: str, columns: dict[str, str]) -> None:
        """Give an empty table these columns. One that has gone stays, blank, while a view uses it."""
        added = dict(columns)
        changes = []
        for name, old, dependents in self._run(COLUMNS, table):
            new = added.pop(name, None)
            if new is None and not dependents:
                changes.append(f"DROP COLUMN {quoted(name)}")
            elif new not in (None, old):
                if dependents:
                    raise GeoconfError(
                        f"The column {quoted(name)} of {table} was {old} and is now {new}, but "
                        f"{dependents} uses it. Drop that, run again and create it anew, or choose "
                        "another schema with --schema."
                    )
                changes.append(f"ALTER COLUMN {quoted(name)} TYPE {new} USING NULL")
        changes += [f"ADD COLUMN {quoted(name)} {kind}" for name, kind in added.items()]
        if changes:
            self._run(f"ALTER TABLE {table} {', '.join(changes)}")

    def _drop_index(self, table: str) -> None:
        """Building a spatial index afterwards is much faster than keeping it up to date."""
        for index, comment in self._run(INDEXES, table):
            if comment == INDEX_MARK:
                self._run(f"DROP INDEX {index}")

    def _build_index(self, table: str, column: str) -> None:
        others = set(self._run(INDEXES, table))
        self._run(f"CREATE INDEX ON {table} USING gist ({quoted(column)})")
        [(index, _)] = set(self._run(INDEXES, table)) - others
        self._comment(f"INDEX {index}", INDEX_MARK)

    def _comment(self, target: str, text: str) -> None:
        # COMMENT takes no parameters, so the server quotes the text.
        [(statement,)] = self._run(COMMENT, target, text)
        self._run(statement)

    def _table(self, name: str) -> str:
        return f"{quoted(self._name)}.{quoted(name)}"

    def _mark(self, name: str) -> str:
        return MARK.format(table=self._table(name))

    def _run(self, statement: str, *values: str) -> list[tuple[Any, ...]]:
        self._cursor.execute(statement, values or None)
        return self._cursor.fetchall()


def _columns_of(layer: Layer, fields: pl.Schema, has_key: bool) -> dict[str, str]:
    """Return each column's SQL type by its name: the key, the fields, and last the geometry."""
    columns = [(KEY, "bigint")] if has_key else []
    columns += [(name, sql_type(dtype)) for name, dtype in fields.items()]
    if layer.geometry:
        columns.append((GEOMETRY, f"geometry({layer.geometry.kind},4326)"))
    names, types = zip(*columns, strict=True)
    return dict(zip(legal_names(names), types, strict=True))


def _batches(
    pieces: Iterator[tuple[pl.DataFrame, Shapes | None]], names: list[str], has_key: bool
) -> Iterator[pa.Table]:
    """Encode the pieces. PostGIS reads Well-Known Binary as it is, and gives it the column's SRID."""
    n_rows = 0
    for fields, shapes in pieces:
        if fields.is_empty():
            continue
        # Arrow's C interface takes no name with NUL.
        arrays = [
            storable(field.alias("")).to_arrow(compat_level=pl.CompatLevel.oldest())
            for field in fields
        ]
        if has_key:
            keys = pl.int_range(n_rows + 1, n_rows + 1 + len(fields), eager=True)
            arrays.insert(0, keys.to_arrow())
        if shapes is not None:
            arrays.append(shapes.wkb())
        n_rows += len(fields)
        yield pa.table(arrays, names)


def _qml_of(layer: Layer, dataset: Dataset) -> str:
    fields = layer.fields()
    names = dict(zip(fields, legal_names(fields), strict=True))
    label = names.get(dataset.label) if dataset.label else None
    style = styles.style(layer.name, [KEY, *names.values()], dataset.levels, label)
    return styles.text_of(style)
