"""One report, in its three forms."""

import xml.etree.ElementTree as ET
from dataclasses import replace

import pytest

from geoconf.model.report import Cell, Line, Report

RADIUS = Cell("2 km", before="3 km", aside="91%", detail="1–4 km")
REPORT = Report(
    title="Title",
    facts=["Fact."],
    headers=["locale", "radius"],
    lines=[Line("日本", [Cell("日本"), RADIUS], 9)],
    key="Key.",
    table_file="radii.csv",
    findings=["Finding."],
    notices=["Notice."],
    failures=["Failure."],
)


def test_a_terminal_aligns_wide_letters_and_puts_details_beneath():
    assert REPORT.text().splitlines()[2:5] == [
        "locale             radius",
        "日本    3 km → 2 km (91%)",
        "                   1–4 km",
    ]


def test_markdown_keeps_a_detail_in_its_cell():
    assert "| :-- | --: |\n| 日本 | 3 km → 2 km (91%)<br>1–4 km |\n" in REPORT.markdown()


def test_html_holds_every_part():
    page = ET.fromstring(REPORT.html())
    sentences = ["".join(each.itertext()) for each in page.iter("p")]
    assert sentences == ["Failed: Failure.", "Fact.", "Key.", "Finding.", "Note: Notice."]
    assert [cell.text for cell in page.iter("th")] == ["locale", "radius"]
    assert [cell.text for cell in page.iter("td")] == ["日本", "3 km → 2 km (91%)"]
    assert page.find(".//td/small").text == "1–4 km"


def test_users_text_stays_text_everywhere():
    text = "<script>\x1b\u202e&"
    line = Line(text, [Cell(text, text, text, text)], 1)
    report = Report(text, [text], [text], [line], text, text, frozenset(), [text], [text], [text])
    assert "<script" not in report.html() + report.markdown()
    assert "".join(ET.fromstring(report.html()).itertext()).count("<script>  &") == 11
    assert not {"\x1b", "\u202e"} & set(report.text() + report.markdown())


@pytest.mark.parametrize("form", [Report.text, Report.markdown, Report.html])
def test_a_long_table_loses_its_smallest_lines_and_says_so(form):
    lines = [Line("", [Cell(f"L{size:02}"), RADIUS], size) for size in range(32)]
    shown = form(replace(REPORT, lines=lines, findings=["Finding."] * 7))
    assert "L01" not in shown
    assert shown.index("L02") < shown.index("L31")
    assert "2 smaller ones in radii.csv" in shown
    assert "5 of 7" in shown
    assert shown.count("Finding.") == 5


def test_a_terminal_drops_only_the_columns_that_it_must():
    line = Line("", [Cell("a" * 48), Cell("b" * 50), Cell("c")], 1)
    text = replace(REPORT, headers=["", "", ""], lines=[line], dispensable=(2, 1)).text()
    assert f"\n{'a' * 48}  {'b' * 50}\n" in text
