"""Detect a text file's encoding, and decode it."""

import codecs
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from geoconf.errors import GeoconfError
from geoconf.reading.containers.source import Source

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
WESTERN = "cp1252"
OTHER_WINDOWS = (
    "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "cp932", "cp949", "gb18030",
)  # fmt: skip
# Left out, these would pass for the Windows code page of their language.
UNIX_AND_DOS = ("iso8859-2", "iso8859-5", "koi8-r", "koi8-u", "cp866", "euc_jp", "big5")
ENCODINGS = (*UNICODE, WESTERN, *OTHER_WINDOWS, *UNIX_AND_DOS)
SAMPLE_BYTES = 2**17
# An encoding is ruled out by one that is this many times as likely.
CLEAR_LEAD = 2
# ISO encodings read the letters of Windows as these, which no text has.
CONTROLS = re.compile("[\x80-\x9f]")
BETWEEN_PHRASES = re.compile(rb'[,;\t\r\n"]| \d+')


def encoding_of(path: Path, name: str) -> str:
    """The encoding that a file's bytes suggest. If they leave doubt, the user is asked."""
    sample = _telling_text(_first_telling_block(path))
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS)
    if guesses[0]["encoding"] is None:
        raise GeoconfError(
            f"{name} is not text in a known encoding. Save it as UTF-8 CSV, or pass --encoding."
        )
    least = guesses[0]["confidence"] / CLEAR_LEAD
    likely = [str(guess["encoding"]) for guess in guesses if guess["confidence"] >= least]
    likely = [codecs.lookup(encoding).name for encoding in likely]
    if likely[0] in UNICODE:
        return likely[0]
    readings = {sample.decode(encoding, "replace") for encoding in likely}
    if sample.decode(WESTERN, "replace") in readings:
        return WESTERN
    readings = {text for text in readings if not CONTROLS.search(text)}
    if len(readings) != 1:
        raise GeoconfError(
            f"{name} is not UTF-8, and its text does not show which encoding it has. "
            "Name it, like --encoding cp1250, or save the file as UTF-8."
        )
    return next(each for each in likely if sample.decode(each, "replace") in readings)


def _telling_text(block: bytes) -> bytes:
    """The phrases with accents, which the digits of a table would drown."""
    if b"\0" in block:
        return block
    phrases = [phrase for phrase in BETWEEN_PHRASES.split(block) if not phrase.isascii()]
    # Other text is seldom valid UTF-8 by chance. The stray bytes are then refused as they are read.
    in_utf8 = [phrase for phrase in phrases if phrase.decode(errors="ignore").encode() == phrase]
    is_utf8 = 4 * len(in_utf8) > len(phrases)
    return b" ".join(in_utf8 if is_utf8 else phrases)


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
