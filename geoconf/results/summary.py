"""What an audit or an apply came to, for people and for scripts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import Fitted
from geoconf.export import reopen
from geoconf.export.folder import Writers, text_file
from geoconf.export.formats import spreadsheet
from geoconf.export.report import Report
from geoconf.export.sharing import Sharing
from geoconf.findings.finding import Finding, table_of
from geoconf.inputs.read import Rows
from geoconf.layers import radii
from geoconf.layers.layer import Layer, table_layer
from geoconf.layers.tally import Tally
from geoconf.results.radii_report import RadiiReport

if TYPE_CHECKING:
    from geoconf.jobs.apply import Calibration


@dataclass
class Summary:
    job: str
    rows: Rows
    calibration: "Calibration"
    # The calibration, less the guarantees that these rows have cost it.
    fitted: Fitted
    tally: Tally
    notices: list[str]
    failures: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def __repr__(self) -> str:
        return self.report.text()

    @property
    def inputs(self) -> list[Path]:
        """The files that must never be written over."""
        return [*self.rows.source.paths, *self.calibration.paths]

    @cached_property
    def radii(self) -> pl.DataFrame:
        return radii.radii_table(self.tally, self.fitted)

    @property
    def radii_layer(self) -> Layer:
        return table_layer("radii", radii.public(self.radii, self.calibration))

    @cached_property
    def locales(self) -> pl.DataFrame:
        """Each locale's abstention rate, beside that of the rows it was calibrated on."""
        rate = pl.col("n_abstained") / pl.col("n_rows")
        saved = self.calibration.groups.group_by("locale").agg(pl.sum("n_rows", "n_abstained"))
        now = self.tally.locales.select("locale", "n_rows", "n_abstained", abstention=rate)
        now = now.join(saved.select("locale", calibration_abstention=rate), "locale", "left", maintain_order="left")
        return now.join(self.calibration.locale_errors, "locale", "left", maintain_order="left")

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format_version": 1,
            "job": self.job,
            "model_version": self.calibration.model_version,
            "label_column": self.rows.columns.label,
            "passed": not self.failures,
            "failures": self.failures,
            "withdrawn": list(self.fitted.withdrawn),
            "notices": self.notices,
            "counts": self.tally.counts,
            "locales": self.locales.to_dicts(),
            "radii": radii.public(self.radii, self.calibration).to_dicts(),
            "findings": table_of(self.findings).to_dicts(),
        }

    def shared(self, sharing: Sharing) -> Report:
        """The report as it may be sent on."""
        sharing = sharing.with_groups(self.calibration, self.tally.groups)
        return sharing.report(self.report, self.findings)

    def withheld(self, map_columns: Iterable[str] = (), anonymous: bool = False) -> list[str]:
        """For the sender: what summary.md leaves out, and how to show it."""
        sharing = Sharing.of(self.rows.source, map_columns)
        sharing = sharing.with_groups(self.calibration, self.tally.groups)
        return sharing.note_on(self.report, self.findings, anonymous)

    def writers(self, map_columns: Iterable[str] = ()) -> Writers:
        """The files that every run writes, whatever its formats."""
        return {
            "radii.csv": partial(spreadsheet.write, self.radii_layer),
            storage.FILE_NAME: text_file(partial(storage.to_json, self.calibration)),
            reopen.SUMMARY: text_file(lambda: json_text(self.summary)),
            "summary.md": text_file(self.shared(Sharing.of(self.rows.source, map_columns)).markdown),
        }

    @cached_property
    def report(self) -> Report:
        table = RadiiReport(self.job == "audit", self.rows.source.title, self.fitted, self.radii, self.tally.counts)
        return table.report([each.sentence for each in self.findings], self.notices, self.failures)


def json_text(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=1, allow_nan=False) + "\n"
