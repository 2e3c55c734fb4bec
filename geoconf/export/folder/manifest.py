"""The list of the files that a job wrote in a folder, each with a digest that shows later edits."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FORMAT_VERSION = 1
BLOCK_BYTES = 2**20


def name_for(job: str) -> str:
    """The manifest's own file name."""
    return f".geoconf-{job}.json"


def read(folder: Path, job: str) -> dict[str, str]:
    """Each file's digest, by its name. A missing or damaged manifest claims no file."""
    path = folder / name_for(job)
    try:
        entries = json.loads(path.read_bytes())["files"].items()
        return {name: digest for name, digest in entries if stays_inside(folder, name)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def write(folder: Path, job: str, names: list[str]) -> None:
    """List these files of the folder."""
    paths = [folder / name for name in names]
    with ThreadPoolExecutor(2) as pool:
        digests = pool.map(digest_of, paths)
    files = dict(zip(names, digests, strict=True))
    text = json.dumps({"format_version": FORMAT_VERSION, "files": files}, indent=1)
    (folder / name_for(job)).write_text(text)


def digest_of(path: Path) -> str:
    """The file's size and CRC-32."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}:{checksum:08x}"


def stays_inside(folder: Path, name: str) -> bool:
    """Whether a name that was read from a file leads to somewhere in the folder."""
    parent = (folder / name).parent.resolve()
    return parent.is_relative_to(folder.resolve())
