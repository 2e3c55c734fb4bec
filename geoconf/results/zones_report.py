"""What a run says of its zones. It counts them and names none, so it can be sent on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from geoconf.calibration.fitted import Fitted
from geoconf.calibration.zones import bounds
from geoconf.calibration.zones.trust import CLASS_KEY, SIDE
from geoconf.export.report import Cell, Line, Report
from geoconf.export.sharing.personal import is_personal
from geoconf.layers.layer import Layer, table_layer
from geoconf.layers.zones import ZoneTally, is_mixed
from geoconf.table.fields import ZoneStatus
from geoconf.table.zone_lists import MOST_LISTED
from geoconf.units import counted, distance_text, level_text, share_text

ClassLine = dict[str, Any]

HEADERS = ["Locale", "Group", "Pin", "From an edge", "Rows", "Wrong zone", "At most", "Zone is"]
NO_RADIUS = "no radius"
WITHDRAWN = "withdrawn"
POOLED = "pooled"
TOO_OFTEN_WRONG = "too often wrong"
TOO_FEW_LABELS = "too few labels"
FARTHER_BAND = "like farther pins"


@dataclass(frozen=True, eq=False)
class ZonesReport:
    """The classes of one run's pins, and its rows by zone."""

    # As it stands after the run's checks.
    fitted: Fitted
    tally: ZoneTally

    @property
    def layer(self) -> Layer:
        """The content of zones.csv."""
        polygons = self.fitted.overlays.zones
        assert polygons is not None, "rows were counted by its zones"
        return table_layer("zones", self.tally.by_zone(polygons, self.fitted.doubted_locales))

    def document(self) -> dict[str, Any]:
        """For summary.json."""
        return {
            "zone_error": self._limit,
            "n_trusted": self._n_rows(ZoneStatus.TRUSTED),
            "n_doubtful": self._n_rows(ZoneStatus.DOUBTFUL),
            "classes": [dict(line) for line in self._classes],
        }

    def report(self) -> Report:
        """The table of classes, with the sentences round it."""
        key = (
            "Wrong zone is measured on the audit's labelled rows, and At most is its exact 95% upper bound. "
            f"The class farthest from the edges is trusted if that is within {level_text(self._limit)}, "
            f"which takes at least {bounds.fewest_labels(self._limit):,} labelled rows."
        )
        return Report(
            title="Zones",
            facts=self._facts(),
            headers=HEADERS,
            lines=[_printed(line) for line in self._classes],
            key=key,
            table_file="summary.json",
            wordy=frozenset({0, 1, 2, 3, 7}),
        )

    @property
    def _limit(self) -> float:
        return float(self.fitted.overlays.zone_error)

    @cached_property
    def _classes(self) -> list[ClassLine]:
        """The bands of each side on which this run has pins, from the farthest inwards."""
        assert self.fitted.zone_trust is not None, "rows were classed by it"
        counts = self.tally.classes
        saved = self.fitted.zone_trust.classes.join(counts, SIDE, "semi")
        lines = saved.join(counts, CLASS_KEY, "full", coalesce=True)
        lines = lines.with_columns(pl.col("^n_.*$").fill_null(0))
        lines = lines.filter(pl.col("n_rows") + pl.col("n_labelled") > 0)
        lines = lines.sort(CLASS_KEY, descending=[False, False, False, True, True], nulls_last=True)
        lines = lines.with_columns(is_mixed=is_mixed(self.fitted))
        return [self._with_verdict(line) for line in lines.to_dicts()]

    def _with_verdict(self, line: ClassLine) -> ClassLine:
        evidence = line["n_wrong"], line["n_labelled"]
        bound = bounds.upper_bound(*evidence)
        is_trusted = line.pop("trusted")
        is_pooled = line.pop("is_mixed")
        lacking = None
        if line["from_m"] is None:
            cause = NO_RADIUS
        elif line["locale"] in self.fitted.doubted_locales:
            cause = WITHDRAWN
        elif is_pooled:
            cause = POOLED
        elif is_trusted:
            cause = None
        elif bound <= self._limit:
            cause = FARTHER_BAND
        else:
            lacking = bounds.labels_lacking(*evidence, self._limit)
            cause = TOO_FEW_LABELS if lacking else TOO_OFTEN_WRONG
            if _is_unsettled(*evidence, self._limit) and not lacking:
                cause = TOO_FEW_LABELS
                lacking = bounds.fewest_labels(self._limit) - line["n_labelled"]
        status = ZoneStatus.DOUBTFUL if cause else ZoneStatus.TRUSTED
        verdict = {"zone_status": status.value, "cause": cause, "labels_needed": lacking}
        return line | {"wrong_high": bound} | verdict

    def _n_rows(self, status: ZoneStatus) -> int:
        return sum(line["n_rows"] for line in self._classes if line["zone_status"] == status)

    def _facts(self) -> list[str]:
        n_trusted = self._n_rows(ZoneStatus.TRUSTED)
        n_doubtful = self._n_rows(ZoneStatus.DOUBTFUL)
        n_placed = n_trusted + n_doubtful
        share = share_text(n_trusted / max(n_placed, 1))
        text = (
            f"The pin's zone is trusted for {n_trusted:,} of {counted(n_placed, 'placed row')} ({share}), "
            f"and doubtful for {n_doubtful:,}."
        )
        if self.tally.n_too_wide:
            text += (
                f" For {counted(self.tally.n_too_wide)} the region touches more than {MOST_LISTED} zones, "
                "so none is listed."
            )
        return [text]


def _is_unsettled(n_wrong: int, n_labelled: int, limit: float) -> bool:
    """Whether a handful of labels shows neither that a class is within the limit, nor that it is over."""
    is_small = n_labelled < bounds.fewest_labels(limit)
    return is_small and not bounds.is_shown_over(n_wrong, n_labelled, limit)


def _printed(line: ClassLine) -> Line:
    measured = Cell("–")
    bound = Cell("–")
    if line["n_labelled"]:
        share = share_text(line["n_wrong"] / line["n_labelled"])
        measured = Cell(f"{share} of {line['n_labelled']:,}")
        bound = Cell(share_text(line["wrong_high"]))
    cells = [
        Cell(line["locale"]),
        Cell(line["group_name"], aside=_tier_text(line["zone_tier"])),
        Cell("in a zone" if line["in_zone"] else "outside"),
        Cell(_band_text(line["from_m"], line["to_m"])),
        Cell(f"{line['n_rows']:,}"),
        measured,
        bound,
        Cell(_verdict_text(line)),
    ]
    return Line(line["locale"], cells, line["n_rows"])


def _tier_text(tier: str) -> str | None:
    if is_personal(tier):
        return "a tier"
    return tier.strip("()") or None


def _band_text(start: float | None, end: float | None) -> str:
    if not start:
        return "any" if end is None else f"under {distance_text(end)}"
    if end is None:
        return f"over {distance_text(start)}"
    return f"{distance_text(start)} to {distance_text(end)}"


def _verdict_text(line: ClassLine) -> str:
    if line["labels_needed"]:
        return f"doubtful: label {line['labels_needed']:,} more"
    if line["cause"]:
        return f"doubtful: {line['cause']}"
    return ZoneStatus.TRUSTED.value
