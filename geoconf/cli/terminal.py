"""Printing, and a line that shows long work going on."""

import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from geoconf import progress

CLEAR = "\r\x1b[K"
_screen = threading.Lock()


def say(text: object, stream: TextIO | None = None) -> None:
    with _screen:
        if sys.stderr.isatty():
            print(CLEAR, end="", file=sys.stderr, flush=True)
        print(_harmless(str(text)), file=stream or sys.stdout, flush=True)


def _harmless(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


@contextmanager
def progress_line() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    activities, done, start = ["Starting"], threading.Event(), time.monotonic()

    def show() -> None:
        while not done.wait(0.25):
            line = f"{time.monotonic() - start:5.1f} s  {_harmless(activities[-1])}"
            with _screen:
                print(
                    CLEAR + line[: shutil.get_terminal_size().columns - 1],
                    end="",
                    file=sys.stderr,
                    flush=True,
                )

    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        with progress.watched(activities.append):
            yield
    finally:
        done.set()
        ticker.join()
        print(CLEAR, end="", file=sys.stderr, flush=True)
