"""Being told to stop, and saying truly what became of the output."""

import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path


def listen() -> None:
    """Each signal to stop raises `KeyboardInterrupt`, so that temporary files are removed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, _hang_up)
        # Polars installs a handler under which a wait sleeps through Ctrl-C, until the file being written is whole.
        import_module("polars")
        signal.siginterrupt(signal.SIGINT, True)


def _hang_up(number: int, frame: object) -> None:
    # A terminal that closes sends it twice, and the second must not cut the cleaning short.
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


class OutputWatch:
    """Remembers which runs' files a folder held at the start."""

    def __init__(self, out: Path | None) -> None:
        self._folder = out
        self._before = self._manifests()

    def fate(self) -> str:
        """A sentence on what has become of them."""
        from geoconf.writing.folder.swap import Swap

        if self._folder is None:
            return "Nothing was written."
        swap = Swap(self._folder)
        if swap.is_cut_short or self._manifests() == self._before:
            return swap.fate_of_earlier_output()
        return f"The files in {self._folder} had already been replaced."

    def _manifests(self) -> set[tuple[int, int]]:
        """Every finished run puts a new one in place."""
        if self._folder is None:
            return set()
        with suppress(OSError):
            stats = [path.stat() for path in self._folder.glob(".geoconf-*.json")]
            return {(stat.st_ino, stat.st_mtime_ns) for stat in stats}
        return set()
