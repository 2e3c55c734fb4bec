"""Paths as users write them."""

import os
from pathlib import Path
from urllib.parse import urlsplit

# How a GeoPackage, or any other SQLite file, starts.
SQLITE_MAGIC = b"SQLite format 3\0"


def user_path(given: str | os.PathLike[str]) -> Path:
    """With a leading `~` as the home folder. A name such as `~draft.csv` stays as it is."""
    return Path(os.path.expanduser(given))  # noqa: PTH111  (pathlib's refuses such a name)


def read_only_uri(path: Path) -> str:
    """For SQLite, which takes a Windows share's server as part of the path and refuses it as a host."""
    parts = urlsplit(path.resolve().as_uri())
    server = f"//{parts.netloc}" if parts.netloc else ""
    return f"file://{server}{parts.path}?mode=ro"
