"""Choose a text file's encoding, and decode it."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from geoconf import limits
from geoconf.errors import GeoconfError
from geoconf.reading.containers.source import Source

BLOCK_BYTES = 2**17
WESTERN = "cp1252"
# It ends a dBASE table, and chardet would take a short one for binary data.
END_OF_FILE = b"\x1a"
# Among the digits of a table, chardet's guesses below this are often wrong.
LEAST_CONFIDENCE = 0.1


def encoding_of(path: Path, name: str, given: str | None = None, start: int = 0) -> str:
    """Return UTF-8 if the file is in it, or else the `given` encoding, or else chardet's guess.

    So one `--encoding` serves a run in which only some files need it. A weak guess is refused,
    unless it reads as Windows-1252 does, the usual encoding of a CSV file from Excel. The text begins at
    the byte `start`.
    """
    named = encoding_named(given) if given else None
    block = _first_block_beyond_ascii(path, start)
    as_utf8 = block.decode(errors="ignore").encode()
    n_stray_bytes = len(block) - len(as_utf8)
    n_utf8_bytes = len(as_utf8) - len(block.decode("ascii", "ignore"))
    # Other text is seldom valid UTF-8 by chance. Stray bytes in UTF-8 are refused as they are read.
    is_damaged_utf8 = n_utf8_bytes > 2 * n_stray_bytes and not named
    if b"\0" not in block and (not n_stray_bytes or is_damaged_utf8):
        return "utf-8-sig" if block.startswith(codecs.BOM_UTF8) else "utf-8"
    if named:
        return named
    guess = chardet.detect(block.removesuffix(END_OF_FILE), prefer_superset=True)
    if guess["encoding"] is None:
        raise GeoconfError(
            f"{name} is not text in a known encoding. Save it as UTF-8 CSV, or pass --encoding."
        )
    encoding = codecs.lookup(guess["encoding"]).name
    if block.decode(encoding, "replace") == block.decode(WESTERN, "replace"):
        return WESTERN
    if guess["confidence"] < LEAST_CONFIDENCE:
        raise GeoconfError(
            f"{name} is not UTF-8, and its text does not show which encoding it has. Save it as "
            "UTF-8, or name it: --encoding cp1252 for Western Europe and the Americas, cp1250 for "
            "Central Europe, cp1251 for Cyrillic, and so on."
        )
    return encoding


def _first_block_beyond_ascii(path: Path, start: int) -> bytes:
    """Plain ASCII tells nothing, and the first accent may come late."""
    with path.open("rb") as file:
        file.seek(start)
        while True:
            block = file.read(BLOCK_BYTES) + file.readline(limits.CELL_BYTES)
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
