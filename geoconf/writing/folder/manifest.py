"""The manifest: a hidden file that lists what a job wrote in a folder, with checksums that reveal
later edits.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

from geoconf.paths import SQLITE_MAGIC
from geoconf.threads import in_threads

FORMAT_VERSION = 2
BLOCK_BYTES = 2**20
SQLITE_HEADER_BYTES = 100
# The journal mode, the change counter, and that counter again with the library's version.
SQLITE_BOOKKEEPING = (slice(18, 20), slice(24, 28), slice(92, 100))


def name_for(job: str) -> str:
    """Return the file name of a job's manifest."""
    return f".geoconf-{job}.json"


def read(folder: Path, job: str) -> dict[str, str]:
    """Return each listed file's digest, by its name. A missing or damaged manifest gives an empty
    result.
    """
    path = folder / name_for(job)
    try:
        entries = json.loads(path.read_bytes())["files"].items()
        return {name: digest for name, digest in entries if stays_inside(folder, name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def write(folder: Path, job: str, names: list[str], known: Mapping[str, str]) -> None:
    """Write the manifest for these files of the folder. Digests that are already `known` are not
    computed again.
    """
    digests = in_threads(lambda name: known.get(name) or digest_of(folder / name), names)
    files = dict(zip(names, digests, strict=True))
    text = json.dumps({"format_version": FORMAT_VERSION, "files": files}, indent=1)
    (folder / name_for(job)).write_text(text)


def digest_of(path: Path, with_bookkeeping: bool = False) -> str:
    """Return a file's size and CRC-32 as text.

    SQLite changes some header bytes when a GeoPackage is merely opened. They are ignored unless
    `with_bookkeeping` is set.
    """
    with path.open("rb") as file:
        start = bytearray(file.read(SQLITE_HEADER_BYTES))
        if start.startswith(SQLITE_MAGIC) and not with_bookkeeping:
            for span in SQLITE_BOOKKEEPING:
                start[span] = bytes(len(start[span]))
        checksum = zlib.crc32(start)
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}:{checksum:08x}"


def matches(path: Path, digest: str) -> bool:
    """Return whether the file still has this digest. Manifests of version 1 included SQLite's
    header bytes, so both are tried.
    """
    if digest_of(path) == digest:
        return True
    return path.suffix == ".gpkg" and digest_of(path, with_bookkeeping=True) == digest


def stays_inside(folder: Path, name: str) -> bool:
    """Whether a name that was read from a file leads to somewhere in the folder."""
    parent = (folder / name).parent.resolve()
    return parent.is_relative_to(folder.resolve())
