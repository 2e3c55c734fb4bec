"""One finding, and the table of them."""

from dataclasses import dataclass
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


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that is wrong, in a sentence and in figures."""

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
