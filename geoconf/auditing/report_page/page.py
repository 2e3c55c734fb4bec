"""The content of report.html. Every name and sentence on it is rendered for a `Recipient`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from geoconf.auditing.answer import (
    about_the_geocoder,
    more_labels,
    odds_text,
    on_enough_rows,
    radius_varies,
)
from geoconf.auditing.layers.spool import Spool
from geoconf.auditing.radii_report import large_radii
from geoconf.auditing.report_page.grid import SHADES, Pictures
from geoconf.auditing.summary import Summary
from geoconf.calibration.radii import RadiiLine
from geoconf.model.fields import ALL, GROUP_KEY, TRUE
from geoconf.model.notice import Count, Group
from geoconf.model.observations import is_readable
from geoconf.model.report import Cell
from geoconf.model.sampling_design import STRATUM
from geoconf.second_opinion.method import ANSWERED
from geoconf.sharing import FEWEST, Recipient
from geoconf.sharing.audience import ANONYMOUS_TITLE
from geoconf.units import counted, distance_text, level_text
from geoconf.writing.web import rendering
from geoconf.writing.web.sheet import charts

FILE_NAME = "report.html"
FOLDER = Path(__file__).parent
# What fits on two sheets.
MOST_LINES = 12
MOST_CURVES = 4
MOST_FINDINGS = 3
MOST_NOTES = 3
# A curve of fewer rows is a staircase, whose steps are single rows' errors.
FEWEST_FOR_A_CURVE = 20


class Line(NamedTuple):
    """A group's line of the table."""

    name: str
    cells: list[Cell]


