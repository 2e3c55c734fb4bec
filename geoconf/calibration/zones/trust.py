"""Classes of pins, each with its measured share of wrong zones.

The candidates for the trusted class are "at least this far from an edge". Their distances depend on the pins alone,
never on an error, so every labelled row is evidence. They are tested from the farthest inwards, and the first to fail
ends the search. So the chance of trusting a class that is truly over the limit is that of one test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from geoconf.calibration.copies import is_evidence
from geoconf.calibration.overlays import Overlays
from geoconf.calibration.zones.bounds import fewest_labels, is_shown_over, upper_bound
from geoconf.calibration.zones.tiers import UNTIERED
from geoconf.table.fields import COORDINATES
from geoconf.table.schema import has_radius

SIDE_TYPES: dict[str, Any] = {
    "locale": pl.String,
    "group_name": pl.String,
    "zone_tier": pl.String,
    "in_zone": pl.Boolean,
}
SIDE = list(SIDE_TYPES)
CLASS_KEY = [*SIDE, "from_m"]
# The labelled rows from one rung of the ladder to the next, and the distinct pairs of points among them.
LABEL_COUNTS = ["n_rows", "n_rows_wrong", "n_pairs", "n_pairs_wrong"]
LABEL_TYPES = SIDE_TYPES | {"from_m": pl.Float64} | dict.fromkeys(LABEL_COUNTS, pl.Int64)
CLASS_TYPES: dict[str, Any] = {
    **SIDE_TYPES,
    # The band of distances from the nearest edge. The farthest has no `to_m`.
    "from_m": pl.Float64,
    "to_m": pl.Float64,
    "n_labelled": pl.Int64,
    "n_wrong": pl.Int64,
    "trusted": pl.Boolean,
}
# The distances at which a band may begin: 0, and then 1 m to 8,000 km in round steps.
RUNGS = np.outer(10.0 ** np.arange(7), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8])
LADDER = np.append(0, RUNGS.round(1))
# The share of the labels that a step takes in.
FIRST_STEP_SHARE = 1 / 4
STEP_SHARE = 1 / 12
# The first step's limits, in multiples of `fewest_labels`. With none to spare, one gross error would end all trust.
FIRST_STEP_MULTIPLES = (4, 12)


def is_zone_evidence() -> pl.Expr:
    """Whether a row counts towards its class. A row without a radius has no class."""
    return is_evidence() & has_radius


def n_pairs(counts: pl.Expr) -> pl.Expr:
    """How many distinct pairs of a pin and a true point these rows have."""
    return pl.struct(COORDINATES).filter(counts).n_unique()


@dataclass(frozen=True, eq=False)
class Trust:
    """A line for each class, with `CLASS_TYPES`. Together the bands of a side hold every distance."""

    classes: pl.DataFrame
    # With `LABEL_TYPES`: all that it takes to draw the classes at another limit.
    labels: pl.DataFrame

    @classmethod
    def measure(cls, rows: pl.DataFrame, limit: float) -> Self:
        """From judged rows with `zone_tier`, `in_zone`, `edge_m` and `is_wrong_zone`."""
        needed = rows.select(
            *SIDE, *COORDINATES, "edge_m", "is_wrong_zone", counts=is_zone_evidence()
        )
        evidence = needed.filter("counts")
        rungs = np.searchsorted(LADDER, evidence["edge_m"].to_numpy(), side="right") - 1
        by_rung = evidence.with_columns(from_m=LADDER[rungs]).group_by(CLASS_KEY)
        labels = by_rung.agg(
            n_rows=pl.len(),
            n_rows_wrong=pl.sum("is_wrong_zone"),
            n_pairs=n_pairs(pl.col("counts")),
            n_pairs_wrong=n_pairs(pl.col("is_wrong_zone")),
        )
        return cls.at(labels.cast(pl.Schema(LABEL_TYPES)).sort(CLASS_KEY), limit)

    @classmethod
    def at(cls, labels: pl.DataFrame, limit: float) -> Self:
        """The classes that these counts earn at this limit."""
        lines = []
        for side, own in labels.group_by(SIDE):
            lines += [(*side, *band) for band in _tested_bands(own, limit)]
        return cls(pl.DataFrame(lines, CLASS_TYPES, orient="row").sort(CLASS_KEY), labels)

    @property
    def is_tiered(self) -> bool:
        """Whether the classes go by the geocoder's tier, beside the groups."""
        return (self.labels["zone_tier"] != UNTIERED).any()

    def classed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds the `from_m` of each row's band, null without a radius, and whether that `is_trusted`."""
        pins = rows.select(*SIDE, "edge_m", has_radius).with_row_index().sort("edge_m")
        bands = self.classes.select(*CLASS_KEY, "trusted").sort("from_m")
        found = pins.join_asof(
            bands, left_on="edge_m", right_on="from_m", by=SIDE, check_sortedness=False
        ).sort("index")
        return rows.with_columns(
            from_m=pl.when(has_radius).then(found["from_m"].fill_null(0)),
            is_trusted=has_radius & found["trusted"].fill_null(False),
        )

    def to_document(self) -> dict[str, Any]:
        """For calibration.json."""
        return {"classes": self.classes.to_dicts(), "labels": self.labels.to_dicts()}

    @classmethod
    def from_document(cls, calibration: dict[str, Any]) -> Self | None:
        """From a whole calibration.json. Refuses classes that are trusted beyond their evidence."""
        overlays = Overlays.from_document(calibration.get("overlays"))
        if "zones" not in overlays.marks:
            return None
        limit = float(overlays.zone_error)
        classes = pl.DataFrame(calibration["zone_classes"]["classes"], CLASS_TYPES)
        labels = pl.DataFrame(calibration["zone_classes"]["labels"], LABEL_TYPES)
        if any(column.has_nulls() for column in [*classes.drop("to_m"), *labels]):
            raise ValueError("a class of zones is incomplete")
        for counts in classes.filter("trusted").select("n_wrong", "n_labelled").iter_rows():
            if not upper_bound(*counts) <= limit:
                raise ValueError("a class of zones is trusted beyond its labels")
        return cls(classes, labels)


