"""What a run reports of its zones: the share of pins in the wrong zone, by distance from an edge.

It names no zone, so it can be shared.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from geoconf.model.fields import ZoneStatus
from geoconf.model.report import Cell, Line, Report
from geoconf.units import counted, distance_text, level_text, share_text
from geoconf.zones.possible_zones import MOST_LISTED
from geoconf.zones.tally import ZoneTally
from geoconf.zones.trust import CLASS_KEY, IF_CLEAR, KIND, SUMS, Trust, fewest_labels, upper_bound

ClassLine = dict[str, Any]

HEADERS = ["Pin", "From an edge", "Wrong zone", "Rows", "Trusted", "Why not all"]


@dataclass(frozen=True, eq=False)
class ZoneSummary:
    """One run's pins in classes, each with its measured share of wrong zones and its status.

    A class is the pins of one locale, group and tier, inside a zone or outside all, that lie in one
    range of distances from an edge.
    """

    trust: Trust
    tally: ZoneTally
    # The locales in which a failed check makes every row doubtful.
    doubted: Collection[str]
    # Whether a line with `locale` and `group_name` is of a pool of groups.
    is_pooled: pl.Expr

    @cached_property
    def classes(self) -> list[ClassLine]:
        """The classes of each kind of pin that this run has, from the edge outwards."""
        counts = self.tally.classes
        lines = (
            self.trust.classes.join(counts, KIND, "semi")
            .join(counts, CLASS_KEY, "full", coalesce=True)
            .with_columns(pl.col(*SUMS, "n_rows", "n_trusted").fill_null(0))
            .filter(pl.col("n_rows") + pl.col("n_labelled") > 0)
            .sort(CLASS_KEY, descending=[False, False, False, True, False], nulls_last=True)
        )
        wrong_share = pl.when(pl.col("weight") > 0).then(pl.col("weight_wrong") / pl.col("weight"))
        n_lacking = fewest_labels(self.trust.limit) - pl.col("n_labelled").sum().over(KIND)
        is_doubted = pl.col("locale").is_in(list(self.doubted))
        doubtful = pl.lit(ZoneStatus.DOUBTFUL.value)
        cause = (
            pl.when(pl.col("from_m").is_null())
            .then(pl.lit("no radius"))
            .when(is_doubted)
            .then(pl.lit("withdrawn"))
            .when(self.is_pooled)
            .then(pl.lit("pooled"))
            .when(pl.col("zone_status") == ZoneStatus.TRUSTED.value)
            .then(None)
            .when(wrong_share > self.trust.limit)
            .then(pl.lit("too often wrong"))
            .when(pl.col("zone_status") == IF_CLEAR)
            .then(pl.lit("near an edge"))
            .when(n_lacking > 0, pl.col("weight_wrong").sum().over(KIND) == 0)
            .then(pl.lit("too few labels"))
            .otherwise(pl.lit("unproven"))
        )
        with np.errstate(invalid="ignore"):
            wrong_high = upper_bound(lines.select(SUMS).to_numpy())
        return lines.select(
            *CLASS_KEY,
            "to_m",
            "n_rows",
            n_trusted=pl.when(is_doubted).then(0).otherwise("n_trusted"),
            n_labelled=pl.col("n_labelled").cast(pl.Int64),
            n_wrong=(wrong_share.fill_null(0) * pl.col("n_labelled")).round().cast(pl.Int64),
            wrong_share=wrong_share,
            wrong_high=wrong_high,
            zone_status=pl.when(~is_doubted).then("zone_status").fill_null(doubtful),
            cause=cause,
            labels_needed=pl.when(cause == "too few labels").then(n_lacking.cast(pl.Int64)),
        ).to_dicts()

    def document(self) -> dict[str, Any]:
        """Return the `zones` entry of summary.json."""
        return {
            "zone_error": self.trust.limit,
            "n_trusted": self._total("n_trusted"),
            "n_doubtful": self._total("n_rows") - self._total("n_trusted"),
            "classes": [dict(line) for line in self.classes],
        }

    @property
    def headline(self) -> str:
        """How many rows are trusted."""
        n_trusted = self._total("n_trusted")
        n_placed = self._total("n_rows")
        share = share_text(n_trusted / max(n_placed, 1))
        text = (
            f"The pin's zone is trusted for {n_trusted:,} of {counted(n_placed, 'placed row')} ({share}), "
            f"and doubtful for {n_placed - n_trusted:,}."
        )
        if self.tally.n_too_wide:
            text += (
                f" For {counted(self.tally.n_too_wide)} the region touches more than {MOST_LISTED} zones, "
                "so none is listed."
            )
        return text

    @property
    def key(self) -> str:
        """How to read the table."""
        return (
            "Wrong zone is measured on the audit's labelled rows. A pin is trusted if pins that far from an edge "
            f"are shown to be wrong at most {level_text(self.trust.limit)} of the time, and either its circle "
            "reaches no edge or a band of nearer pins passes the same test."
        )

    def _total(self, name: str) -> int:
        return sum(line[name] for line in self.classes)


def _cells(line: ClassLine) -> list[Cell]:
    """The cells of one class, under `HEADERS`."""
    measured = "–"
    if line["n_labelled"]:
        measured = f"{share_text(line['wrong_share'])} of {line['n_labelled']:,}"
    cause = line["cause"] or "known wrong"
    if line["labels_needed"]:
        cause = f"label {line['labels_needed']:,} more"
    return [
        Cell("in a zone" if line["in_zone"] else "outside"),
        Cell(_range_text(line["from_m"], line["to_m"])),
        Cell(measured, n_points=line["n_labelled"]),
        Cell(f"{line['n_rows']:,}"),
        Cell(f"{line['n_trusted']:,}"),
        Cell(cause if line["n_trusted"] < line["n_rows"] else ""),
    ]


def _range_text(start: float | None, end: float | None) -> str:
    if not start:
        return "any" if end is None else f"under {distance_text(end)}"
    if end is None:
        return f"over {distance_text(start)}"
    return f"{distance_text(start)} to {distance_text(end)}"


def zones_report(summary: ZoneSummary) -> Report:
    """Return the printed table, which has a line for each class of pins."""
    lines = []
    for line in summary.classes:
        tier = line["zone_tier"].strip("()")
        names = [Cell(line["locale"]), Cell(line["group_name"], aside=tier or None)]
        lines.append(Line(line["locale"], [*names, *_cells(line)], line["n_rows"]))
    return Report(
        title="Zones",
        facts=[summary.headline],
        headers=["Locale", "Group", *HEADERS],
        lines=lines,
        key=summary.key,
        table_file="summary.json",
        wordy=frozenset({0, 1, 2, 3, 7}),
    )