@dataclass(frozen=True, eq=False)
class ReportPage:
    """An audit's report for one recipient. Its size does not depend on the number of rows."""

    summary: Summary
    rows: Spool
    recipient: Recipient

    def html(self) -> str:
        """Return the whole page, with every value escaped."""
        summary, recipient = self.summary, self.recipient
        levels = summary.fitted.method.levels
        shown = self._groups[:MOST_LINES]
        # By locale, with the largest first.
        locales = list(summary.answer.locales)
        shown.sort(key=lambda group: locales.index(group[0]["locale"]))
        located = self._sampled.drop_nulls(TRUE.lat)
        return rendering.rendered(
            "page.html",
            FOLDER,
            title=ANONYMOUS_TITLE if recipient.anonymous else summary.title,
            version=None if recipient.anonymous else summary.fitted.model_version,
            sentences=recipient.texts(summary.answer.of_run()),
            checking=recipient.texts(summary.on_checking),
            failures=recipient.texts(summary.failures, "failure"),
            counts={name: self._count(n) for name, n in summary.tally.counts.items()},
            method=summary.fitted.method,
            varies=radius_varies(summary.fitted),
            is_cut=summary.fitted.region.has_savings,
            levels=[level_text(level) for level in levels],
            odds=odds_text(levels[0]),
            curves=self._curves(),
            pictures=Pictures.of(located),
            shades=SHADES,
            abstains=summary.tally.counts["abstained"] > 0,
            locates_abstentions=located["status"].null_count() > 0,
            fewest=FEWEST,
            lines=[self._line(group) for group in shown],
            n_lines=len(self._groups),
            **self._findings(),
            labels=self._labels(),
            notes=self._notes(),
            distance_text=distance_text,
            style=rendering.stylesheet("sheet/sheet.css", str(FOLDER / "report.css")),
        )

    @cached_property
    def _groups(self) -> list[list[RadiiLine]]:
        """Each group's lines of the radii table, one for each level. Those with most answers come first."""
        fewest = FEWEST if self.recipient.anonymous else 1
        radii = self.summary.radii.filter(pl.col("n_placed") >= fewest)
        radii = radii.sort(-pl.col("n_placed"), *GROUP_KEY, "level_no")
        return list(radii.rows_by_key(GROUP_KEY, named=True, include_key=True).values())

    @cached_property
    def _sampled(self) -> pl.DataFrame:
        """The rows that stand for the input: those with a true point, and those that were skipped."""
        is_sampled = pl.col(TRUE.lat).is_not_null() | pl.col("is_skipped")
        columns = ["group_no", *TRUE, "outcome", "status", "error_m", "weight", "is_skipped"]
        parts = [
            rows.filter(is_readable, is_sampled, pl.col("weight") > 0).select(columns)
            for rows in self.rows
        ]
        return pl.concat(parts).collect()

    def _count(self, n: int, noun: str | None = None) -> str:
        return self.recipient.show(Count(n, noun) if noun else Count(n))

    def _name(self, line: RadiiLine) -> str:
        names = []
        if line["locale"] != ALL:
            names.append(self.recipient.locale(line["locale"]))
        if line["group_name"] != ALL:
            group = self.recipient.show(Group(line["group_name"]))
            names.append(f"with a {group}" if group == ANSWERED else group)
        return " · ".join(names) or "All answers"

    def _curves(self) -> charts.Plot | None:
        """The largest groups' errors, weighted as they were drawn, with a dot at each radius."""
        large = [group for group in self._groups if _has_errors(group[0], FEWEST_FOR_A_CURVE)]
        errors, radii = {}, {}
        for group in large[:MOST_CURVES]:
            name = self._name(group[0])
            errors[name] = self._errors(group[0]["group_no"])
            radii[name] = [line["radius_m"] for line in group if line["radius_m"] is not None]
        # Where each row has its own radius, no one distance holds the level's share.
        marked = {} if radius_varies(self.summary.fitted) else radii
        return charts.curves(errors, marked=marked) if errors else None

    def _errors(self, group_no: int) -> charts.Errors:
        # A skipped row may lie anywhere, so it is within no distance.
        metres = pl.when("is_skipped").then(np.inf).otherwise("error_m")
        rows = self._sampled.filter(group_no=group_no).select("weight", metres=metres).drop_nulls()
        weights = rows["weight"].to_numpy()
        return charts.Errors(rows["metres"].to_numpy(), weights / weights.sum())

    def _line(self, group: list[RadiiLine]) -> Line:
        first = group[0]
        cells = [
            Cell(self._count(first["n_placed"])),
            Cell(distance_text(first["median_m"]) if _has_errors(first, FEWEST) else "–"),
            *map(self._radius, group),
        ]
        if radius_varies(self.summary.fitted):
            # They stand beside the typical radius of the same level.
            cells[3:3] = map(Cell, large_radii(first))
        return Line(self._name(first), cells)

    def _radius(self, line: RadiiLine) -> Cell:
        fitted = self.summary.fitted
        if line["radius_m"] is None:
            return Cell("–", detail="too few labels")
        radius = distance_text(line["radius_m"])
        if line["locale"] in fitted.withdrawn:
            return Cell(radius, detail="no guarantee")
        if line["guarantee"] == fitted.guarantee_text(pooled=True):
            return Cell(radius, detail="pooled")
        if line["realized"] is None or line["n_test_points"] < FEWEST:
            return Cell(radius)
        return Cell(radius, detail=f"held {line['realized']:.0%} of {line['n_test']:,}")

    def _findings(self) -> dict[str, object]:
        recipient = self.recipient
        found = about_the_geocoder(self.summary.findings)
        advice = more_labels(self.summary.findings)
        return {
            "findings": [
                (
                    finding.notice.text(recipient).removeprefix(f"{ALL}: "),
                    finding.advice.text(recipient),
                )
                for finding in on_enough_rows(found)[:MOST_FINDINGS]
            ],
            "n_findings": len(found),
            "more_labels": advice.text(recipient) if advice else None,
        }

    def _labels(self) -> list[str]:
        """How the true points were chosen, and what they were used for."""
        summary = self.summary
        counts = summary.tally.counts
        total = summary.tally.groups.select(pl.col("^n_.*$").sum()).row(0, named=True)
        labelled = f"{self._count(counts['checked'])} of {self._count(counts['placed'], 'answer')}"
        sentences = [f"A label is a row's known real place; {labelled} had one."]
        if summary.drawn is not None:
            n_strata = summary.drawn[STRATUM].drop_nulls().n_unique()
            sentences.append(
                f"geoconf drew the rows to label at random, from {counted(n_strata, 'part')} of the "
                "data, and each counts for the rows that it stands for."
            )
        elif counts["checked"] < counts["placed"]:
            sentences.append(
                "geoconf did not draw them, so the radii hold for the other rows only if the "
                "labelled rows were chosen at random."
            )
        else:
            sentences.append("The labels came with the data; geoconf did not draw them.")
        if total["n_skipped"]:
            skipped = self._count(total["n_skipped"], "drawn row")
            sentences.append(
                f"The labellers skipped {skipped}, counted here as outside any radius."
            )
        if total["n_calibration"] and total["n_test"]:
            how = "by the sender" if "split" in summary.source.columns.roles else "at random"
            sentences.append(
                f"The labels were split {how}: one part set the radii, and another tested them."
            )
        sentences.append("The radii hold for new rows only if those are like the labelled ones.")
        return sentences

    def _notes(self) -> list[str]:
        notices = self.summary.notices
        # A note may describe a single row.
        shown = () if self.recipient.anonymous else notices[:MOST_NOTES]
        notes = self.recipient.texts(shown)
        if len(shown) < len(notices):
            notes.append(f"The sender has {counted(len(notices) - len(shown), 'further note')}.")
        return notes


def _has_errors(line: RadiiLine, fewest: int) -> bool:
    """Whether a group's errors were measured at this many distinct points."""
    return line["median_m"] is not None and line["n_effective"] >= fewest
