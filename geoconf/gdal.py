"""What every use of GDAL through pyogrio needs: options that are put back, and paths that it takes as written."""

import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyogrio

from geoconf.errors import GeoconfError

# pyogrio parses a path as a URL: it keeps what follows a `!`, and drops a `;` and line breaks.
MISREAD = re.compile(r"[!;\t\r\n]")

# The options belong to the whole process, so two threads must not set and restore them at once.
_options_lock = threading.RLock()


@contextmanager
def configured(options: Mapping[str, str]) -> Iterator[None]:
    """Set these options of GDAL's while the block runs."""
    with _options_lock:
        before = {name: pyogrio.get_gdal_config_option(name) for name in options}
        pyogrio.set_gdal_config_options(options)
        try:
            yield
        finally:
            pyogrio.set_gdal_config_options(before)


@contextmanager
def readable(path: Path, copy: bool = False) -> Iterator[Path]:
    """The path in full, so that `zip:` is no scheme; or, if it would be misread, that of a copy."""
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
    """Where to write a new file, so that it is at `path` when the block ends."""
    if not _is_misread(path):
        yield path.absolute()
        return
    with _plain_folder() as folder:
        draft = folder / _plain_name(path)
        yield draft
        shutil.move(draft, path)


def namesakes(path: Path) -> list[Path]:
    """The file and its sidecars."""
    return [file for file in path.parent.iterdir() if file.stem == path.stem]


def _is_misread(path: Path) -> bool:
    return MISREAD.search(str(path.absolute())) is not None


def _plain_name(path: Path) -> str:
    return MISREAD.sub("_", path.name)


@contextmanager
def _plain_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="geoconf-") as name:
        folder = Path(name)
        if _is_misread(folder):
            raise GeoconfError(
                f"GDAL cannot use {folder.parent}, as its path has a ! or a ; in it. "
                "Point TMPDIR at another folder."
            )
        yield folder
