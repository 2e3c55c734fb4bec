"""What a run may replace, on folders of a few tiny files."""

import json
import os
import threading
import time
from concurrent.futures import CancelledError
from pathlib import Path

import polars as pl
import pytest

from geoconf import GeoconfError, progress
from geoconf.writing.folder import Folder, manifest, text_file

OUT = Path("out")
MANIFEST = OUT / ".geoconf-audit.json"


def write(*names, text="new", job="audit", overwrite=False, inputs=(), meanwhile=lambda: None):
    with Folder.of_run(OUT, job, overwrite, inputs).staging(names) as stage:
        for name in names:
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)
        meanwhile()


def visible():
    return {path.relative_to(OUT).as_posix() for path in OUT.rglob("*") if path != MANIFEST}


def never():
    pytest.fail("The refusal should come before any writing.")


def test_the_manifest_holds_each_files_size_and_crc():
    write("a", "parts/b", text="123456789")
    check_value = "9:cbf43926"
    assert json.loads(MANIFEST.read_text()) == {
        "format_version": 2,
        "files": {"a": check_value, "parts/b": check_value},
    }


def test_an_early_edit_in_a_long_file_is_seen_whatever_its_date():
    tail = "x" * manifest.BLOCK_BYTES
    write("a", text="1" + tail)
    (OUT / "a").write_text("2" + tail)
    os.utime(OUT / "a", (0, 0))
    with pytest.raises(GeoconfError, match="a has been edited"):
        write("a", meanwhile=never)


def test_an_edit_made_while_the_run_writes_is_kept():
    write("a")
    with pytest.raises(GeoconfError, match="a has been edited"):
        write("a", meanwhile=lambda: (OUT / "a").write_text("mine"))
    assert (OUT / "a").read_text() == "mine"


def test_a_file_that_was_not_announced_replaces_nobodys():
    OUT.mkdir()
    (OUT / "a").write_text("mine")
    with (
        pytest.raises(GeoconfError, match="not written by geoconf"),
        Folder(OUT, "audit", False, []).staging([]) as at,
    ):
        (at / "a").write_text("new")
    assert (OUT / "a").read_text() == "mine"


def test_a_refusal_names_the_other_files_too():
    OUT.mkdir()
    (OUT / "a").touch()
    (OUT / "b").touch()
    with pytest.raises(GeoconfError, match=r"a was not written by geoconf \(likewise .*b"):
        write("a", "b", meanwhile=never)


@pytest.mark.parametrize("damage", ["", "[]", "{}", '{"files": 1}'])
def test_a_damaged_manifest_claims_no_file(damage):
    write("a")
    MANIFEST.write_text(damage)
    with pytest.raises(GeoconfError, match="not written by geoconf"):
        write("a")


def test_a_manifest_reaches_nothing_outside_the_folder():
    write("a")
    Path("outside").touch()
    MANIFEST.write_text('{"files": {"../outside": "0:00000000"}}')
    write("b")
    assert Path("outside").exists()


def test_stale_files_go_with_the_subfolders_that_they_leave_empty():
    write("a", "deleted", "parts/0", "mixed/0")
    (OUT / "deleted").unlink()
    (OUT / "mixed" / "mine").touch()
    write("b")
    assert visible() == {"b", "mixed", "mixed/mine"}


def test_jobs_leave_each_others_files_alone():
    write("a")
    Folder(OUT, "sweep", False, []).publish({"b": text_file(lambda: "é\ud800")})
    assert (OUT / "a").exists()
    assert (OUT / "b").read_bytes() == b"\xc3\xa9?"


def test_an_input_is_known_by_any_path_to_it():
    write("a")
    Path("link").symlink_to(OUT / "a")
    with pytest.raises(GeoconfError, match="is an input"):
        write("b", overwrite=True, inputs=[Path("link")])
    with pytest.raises(GeoconfError, match="is an input"):
        Folder(OUT, "audit", True, [Path("link")]).check()


def test_not_even_overwrite_replaces_a_folder():
    (OUT / "a").mkdir(parents=True)
    with pytest.raises(GeoconfError, match="is a folder"):
        write("a", overwrite=True)


def test_a_file_cannot_be_the_output_folder():
    OUT.touch()
    with pytest.raises(GeoconfError, match="is a file, not a folder"):
        write("a")


