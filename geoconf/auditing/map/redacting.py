"""An anonymous map's table and findings, less whatever describes under five rows."""

from dataclasses import replace

import polars as pl

from geoconf.auditing.layers.judged import Judged
from geoconf.auditing.map.blurring import has_enough_rows
from geoconf.findings.finding import Finding
from geoconf.model.fields import GROUP_KEY
from geoconf.model.report import Cell, Line, Report
from geoconf.sharing import FEWEST, Sharing
from geoconf.units import counted
from geoconf.writing.web.map.content import Pointer
from geoconf.zones.summary import ZoneSummary

# Columns of the table that describe the errors of however few rows have a true point.
ERROR_HEADERS = ("median", "gross", "Wrong zone")


def redacted_pointers(findings: list[Finding], judged: Judged, sharing: Sharing) -> list[Pointer]:
    """Return the findings that are about at least five rows, without their positions."""
    large_locales = set(judged.tally.locales.filter(has_enough_rows)["locale"])
    return [
        Pointer(
            text=sharing.sentence(finding),
            locale=sharing.locale(finding.locale),
            box=None,
            id=finding.id,
            advice=finding.advice.text(sharing),
        )
        for finding in findings
        if finding.n_rows >= FEWEST and finding.locale in large_locales
    ]


def redacted_report(report: Report, judged: Judged, sharing: Sharing) -> Report:
    """Return the shared report without its notes, its small lines, or figures on a few rows' errors."""
    lines = _large(_without_few_errors(report, judged))
    annex = _redacted_zones(report.annex, judged) if report.annex else None
    shared = sharing.report(replace(report, lines=lines, annex=annex, findings=[]))
    if not report.notices:
        return shared
    left_out = (
        f"Left out of this page: {counted(len(report.notices), 'note')} that could describe single "
        "rows. The sender has the full text."
    )
    return replace(shared, notices=[left_out])


def _redacted_zones(table: Report, judged: Judged) -> Report:
    """Return the zones' table without its small classes, or an error rate measured on a few labels."""
    fitted = judged.fitted
    assert fitted.zone_trust is not None and judged.tally.zones is not None
    summary = ZoneSummary(
        fitted.zone_trust, judged.tally.zones, fitted.doubted_locales, fitted.is_pool_of_groups()
    )
    lines = [
        line if (figures["n_labelled"] or 0) >= FEWEST else _blanked(line, table.headers)
        for line, figures in zip(table.lines, summary.classes, strict=True)
    ]
    return replace(table, lines=_large(lines))


def _large(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.n_rows >= FEWEST]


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
