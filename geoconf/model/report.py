"""A run's summary for people: on a terminal, as Markdown for a pull request, or as HTML in a notebook."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from geoconf.model.notice import Message
from geoconf.printable import printable

MOST_LINES = 30
MOST_FINDINGS = 5
# The same limits in the short form.
FEW_LINES = 5
FEW_FINDINGS = 3
WIDTH = 100
GAP = "  "


@dataclass(frozen=True)
class Cell:
    """A figure or a name, in the parts that a page may set differently.

    >>> str(Cell("92%", before="88%", aside="+1 to +7"))
    '88% → 92% (+1 to +7)'
    """

    text: str
    # What the figure changed from.
    before: str | None = None
    # What stands in brackets after it.
    aside: str | None = None
    # The small print beneath it, which is no part of `str(cell)`.
    detail: str | None = None
    # For a figure that could give away one row's error: the distinct points known to stand behind it.
    n_points: int | None = None

    def __str__(self) -> str:
        text = self.text
        if self.before is not None:
            text = f"{self.before} → {text}"
        if self.aside is not None:
            text = f"{text} ({self.aside})"
        return text


@dataclass(frozen=True)
class Line:
    """A line of the table. Where there are too many to show, those with most rows are kept."""

    locale: str
    cells: list[Cell]
    n_rows: int


@dataclass(frozen=True)
class Report:
    """A table, and the sentences around it."""

    title: str
    facts: Sequence[Message]
    headers: list[str]
    lines: list[Line]
    # How to read the table.
    key: str
    # The file that holds every line.
    table_file: str
    # The columns that hold words; the others hold figures, and align right.
    wordy: frozenset[int] = frozenset({0})
    findings: Sequence[Message] = field(default_factory=list)
    notices: Sequence[Message] = field(default_factory=list)
    failures: Sequence[Message] = field(default_factory=list)
    # Columns that a terminal leaves out, in this order, until the table fits.
    dispensable: tuple[int, ...] = ()
    # A second table, shown below this one with its own facts and key.
    annex: "Report | None" = None
    # The sentences of the opening paragraph.
    answer: Sequence[Message] = ()
    # What to do next.
    advice: Sequence[Message] = ()
    most_lines: int = MOST_LINES
    most_findings: int = MOST_FINDINGS
    # Explains the terms that the findings use.
    findings_key: str = ""
    # What a terminal shows without --details, if that is less.
    short: "Report | None" = None

    def with_short_form(self, answer: Sequence[Message], key: str) -> "Report":
        """Add a short form, which has this answer in place of the facts, and only the largest lines."""
        short = replace(self, answer=answer, facts=[], key=key, most_lines=FEW_LINES)
        return replace(self, short=short)

    def text(self) -> str:
        """For a terminal."""
        findings = wrapped(self._first_findings, "  - ")
        if findings:
            findings.insert(0, f"{self._findings_title}: {self.findings_key}".rstrip())
        return _joined(
            wrapped(self._opening),
            wrapped(self.facts),
            self._text_table() + self._left_out() + wrapped([self.key] if self.key else []),
            [self.annex.text()] if self.annex else [],
            findings,
            wrapped(self.notices, "Note: ") + wrapped(self.advice, "Next: "),
            wrapped(self.failures, "FAILED: "),
        )

    def markdown(self) -> str:
        """For a pull request."""
        findings = _bullets(self._first_findings)
        if findings:
            findings.insert(0, f"### {self._findings_title}\n")
        text = _joined(
            [f"## {_as_markdown(self.title)}"],
            list(map(_as_markdown, self._opening)),
            _bullets(self.failures, "**Failed:** "),
            [_as_markdown(" ".join(map(str, self.facts)))],
            self._markdown_table(),
            self._left_out(),
            [_as_markdown(self.key)],
            [f"#{self.annex.markdown()}".rstrip()] if self.annex else [],
            findings,
            _bullets(self.notices, "Note: ") + _bullets(self.advice, "Next: "),
        )
        return text + "\n"

    def html(self) -> str:
        """For a notebook: a fragment with no script and no stylesheet."""
        findings = _paragraphs(self._first_findings)
        if findings:
            findings.insert(0, f"<h4>{self._findings_title}</h4>")
        return _joined(
            # These classes keep Jupyter from reading the text between two dollar signs as a formula.
            ['<div class="tex2jax_ignore mathjax_ignore">'],
            [f"<h3>{_as_html(self.title)}</h3>"],
            _paragraphs(self._opening),
            _paragraphs(self.failures, "<strong>Failed:</strong> "),
            _paragraphs(self.facts),
            self._html_table(),
            _paragraphs(self._left_out()),
            _paragraphs([self.key]),
            [self.annex.html()] if self.annex else [],
            findings,
            _paragraphs(self.notices, "Note: "),
            _paragraphs(self.advice, "Next: "),
            ["</div>"],
        )

    @property
    def _opening(self) -> list[str]:
        return [" ".join(map(str, self.answer))] if self.answer else []

    @property
    def _first_findings(self) -> Sequence[Message]:
        return self.findings[: self.most_findings]

    @property
    def _findings_title(self) -> str:
        total = len(self.findings)
        if total <= self.most_findings:
            return "Findings"
        return f"Findings ({self.most_findings} of {total:,}; see findings.csv)"

    def _largest_lines(self) -> list[Line]:
        """In their own order."""
        positions = range(len(self.lines))
        by_size = sorted(positions, key=lambda at: -self.lines[at].n_rows)
        kept = sorted(by_size[: self.most_lines])
        return [self.lines[at] for at in kept]

    def _left_out(self) -> list[str]:
        n_left_out = len(self.lines) - self.most_lines
        if n_left_out <= 0:
            return []
        return [f"... and {n_left_out:,} smaller ones in {self.table_file}"]

    def _text_table(self) -> list[str]:
        rows = [[printable(header) for header in self.headers]]
        for line in self._largest_lines():
            rows += _text_rows(line)
        widths = self._fitting_widths(rows)
        return [self._aligned(row, widths) for row in rows]

    def _fitting_widths(self, rows: list[list[str]]) -> dict[int, int]:
        """The width of each column that is shown, by its position."""
        widths = {}
        for at, column in enumerate(zip(*rows, strict=True)):
            widths[at] = max(map(_width, column))
        for at in self.dispensable:
            gaps = len(GAP) * (len(widths) - 1)
            if sum(widths.values()) + gaps > WIDTH:
                del widths[at]
        return widths

    def _aligned(self, row: list[str], widths: dict[int, int]) -> str:
        padded = []
        for at, width in widths.items():
            text = row[at]
            padding = " " * (width - _width(text))
            if at in self.wordy:
                padded.append(text + padding)
            else:
                padded.append(padding + text)
        return GAP.join(padded).rstrip()

    def _markdown_table(self) -> list[str]:
        headers = [_as_markdown(header) for header in self.headers]
        rule = [":--" if at in self.wordy else "--:" for at in range(len(headers))]
        rows = [headers, rule]
        for line in self._largest_lines():
            rows.append([_markdown_cell(cell) for cell in line.cells])
        return [f"| {' | '.join(row)} |" for row in rows]

    def _html_table(self) -> list[str]:
        headers = [Cell(header) for header in self.headers]
        head = self._html_row("th", headers)
        body = [self._html_row("td", line.cells) for line in self._largest_lines()]
        return ["<table>", f"<thead>{head}</thead>", "<tbody>", *body, "</tbody>", "</table>"]

    def _html_row(self, tag: str, cells: list[Cell]) -> str:
        row = ""
        for at, cell in enumerate(cells):
            side = "left" if at in self.wordy else "right"
            row += f'<{tag} style="text-align: {side}">{_html_cell(cell)}</{tag}>'
        return f"<tr>{row}</tr>"


def _joined(*sections: list[str]) -> str:
    """With a blank line between the sections that are not empty."""
    texts = ["\n".join(section) for section in sections if section]
    return "\n\n".join(texts)


def _text_rows(line: Line) -> list[list[str]]:
    figures = [printable(str(cell)) for cell in line.cells]
    details = [printable(cell.detail or "") for cell in line.cells]
    if any(details):
        return [figures, details]
    return [figures]


def _width(text: str) -> int:
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 2
    return 1


def wrapped(paragraphs: Sequence[Message], lead: str = "") -> list[str]:
    """Each paragraph filled to the terminal's width, after `lead`."""
    wrapper = textwrap.TextWrapper(
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [wrapper.fill(printable(str(paragraph))) for paragraph in paragraphs]


def _bullets(texts: Sequence[Message], lead: str = "") -> list[str]:
    return [f"- {lead}{_as_markdown(str(text))}" for text in texts]


def _markdown_cell(cell: Cell) -> str:
    text = _as_markdown(str(cell))
    if cell.detail:
        text += f"<br>{_as_markdown(cell.detail)}"
    return text


def _as_markdown(text: str) -> str:
    marked = re.sub(r"([\\`*_\[\]|~#@$])", r"\\\1", printable(text))
    return marked.replace("&", "&amp;").replace("<", "&lt;")


def _paragraphs(texts: Sequence[Message], lead: str = "") -> list[str]:
    return [f"<p>{lead}{_as_html(str(text))}</p>" for text in texts]


def _html_cell(cell: Cell) -> str:
    text = _as_html(str(cell))
    if cell.detail:
        text += f"<br/><small>{_as_html(cell.detail)}</small>"
    return text


def _as_html(text: str) -> str:
    return html.escape(printable(text))
