"""Printing, and a line that shows long work going on."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from geoconf import progress
from geoconf.printable import printable

CLEAR = "\r\x1b[K"
_screen = threading.Lock()


def say(text: object, stream: TextIO | None = None) -> None:
    lines = map(printable, str(text).split("\n"))
    with _screen:
        if sys.stderr.isatty():
            print(CLEAR, end="", file=sys.stderr, flush=True)
        print("\n".join(lines), file=stream or sys.stdout, flush=True)


@contextmanager
def progress_line() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    activities, done, start = ["Starting"], threading.Event(), time.monotonic()

    def show() -> None:
        while not done.wait(0.25):
            line = f"{time.monotonic() - start:5.1f} s  {printable(activities[-1])}"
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
