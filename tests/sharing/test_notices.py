"""The rules that make a notice safe to send on."""

import ast
from pathlib import Path

import pytest

import geoconf
from geoconf.model.notice import Count, File, Group, Locale, Notice, Quote
from geoconf.model.report import Report
from geoconf.sharing import Recipient


def computed_templates(source):
    """The lines that make a notice from anything but a literal template."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).split(".")[-1] == "Notice"
        and [type(argument) for argument in node.args[1:]] != [ast.Constant]
    ]


def test_every_template_in_the_source_is_a_literal():
    assert computed_templates('Notice("a", f"{x}")\nNotice("a", "b" + x)\nNotice("a", "b")') == [
        1,
        2,
    ]
    found = [
        f"{path}:{line}"
        for path in Path(geoconf.__file__).parent.rglob("*.py")
        for line in computed_templates(path.read_text("utf-8"))
    ]
    assert found == []


@pytest.mark.parametrize(
    "value",
    [Locale("Qz"), Group("Qz"), File("Qz"), Quote("Qz", n_points=99), Quote("Qz", "x", "city", 99)],
)
def test_a_recipient_is_shown_nothing_that_it_was_not_allowed(value):
    notice = Notice("test", "About {value}.", value=value)
    assert "Qz" in str(notice)
    assert "Qz" not in notice.text(Recipient())


def test_bare_strings_are_counted_and_never_shown():
    notes = ["Ask Qz.", Notice("test", "{n} are late.", n=Count(3, "row")), "Qz again."]
    report = Report("", [], ["locale", "rows"], [], "", "", notices=notes, failures=["Qz failed."])
    text = Recipient(anonymous=True).report(report).markdown()
    assert "Qz" not in text
    assert "under 5 rows are late" in text
    assert "Left out of this file: 2 notes" in text
    assert "**Failed:** Left out of this file: 1 failure" in text
