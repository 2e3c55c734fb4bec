"""Printing to the terminal, and the progress line."""

import errno
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from geoconf import progress
from geoconf.printable import printable

CLEAR = "\r\x1b[K"
REDRAW_SECONDS = 0.25
# A pipe that was closed, and a terminal that was.
NO_READER = (errno.EPIPE, errno.EIO)
_screen = threading.Lock()


def say(text: object, stream: TextIO | None = None) -> None:
    """Print to standard output, or to `stream`, in place of any progress line."""
    lines = map(printable, str(text).split("\n"))
    with _screen:
        if sys.stderr.isatty():
            _draw("")
        _write("\n".join(lines) + "\n", stream or sys.stdout)


@contextmanager
def progress_line() -> Iterator[None]:
    """On a terminal, keep showing the time taken and the current step while the block runs.

    A program that runs geoconf sets GEOCONF_PROGRESS, and gets a line for each step.
    """
    if os.environ.get("GEOCONF_PROGRESS"):
        with progress.watched(_say_step):
            yield
        return
    if not sys.stderr.isatty():
        yield
        return
    ticker = _Ticker()
    ticker.start()
    try:
        with progress.watched(ticker.follow):
            yield
    finally:
        ticker.stop()


def _say_step(activity: str) -> None:
    say(f"progress: {printable(activity)}", sys.stderr)


class _Ticker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._activity = "Starting"
        self._is_done = threading.Event()

    def follow(self, activity: str) -> None:
        """Show this step from now on."""
        self._activity = activity

    def run(self) -> None:
        """Redraw the line until stopped."""
        start = time.monotonic()
        while not self._is_done.wait(REDRAW_SECONDS):
            seconds = time.monotonic() - start
            with _screen:
                _draw(f"{seconds:5.1f} s  {self._activity}")

    def stop(self) -> None:
        """End the thread, and wipe its line."""
        self._is_done.set()
        self.join()
        _draw("")


def _draw(line: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    _write(CLEAR + printable(line)[:width], sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    """Print text, and ignore a closed pipe or terminal, so that the work still finishes after `|
    head`.
    """
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if error.errno not in NO_READER:
            raise
        # Else Python would meet the same error again, when it flushes on exit.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
