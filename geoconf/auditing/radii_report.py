"""The table of radii as people read it, with the sentence that says what it promises."""

from dataclasses import dataclass, replace

import polars as pl

from geoconf.auditing.answer import odds_text, radius_varies
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.guarantees import NEVER_CALIBRATED, SKIPPED
from geoconf.calibration.radii import RadiiLine, is_primary, is_set_by_gross_errors
from geoconf.model.fields import GROUP_KEY, POOL
from geoconf.model.notice import Count, Message, Notice
from geoconf.model.report import FEW_FINDINGS, FEW_LINES, Cell, Line, Report
from geoconf.units import counted, distance_text, level_text, share_text

SET_BY_GROSS = "!"
# The columns that a narrow terminal leaves out, in this order.
DISPENSABLE = ("gross", "median", "resolved")
DISPENSABLE_IN_SHORT = ("half within", "locale answered")
# Beside a median radius, which alone can hide circles that are far larger.
LARGE_RADII = ["mean", "largest"]


@dataclass(frozen=True)
class RadiiReport:
    """Builds the printed report. `radii` is from `radii_table`, and `counts` from the run's tally."""

    is_audit: bool
    title: str
    fitted: Fitted
    radii: pl.DataFrame
    counts: dict[str, int]

    def report(
        self, findings: list[Message], notices: list[Message], failures: list[Message]
    ) -> Report:
        """The table, with these sentences below it."""
        headers = self._headers()
        wordy = {0, 1} if self.fitted.method.grouped else {0}
        dispensable = [name for name in DISPENSABLE if name in headers]
        return Report(
            title=self.title,
            facts=self._facts(),
            headers=headers,
            lines=list(map(self._line, self._by_group())),
            key=" ".join(self._key()),
            table_file="radii.csv",
            wordy=frozenset(wordy),
            findings=findings,
            notices=notices,
            failures=failures,
            dispensable=tuple(map(headers.index, dispensable)),
        )

    def short_form(self, full: Report) -> Report:
        """The largest groups at the primary level, in plain words, with the sentences of `full`."""
        groups = sorted(
            (levels[0] for levels in self._by_group()), key=lambda line: -line["n_placed"]
        )
        rows = [self._plain_cells(line) for line in groups[:FEW_LINES]]
        headers = list(rows[0]) if rows else ["locale"]
        return replace(
            full,
            facts=full.facts[1:],
            headers=headers,
            lines=[Line("", list(map(Cell, row.values())), 0) for row in rows],
            key=self._plain_key(groups),
            dispensable=tuple(
                at for at, name in enumerate(headers) if name in DISPENSABLE_IN_SHORT
            ),
            annex=None,
            most_findings=FEW_FINDINGS,
            findings_key="abstain = no answer; miss = beyond the radius.",
        )

    def _plain_cells(self, line: RadiiLine) -> dict[str, str]:
        """A line of the short form, by header."""
        method = self.fitted.method
        is_withdrawn = line["locale"] in self.fitted.withdrawn
        has_promise = line["radius_m"] is not None and not is_withdrawn
        cells = {"locale": line["locale"]}
        if method.grouped:
            cells["group"] = line["group_name"]
        cells["answers"] = f"{line['n_placed']:,}"
        if self.is_audit:
            cells["half within"] = _median_text(line)
        radius = distance_text(line["radius_m"])
        if line["radius_m"] is None:
            radius = "no radius"
        elif is_withdrawn:
            radius = "no promise"
        elif line["group_name"] == POOL:
            radius += " (pooled)"
        typical = "typical radius" if self.is_audit else "typical in audit"
        header = typical if self._varies else f"{odds_text(method.levels[0])} within"
        cells[header] = radius
        if self._varies:
            cells |= zip(LARGE_RADII, large_radii(line) if has_promise else "––", strict=True)
        if self.radii["realized"].count():
            cells["held in a test"] = "–"
            if has_promise and line["realized"] is not None:
                cells["held in a test"] = f"{line['realized']:.0%} of {line['n_test']:,}"
        if self.radii["locale"].n_unique() > 1:
            cells["locale answered"] = share_text(line["resolved"])
        return cells

    def _plain_key(self, groups: list[RadiiLine]) -> str:
        noun = "group" if self.fitted.method.grouped else "locale"
        answered = [line for line in groups if line["n_placed"]]
        lacking = [line for line in answered if line["radius_m"] is None]
        sentences = []
        if len(groups) > FEW_LINES:
            sentences.append(f"radii.csv has all {len(groups):,} {noun}s.")
        if lacking and len(groups) > FEW_LINES:
            answers = counted(sum(line["n_placed"] for line in lacking), "answer")
            sentences.append(
                f"There is no radius yet for {len(lacking):,} of them, with {answers}."
            )
        if any(line["group_name"] == POOL for line in groups[:FEW_LINES]):
            sentences.append(
                "A pooled radius holds for the pool as a whole, and for no one member."
            )
        return " ".join(sentences)

    @property
    def _varies(self) -> bool:
        return radius_varies(self.fitted)

    @property
    def _is_cut(self) -> bool:
        return self.fitted.region.has_savings

    def _facts(self) -> list[Message]:
        facts: list[Message] = [_counts_text(self.counts)]
        if self.fitted.model_version is not None:
            facts.append(f"The radii belong to geocoder version {self.fitted.model_version}.")
        return facts

    def _headers(self) -> list[str]:
        method = self.fitted.method
        headers = ["locale", "group"] if method.grouped else ["locale"]
        headers += ["rows", "resolved"]
        if self.is_audit:
            headers += ["median", "gross"]
        noun = "median radius" if self._varies else "radius"
        headers += [f"{level_text(level)} {noun}" for level in method.levels]
        if self._varies:
            headers += LARGE_RADII
        if self._is_cut:
            headers.append("area saved")
        if self.is_audit:
            headers.append("true coverage")
        return headers

    def _by_group(self) -> list[list[RadiiLine]]:
        """The lines of each group: one for each level."""
        abstention = pl.sum("n_abstained") / pl.sum("n_rows")
        saved = self.fitted.groups.group_by("locale").agg(resolved_before=1 - abstention)
        radii = self.radii.join(saved, "locale", "left", maintain_order="left")
        # Rows with no answer have no tier, so their share is the locale's, and they get no line of their own.
        n_placed = pl.col("n_placed")
        n_all = pl.col("n_rows") + pl.col("n_invalid")
        radii = radii.with_columns(
            is_gross=is_set_by_gross_errors(),
            resolved=(n_placed.filter(is_primary).sum() / n_all.filter(is_primary).sum()).over(
                "locale"
            ),
        )
        radii = radii.filter((n_placed > 0) | (pl.col("resolved") == 0))
        by_group = radii.rows_by_key(GROUP_KEY, named=True, include_key=True)
        return list(by_group.values())

    def _line(self, levels: list[RadiiLine]) -> Line:
        first = levels[0]
        is_withdrawn = first["locale"] in self.fitted.withdrawn
        cells = [Cell(first["locale"])]
        if self.fitted.method.grouped:
            cells.append(Cell(first["group_name"]))
        cells.append(Cell(f"{_n_all(first):,}"))
        cells.append(self._resolved_cell(first))
        if self.is_audit:
            # A pooled locale's `n_effective` counts the points of the whole pool.
            n_points = 0 if self._is_pooled_locale(first) else first["n_effective"]
            cells.append(Cell(_median_text(first), n_points=n_points))
            cells.append(Cell(share_text(first["gross_share"]), n_points=n_points))
        for line in levels:
            radius = self._radius_cell(line, is_withdrawn)
            detail = _radius_detail(line, is_withdrawn)
            cells.append(replace(radius, detail=detail))
        if self._varies:
            cells += map(Cell, large_radii(first))
        if self._is_cut:
            cells.append(_saving_cell(levels))
        if self.is_audit:
            cells.append(_coverage_cell(first, is_withdrawn))
        return Line(first["locale"], cells, first["n_rows"])

    def _resolved_cell(self, line: RadiiLine) -> Cell:
        resolved = share_text(line["resolved"])
        before = line["resolved_before"]
        if self.is_audit or before is None:
            return Cell(resolved)
        return Cell(resolved, aside=f"was {share_text(before)}")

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

    def _is_pooled_locale(self, line: RadiiLine) -> bool:
        return line["group_name"] == POOL and not self.fitted.method.grouped

    def _key(self) -> list[str]:
        fitted = self.fitted
        level = level_text(fitted.method.levels[0])
        bounded = self.radii.drop_nulls("radius_m")
        is_withdrawn = pl.col("locale").is_in(list(fitted.withdrawn))
        promised = bounded.filter(~is_withdrawn)
        pooled = promised.filter(guarantee=fitted.guarantee_text(pooled=True))
        sentences = []
        if len(promised) > len(pooled):
            within = f"within the {level} radius of their resolved point"
            if self._is_cut:
                within = f"in their {level} region"
            sentences.append(
                f"At least {level} of placed rows lie {within}, {fitted.guarantee_text()}."
            )
        if len(pooled):
            pool = f"The pool '{POOL}'" if fitted.method.grouped else "A pooled radius"
            sentences.append(
                f"{pool} promises less: about {level}, for the pool as a whole and for no one member."
            )
        if len(promised) < len(bounded):
            sentences.append(
                "A radius marked 'no guarantee' promises nothing: its rows are unlike the labelled ones."
            )
        sentences += self._legend(promised)
        if len(bounded) < len(self.radii):
            sentences.append("∞ is unbounded: too few labelled rows for any guarantee.")
        return sentences

    def _legend(self, promised: pl.DataFrame) -> list[str]:
        sentences = []
        if self.fitted.method.grouped:
            sentences.append("Resolved is the share of the whole locale.")
        if self._varies:
            sentences.append(
                "Each row has its own radius; the mean and the largest are at the first level."
            )
        if promised["realized"].count():
            sentences.append("In brackets is the share of test rows covered.")
        if promised["radius_low_m"].count():
            sentences.append("Under a radius is a 95% interval for what endless labels would give.")
        if self._is_cut:
            sentences.append(
                "A cut region lies within its radius. Area saved is the audit's, at each level, against plain circles."
            )
        if self.is_audit and len(promised):
            sentences.append("True coverage is the range that a sample of this size allows.")
        if self.is_audit:
            sentences.append("Gross errors are over 20 times the median error and over 1 km.")
        if self.radii.select(is_set_by_gross_errors().any()).item():
            sentences.append(f"{SET_BY_GROSS} marks a radius that gross errors set.")
        return sentences


