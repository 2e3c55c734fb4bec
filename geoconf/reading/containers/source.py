"""Turn a path, a gzip or zip archive, or standard input into a plain file on disk."""

import gzip
import math
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from geoconf import limits, progress
from geoconf.errors import GeoconfError, listed
from geoconf.paths import user_path

STDIN = "-"
GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
# An xlsx or ods workbook is a zip archive too, and is known by one of these members.
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
SHAPEFILE_SIDECARS = {
    ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd", ".qpj", ".xml", ".vrt",
}  # fmt: skip
NOT_DATA = ("readme", "license", "licence", ".")
# zipfile raises RuntimeError for an archive with a password.
ARCHIVE_FAILURES = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, RuntimeError)
COPY_BYTES = 2**20


class Source:
    """An input, unpacked to a file or folder at `path` that lasts as long as this object.

    `origin` is the path that the user gave. `wrapping` is "gzipped ", "zipped " or empty, for use
    in messages. `member` names the file to take from a zip archive that has several.
    """

    def __init__(self, given: str, member: str | None = None) -> None:
        is_stdin = given == STDIN
        self.name = "standard input" if is_stdin else given
        self.origin = None if is_stdin else user_path(given)
        packed = self._on_disk()
        try:
            self.path, self.wrapping = self._unpacked(packed, member)
        except ARCHIVE_FAILURES as error:
            raise GeoconfError(
                f"{self.name} is a truncated, damaged or locked archive ({error}). Copy or pack it again."
            ) from error

    @property
    def suffix(self) -> str:
        """The unpacked file's suffix, in lower case."""
        return self.path.suffix.lower()

    def start(self) -> bytes:
        """Return the first 4,096 bytes of the unpacked file, or no bytes for a folder."""
        return _start_of(self.path)

    def scratch(self) -> Path:
        """Create a temporary folder that is deleted when this object is."""
        folder = tempfile.mkdtemp(prefix="geoconf-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _on_disk(self) -> Path:
        """Return a path that can be read repeatedly. A pipe is first copied to a temporary file."""
        if self.origin is None:
            return self._copy(sys.stdin.buffer, "stdin")
        if not self.origin.exists():
            raise GeoconfError(f"{self.name} does not exist. Check the path.")
        if self.origin.is_dir() or self.origin.is_file():
            return self.origin
        with self.origin.open("rb") as pipe:
            return self._copy(pipe, "pipe")

    def _unpacked(self, path: Path, member: str | None) -> tuple[Path, str]:
        """Decompress gzip and zip, within the size limits. Return the new path and the wrapping."""
        wrapping = ""
        if _start_of(path).startswith(GZIP_MAGIC):
            with gzip.open(path) as stream:
                path = self._copy(stream, path.stem, _allowance(path))
            wrapping = "gzipped "
        if not _start_of(path).startswith(ZIP_MAGIC):
            return path, wrapping
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            if size > _allowance(path):
                raise self._too_large()
            if WORKBOOK_MEMBERS.intersection(archive.namelist()):
                return path, wrapping
            return self._extract(archive, member), "zipped "

    def _extract(self, archive: zipfile.ZipFile, member: str | None) -> Path:
        """Extract the archive's data file with its sidecars, and return the data file's path."""
        chosen = self._chosen_file(archive, member)
        folder = self.scratch()
        extracted = {}
        for name in archive.namelist():
            file = PurePosixPath(name)
            dataset = _dataset_of(file)
            if dataset.stem == chosen.stem:
                path = Path(archive.extract(name, folder))
                extracted[dataset] = path if dataset == file else path.parent
        return extracted[chosen]

    def _chosen_file(self, archive: zipfile.ZipFile, member: str | None) -> PurePosixPath:
        """Return the data file that `member` names, or else the archive's only data file."""
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        files = [PurePosixPath(entry.filename) for entry in entries]
        datasets = map(_dataset_of, filter(_is_data, files))
        data = list(dict.fromkeys(datasets))
        named = [file for file in data if member in (str(file), file.name, file.stem)]
        choices = named or data
        if len(choices) != 1:
            raise GeoconfError(
                f"{self.name} holds {len(data)} data files ({listed(data)}). Unzip it, or name one with --layer."
            )
        return choices[0]

    def _copy(
        self, stream: IO[bytes] | gzip.GzipFile, name: str, allowance: float = math.inf
    ) -> Path:
        """Write a stream to a temporary file, and stop with an error beyond `allowance` bytes."""
        progress.report(f"Unpacking {self.name}")
        path = self.scratch() / name
        read_block = partial(stream.read, COPY_BYTES)
        with path.open("wb") as copy:
            for block in iter(read_block, b""):
                copy.write(block)
                if copy.tell() > allowance:
                    raise self._too_large()
        return path

    def _too_large(self) -> GeoconfError:
        megabytes = limits.UNPACKED_BYTES_ALWAYS_ALLOWED // 2**20
        return GeoconfError(
            f"{self.name} unpacks to over {megabytes} MB and over "
            f"{limits.UNPACKED_RATIO} times its size, the limit. If you trust it, unpack it yourself."
        )


def _start_of(path: Path) -> bytes:
    if path.is_dir():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


def _dataset_of(file: PurePosixPath) -> PurePosixPath:
    """Return the File Geodatabase folder that a file belongs to, or else the file itself."""
    return file.parent if file.parent.suffix.lower() == ".gdb" else file


def _is_data(file: PurePosixPath) -> bool:
    if file.suffix.lower() in SHAPEFILE_SIDECARS:
        return False
    return not file.name.lower().startswith(NOT_DATA)


def _allowance(archive: Path) -> int:
    """Return the most bytes that an archive may unpack to. This guards against zip bombs."""
    in_proportion = limits.UNPACKED_RATIO * archive.stat().st_size
    return max(limits.UNPACKED_BYTES_ALWAYS_ALLOWED, in_proportion)
