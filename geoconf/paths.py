"""Turning the paths that users type into paths and URIs that libraries accept."""

import os
from pathlib import Path
from urllib.parse import urlsplit

# How a GeoPackage, or any other SQLite file, starts.
SQLITE_MAGIC = b"SQLite format 3\0"


def user_path(given: str | os.PathLike[str]) -> Path:
    """Expand a leading `~` to the home folder. A file name such as `~draft.csv` stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's refuses such a name)


def read_only_uri(path: Path) -> str:
    """Return the URI with which SQLite opens a file read-only.

    The server of a Windows share goes into the URI's path, because SQLite refuses it as a host.
    """
    parts = urlsplit(path.resolve().as_uri())
    server = f"//{parts.netloc}" if parts.netloc else ""
    return f"file://{server}{parts.path}?mode=ro"
