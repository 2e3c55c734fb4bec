"""An anonymous map's words and figures, less whatever describes under five rows."""

import re
from dataclasses import replace

import polars as pl

from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.map.blurring import FEWEST, has_enough_rows
from geoconf.findings.finding import Finding
from geoconf.findings.kinds import Kind
from geoconf.model.fields import GROUP_KEY
from geoconf.model.report import Cell, Line, Report
from geoconf.sharing import ABOUT_GROUPS, Sharing
from geoconf.writing.web.map.content import Pointer

SMALL_COUNT = re.compile(r"(?<![\d,.])\b[1-4](?= (?:of|placed|abstained|invalid|(?:\w+ )?rows?)\b)")
# These say nothing of where a point lies.
TOLD_IN_FULL = (Kind.ABSTENTIONS, Kind.MISSES, *ABOUT_GROUPS)
# Columns of the table that describe the errors of however few rows have a true point.
ERROR_HEADERS = ("median", "gross")
UNQUOTED_FAILURE = (
    "A check whose message could name a small locale or group. The sender has it in summary.md."
)
UNQUOTED_NOTES = "The run's notes could describe single rows, and are left out. The sender has them in summary.md."


def redacted_pointers(findings: list[Finding], judged: Judged, sharing: Sharing) -> list[Pointer]:
    """The findings about enough rows, with no box and no position in their words."""
    large_locales = set(judged.tally.locales.filter(has_enough_rows)["locale"])
    pointers = []
    for finding in findings:
        if finding.n_rows >= FEWEST and finding.locale in large_locales:
            sentence = _sentence(finding, sharing)
            locale = sharing.locale(finding.locale)
            pointers.append(Pointer(sentence, locale, None, finding.id, finding.advice))
    return pointers


def redacted_report(report: Report, judged: Judged, sharing: Sharing) -> Report:
    """The report with no quoted notices, small lines, small counts or figures on a few rows' errors."""
    lines = _without_few_errors(report, judged)
    large = [line for line in lines if line.n_rows >= FEWEST]
    shared = sharing.report(replace(report, lines=large, notices=[]))
    failures = _quotable(list(map(str, shared.failures)), judged, sharing)
    return replace(
        shared,
        facts=[_without_small_counts(fact) for fact in shared.facts],
        notices=[UNQUOTED_NOTES] if report.notices else [],
        failures=[_without_small_counts(failure) for failure in failures],
    )


def _sentence(finding: Finding, sharing: Sharing) -> str:
    if finding.kind not in TOLD_IN_FULL:
        finding = replace(finding, sentence=finding.discreet_sentence)
    return _without_small_counts(sharing.sentence(finding))


def _without_small_counts(text: str) -> str:
    return SMALL_COUNT.sub(f"under {FEWEST}", text)


def _without_few_errors(report: Report, judged: Judged) -> list[Line]:
    key = GROUP_KEY if judged.fitted.method.grouped else ["locale"]
    n_labelled = pl.sum_horizontal("n_training", "n_calibration", "n_test").sum()
    labelled = judged.tally.groups.group_by(key).agg(n_rows=n_labelled)
    few = set(labelled.filter(~has_enough_rows).select(key).iter_rows())
    lines = []
    for line in report.lines:
        names = tuple(cell.text for cell in line.cells[: len(key)])
        lines.append(_blanked(line, report.headers) if names in few else line)
    return lines


def _blanked(line: Line, headers: list[str]) -> Line:
    cells = list(line.cells)
    for at, header in enumerate(headers):
        if header in ERROR_HEADERS:
            cells[at] = Cell("–")
    return replace(line, cells=cells)


def _quotable(failures: list[str], judged: Judged, sharing: Sharing) -> list[str]:
    """A failure may list any locale or group, so one that names a small group's locale is not quoted."""
    small = judged.tally.groups.filter(~has_enough_rows)
    delicate = [sharing.locale(name) for name in small["locale"].unique()]
    quoted = [text for text in failures if not _names_any(text, delicate)]
    if len(quoted) < len(failures):
        quoted.append(UNQUOTED_FAILURE)
    return quoted


def _names_any(text: str, names: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)
