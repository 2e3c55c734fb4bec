"""Bytes to text."""

import codecs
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
    """The encoding that a file's bytes suggest."""
    sample = _first_telling_block(path)
    detected = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=2 * SAMPLE_BYTES)
    encoding = detected["encoding"]
    if encoding is None:
        raise GeoconfError(
            f"{name} is not text in a known encoding. Save it as UTF-8 CSV, or pass --encoding."
        )
    return encoding.lower()


def _first_telling_block(path: Path) -> bytes:
    """Plain ASCII tells nothing, and the first accent may come late."""
    with path.open("rb") as file:
        while True:
            block = file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)
            is_telling = not block.isascii() or b"\0" in block
            if is_telling or not block:
                return block


def encoding_named(given: str) -> str:
    """The encoding that the user named, under Python's name for it."""
    try:
        encoding = codecs.lookup(given).name
        "a".encode(encoding)  # refuses codecs, such as base64, that are not for text
    except LookupError as error:
        raise GeoconfError(
            f"--encoding {given} is unknown. Name one like utf-8, cp1251 or shift_jis."
        ) from error
    return "utf-8-sig" if encoding == "utf-8" else encoding


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    """Turn a failure to decode into a refusal."""
    try:
        yield
    except UnicodeError as error:
        raise GeoconfError(
            f"{name} is not {encoding} text throughout: it is truncated, or mixes encodings. "
            "Save it again as UTF-8, or name its encoding with --encoding."
        ) from error


@contextmanager
def open_text(path: Path, name: str, encoding: str) -> Iterator[TextIO]:
    """A file as text with plain line ends. A byte that does not fit the encoding is refused."""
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
