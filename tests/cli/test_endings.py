"""How a run ends when its reader leaves, its terminal closes, or something unforeseen happens."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import geoconf
from geoconf.cli import steps

COMMAND = [sys.executable, "-m", "geoconf"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes and signals")


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@posix_only
@pytest.mark.parametrize(("gate", "code"), [("100%", 0), ("1%", 1)])
def test_a_closed_pipe_changes_neither_the_files_nor_the_exit_status(rows_csv, gate, code):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["audit", rows_csv, "--formats=csv", "--out=out", "--max-abstention", gate]
    run = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert run.stderr == b""
    assert run.returncode == code
    assert Path("out/placed.csv").exists()


@posix_only
def test_a_hangup_leaves_no_rows_in_the_temporary_folder(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "audit", "-"],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the copy has begun when this returns.
        process.stdin.write(b"1,2\n" * 2**19)
        process.stdin.flush()
        assert list(tmp_path.iterdir())
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kind", [KeyError, pl.exceptions.PanicException])
def test_an_unforeseen_error_is_one_line_and_no_failed_gate(cli, rows_csv, monkeypatch, kind):
    monkeypatch.setattr(geoconf, "audit", raising(kind("odd\n" * 500)))
    run = cli("audit", rows_csv)
    assert run.code == 3
    assert kind.__name__ in run.err
    assert run.err.count("\n") == 1
    assert len(run.err) < 400


def test_an_interrupt_after_the_files_are_replaced_says_so(cli, rows_csv, monkeypatch):
    cli("audit", rows_csv, "--formats=csv")
    monkeypatch.setattr(steps, "conclude", raising(KeyboardInterrupt))
    run = cli("audit", rows_csv, "--formats=csv", "--seed=2")
    assert run.code == 130
    assert "untouched" not in run.err
    assert "replaced" in run.err


def test_compare_offers_no_flag_that_it_refuses(cli):
    assert "--map-" not in cli("compare", "--help").out
