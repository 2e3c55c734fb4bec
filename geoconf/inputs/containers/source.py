"""A file on disk to read from, whether it came as a path, an archive or standard input."""

import gzip
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from geoconf import limits, progress
from geoconf.errors import GeoconfError, listed

STDIN = "-"
GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}
SHAPEFILE_SIDECARS = {".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd", ".qpj", ".xml", ".vrt"}
NOT_DATA = ("readme", "license", "licence", ".")


class Source:
    """`path` stays readable for as long as this object lives."""

    def __init__(self, given: str, member: str | None = None) -> None:
        self.name = "standard input" if given == STDIN else given
        self.origin = None if given == STDIN else Path(given).expanduser()
        self.wrapping = ""
        self.path = self.origin or self._copy(sys.stdin.buffer, "stdin", None)
        if not self.path.exists():
            raise GeoconfError(f"{given} does not exist. Check the path.")
        if not self.path.is_dir() and not self.path.is_file():
            with self.path.open("rb") as pipe:
                self.path = self._copy(pipe, "pipe", None)
        try:
            self._unpack(member)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, RuntimeError) as error:
            raise GeoconfError(
                f"{self.name} is a truncated, damaged or locked archive ({error}). Copy or pack it again."
            ) from error

    def start(self) -> bytes:
        if self.path.is_dir():
            return b""
        with self.path.open("rb") as file:
            return file.read(4096)

    def _unpack(self, member: str | None) -> None:
        if self.start().startswith(GZIP_MAGIC):
            with gzip.open(self.path) as packed:
                self.path = self._copy(packed, self.path.stem, self._allowance())
            self.wrapping = "gzipped "
        if self.start().startswith(ZIP_MAGIC):
            with zipfile.ZipFile(self.path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > self._allowance():
                    raise self._too_large()
                if not WORKBOOK_MEMBERS & set(archive.namelist()):
                    self.path = self._extract(archive, member)
                    self.wrapping = "zipped "

    def _extract(self, archive: zipfile.ZipFile, member: str | None) -> Path:
        files = [PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()]
        data = [
            file
            for file in files
            if file.suffix.lower() not in SHAPEFILE_SIDECARS and not file.name.lower().startswith(NOT_DATA)
        ]
        chosen = [file for file in data if member in (str(file), file.name, file.stem)] or data
        if len(chosen) != 1:
            raise GeoconfError(
                f"{self.name} holds {len(data)} data files ({listed(data)}). Unzip it, or name one with --layer."
            )
        folder = self.scratch()
        together = [name for name in archive.namelist() if PurePosixPath(name).stem == chosen[0].stem]
        extracted = {PurePosixPath(name): archive.extract(name, folder) for name in together}
        return Path(extracted[chosen[0]])

    def _copy(self, stream: IO[bytes] | gzip.GzipFile, name: str, allowance: int | None) -> Path:
        progress.report(f"Unpacking {self.name}")
        path = self.scratch() / name
        with path.open("wb") as copy:
            while block := stream.read(2**20):
                copy.write(block)
                if allowance and copy.tell() > allowance:
                    raise self._too_large()
        return path

    def scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="geoconf-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _allowance(self) -> int:
        return max(limits.UNPACKED_BYTES_ALWAYS_ALLOWED, limits.UNPACKED_RATIO * self.path.stat().st_size)

    def _too_large(self) -> GeoconfError:
        return GeoconfError(
            f"{self.name} unpacks to over {limits.UNPACKED_BYTES_ALWAYS_ALLOWED // 2**20} MB and over "
            f"{limits.UNPACKED_RATIO} times its size, the limit. If you trust it, unpack it yourself."
        )
