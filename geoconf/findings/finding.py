"""One finding: its kind, its sentence, its figures, and what to do about it."""

from dataclasses import dataclass, field
from enum import StrEnum

import polars as pl

from geoconf.geodesy.extent import Box
from geoconf.model.fields import BLANK
from geoconf.model.input_columns import InputColumns
from geoconf.model.notice import Notice

MOST_OF_A_KIND = 300


class Kind(StrEnum):
    """What a finding is about."""

    ABSTENTIONS = "abstentions"
    MISSES = "misses"
    ABSTENTION_AREA = "abstention_area"
    MISS_AREA = "miss_area"
    OFF_CENTRE = "off_centre"
    NAMESAKE = "namesake"
    FALLBACK = "fallback"
    SHIFT = "shift"
    STARVED = "starved"
    LOOSELY_KNOWN = "loosely_known"


ADVICE_FOR_A_BLANK = Notice(
    "advice", "Fill in this column before geocoding, or let the geocoder do without it."
)
ADVICE = {
    Kind.ABSTENTIONS: Notice(
        "advice",
        "Check whether the gazetteer lacks these places, or the queries are misread.",
    ),
    Kind.MISSES: Notice(
        "advice",
        "Resolve these rows more finely, or give them their own radius with --by or --bin.",
    ),
    Kind.ABSTENTION_AREA: Notice(
        "advice", "Add the missing towns, or these spellings of them, to the gazetteer."
    ),
    Kind.MISS_AREA: Notice(
        "advice", "Check whether these rows belong here. If they do, add finer places in this area."
    ),
    Kind.OFF_CENTRE: Notice(
        "advice", "Check the point in suggested_centroids, and move the centroid there."
    ),
    Kind.NAMESAKE: Notice(
        "advice",
        "Add the other town if the gazetteer lacks it, and tell the two apart by postcode or region.",
    ),
    Kind.FALLBACK: Notice(
        "advice",
        "Do not move this point. Add what the queries ask for, or treat this answer as no match.",
    ),
    Kind.SHIFT: Notice(
        "advice", "Check the datum of the pins and of the true points, then audit again."
    ),
    Kind.STARVED: Notice(
        "advice",
        "Label any skipped rows. If there are none, draw more with geoconf sample, or pass --pool-small.",
    ),
    Kind.LOOSELY_KNOWN: Notice(
        "advice", "Label more of its rows, drawn at random by geoconf sample."
    ),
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
    notice: Notice
    # The rows affected, out of those that it concerns. Both count repeats of an address.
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
    # The `row_no` of each affected row. There are none where `n_rows` is an estimate, or a whole locale.
    row_numbers: pl.Series = field(default_factory=_no_rows, compare=False)
    # The towns that its abstained rows ask for, from `unmatched_towns.ranked`.
    towns: pl.DataFrame | None = field(default=None, compare=False)

    @property
    def sentence(self) -> str:
        """The notice in full, as the person who ran the audit reads it."""
        return str(self.notice)

    @property
    def advice(self) -> Notice:
        """What to do about it. It holds nothing from the user's data."""
        if self.value == BLANK and self.kind in (Kind.ABSTENTIONS, Kind.MISSES):
            return ADVICE_FOR_A_BLANK
        return ADVICE[self.kind]

    @property
    def rate(self) -> float | None:
        """The share of the rows concerned that are affected."""
        if not self.n_total:
            return None
        return self.n_rows / self.n_total


def column_playing(columns: InputColumns, role: str) -> str | None:
    """The name of the input column that has this role, for a quote from it."""
    return next(iter(columns.roles.get(role, [])), None)
