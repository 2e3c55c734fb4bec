"""The paths and database URLs that users type, as libraries accept them and as messages may show them."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from geoconf.errors import GeoconfError

# How a GeoPackage, or any other SQLite file, starts.
SQLITE_MAGIC = b"SQLite format 3\0"
SCHEMES = ("postgresql://", "postgres://")
# From the colon after the user to the last @, since people forget to escape @ and / in a password.
PASSWORD_AFTER_USER = re.compile(r"(?<=://)([^:/@]*(?:@[^:/@]*)?):(.*)@", re.DOTALL)
PASSWORD_PARAMETER = re.compile(r"(?i)(?<=[?&])(?:ssl)?password=([^&]*)&?")


def is_database(given: object) -> bool:
    """Return whether `given` is a PostgreSQL URL."""
    return isinstance(given, str) and given.startswith(SCHEMES)


def shown(url: str) -> str:
    """Return a URL without any password.

    >>> shown("postgresql://ann:secret@host/db?password=secret&sslmode=require")
    'postgresql://ann@host/db?sslmode=require'
    """
    without_parameter = PASSWORD_PARAMETER.sub("", url).rstrip("?&")
    return PASSWORD_AFTER_USER.sub(r"\1@", without_parameter)


def user_path(given: str | os.PathLike[str]) -> Path:
    """Expand a leading `~` to the home folder. A file name such as `~draft.csv` stays as it is."""
    if is_database(given):
        raise GeoconfError(
            f"{shown(str(given))} is a database, where a path is needed. "
            "To write to one, use --database."
        )
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's refuses such a name)


def read_only_uri(path: Path) -> str:
    """Return the URI with which SQLite opens a file read-only.

    The server of a Windows share goes into the URI's path, because SQLite refuses it as a host.
    """
    parts = urlsplit(path.resolve().as_uri())
    server = f"//{parts.netloc}" if parts.netloc else ""
    return f"file://{server}{parts.path}?mode=ro"
