"""Runs that fail or are killed at each of their renames."""

import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pytest

from geoconf import GeoconfError
from geoconf.writing.folder import Folder
from geoconf.writing.folder.rollback import Swap

OUT = Path("out")
OLD = ["both", "parts/0", "stale"]
NEW = ["both", "fresh", "parts/0"]
# The plan, then each run's files and its manifest.
N_RENAMES = 1 + 4 + 4
# One interpreter forks a victim for each folder, to save its start. Each dies before the rename that its folder names.
KILLER = """
import itertools, os, signal, sys
from pathlib import Path
from geoconf.writing.folder import Folder

for folder in Path().glob("killed at *"):
    if os.fork():
        assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
        continue
    renames = itertools.count()
    def kill(event, _):
        if event == "os.rename" and folder.name == f"killed at {next(renames)}":
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(kill)
    with Folder(folder, "audit", False, []).staging([]) as stage:
        (stage / "parts").mkdir()
        for name in sys.argv[1:]:
            (stage / name).write_text("new")
    os._exit(0)
"""


def write(names, text, folder=OUT):
    with Folder(folder, "audit", False, []).staging(names) as stage:
        (stage / "parts").mkdir()
        for name in names:
            (stage / name).write_text(text)


def contents(folder=OUT):
    files = [
        path for path in folder.rglob("*") if path.is_file() and ".geoconf-work" not in path.parts
    ]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def recover(folder=OUT, overwrite=False):
    """A run that writes nothing, and so shows what it found."""
    with (
        pytest.raises(KeyboardInterrupt),
        Folder(folder, "audit", overwrite, []).staging([]) as stage,
    ):
        assert not list(stage.iterdir())
        raise KeyboardInterrupt


@pytest.fixture
def before():
    write(OLD, "old")
    return contents()


@pytest.fixture
def failing(monkeypatch):
    """Call an action whose moves of these numbers fail, and give its message."""

    def run(action, numbers):
        replace, moves = Path.replace, count()

        def move(source, target):
            if next(moves) in numbers:
                raise OSError("no")
            return replace(source, target)

        with monkeypatch.context() as patch, pytest.raises(GeoconfError) as caught:
            patch.setattr(Path, "replace", move)
            action()
        return str(caught.value)

    return run


@pytest.fixture
def cut_short(before, failing):
    """`both` and `fresh` have arrived, and the undo failed too."""
    return failing(lambda: write(NEW, "new"), range(6, 99))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_rename_mixes_no_runs_and_is_undone(before):
    folders = [Path(f"killed at {number}") for number in range(N_RENAMES)]
    for folder in folders:
        write(OLD, "old", folder)
    subprocess.run([sys.executable, "-c", KILLER, *NEW], check=True)
    assert contents(folders[-1]) == dict.fromkeys(NEW, "new")
    for folder in folders:
        assert not {"old", "new"} <= set(contents(folder).values())
        recover(folder)
        assert contents(folder) == before


@pytest.mark.parametrize("move", range(N_RENAMES - 1))
def test_a_failure_at_any_move_is_undone_at_once(before, failing, move):
    assert "untouched" in failing(lambda: write(NEW, "new"), [move])
    assert contents() == before
    assert not Swap(OUT).work.exists()


def test_a_failed_undo_says_where_the_earlier_output_is(cut_short):
    assert "untouched" not in cut_short
    assert ".geoconf-work" in cut_short


@pytest.mark.parametrize("move", range(6))
@pytest.mark.parametrize("deleted", [False, True])
def test_an_undo_that_is_cut_short_is_taken_up_again(before, cut_short, failing, move, deleted):
    if deleted:
        (OUT / "both").unlink()
    failing(lambda: write(NEW, "new"), range(move, 99))
    recover()
    assert contents() == before


@pytest.mark.parametrize("name", ["fresh", "stale"])
def test_a_file_saved_after_the_cut_goes_only_with_overwrite(before, cut_short, name):
    (OUT / name).write_text("mine")
    later = time.time() + 60
    os.utime(OUT / name, (later, later))
    with pytest.raises(GeoconfError, match=f"{name} has been edited since a run was cut short"):
        write(NEW, "new")
    assert (OUT / name).read_text() == "mine"
    recover(overwrite=True)
    assert contents() == before


def test_a_run_after_an_undo_is_not_undone_itself(cut_short):
    write(["last"], "newest")
    assert contents().keys() == {"last", ".geoconf-audit.json"}


def test_a_plan_reaches_nothing_outside_the_folder(before):
    Path("outside").touch()
    Swap(OUT).work.mkdir()
    (Swap(OUT).work / "plan").write_text('{"old": [], "new": ["../outside"]}')
    recover()
    assert Path("outside").exists()


def test_what_a_finished_swap_set_aside_never_comes_back(before, failing):
    leftovers = Swap(OUT).work / "old"
    leftovers.mkdir(parents=True)
    (leftovers / "both").write_text("older still")
    failing(lambda: write(NEW, "new"), [0])
    assert contents() == before


def test_a_file_written_in_the_same_tick_as_the_plan_is_no_edit(before, cut_short):
    planned = (Swap(OUT).work / "plan").stat().st_mtime_ns
    os.utime(OUT / "fresh", ns=(planned, planned))
    recover()
    assert contents() == before