def _tested_bands(labels: pl.DataFrame, limit: float) -> Iterator[tuple[Any, ...]]:
    """Each band's ends, counts and trust: the trusted one, the step that failed, and all that is nearer."""
    rungs = labels["from_m"].to_numpy()
    by_rung = labels.select(LABEL_COUNTS).to_numpy()

    def counts(start: float, end: float | None) -> tuple[int, int]:
        within = (rungs >= start) & (rungs < (end or np.inf))
        return _evidence(*by_rung[within].sum(axis=0).tolist())

    trusted_from = None
    failed_from = 0.0
    for start in _steps(labels, limit):
        n_labelled, n_wrong = counts(start, None)
        n_added, n_added_wrong = counts(start, trusted_from)
        # Good rows far from any edge must not carry a step that is itself shown to be over the limit.
        if upper_bound(n_wrong, n_labelled) > limit or is_shown_over(n_added_wrong, n_added, limit):
            failed_from = start
            break
        trusted_from = start

    end = None
    for edge in dict.fromkeys([trusted_from, failed_from, 0.0]):
        if edge is not None:
            yield edge, end, *counts(edge, end), edge == trusted_from
            end = edge


def _evidence(n_rows: int, n_rows_wrong: int, n_distinct: int, n_wrong: int) -> tuple[int, int]:
    """How many labels, and how many wrong. Repeats add no evidence, yet a wrong pair weighs as often as it occurs."""
    as_weighed = round(n_distinct * n_rows_wrong / max(n_rows, 1))
    return n_distinct, max(n_wrong, as_weighed)


def _steps(labels: pl.DataFrame, limit: float) -> Iterator[float]:
    """Rungs of the ladder, downwards, each with enough further labels beyond it. None is below the nearest label's."""
    rungs = np.repeat(labels["from_m"].to_numpy(), labels["n_pairs"].to_numpy())
    fewest = fewest_labels(limit)
    least, most = FIRST_STEP_MULTIPLES
    size = int(np.clip(len(rungs) * FIRST_STEP_SHARE, least * fewest, most * fewest))
    remaining = np.sort(rungs)[::-1]
    while len(remaining):
        start = float(remaining[:size][-1])
        yield start
        remaining = remaining[remaining < start]
        size = max(int(len(rungs) * STEP_SHARE), fewest)