@pytest.mark.parametrize("sidecar", ["a-wal", "a-journal"])
def test_a_sidecar_with_edits_goes_only_with_overwrite(sidecar):
    write("a")
    (OUT / sidecar).write_text("edits")
    with pytest.raises(GeoconfError, match="has the GeoPackage open"):
        write("a")
    write("a", overwrite=True)
    assert visible() == {"a"}


def test_the_sidecars_of_a_program_that_only_reads_are_cleared():
    write("a")
    (OUT / "a-wal").touch()
    (OUT / "a-shm").write_text("index")
    write("a")
    assert visible() == {"a"}


def test_apply_spares_an_audit_while_any_of_it_is_left():
    write("findings.csv")
    write("findings.csv", "a")
    (OUT / "findings.csv").unlink()
    with pytest.raises(GeoconfError, match="holds an audit"):
        write("a", job="apply")
    (OUT / "a").unlink()
    write("a", job="apply")
    write("b", job="apply")
    assert visible() == {"b"}


def test_a_second_run_is_refused_and_the_first_goes_on():
    def second():
        with pytest.raises(GeoconfError, match="Another run"):
            write("b")

    write("a", meanwhile=second)
    assert visible() == {"a"}


@pytest.mark.parametrize("error", [OSError(28, "No space"), pl.exceptions.ComputeError("No space")])
@pytest.mark.parametrize("existed", [False, True])
def test_a_failed_run_leaves_no_trace(error, existed):
    def fail(_path):
        raise error

    if existed:
        OUT.mkdir()
    with pytest.raises(GeoconfError, match=r"out: No space\. Any earlier output is untouched"):
        Folder(OUT, "audit", False, []).publish({"a": fail})
    assert OUT.exists() == existed
    assert visible() == set()


def test_one_writers_failure_stops_the_others():
    begun, stopped = threading.Event(), threading.Event()

    def slow(_path):
        begun.set()
        try:
            for _ in range(300):
                progress.checkpoint()
                time.sleep(0.01)
        except CancelledError:
            stopped.set()

    def fail(_path):
        begun.wait(3)
        raise OSError("no")

    with pytest.raises(GeoconfError):
        Folder(OUT, "audit", False, []).publish({"slow": slow, "a": fail})
    assert stopped.is_set()


def test_each_file_is_reported_and_new_parents_are_made():
    said = []
    with progress.watched(said.append):
        Folder(OUT / "deeper", "audit", False, []).publish({"a": Path.touch})
    assert said == ["Writing a"]


def test_a_refusal_of_one_file_gives_the_cause_and_the_cure():
    OUT.mkdir()
    (OUT / "a").touch()
    with pytest.raises(GeoconfError, match=r"a was not written by geoconf\. Move it"):
        write("a")


def test_an_output_folder_behind_a_link_is_guarded_alike():
    Path("real").mkdir()
    OUT.symlink_to("real")
    write("a")
    with pytest.raises(GeoconfError, match="is an input"):
        write("a", inputs=[Path("real/a")])
    write("b")
    assert not Path("real/a").exists()


def test_deep_files_are_published_and_replaced():
    with Folder(OUT, "audit", False, []).staging([]) as stage:
        (stage / "x/y").mkdir(parents=True)
        (stage / "x/y/a").touch()
    assert (OUT / "x/y/a").exists()
    write("b")
    assert not (OUT / "x/y").exists()


def test_an_edit_in_the_runs_first_tick_is_seen():
    def edit():
        started = (OUT / ".geoconf-work" / "lock").stat().st_mtime_ns
        (OUT / "a").write_text("mine")
        os.utime(OUT / "a", ns=(started, started))

    write("a")
    with pytest.raises(GeoconfError, match="a has been edited"):
        write("a", meanwhile=edit)


def test_an_untouched_file_is_read_only_once(monkeypatch):
    def matches(path, digest):
        read.append(path.name)
        return manifest.matches(path, digest)

    read = []
    write("a")
    os.utime(OUT / "a", (0, 0))
    monkeypatch.setattr("geoconf.writing.folder.overwrite_protection.matches", matches)
    write("a")
    assert read == ["a"]


def test_a_work_folder_that_cannot_be_removed_fails_no_run(monkeypatch):
    def busy(*_, **__):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "rmdir", busy)
        write("a")
    assert (OUT / "a").read_text() == "new"
