"""Call GDAL safely through pyogrio: temporary options, its errors, and paths that it would misread."""

import re
import shutil
import struct
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyogrio

from geoconf.errors import GeoconfError

# pyogrio parses a path as a URL: it keeps what follows a `!`, and drops a `;` and line breaks.
MISREAD = re.compile(r"[!;\t\r\n]")
# Later versions make QGIS 3.22 warn.
GEOPACKAGE_OPTIONS = {"VERSION": "1.2"}
FAILURES = (
    pyogrio.errors.DataSourceError,
    pyogrio.errors.DataLayerError,
    OSError,
    struct.error,
)
READING_OPTIONS = {
    # The driver's own fast path garbles a batch in which a feature has no geometry.
    "OGR_FLATGEOBUF_STREAM_BASE_IMPL": "YES",
    # These would lead GDAL to a server or to other files.
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "LIBKML_EXTERNAL_STYLE": "NO",
    "OGR_SQLITE_STATIC_VIRTUAL_OGR": "NO",
    # One detailed polygon can pass the default limits.
    "OGR_CSV_MAX_LINE_SIZE": "-1",
    "OGR_GEOJSON_MAX_OBJ_SIZE": "0",
    "OGR_GEOJSON_DATE_AS_STRING": "YES",
}

# The options belong to the whole process, so two threads must not set and restore them at once.
_options_lock = threading.RLock()


@contextmanager
def configured(options: Mapping[str, str]) -> Iterator[None]:
    """Set GDAL configuration options for the `with` block, and restore the old values after it."""
    with _options_lock:
        before = {name: pyogrio.get_gdal_config_option(name) for name in options}
        pyogrio.set_gdal_config_options(options)
        try:
            yield
        finally:
            pyogrio.set_gdal_config_options(before)


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Keep GDAL to the file that it is given, and turn its errors into `GeoconfError`s."""
    try:
        with configured(READING_OPTIONS), warnings.catch_warnings(action="ignore"):
            yield
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise GeoconfError(
            f"{name} holds text that is not UTF-8, and does not say what it is. "
            "Name its encoding, like --encoding cp1252, or save it again as UTF-8."
        ) from error
    except FAILURES as error:
        raise GeoconfError(
            f"{name} is truncated or cannot be read ({error}). Export it again."
        ) from error


@contextmanager
def as_dataset(text: str, driver: str, source: str) -> Iterator[str]:
    """Yield a name under which only this driver of GDAL will read the text."""
    with tempfile.TemporaryDirectory(prefix="geoconf-") as folder, guarded(source):
        path = Path(folder, "features")
        path.write_text(text, "utf-8")
        yield f"{driver}:{path}"


@contextmanager
def readable(path: Path, copy: bool = False) -> Iterator[Path]:
    """Yield a path from which pyogrio can read this file.

    It is absolute, so a name like `zip:a.gpkg` is not taken for a URL. If the path has a character
    that pyogrio misreads, or `copy` is true, it leads to a temporary copy of the file and its
    sidecars.
    """
    if not copy and not _is_misread(path):
        yield path.absolute()
        return
    with _plain_folder() as folder:
        for part in namesakes(path):
            target = folder / _plain_name(part)
            if part.is_file():
                shutil.copyfile(part, target)
            elif part == path:
                shutil.copytree(part, target)
        yield folder / _plain_name(path)


@contextmanager
def writable(path: Path) -> Iterator[Path]:
    """Yield a path to which pyogrio can write, so that the file is at `path` after the block.

    If pyogrio would misread `path`, the file is written in a temporary folder and then moved.
    """
    if not _is_misread(path):
        yield path.absolute()
        return
    with _plain_folder() as folder:
        draft = folder / _plain_name(path)
        yield draft
        shutil.move(draft, path)


def namesakes(path: Path) -> list[Path]:
    """List the files beside `path` that have its stem: itself, and sidecars such as `.dbf`."""
    return [file for file in path.parent.iterdir() if file.stem == path.stem]


def _is_misread(path: Path) -> bool:
    return MISREAD.search(str(path.absolute())) is not None


def _plain_name(path: Path) -> str:
    return MISREAD.sub("_", path.name)


@contextmanager
def _plain_folder() -> Iterator[Path]:
    """Yield a temporary folder whose path pyogrio reads correctly."""
    with tempfile.TemporaryDirectory(prefix="geoconf-") as name:
        folder = Path(name)
        if _is_misread(folder):
            raise GeoconfError(
                f"GDAL cannot use {folder.parent}, as its path has a ! or a ; in it. "
                "Point TMPDIR at another folder."
            )
        yield folder
