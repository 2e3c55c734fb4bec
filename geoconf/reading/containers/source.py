"""A file on disk to read from, whether it came as a path, an archive or standard input."""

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
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
SHAPEFILE_SIDECARS = {
    ".shx",
    ".dbf",
    ".prj",
    ".cpg",
    ".qix",
    ".sbn",
    ".sbx",
    ".qmd",
    ".qpj",
    ".xml",
    ".vrt",
}
NOT_DATA = ("readme", "license", "licence", ".")
# zipfile raises RuntimeError for an archive with a password.
ARCHIVE_FAILURES = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, RuntimeError)
COPY_BYTES = 2**20


class Source:
    """An input, unpacked. `path` stays readable for as long as this object lives.

    `origin` is the path that the user gave, and `wrapping` says in a word how it was packed.
    `member` chooses among the files of a zip archive.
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
        """The first bytes of the unpacked file; none for a folder."""
        return _start_of(self.path)

    def scratch(self) -> Path:
        """A new folder that is removed with this object."""
        folder = tempfile.mkdtemp(prefix="geoconf-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _on_disk(self) -> Path:
        """A path that can be read more than once."""
        if self.origin is None:
            return self._copy(sys.stdin.buffer, "stdin")
        if not self.origin.exists():
            raise GeoconfError(f"{self.name} does not exist. Check the path.")
        if self.origin.is_dir() or self.origin.is_file():
            return self.origin
        with self.origin.open("rb") as pipe:
            return self._copy(pipe, "pipe")

    def _unpacked(self, path: Path, member: str | None) -> tuple[Path, str]:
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
        """The data file, with its sidecars beside it."""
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
    """The file itself, or the File Geodatabase that it is a part of."""
    return file.parent if file.parent.suffix.lower() == ".gdb" else file


def _is_data(file: PurePosixPath) -> bool:
    if file.suffix.lower() in SHAPEFILE_SIDECARS:
        return False
    return not file.name.lower().startswith(NOT_DATA)


def _allowance(archive: Path) -> int:
    """How many bytes an archive may unpack to."""
    in_proportion = limits.UNPACKED_RATIO * archive.stat().st_size
    return max(limits.UNPACKED_BYTES_ALWAYS_ALLOWED, in_proportion)
