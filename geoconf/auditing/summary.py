"""The summary of an audit or an apply: its printed report, summary.json and summary.md."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import polars as pl

from geoconf.auditing.answer import Answer, about_the_geocoder, more_labels, on_enough_rows
from geoconf.auditing.checking import Checking
from geoconf.auditing.checks.advice import GROSS_ERRORS
from geoconf.auditing.radii_report import RadiiReport
from geoconf.calibration import radii, storage
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.tally import Tally
from geoconf.findings import Findings
from geoconf.findings.finding import Finding
from geoconf.findings.tables import table_of
from geoconf.model import sampling_design as design
from geoconf.model.layer import Layer, table_layer
from geoconf.model.notice import Message, Notice
from geoconf.model.report import Report
from geoconf.reading.read import TRUTH_COPIES_PIN, Provenance
from geoconf.sharing import Sharing
from geoconf.threads import Deferred
from geoconf.writing import reopen
from geoconf.writing.folder import Writers, text_file
from geoconf.writing.formats import spreadsheet
from geoconf.zones.summary import ZoneSummary, zones_report


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """Everything about a run but its rows."""

    job: Literal["audit", "apply"]
    source: Provenance
    # The radii as they are saved.
    saved: Fitted
    # The same radii, with any guarantees that the checks on these rows have withdrawn.
    fitted: Fitted
    tally: Tally
    # From `radii_table`.
    radii: pl.DataFrame
    # From `distinct_points`: what stands behind each name in a shared file.
    points: pl.DataFrame
    notices: tuple[Message, ...]
    failures: tuple[Message, ...]
    # An audit's findings. They are slow to find, and an export can write its large layers meanwhile.
    search: Deferred[Findings] | None = None
    # The rows of an audit that `sample` drew, with what its design says of each.
    drawn: pl.DataFrame | None = None
    # What checking the widest gaps buys, in an audit with a second opinion.
    checking: Checking | None = None
    # Where the radii were loaded from.
    calibration_files: tuple[Path, ...] = ()

    @property
    def inputs(self) -> list[Path]:
        """The files that must never be written over."""
        return [*self.source.paths, *self.calibration_files, *self.saved.overlays.paths]

    @property
    def findings(self) -> list[Finding]:
        """What an audit found wrong; none for an apply."""
        return self.search().found if self.search else []

    @property
    def title(self) -> str:
        """The heading of the report, the map and the project."""
        subject = "Geocoder audit of" if self.job == "audit" else "Radii for"
        return f"{subject} {self.source.title}"

    @cached_property
    def answer(self) -> Answer:
        """How far off the geocoder is, in words: `of_run()`, and `of_locale(name)`."""
        codes = [notice.code for notice in self.notices if isinstance(notice, Notice)]
        return Answer(
            is_audit=self.job == "audit",
            fitted=self.fitted,
            radii=self.radii,
            counts=self.tally.counts,
            has_copied_truth=self.job == "audit" and TRUTH_COPIES_PIN in codes,
        )

    @property
    def on_checking(self) -> list[Notice]:
        """What checking buys, unless it was not measured or some rows are unlike the labelled ones."""
        return [self.checking.notice] if self.checking and not self.fitted.withdrawn else []

    @cached_property
    def report(self) -> Report:
        """The table and sentences that are printed."""
        table = RadiiReport(
            is_audit=self.job == "audit",
            title=self.title,
            fitted=self.fitted,
            radii=self.radii,
            counts=self.tally.counts,
        )
        sentences = _sentences(self.findings)
        report = table.report(sentences, list(self.notices), list(self.failures))
        answer = [*self.answer.of_run(), *self.on_checking]
        report = replace(report, answer=answer, advice=self._advice())
        short = table.short_form(report)
        short = replace(short, notices=list(map(_briefly, short.notices)))
        if self.zones:
            short = replace(short, facts=[*short.facts, self.zones.headline])
        return replace(report, short=short, annex=zones_report(self.zones) if self.zones else None)

    def _advice(self) -> list[Notice]:
        if advice := more_labels(self.findings):
            return [advice]
        if self.job == "audit" and not self.failures and not self.fitted.withdrawn:
            return [Notice("apply-next", "Put these radii on new rows with geoconf apply.")]
        return []

    @cached_property
    def zones(self) -> ZoneSummary | None:
        """What the run says of its zones, if it has any."""
        fitted = self.fitted
        if self.tally.zones is None or fitted.zone_trust is None:
            return None
        return ZoneSummary(
            fitted.zone_trust, self.tally.zones, fitted.doubted_locales, fitted.is_pool_of_groups()
        )

    @property
    def zone_counts(self) -> Layer:
        """The content of zones.csv, for a run with zones."""
        tally, polygons = self.tally.zones, self.fitted.overlays.zones
        assert tally is not None and polygons is not None, "the run has zones"
        return table_layer("zones", tally.by_zone(polygons, self.fitted.doubted_locales))

    @property
    def radii_layer(self) -> Layer:
        """The content of radii.csv."""
        return table_layer("radii", self._public_radii())

    @property
    def findings_table(self) -> pl.DataFrame:
        """The content of findings.csv."""
        return table_of(self.findings)

    def document(self) -> dict[str, Any]:
        """The content of summary.json, made anew for each caller."""
        document = {
            "format_version": 1,
            "job": self.job,
            "model_version": self.saved.model_version,
            "label_column": self.source.columns.label,
            "passed": not self.failures,
            "failures": list(map(str, self.failures)),
            "withdrawn": list(self.fitted.withdrawn),
            "notices": list(map(str, self.notices)),
            "counts": dict(self.tally.counts),
            "locales": self._locales().to_dicts(),
            "radii": self._public_radii().to_dicts(),
            "findings": self.findings_table.to_dicts(),
        }
        if self.zones:
            document["zones"] = self.zones.document()
        return document

    def sharing(self, map_columns: Iterable[str], anonymous: bool = False) -> Sharing:
        """Decide what summary.md and the map may show."""
        sharing = Sharing.of(self.source, self.points, map_columns, anonymous)
        return sharing.with_groups(self.saved, self.tally.groups)

    def withheld(self, map_columns: Iterable[str], anonymous: bool = False) -> list[str]:
        """Tell the sender what summary.md leaves out, and how to show it."""
        return self.sharing(map_columns, anonymous).disclosure(self.report)

    def writers(self, map_columns: Iterable[str], anonymous: bool = False) -> Writers:
        """Return the writers of the files that every run has, whatever its formats."""
        writers: Writers = {
            "radii.csv": partial(spreadsheet.write, self.radii_layer),
            storage.FILE_NAME: text_file(partial(storage.to_json, self.saved)),
            reopen.SUMMARY: text_file(lambda: json_text(self.document())),
            "summary.md": text_file(partial(self._markdown, map_columns, anonymous)),
        }
        if self.drawn is not None:
            writers[design.FILE_NAME] = partial(spreadsheet.write, table_layer("drawn", self.drawn))
        if self.zones:
            writers["zones.csv"] = partial(spreadsheet.write, self.zone_counts)
        return writers

    def _markdown(self, map_columns: Iterable[str], anonymous: bool) -> str:
        report = self.report
        if anonymous:
            report = replace(report, findings=_sentences(on_enough_rows(self.findings)))
        return self.sharing(map_columns, anonymous).report(report).markdown()

    def _public_radii(self) -> pl.DataFrame:
        return radii.public(self.radii, self.saved)

    def _locales(self) -> pl.DataFrame:
        """Each locale's abstention rate, beside that of the rows it was calibrated on."""
        rate = pl.col("n_abstained") / pl.col("n_rows")
        now = self.tally.locales.select("locale", "n_rows", "n_abstained", abstention=rate)
        before = self.saved.groups.group_by("locale").agg(pl.sum("n_rows", "n_abstained"))
        before = before.select("locale", calibration_abstention=rate)
        both = now.join(before, "locale", "left", maintain_order="left")
        return both.join(self.saved.locale_errors, "locale", "left", maintain_order="left")


def _sentences(findings: list[Finding]) -> list[Message]:
    return [
        Notice("finding", "{fact} {advice}", fact=finding.notice, advice=finding.advice)
        for finding in about_the_geocoder(findings)
    ]


def _briefly(note: Message) -> Message:
    """The note for the short form. That on gross errors lists figures which only --details explains."""
    if isinstance(note, Notice) and note.code == GROSS_ERRORS:
        return "Some radii are large because some answers are in the wrong place altogether."
    return note


def json_text(summary: dict[str, Any]) -> str:
    """A summary as the text of its file."""
    return json.dumps(summary, indent=1, allow_nan=False) + "\n"
