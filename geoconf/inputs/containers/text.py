"""Bytes to text."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from geoconf.errors import GeoconfError
from geoconf.inputs.containers.source import Source

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAMPLE_BYTES = 2**17


def encoding_of(path: Path, name: str) -> str:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES), b"")
        telling = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    found = chardet.detect(telling, include_encodings=ENCODINGS, max_bytes=2 * SAMPLE_BYTES)["encoding"]
    if found is None:
        raise GeoconfError(f"{name} is not text in a known encoding. Save it as UTF-8 CSV, or pass --encoding.")
    return found.lower()


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise GeoconfError(
            f"{name} is not {encoding} text throughout: it is truncated, or mixes encodings. "
            "Save it again as UTF-8, or name its encoding with --encoding."
        ) from error


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    with decoding(name, encoding), path.open(encoding=encoding) as file:
        yield file


def as_plain_utf8(source: Source, encoding: str) -> Path:
    """A copy in UTF-8 with plain line ends, which lasts as long as the source."""
    path = source.scratch() / "utf-8"
    with (
        open_text(source.path, source.name, encoding) as text,
        path.open("w", encoding="utf-8", newline="") as copy,
    ):
        shutil.copyfileobj(text, copy)
    return path
