"""SQL access to a GeoPackage through ADBC, which inserts whole Arrow tables, and QGIS's table of
styles.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from adbc_driver_manager import Error
from adbc_driver_manager.dbapi import Cursor
from adbc_driver_sqlite.dbapi import connect

from geoconf.model.cells import quoted

GEOMETRY = "geom"
PROBE_BYTES = 2**22
STYLES_TABLE = """CREATE TABLE layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), update_time DATETIME)"""
REGISTER_STYLES = """INSERT INTO gpkg_contents (table_name, data_type, identifier)
VALUES ('layer_styles', 'attributes', 'layer_styles')"""
ADD_STYLE = """INSERT INTO layer_styles (
    f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault
) VALUES ('', '', ?, ?, 'geoconf', ?, 1)"""


class Database:
    """An open file, within one transaction."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    def run(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """Execute an SQL statement with these parameters, and return its rows."""
        self._cursor.execute(statement, values or None)
        return self._cursor.fetchall()

    def insert(self, name: str, table: pa.Table) -> None:
        """Append an Arrow table's rows to the named SQL table, matching columns by name."""
        if not len(table):
            return
        columns = ", ".join(map(quoted, table.column_names))
        places = ", ".join("?" * table.num_columns)
        self._cursor.executemany(f"INSERT INTO {name} ({columns}) VALUES ({places})", table)


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """Open the file in one transaction, which commits when the block ends. Raises `OSError` on any
    failure.

    There is no journal, because a file that fails is thrown away.
    """
    try:
        with (
            connect(str(path.absolute()), autocommit=True) as connection,
            connection.cursor() as cursor,
        ):
            database = Database(cursor)
            database.run("PRAGMA journal_mode = OFF")
            database.run("PRAGMA synchronous = OFF")
            database.run("BEGIN")
            yield database
            database.run("COMMIT")
    except Error as error:
        raise failure(path, error) from error


def failure(path: Path, error: Exception) -> OSError:
    """Return a library's error as the `OSError` that every writer raises.

    Without a journal, SQLite may report a full disk as a malformed file. So the file, which is
    lost anyway, is made to grow, and the system's own error is returned if that fails.
    """
    try:
        with path.open("ab") as file:
            file.write(bytes(PROBE_BYTES))
    except OSError as refusal:
        return refusal
    cause = str(error)[-200:]
    return OSError(f"{path.name} could not be written ({cause})")


def add_styles_table(database: Database) -> None:
    """Create `layer_styles`, the table in which QGIS looks for a GeoPackage's styles."""
    database.run(STYLES_TABLE)
    database.run(REGISTER_STYLES)


def add_style(database: Database, layer: str, qml: str, is_spatial: bool) -> None:
    """Store this QML as the layer's default style."""
    database.run(ADD_STYLE, layer, GEOMETRY if is_spatial else "", qml)
