"""Connect to PostgreSQL through ADBC, and keep passwords out of whatever is shown or stored."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from geoconf.errors import GeoconfError, optional_module
from geoconf.model import cells
from geoconf.paths import PASSWORD_AFTER_USER, PASSWORD_PARAMETER, shown

# The cures for PostgreSQL's error codes (SQLSTATE).
CURES = {
    "42501": "Ask the database's owner to grant it, or connect as another user.",
    "42P01": "Check the spelling and the case. Write a table of another schema as SCHEMA.TABLE.",
}


def quoted(name: str) -> str:
    """Return a name as an SQL identifier.

    >>> print(quoted('my "best" table'))
    "my ""best"" table"
    """
    if "\0" in name:
        raise GeoconfError(f"PostgreSQL allows no NUL in a name, as in {name!r}. Rename it.")
    return cells.quoted(name)


@contextmanager
def connected(url: str) -> Iterator[Any]:
    """Give an ADBC (DB-API) connection in a transaction, which is rolled back unless committed.

    A failure to connect, and any error from the server inside the block, becomes a `GeoconfError`.
    """
    dbapi = optional_module("adbc_driver_postgresql.dbapi", "postgres")
    _refuse_unescaped_password(url)
    # The driver's errors may quote the URL, so none is chained.
    try:
        connection = dbapi.connect(url)
    except dbapi.Error as error:
        raise GeoconfError(
            f"Cannot connect to {shown(url)}: {_cause(error, url)}. Check that the server is running, "
            "and the host, port, database and user. A password can go in PGPASSWORD or ~/.pgpass."
        ) from None
    try:
        with connection:
            yield connection
    except (dbapi.Error, OSError, ValueError) as error:
        # Arrow reports a failure in the middle of a result with its own exceptions.
        if not (isinstance(error, dbapi.Error) or str(error).startswith("[libpq]")):
            raise
        cure = CURES.get(getattr(error, "sqlstate", ""), "")
        raise GeoconfError(f"{shown(url)}: {_cause(error, url)}. {cure}".strip()) from None


def _refuse_unescaped_password(url: str) -> None:
    """libpq would take a part of such a password for the host, look it up, and print it."""
    login = PASSWORD_AFTER_USER.search(PASSWORD_PARAMETER.sub("", url))
    if login and re.search("[@/]", login[1] + login[2]):
        raise GeoconfError(
            f"{shown(url)} has an @ or / in its user, password or options. Write them as %40 and %2F."
        )


def _cause(error: Exception, url: str) -> str:
    """Return the first line of the server's or libpq's message, without the driver's preamble."""
    text = str(error).replace(url, shown(url))
    passwords = PASSWORD_PARAMETER.findall(url)
    passwords += [password for _, password in PASSWORD_AFTER_USER.findall(url)]
    # libpq puts in quotes any part of a URL that it cannot parse.
    for password in filter(None, passwords):
        text = text.replace(f'"{password}"', "the password")
    line = text.strip().partition("\n")[0]
    return re.sub(r"^.*?(?:ERROR: |FATAL: |Failed to connect:) *", "", line).rstrip(". ")
