"""The same rows, however they were saved, give the same radii and text."""

import dataclasses
import gzip
import io
import sys
from pathlib import Path

import pytest
from saved_rows import CLEAN, HEADER, WRITERS, assert_refused, assert_same

from geoconf.options import Reading
from geoconf.reading.containers.opening import open_table


@pytest.mark.parametrize("name", WRITERS)
def test_every_container(name):
    WRITERS[name](name)
    assert_same(name)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert_same("-")


@pytest.mark.parametrize(
    "name",
    [
        "rows.csv.gz",
        "csv.zip",
        "rows.xlsx",
        "rows.json",
        "rows.jsonl",
        "rows.parquet",
        "rows.gpkg",
        "rows.geojson",
    ],
)
def test_a_truncated_file_is_refused(cli, name):
    WRITERS[name](name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 2 // 3])
    run = cli("audit", name)
    assert_refused(run, "truncated", name)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n\n",
        HEADER.encode(),
        b"[]",
        b"{}",
        b"[1, 2]",
        b"7",
        bytes(range(256)) * 9,
        b"one column\n1\n",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.gpkg", "a.xlsx"])
def test_a_file_with_no_rows_gets_a_message(cli, name, content):
    Path(name).write_bytes(content)
    run = cli("audit", name)
    assert_refused(run, name)


def test_a_table_cannot_be_changed():
    WRITERS["rows.csv.gz"]("rows.csv.gz")
    table = open_table("rows.csv.gz", Reading())
    assert table.form == "gzipped text (utf-8, commas)"
    assert table.paths == (Path("rows.csv.gz"),)
    with pytest.raises(dataclasses.FrozenInstanceError):
        table.form = "other"
