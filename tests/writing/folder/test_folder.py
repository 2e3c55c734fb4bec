"""Reruns, failures and other people's files."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import filelock
import pytest
from samples import sample

import geoconf

OUT = Path("geoconf-out")


def contents():
    return {path.name: path.read_bytes() for path in OUT.iterdir() if path.is_file()}


def run_with(prelude, *arguments):
    program = f"{prelude}\nimport sys, geoconf.cli\nsys.exit(geoconf.cli.main(sys.argv[1:]))"
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )


@pytest.fixture
def before(cli, rows_csv):
    assert cli("audit", rows_csv).code == 0
    (OUT / "notes.txt").write_text("mine")
    return contents()


def test_a_rerun_leaves_nothing_stale_and_keeps_other_files(cli, before):
    assert cli("sweep", "rows.csv", "--over", "population").code == 0
    assert cli("audit", "rows.csv", "--formats", "html").code == 0
    of_audit = {
        "map.html",
        "report.html",
        "radii.csv",
        "calibration.json",
        "findings.csv",
        "finding_rows.csv",
        "summary.json",
        "summary.md",
    }
    visible = {name for name in contents() if not name.startswith(".")}
    assert visible == of_audit | {"notes.txt", "sweep.csv", "sweep.html"}
    assert not (OUT / ".geoconf-work").exists()


@pytest.mark.parametrize("formats", ["geojson", "html"])
def test_an_edited_file_is_neither_replaced_nor_removed(cli, before, formats):
    edited = before["placed.geojson"].replace(b"covered", b"COVERED")
    (OUT / "placed.geojson").write_bytes(edited)
    run = cli("audit", "rows.csv", "--seed", "1", "--formats", formats)
    assert run.code == 2
    assert "placed.geojson has been edited" in run.err
    assert "--overwrite" in run.err
    assert contents() == before | {"placed.geojson": edited}
    assert cli("audit", "rows.csv", "--formats", formats, "--overwrite").code == 0
    assert edited not in contents().values()


def test_someone_elses_file_is_not_replaced(cli, rows_csv):
    OUT.mkdir()
    (OUT / "map.html").write_text("mine")
    assert "not written by geoconf" in cli("audit", rows_csv).err
    assert contents() == {"map.html": b"mine"}


def test_an_input_is_never_replaced(cli, before):
    shutil.copy("rows.csv", "placed.csv")
    assert (
        "is an input"
        in cli("audit", "placed.csv", "--out", ".", "--formats", "csv", "--overwrite").err
    )
    assert "is an input" in cli("apply", OUT / "calibration.json", "rows.csv", "--overwrite").err
    assert contents() == before
    assert Path("placed.csv").read_bytes() == Path("rows.csv").read_bytes()


def test_unsaved_edits_in_an_open_geopackage_are_respected(cli, before):
    with closing(sqlite3.connect(OUT / "geoconf.gpkg", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; DELETE FROM radii")
        assert "has the GeoPackage open" in cli("audit", "rows.csv").err
        assert cli("audit", "rows.csv", "--overwrite").code == 0
        assert not list(OUT.glob("*-wal"))


def test_two_runs_cannot_share_a_folder(cli, before):
    with filelock.FileLock(OUT / ".geoconf-work" / "lock"):
        assert "Another run" in cli("audit", "rows.csv").err
    assert contents() == before


@pytest.mark.parametrize(
    ("formats", "limit"),
    [
        ("gpkg", 200_000),
        ("gpkg", 900_000),
        ("geojson", 200_000),
        ("parquet", 50_000),
        ("csv", 200_000),
        ("html", 200_000),
    ],
)
def test_a_full_disk_leaves_the_previous_output_whole(before, formats, limit):
    sample(3000).to_csv("more.csv", index=False)
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    run = run_with(prelude, "audit", "more.csv", "--formats", formats)
    assert run.returncode == 2
    assert "Cannot write" in run.stderr
    assert "Traceback" not in run.stderr
    assert contents() == before


def test_a_run_killed_while_writing_leaves_the_previous_output_whole(cli, before):
    prelude = "import os, geoconf.writing.formats.geojson as g; g.write = lambda *_: os.kill(os.getpid(), 9)"
    assert run_with(prelude, "audit", "rows.csv", "--seed", "1").returncode == -9
    assert contents() == before
    assert cli("audit", "rows.csv").code == 0


def test_an_audit_killed_during_the_renames_is_undone_by_the_next_run(cli, before):
    prelude = """
import os, sys
def kill(event, paths):
    if event == "os.rename" and paths[1].endswith("geoconf-out/placed.geojson"):
        os.kill(os.getpid(), 9)
sys.addaudithook(kill)
"""
    assert run_with(prelude, "audit", "rows.csv", "--seed", "1").returncode == -9
    assert "summary.json" not in contents()
    assert cli("sweep", "rows.csv", "--over", "population").code == 0
    assert contents().items() >= before.items()
    assert cli("verify", OUT).code == 0


def test_a_manifest_cannot_point_outside_its_folder(cli, before):
    (OUT / ".geoconf-audit.json").write_text('{"files": {"../rows.txt": "0:00000000"}}')
    Path("rows.txt").touch()
    assert cli("audit", "rows.csv", "--overwrite").code == 0
    assert Path("rows.txt").exists()


def test_apply_does_not_replace_an_audit_unasked(cli, before):
    geoconf.audit(sample(seed=1)).calibration.save("other.json")
    # An input that does not exist shows that the refusal comes before any reading.
    for flags in ([], ["--scheduler", "tcp://127.0.0.1:1"]):
        run = cli("apply", "other.json", "unread.csv", *flags)
        assert run.code == 2
        assert "holds an audit" in run.said
    calibration = geoconf.Calibration.load("other.json")
    with pytest.raises(geoconf.GeoconfError, match="--overwrite"):
        calibration.apply("rows.csv").export()
    sample().to_parquet("rows.parquet")
    with pytest.raises(geoconf.GeoconfError, match="holds an audit"):
        calibration.apply_on_cluster("rows.parquet", "tcp://127.0.0.1:1", OUT)
    assert contents() == before
    assert cli("apply", "other.json", "rows.csv", "--formats", "csv", "--overwrite").code == 0
    assert not (OUT / "findings.csv").exists()
    assert cli("apply", "other.json", "rows.csv", "--formats", "csv").code == 0


def test_apply_spares_an_audit_of_format_1(cli):
    stored = Path(__file__).parents[2] / "stored" / "v1"
    shutil.copytree(stored / "folder", OUT)
    run = cli("apply", stored / "plain.json", stored / "rows.csv")
    assert run.code == 2
    assert "holds an audit" in run.said
