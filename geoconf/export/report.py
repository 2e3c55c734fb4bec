"""A run's summary for people: on a terminal, or as Markdown for a pull request."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass, field

MOST_LINES = 30
MOST_FINDINGS = 5
WIDTH = 100
GAP = "  "


@dataclass(frozen=True)
class Line:
    locale: str
    cells: list[str]
    n_rows: int
    # Smaller print under some cells, by their position.
    details: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    title: str
    facts: list[str]
    headers: list[str]
    lines: list[Line]
    # How to read the table.
    key: str
    # The file that holds every line.
    table_file: str
    # The columns that hold words; the others hold figures, and align right.
    wordy: frozenset[int] = frozenset({0})
    findings: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # Columns that a terminal leaves out, in this order, until the table fits.
    dispensable: tuple[int, ...] = ()

    def text(self) -> str:
        lines, more = self._largest()
        sections = [
            _wrapped(self.facts),
            [*self._aligned(lines), *more],
            _wrapped([self.key]),
            [self._findings_title() + ":", *_wrapped(self.findings[:MOST_FINDINGS], "  - ")] if self.findings else [],
            _wrapped(self.notices, "Note: "),
            _wrapped(self.failures, "FAILED: "),
        ]
        return "\n\n".join("\n".join(section) for section in sections if section)

    def markdown(self) -> str:
        lines, more = self._largest()
        rule = [":--" if at in self.wordy else "--:" for at in range(len(self.headers))]
        rows = [list(map(_escaped, self.headers)), rule, *map(_markdown_cells, lines)]
        findings = [f"- {_escaped(text)}" for text in self.findings[:MOST_FINDINGS]]
        sections = [
            [f"## {_escaped(self.title)}"],
            [f"- **Failed:** {_escaped(text)}" for text in self.failures],
            [_escaped(" ".join(self.facts))],
            ["| " + " | ".join(row) + " |" for row in rows],
            more,
            [_escaped(self.key)],
            [f"### {self._findings_title()}", "", *findings] if findings else [],
            [f"- Note: {_escaped(text)}" for text in self.notices],
        ]
        return "\n\n".join("\n".join(section) for section in sections if section) + "\n"

    def _aligned(self, lines: list[Line]) -> list[str]:
        rows = [self.headers]
        for line in lines:
            rows.append(line.cells)
            if line.details:
                rows.append([line.details.get(at, "") for at in range(len(line.cells))])
        rows = [list(map(printable, row)) for row in rows]
        widths = {at: max(map(_width, column)) for at, column in enumerate(zip(*rows, strict=True))}
        for at in self.dispensable:
            if sum(widths.values()) + len(GAP) * (len(widths) - 1) > WIDTH:
                del widths[at]
        return [GAP.join(self._padded(row, at, width) for at, width in widths.items()).rstrip() for row in rows]

    def _padded(self, row: list[str], at: int, width: int) -> str:
        padding = " " * (width - _width(row[at]))
        return row[at] + padding if at in self.wordy else padding + row[at]

    def _findings_title(self) -> str:
        total = len(self.findings)
        return f"Findings ({MOST_FINDINGS} of {total:,}; see findings.csv)" if total > MOST_FINDINGS else "Findings"

    def _largest(self) -> tuple[list[Line], list[str]]:
        kept = set(sorted(range(len(self.lines)), key=lambda at: -self.lines[at].n_rows)[:MOST_LINES])
        left_out = len(self.lines) - len(kept)
        more = [f"... and {left_out:,} smaller ones in {self.table_file}"] * bool(left_out)
        return [line for at, line in enumerate(self.lines) if at in kept], more


def printable(text: str) -> str:
    """Users' text cannot move a terminal's cursor or change its colours."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _wrapped(paragraphs: list[str], lead: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [wrapper.fill(printable(paragraph)) for paragraph in paragraphs]


def _markdown_cells(line: Line) -> list[str]:
    cells = list(map(_escaped, line.cells))
    for at, detail in line.details.items():
        cells[at] += f"<br>{_escaped(detail)}"
    return cells


def _escaped(text: str) -> str:
    marked = re.sub(r"([\\`*_\[\]|~#@$])", r"\\\1", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;")
