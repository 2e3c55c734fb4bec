"""Flags, one API call, and what it prints. Errors become exit codes here and nowhere else."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from geoconf.cli.flags import Flags
from geoconf.cli.parser import Command, parse
from geoconf.cli.terminal import progress_line, say
from geoconf.errors import GeoconfError

DONE = 0
FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, the process is taken to be geoconf's alone."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    command, flags = parse(sys.argv[1:] if argv is None else argv)
    return _run(command, flags, owns_process=argv is None)


def _run(command: Command, flags: Flags, owns_process: bool) -> int:
    try:
        if owns_process:
            _tune_process()
            _listen_for_signals()
        with progress_line():
            failures = command.run(flags)
    except BrokenPipeError:
        _discard_output()
        return INTERRUPTED
    except (GeoconfError, OSError) as error:
        _complain(str(error))
        return BAD_INPUT
    except MemoryError:
        _complain(
            "out of memory. Audit a sample of the rows, then use `geoconf apply` on them all."
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        _complain("interrupted. Any earlier output is untouched.")
        return INTERRUPTED
    return FAILED if failures else DONE


def _complain(message: str) -> None:
    say(f"geoconf: {message}", sys.stderr)


def _discard_output() -> None:
    """Else Python would meet the closed pipe again, when it flushes on exit."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())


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


def _listen_for_signals() -> None:
    # So that temporary files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":
        # Polars installs a handler under which a wait sleeps through Ctrl-C, until the file being written is whole.
        import_module("polars")
        signal.siginterrupt(signal.SIGINT, True)
