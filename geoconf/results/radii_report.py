"""The table of radii as people read it, with the sentence that says what it promises."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from geoconf.calibration.fitted import GROUP_KEY, Fitted
from geoconf.export.report import Cell, Line, Report
from geoconf.layers.radii import NEVER_CALIBRATED, is_set_by_gross_errors
from geoconf.table.fields import POOL
from geoconf.units import counted, distance_text, level_text, share_text

RadiiLine = dict[str, Any]

SET_BY_GROSS = "!"


@dataclass(frozen=True)
class RadiiReport:
    """`radii` is from `radii_table`, and `counts` from the run's tally."""

    is_audit: bool
    source: str
    fitted: Fitted
    radii: pl.DataFrame
    counts: dict[str, int]

    def report(self, findings: list[str], notices: list[str], failures: list[str]) -> Report:
        """The table, with these sentences below it."""
        headers = self._headers()
        title = f"Geocoder audit of {self.source}" if self.is_audit else f"Radii for {self.source}"
        return Report(
            title=title,
            facts=self._facts(),
            headers=headers,
            lines=list(map(self._line, self._by_group())),
            key=" ".join(self._key()),
            table_file="radii.csv",
            wordy=frozenset({0, 1} if self.fitted.method.grouped else {0}),
            findings=findings,
            notices=notices,
            failures=failures,
            dispensable=tuple(headers.index(name) for name in ("gross", "median", "resolved") if name in headers),
        )

    def _facts(self) -> list[str]:
        counts = self.counts
        placed = f"{counts['placed']:,} placed"
        if 0 < counts["checked"] < counts["placed"]:
            placed += f" ({counts['placed'] - counts['checked']:,} of them with no true point)"
        facts = [
            f"{counted(counts['rows'])}: {placed}, {counts['abstained']:,} abstained, {counts['invalid']:,} invalid."
        ]
        if self.fitted.model_version is not None:
            facts.append(f"The radii belong to resolver version {self.fitted.model_version}.")
        return facts

    def _headers(self) -> list[str]:
        method = self.fitted.method
        headers = ["locale", "group"] if method.grouped else ["locale"]
        headers += ["rows", "resolved"]
        if self.is_audit:
            headers += ["median", "gross"]
        noun = "median radius" if method.adaptive else "radius"
        headers += [f"{level_text(level)} {noun}" for level in method.levels]
        if self.is_audit:
            headers.append("true coverage")
        return headers

    def _by_group(self) -> list[list[RadiiLine]]:
        saved = self.fitted.groups.select(*GROUP_KEY, resolved_before=1 - pl.col("n_abstained") / pl.col("n_rows"))
        radii = self.radii.join(saved, GROUP_KEY, "left", maintain_order="left")
        radii = radii.with_columns(is_gross=is_set_by_gross_errors())
        return list(radii.rows_by_key(GROUP_KEY, named=True, include_key=True).values())

    def _line(self, levels: list[RadiiLine]) -> Line:
        first = levels[0]
        is_withdrawn = first["locale"] in self.fitted.withdrawn
        cells = [Cell(first["locale"])]
        if self.fitted.method.grouped:
            cells.append(Cell(first["group_name"]))
        cells += [Cell(f"{first['n_rows'] + first['n_invalid']:,}"), self._resolved_cell(first)]
        if self.is_audit:
            cells.append(Cell("–" if first["median_m"] is None else distance_text(first["median_m"])))
            cells.append(Cell(share_text(first["gross_share"])))
        for line in levels:
            radius = self._radius_cell(line, is_withdrawn)
            cells.append(replace(radius, detail=self._radius_detail(line, is_withdrawn)))
        if self.is_audit:
            cells.append(Cell("withdrawn" if is_withdrawn else _coverage_cell(first)))
        return Line(first["locale"], cells, first["n_rows"])

    def _resolved_cell(self, line: RadiiLine) -> Cell:
        resolved = share_text((line["n_rows"] - line["n_abstained"]) / (line["n_rows"] + line["n_invalid"]))
        if self.is_audit or line["resolved_before"] is None:
            return Cell(resolved)
        return Cell(resolved, aside=f"was {share_text(line['resolved_before'])}")

    def _radius_cell(self, line: RadiiLine, is_withdrawn: bool) -> Cell:
        if line["radius_m"] is None:
            return _unbounded_cell(line)
        radius = distance_text(line["radius_m"])
        if line["is_gross"]:
            radius += SET_BY_GROSS
        if self._is_pooled_locale(line):
            return Cell(radius, aside="pooled")
        if line["realized"] is None or is_withdrawn:
            return Cell(radius)
        return Cell(radius, aside=share_text(line["realized"]))

    def _radius_detail(self, line: RadiiLine, is_withdrawn: bool) -> str | None:
        if line["radius_m"] is None:
            return None
        if is_withdrawn:
            return "no guarantee"
        if line["radius_low_m"] is None:
            return None
        return interval_text(line["radius_low_m"], line["radius_high_m"])

    def _is_pooled_locale(self, line: RadiiLine) -> bool:
        return line["group_name"] == POOL and not self.fitted.method.grouped

    def _key(self) -> list[str]:
        fitted = self.fitted
        level = level_text(fitted.method.levels[0])
        bounded = self.radii.drop_nulls("radius_m")
        promised = bounded.filter(~pl.col("locale").is_in(list(fitted.withdrawn)))
        pooled = promised.filter(pl.col("guarantee") == fitted.guarantee_text(pooled=True))
        sentences = []
        if len(promised) > len(pooled):
            sentences.append(
                f"At least {level} of placed rows lie within the {level} radius of their resolved point, "
                f"{fitted.guarantee_text()}."
            )
        if len(pooled):
            pool = f"The pool '{POOL}'" if fitted.method.grouped else "A pooled radius"
            sentences.append(f"{pool} promises less: about {level}, for the pool as a whole and for no one member.")
        if len(promised) < len(bounded):
            sentences.append("A radius marked 'no guarantee' promises nothing: its rows are unlike the labelled ones.")
        sentences += self._legend(promised)
        if len(bounded) < len(self.radii):
            sentences.append("∞ is unbounded: too few labelled rows for any guarantee.")
        return sentences

    def _legend(self, promised: pl.DataFrame) -> list[str]:
        sentences = []
        if promised["realized"].count():
            sentences.append("In brackets is the share of test rows covered.")
        if promised["radius_low_m"].count():
            sentences.append("Under a radius is a 95% interval for what endless labels would give.")
        if self.is_audit and len(promised):
            sentences.append("True coverage is the range that a sample of this size allows.")
        if self.is_audit:
            sentences.append("Gross errors are over 20 times the median error and over 1 km.")
        if self.radii.select(is_set_by_gross_errors().any()).item():
            sentences.append(f"{SET_BY_GROSS} marks a radius that gross errors set.")
        return sentences


def interval_text(low_m: float, high_m: float | None) -> str:
    """
    >>> interval_text(12_100, 15_000), interval_text(850, 1200), interval_text(19_000, None)
    ('12.1–15 km', '850 m–1.2 km', '19 km–∞')
    """
    low, high = distance_text(low_m), distance_text(high_m)
    figure, unit = low.split()
    return f"{figure}–{high}" if high.endswith(f" {unit}") else f"{low}–{high}"


def _unbounded_cell(line: RadiiLine) -> Cell:
    if line["n_abstained"] == line["n_rows"]:
        return Cell("∞", aside="none placed")
    if line["guarantee"] == NEVER_CALIBRATED:
        return Cell("∞", aside="never calibrated")
    return Cell("∞", aside=f"needs {line['rows_needed']:,} more")


def _coverage_cell(line: RadiiLine) -> str:
    low, high = line["true_coverage_low"], line["true_coverage_high"]
    if low is None:
        return "–"
    digits = 1 if high - low < 0.03 else 0
    below_certain = 1 - 0.01 / 10**digits
    return f"{min(low, below_certain) * 100:.{digits}f}–{min(high, below_certain):.{digits}%}"
