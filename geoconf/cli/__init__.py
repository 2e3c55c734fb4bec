"""Flags, one API call, and what it prints. Errors become exit codes here and nowhere else."""

import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from geoconf.cli import interrupts
from geoconf.cli.flags import Flags
from geoconf.cli.parser import Command, parse
from geoconf.cli.terminal import progress_line, say
from geoconf.errors import GeoconfError

DONE = 0
FAILED = 1
BAD_INPUT = 2
UNFORESEEN = 3
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. Without `argv`, the process is taken to be geoconf's alone."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    command, flags = parse(sys.argv[1:] if argv is None else argv)
    return _run(command, flags, owns_process=argv is None)


def _run(command: Command, flags: Flags, owns_process: bool) -> int:
    output = interrupts.OutputWatch(flags.get("out"))
    try:
        if owns_process:
            _tune_process()
            interrupts.listen()
        with progress_line():
            failures = command.run(flags)
    except (GeoconfError, OSError) as error:
        _complain(str(error))
        return BAD_INPUT
    except MemoryError:
        _complain(
            "out of memory. Audit a sample of the rows, then use `geoconf apply` on them all."
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        _complain(f"interrupted. {output.fate()}")
        return INTERRUPTED
    except BaseException as error:  # a panic in Polars is no `Exception`
        _complain(f"unforeseen error: {_in_short(error)}. Please report it. {output.fate()}")
        return UNFORESEEN
    return FAILED if failures else DONE


def _complain(message: str) -> None:
    say(f"geoconf: {message}", sys.stderr)


def _in_short(error: BaseException) -> str:
    """Its kind, its first words, and the last line of geoconf's that ran."""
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