def interval_text(low_m: float, high_m: float | None) -> str:
    """A range of distances, with its unit once where both ends share it.

    >>> interval_text(12_100, 15_000), interval_text(850, 1200), interval_text(19_000, None)
    ('12.1–15 km', '850 m–1.2 km', '19 km–∞')
    """
    low, high = distance_text(low_m), distance_text(high_m)
    figure, unit = low.split()
    if high.endswith(f" {unit}"):
        return f"{figure}–{high}"
    return f"{low}–{high}"


def _counts_text(counts: dict[str, int]) -> Notice:
    placed = Notice("placed", "{n} placed", n=Count(counts["placed"]))
    n_unchecked = counts["placed"] - counts["checked"]
    if counts["checked"] and n_unchecked:
        placed = Notice(
            "partly-labelled",
            "{placed} ({n} of them with no true point)",
            placed=placed,
            n=Count(n_unchecked),
        )
    return Notice(
        "row-counts",
        "{rows}: {placed}, {abstained} abstained, {invalid} invalid.",
        rows=Count(counts["rows"], "row"),
        placed=placed,
        abstained=Count(counts["abstained"]),
        invalid=Count(counts["invalid"]),
    )


def _n_all(line: RadiiLine) -> int:
    return int(line["n_rows"] + line["n_invalid"])


