"""A real process: its progress line, and being told to stop."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import geoconf

pty = pytest.importorskip("pty")

# The command, held up while it writes radii.csv until it is told to stop.
HELD_UP = """
import faulthandler, sys, time
from geoconf import cli, progress
from geoconf.writing.formats import spreadsheet

def write_forever(layer, path):
    path.write_text("half")
    print("held up", flush=True)
    while True:
        progress.checkpoint()
        time.sleep(0.01)

faulthandler.dump_traceback_later(30, exit=True)  # never outlive a failed test
spreadsheet.write = write_forever
sys.exit(cli.main())
"""


def held_up(*arguments, stderr):
    process = subprocess.Popen(
        [sys.executable, "-c", HELD_UP, *arguments],
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        # A test run that was started in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert any("held up" in line for line in process.stdout)
    return process


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_says_so_and_leaves_the_earlier_output(rows_csv, stop):
    before = files_in(geoconf.audit(rows_csv, seed=1).export("out", formats="geojson"))
    process = held_up(
        "audit", rows_csv, "--out", "out", "--formats", "geojson", stderr=subprocess.PIPE
    )
    process.send_signal(stop)
    _, complaint = process.communicate(timeout=20)
    assert process.returncode == 130
    assert complaint == "geoconf: interrupted. Any earlier output is untouched.\n"
    assert files_in("out") == before


def test_a_terminal_shows_the_step_and_then_wipes_it(rows_csv):
    screen, terminal = pty.openpty()
    process = held_up("audit", rows_csv, "--formats", "geojson", stderr=terminal)
    os.close(terminal)
    shown = b""
    try:
        while b" s  Writing " not in shown:
            shown += os.read(screen, 4096)
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)
    # Reading past the end of a terminal is an error on Linux.
    with os.fdopen(screen, "rb", buffering=0) as rest, suppress(OSError):
        while more := rest.read(4096):
            shown += more
    last_line = shown.rpartition(b"\r\x1b[K")[2]
    assert last_line.startswith(b"geoconf: interrupted")
