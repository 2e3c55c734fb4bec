"""One finding."""

from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from geoconf.findings.advice import advice_on
from geoconf.findings.kinds import Kind
from geoconf.geodesy.extent import Box

MOST_OF_A_KIND = 300


@dataclass(frozen=True)
class Quote:
    """Cells of an input column that a sentence repeats, and how the sentence reads without them."""

    column: str
    texts: tuple[str, ...]
    sentence_without: str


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
    # The one place that all its rows were given, if there is one.
    place_id: str | None = None
    place: str | None = None
    lat: float | None = None
    lon: float | None = None
    box: Box | None = None
    # The sentence without the column's value, a place's name or a position.
    discreet_sentence: str = ""
    # The place that the sentence says an area is near.
    landmark: str | None = None
    quote: Quote | None = None
    # The `row_no` of each affected row. There are none where `n_rows` is an estimate.
    row_numbers: pl.Series = field(default_factory=_no_rows, compare=False)
    # From `town_names.ranked`.
    towns: pl.DataFrame | None = field(default=None, compare=False)

    @property
    def advice(self) -> str:
        """What to do about it."""
        return advice_on(self.kind, self.value)

    @property
    def rate(self) -> float | None:
        """The share of the rows concerned that are affected."""
        if not self.n_total:
            return None
        return self.n_rows / self.n_total

    def without_quote(self) -> Self:
        """The same finding, in words that repeat no cell of the quoted column."""
        if self.quote is None:
            return self
        return replace(self, sentence=self.quote.sentence_without, quote=None)
