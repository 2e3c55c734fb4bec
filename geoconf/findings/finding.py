"""One finding, and the table of them."""

from dataclasses import dataclass, field
from enum import StrEnum

import polars as pl

from geoconf.layers.extent import Box

MOST_OF_A_KIND = 300
FIELDS = {
    "kind": pl.String,
    "locale": pl.String,
    "column": pl.String,
    "value": pl.String,
    "n_rows": pl.Int64,
    "n_total": pl.Int64,
    "rate": pl.Float64,
    "rate_elsewhere": pl.Float64,
    "rows_needed": pl.Int64,
    "sentence": pl.String,
}


class Kind(StrEnum):
    """What a finding is about."""

    ABSTENTIONS = "abstentions"
    MISSES = "misses"
    ABSTENTION_AREA = "abstention_area"
    MISS_AREA = "miss_area"
    OFF_CENTRE = "off_centre"
    NAMESAKE = "namesake"
    STARVED = "starved"
    LOOSELY_KNOWN = "loosely_known"


# What to do about each kind. These name no value, so they may always be sent on.
ADVICE = {
    Kind.ABSTENTIONS: "Find why these rows get no answer: a gap in the gazetteer, or a form that the parser cannot read.",
    Kind.MISSES: "Resolve these rows more finely, or give them a radius of their own with --by or --bin.",
    Kind.ABSTENTION_AREA: "Check which of this area's towns the gazetteer lacks, or spells in another way.",
    Kind.MISS_AREA: "Add finer places in this area; until then, expect its circles to miss more often.",
    Kind.OFF_CENTRE: "Check the point in suggested_centroids, and move the centroid there.",
    Kind.NAMESAKE: "Add the other town if the gazetteer lacks it, and tell the two apart by postcode or region.",
    Kind.STARVED: "Label more of its rows, drawn at random by geoconf sample, or pass --pool-small.",
    Kind.LOOSELY_KNOWN: "Label more of its rows, drawn at random by geoconf sample.",
}


def _no_rows() -> pl.Series:
    return pl.Series("row_no", [], pl.Int64)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that is wrong, in a sentence and in figures."""

    # Its position in the audit's list, from 1.
    id: int = 0
    kind: Kind
    locale: str
    sentence: str
    # The rows affected, out of those that it concerns.
    n_rows: int
    n_total: int
    column: str | None = None
    value: str | None = None
    rate_elsewhere: float | None = None
    rows_needed: int | None = None
    box: Box | None = None
    # The sentence without the column's value, a place's name or a position.
    discreet_sentence: str = ""
    # The place that the sentence says an area is near.
    landmark: str | None = None
    # The `row_no` of each affected row. There are none where `n_rows` is an estimate.
    row_numbers: pl.Series = field(default_factory=_no_rows, compare=False)

    @property
    def advice(self) -> str:
        """What to do about it."""
        return ADVICE[self.kind]

    @property
    def rate(self) -> float | None:
        """The share of the rows concerned that are affected."""
        if not self.n_total:
            return None
        return self.n_rows / self.n_total


def table_of(found: list[Finding]) -> pl.DataFrame:
    """What findings.csv holds."""
    columns = {}
    for name in FIELDS:
        columns[name] = [getattr(finding, name) for finding in found]
    return pl.DataFrame(columns, FIELDS)
