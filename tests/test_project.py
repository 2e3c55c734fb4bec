"""The docs and the examples stay true."""

import argparse
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from samples import EXAMPLES, ROOT, sample

import geoconf
from geoconf import limits
from geoconf.cli.parser import build_parser
from geoconf.findings.finding import Kind
from geoconf.model.fields import Reason
from geoconf.options import ROLES

PAGES = {
    path.name: path.read_text("utf-8")
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
PAGES_WITH_EXAMPLES = sorted(
    name for name, text in PAGES.items() if re.search(r"geoconf \w+ \S*examples/", text)
)


def anchors(path):
    """The anchors that GitHub gives a page's headings."""
    prose = re.sub(r"```.*?```", "", path.read_text("utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.fixture
def checkout():
    Path("examples").symlink_to(EXAMPLES)


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES)
def test_the_commands_in_the_docs_run_and_print_what_is_shown(cli, checkout, page):
    script = "".join(blocks(page, "sh"))
    commands = re.findall(
        r"(?:^|&& )(?:geoconf |python (?=examples/label))(.*)", script, re.MULTILINE
    )
    assert commands
    said = ""
    for command in commands:
        words = shlex.split(command, comments=True)
        if words[0].endswith(".py"):
            subprocess.run([sys.executable, *words], check=True)
            continue
        run = cli(*words)
        assert run.code == int("# exits 1" in command), command
        said += run.said
    for line in "".join(blocks(page, "text")).splitlines():
        assert " ".join(line.split()) in said


@pytest.mark.parametrize("page", ["README.md", "api.md"])
def test_the_python_in_the_docs_runs(checkout, page):
    (program,) = blocks(page, "python")
    exec(program, names := {})
    assert names["result"].radii.radius_m.notna().any()


def test_every_flag_role_reason_field_and_limit_is_documented():
    (commands,) = (
        action
        for action in build_parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    flags = {
        flag
        for parser in commands.choices.values()
        for action in parser._actions
        for flag in action.option_strings
    }
    result = geoconf.audit(sample().drop(columns=["address", "place", "population"]))
    layers = ("circles", "placed", "truth", "misses", "abstained", "radii", "suggested_centroids")
    layers += ("findings", "finding_rows", "unmatched_towns")
    fields = {field for name in layers for field in result.layer(name).columns} - {"geometry"}
    figures = [
        f"{limit:,}"
        for limit in (limits.COLUMNS, limits.JSON_DEPTH, limits.SHEET_CELLS, limits.MAP_ROWS)
    ]
    wanted = [
        *(flags - {"-h", "--help"}),
        *figures,
        *(f"`{name}`" for name in (*ROLES, *Reason, *Kind, *fields)),
    ]
    assert [name for name in wanted if name not in "".join(PAGES.values())] == []


def test_links_in_the_docs_lead_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"), EXAMPLES / "README.md"]:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert broken == []


@pytest.mark.parametrize(
    ("script", "folder"),
    [("make_synthetic.py", "synthetic"), ("make_geocoder_samples.py", "geocoders")],
)
def test_the_synthetic_examples_are_what_their_scripts_make(script, folder):
    subprocess.run([sys.executable, EXAMPLES / script, "."], check=True)
    assert {path.name for path in Path().iterdir()} == {
        path.name for path in (EXAMPLES / folder).iterdir()
    }
    for path in Path().iterdir():
        if (
            path.suffix != ".db"
        ):  # the last digits of a float, like SQLite's header, vary by machine
            made, kept = (
                re.sub(r"(\.\d{4})\d+", r"\1", each.read_text())
                for each in (path, EXAMPLES / folder / path)
            )
            assert made == kept, path.name


def test_the_airports_script_makes_the_example():
    subprocess.run([sys.executable, EXAMPLES / "make_airports.py", "airports.csv"], check=True)
    made, kept = (
        pd.read_csv(path, keep_default_na=False)
        for path in ("airports.csv", EXAMPLES / "airports.csv")
    )
    # The packages' data moves on.
    assert len(made.merge(kept, on=["id", "locale", "place"])) > 0.9 * len(kept)


def test_the_api_example():
    names = runpy.run_path(str(EXAMPLES / "api.py"))
    assert set(names["production"].placed.status) == {"unchecked"}
    assert Path("geoconf-out/production/map.html").exists()
