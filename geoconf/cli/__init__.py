"""The entry point of the `geoconf` program. It runs a command, and turns errors and interrupts into
exit codes.
"""

import atexit
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from geoconf.cli.commands import Command
from geoconf.cli.flags import Flags
from geoconf.cli.parser import parse
from geoconf.cli.terminal import progress_line, say
from geoconf.errors import GeoconfError

DONE = 0
FAILED = 1
BAD_INPUT = 2
UNFORESEEN = 3
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status.

    Without `argv`, the arguments come from `sys.argv`, and geoconf also installs signal handlers
    and tunes the interpreter. With `argv`, the calling program's process is left as it is.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    command, flags = parse(sys.argv[1:] if argv is None else argv)
    return _run(command, flags, owns_process=argv is None)


def _run(command: Command, flags: Flags, owns_process: bool) -> int:
    output = _OutputWatch(flags.get("out"))
    try:
        if owns_process:
            _tune_process()
            _handle_signals()
        with progress_line():
            failures = command.run(flags)
    except (GeoconfError, OSError) as error:
        _print_error(str(error))
        return BAD_INPUT
    except MemoryError:
        _print_error(
            "out of memory. Audit a sample of the rows, then use `geoconf apply` on them all."
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        _print_error(f"interrupted. {output.describe()}")
        return INTERRUPTED
    except BaseException as error:  # a panic in Polars is no `Exception`
        _print_error(
            f"unforeseen error: {_one_line_traceback(error)}. Please report it. {output.describe()}"
        )
        return UNFORESEEN
    return FAILED if failures else DONE


def _print_error(message: str) -> None:
    say(f"geoconf: {message}", sys.stderr)


def _one_line_traceback(error: BaseException) -> str:
    """Return the error's type, the last line of geoconf that ran, and the start of its message."""
    package = Path(__file__).parent.parent
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(package)]
    file = Path(own[-1].filename).relative_to(package)
    words = str(error).partition("\n")[0]
    return f"{type(error).__name__} at {file}:{own[-1].lineno} ({words:.160})"


def _tune_process() -> None:
    # There is no linear algebra here, and its idle threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow would reserve 1 GB, and trip a `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "128MiB")
    # Threads that only hand work to libraries should not wait long for their turn.
    sys.setswitchinterval(0.0005)
    # Imports make many objects and no garbage; searching them for it takes a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _handle_signals() -> None:
    """Make SIGINT, SIGTERM and SIGHUP raise `KeyboardInterrupt`, so that temporary files are
    removed.
    """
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


class _OutputWatch:
    """Notes the output folder's manifests at the start, to tell after a crash whether its files
    were replaced.
    """

    def __init__(self, out: Path | None) -> None:
        self._folder = out
        self._before = self._manifests()

    def describe(self) -> str:
        """Return a sentence that says whether the earlier output is untouched, set aside or
        replaced.
        """
        from geoconf.writing.folder.rollback import Swap

        if self._folder is None:
            return "Nothing was written."
        swap = Swap(self._folder)
        if swap.is_cut_short or self._manifests() == self._before:
            return swap.describe_earlier_output()
        return f"The files in {self._folder} had already been replaced."

    def _manifests(self) -> set[tuple[int, int]]:
        """Return the inode and time of each manifest. They change whenever a run finishes."""
        if self._folder is None:
            return set()
        with suppress(OSError):
            stats = [path.stat() for path in self._folder.glob(".geoconf-*.json")]
            return {(stat.st_ino, stat.st_mtime_ns) for stat in stats}
        return set()
