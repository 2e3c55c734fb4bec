"""Query a SQLite file, such as a Who's On First database, without changing it."""

import sqlite3
from contextlib import closing
from typing import Any

from geoconf.errors import GeoconfError
from geoconf.paths import read_only_uri
from geoconf.reading.containers.source import Source


class SqliteFile:
    """It holds no connection, so it can be pickled and used from any thread."""

    def __init__(self, source: Source) -> None:
        self._source = source  # kept, since an unpacked file lasts only as long
        self._uri = read_only_uri(source.path)

    def query(self, sql: str, *values: str) -> list[Any]:
        """Return all the rows of a query."""
        try:
            with closing(sqlite3.connect(self._uri, uri=True)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise GeoconfError(
                f"{self._source.name} is truncated or damaged ({error}). Copy it again."
            ) from error

    def columns(self, table: str) -> list[str]:
        """Return the names of a table's columns, which are none if there is no such table."""
        return [name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", table)]
