"""A GeoPackage that another program has opened."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from samples import sample

import geoconf


@pytest.fixture
def result():
    result = geoconf.audit(sample())
    result.export("out", formats="gpkg")
    return result


def run_sql(script):
    with closing(sqlite3.connect("out/geoconf.gpkg")) as database:
        database.executescript(script)


def test_a_change_of_journal_mode_as_qgis_makes_is_no_edit(result):
    before = Path("out/geoconf.gpkg").read_bytes()
    run_sql("PRAGMA journal_mode = WAL; PRAGMA journal_mode = DELETE")
    assert Path("out/geoconf.gpkg").read_bytes() != before
    assert result.export("out", formats="gpkg") == Path("out")


@pytest.mark.parametrize("edit", ["UPDATE radii SET n_rows = 1", "CREATE TABLE notes (text)"])
def test_a_real_edit_is_protected(result, edit):
    run_sql(edit)
    with pytest.raises(geoconf.GeoconfError, match="has been edited"):
        result.export("out", formats="gpkg")


def test_a_file_that_windows_holds_open_is_named_and_nothing_is_lost(result, monkeypatch):
    before = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    replace = Path.replace

    def replace_unless_open(source, target):
        if source == Path("out/geoconf.gpkg"):
            raise PermissionError(13, "In use", str(source), None, str(target))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    with pytest.raises(geoconf.GeoconfError, match=r"geoconf\.gpkg.*untouched.*Close it in QGIS"):
        geoconf.audit(sample(seed=1)).export("out", formats="gpkg")
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == before
