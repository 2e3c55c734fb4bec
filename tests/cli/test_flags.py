"""Flags reach the API, and bad ones are refused."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import geoconf
from geoconf.cli import flags
from geoconf.cli.commands import COMMANDS
from geoconf.cli.parser import parse


@pytest.mark.parametrize(
    "flags",
    [
        "--coverage 100",
        "--coverage abc",
        "--coverage 0",
        "--formats shp",
        "--max-radius far",
        "--bin population",
        "--bin population:0",
        "--bin address:3",
        "--by colour",
        "--column lat=x",
        "--column id",
        "--seed x",
        "--candidates 2",
        "--calibration-fraction 1",
        "--calibration-fraction 0",
        "--tiles x",
        "--tiles-credit x",
        "--map-columns colour",
        "--encoding base64",
        "--crs nowhere",
        "--by true_lat",
        "--adaptive error_m",
        "--out rows.csv",
        "--gazetteer none.db",
    ],
)
def test_a_bad_flag_gets_one_message_and_writes_nothing(cli, rows_csv, flags):
    run = cli("audit", rows_csv, *flags.split())
    assert run.code == 2
    assert run.err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == [rows_csv]


def keywords_of(call):
    parameters = inspect.signature(call).parameters.values()
    names = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    return names - {"on_progress", "cancel"}


def test_every_keyword_has_its_flag():
    assert keywords_of(geoconf.audit) == {
        *flags.CALIBRATION,
        *flags.GROUPING,
        *flags.SECOND_OPINION,
        *flags.OVERLAYS,
        *flags.GATES,
    }
    assert keywords_of(geoconf.Calibration.apply) == {
        *flags.SECOND_OPINION,
        *flags.OVERLAYS,
        *flags.GATES,
    }
    assert keywords_of(geoconf.Result.export) == {*flags.OUTPUT, *flags.OWN_TABLE}
    assert keywords_of(geoconf.read) == {*flags.READING, "columns"}


def test_help_fits_one_screen_with_the_prompt(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("--help").out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    for name, command in COMMANDS.items():
        assert [name, command.summary] in [line.split(maxsplit=1) for line in lines]


def test_self_test_is_also_a_flag():
    command, given = parse(["--self-test", "--seed", "3"])
    assert command is COMMANDS["self-test"]
    assert given == {"seed": 3}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_needs_only_the_standard_library(command):
    # With -S, no installed package can be imported.
    program = [sys.executable, "-S", "-m", "geoconf", command, "--help"]
    run = subprocess.run(
        program, cwd=Path(geoconf.__file__).parents[1], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(f"usage: geoconf {command}")