def _median_text(line: RadiiLine) -> str:
    return "–" if line["median_m"] is None else distance_text(line["median_m"])


def large_radii(line: RadiiLine) -> list[str]:
    """A group's mean and largest radius, as they are shown."""
    if line["radius_m"] is None or not line["n_placed"]:
        return ["–", "–"]
    return [distance_text(line["mean_radius_m"]), distance_text(line["max_radius_m"])]


def _saving_cell(levels: list[RadiiLine]) -> Cell:
    if levels[0]["outside_weight"] in (None, 1):
        return Cell("not cut")
    shares = [line["area_saved"] for line in levels]
    return Cell(", ".join("–" if share is None else f"{share:.0%}" for share in shares))


def _radius_detail(line: RadiiLine, is_withdrawn: bool) -> str | None:
    if line["radius_m"] is None:
        return None
    if is_withdrawn:
        return "no guarantee"
    if line["radius_low_m"] is None:
        return None
    return interval_text(line["radius_low_m"], line["radius_high_m"])


def _unbounded_cell(line: RadiiLine) -> Cell:
    if not line["n_placed"]:
        return Cell("∞", aside="none placed")
    if line["guarantee"] == NEVER_CALIBRATED:
        return Cell("∞", aside="never calibrated")
    if line["guarantee"] == SKIPPED:
        return Cell("∞", aside=f"{line['n_skipped']:,} skipped")
    return Cell("∞", aside=f"needs {line['rows_needed']:,} more")


def _coverage_cell(line: RadiiLine, is_withdrawn: bool) -> Cell:
    if is_withdrawn:
        return Cell("withdrawn")
    low, high = line["true_coverage_low"], line["true_coverage_high"]
    if low is None:
        return Cell("–")
    digits = 1 if high - low < 0.03 else 0
    # No sample proves 100%, so rounding must not show it.
    below_certain = 1 - 0.01 / 10**digits
    low = min(low, below_certain)
    high = min(high, below_certain)
    return Cell(f"{low * 100:.{digits}f}–{high:.{digits}%}")
