"""What an audit or an apply came to, for people and for scripts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf.calibration import storage
from geoconf.calibration.fitted import GROUP_KEY
from geoconf.export import reopen, spreadsheet
from geoconf.export.folder import Writers, text_file
from geoconf.export.report import Line, Report
from geoconf.export.sharing import Sharing
from geoconf.findings.finding import Finding, table_of
from geoconf.inputs.rows import Rows
from geoconf.layers import radii
from geoconf.layers.layer import Layer, table_layer
from geoconf.layers.tally import Tally
from geoconf.units import counted, distance_text, level_text, share_text

if TYPE_CHECKING:
    from geoconf.jobs.apply import Calibration


@dataclass
class Summary:
    job: str
    rows: Rows
    calibration: "Calibration"
    tally: Tally
    notices: list[str]
    failures: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def __repr__(self) -> str:
        return self.report.text()

    @property
    def inputs(self) -> list[Path]:
        """The files that must never be written over."""
        return [*self.rows.paths, *self.calibration.paths]

    @cached_property
    def radii(self) -> pl.DataFrame:
        return radii.radii_table(self.tally, self.calibration)

    @property
    def radii_layer(self) -> Layer:
        return table_layer("radii", radii.public(self.radii, self.calibration))

    @cached_property
    def locales(self) -> pl.DataFrame:
        """Each locale's abstention rate, beside that of the rows it was calibrated on."""
        rate = pl.col("n_abstained") / pl.col("n_rows")
        saved = self.calibration.groups.group_by("locale").agg(pl.sum("n_rows", "n_abstained"))
        now = self.tally.locales.select("locale", "n_rows", "n_abstained", abstention=rate)
        return now.join(saved.select("locale", calibration_abstention=rate), "locale", "left", maintain_order="left")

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
            "notices": self.notices,
            "counts": self.tally.counts,
            "locales": self.locales.to_dicts(),
            "radii": radii.public(self.radii, self.calibration).to_dicts(),
            "findings": table_of(self.findings).to_dicts(),
        }

    def shared(self, sharing: Sharing) -> Report:
        """The report as it may be sent on."""
        sharing.rename(self.calibration, self.tally.groups)
        return sharing.report(self.report, self.findings)

    def withheld(self, map_columns: Iterable[str] = (), anonymous: bool = False) -> list[str]:
        """For the sender: what summary.md leaves out, and how to show it."""
        sharing = Sharing(self.rows, map_columns)
        self.shared(sharing)
        return sharing.note(anonymous)

    def writers(self, map_columns: Iterable[str] = ()) -> Writers:
        """The files that every run writes, whatever its formats."""
        return {
            "radii.csv": partial(spreadsheet.write, self.radii_layer),
            storage.FILE_NAME: text_file(partial(storage.to_json, self.calibration)),
            reopen.SUMMARY: text_file(lambda: json_text(self.summary)),
            "summary.md": text_file(self.shared(Sharing(self.rows, map_columns)).markdown),
        }

    @cached_property
    def report(self) -> Report:
        method, counts = self.calibration.method, self.tally.counts
        unchecked = counts["placed"] - counts["checked"]
        facts = [
            f"{counted(counts['rows'])}: {counts['placed']:,} placed"
            + (f" ({unchecked:,} of them with no true point)" if unchecked and counts["checked"] else "")
            + f", {counts['abstained']:,} abstained, {counts['invalid']:,} invalid."
        ]
        if self.calibration.model_version is not None:
            facts.append(f"The radii belong to resolver version {self.calibration.model_version}.")
        headers = [
            "locale",
            *["group"] * method.grouped,
            "rows",
            "resolved",
            *(f"{level_text(level)} {'median ' * bool(method.adaptive)}radius" for level in method.levels),
            *["true coverage"] * (self.job == "audit"),
        ]
        lines = [
            self._line(levels) for levels in self.radii.rows_by_key(GROUP_KEY, named=True, include_key=True).values()
        ]
        return Report(
            f"{'Geocoder audit of' if self.job == 'audit' else 'Radii for'} {self.rows.title}",
            facts,
            headers,
            lines,
            self._key(),
            "radii.csv",
            frozenset(range(1 + method.grouped)),
            [each.sentence for each in self.findings],
            self.notices,
            self.failures,
        )

    @cached_property
    def _resolved_before(self) -> dict[tuple[str, str], float]:
        saved = self.calibration.groups.select(*GROUP_KEY, 1 - pl.col("n_abstained") / pl.col("n_rows"))
        return {(locale, group): share for locale, group, share in saved.iter_rows()}

    def _line(self, levels: list[dict[str, Any]]) -> Line:
        first = levels[0]
        resolved = share_text(1 - first["n_abstained"] / first["n_rows"])
        before = self._resolved_before.get((first["locale"], first["group_name"]))
        if self.job == "apply" and before is not None:
            resolved += f" (was {share_text(before)})"
        cells = [first["locale"], *[first["group_name"]] * self.calibration.method.grouped]
        cells += [f"{first['n_rows']:,}", resolved, *map(_radius_cell, levels)]
        if self.job == "audit":
            low, high = first["true_coverage_low"], first["true_coverage_high"]
            cells.append("–" if low is None else _range_cell(low, high))
        return Line(first["locale"], cells, first["n_rows"])

    def _key(self) -> str:
        method = self.calibration.method
        level = level_text(method.levels[0])
        key = (
            f"At least {level} of placed rows lie within the {level} radius of their resolved point, "
            f"{self.calibration.guarantee_text()}"
        )
        if self.tally.counts["checked"]:
            key += "; in brackets is the share of test rows that did"
        if self.job == "audit":
            key += ", and true coverage is the range that a sample of this size allows"
        if self.calibration.grouping.pooled:
            key += ". For 'other', the guarantee is for the pool as a whole, not for each group in it"
        if self.radii["radius_m"].has_nulls():
            key += ". ∞ is unbounded: too few labelled rows for any guarantee"
        return key + "."


def _radius_cell(line: dict[str, Any]) -> str:
    if line["n_abstained"] == line["n_rows"] and line["radius_m"] is None:
        return "∞ (none placed)"
    if line["guarantee"] == radii.NEVER_CALIBRATED:
        return "∞ (never calibrated)"
    if line["radius_m"] is None:
        return f"∞ (needs {line['rows_needed']:,} more)"
    return distance_text(line["radius_m"]) + ("" if line["realized"] is None else f" ({share_text(line['realized'])})")


def _range_cell(low: float, high: float) -> str:
    digits = int(high - low < 0.03)
    below_certain = 1 - 0.01 / 10**digits
    return f"{min(low, below_certain) * 100:.{digits}f}–{min(high, below_certain):.{digits}%}"


def json_text(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=1, allow_nan=False) + "\n"
