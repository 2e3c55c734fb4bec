"""What a map shows. Nothing reaches the page but through here."""

from dataclasses import dataclass, field

import polars as pl

from geoconf.arrays import Geometries
from geoconf.geodesy.extent import Box
from geoconf.model.fields import Field
from geoconf.model.report import Report
from geoconf.regions.region import Region
from geoconf.writing.web.map.plots import Plots


@dataclass(frozen=True)
class Pointer:
    """A finding on the map. Clicking it moves the view to its box or, without one, to its locale."""

    text: str
    locale: str
    box: Box | None
    # The finding's id, what to do about it, and the `row_no` of each row that it affects.
    id: int = 0
    advice: str = ""
    row_numbers: pl.Series | None = None


@dataclass(frozen=True)
class ShownZones:
    """The zones in use."""

    names: pl.Series
    shapes: Geometries


@dataclass(frozen=True)
class MapContent:
    """The tables and the words of one map page."""

    report: Report
    earth: str
    levels: list[str]
    # Keys of the palette's marks, from the bottom of the map to the top.
    categories: list[str]
    # locale, group_name, thresholds (one a level), guarantee.
    groups: pl.DataFrame
    # center_id, group, resolved_lat, resolved_lon, scale, place, n_rows; perhaps other candidates' points.
    # With `cell_m`, each is no resolved point, but lies among those of a grid cell of that size.
    centers: pl.DataFrame
    # center_id, group, category_0 (and so on for each level), true_lat, true_lon, reason. Then `n_rows`
    # if each stands for several rows, or else row_no, error_m, id, label and any `extras`.
    # A comparison adds old_error_m and worsening_m, and a second opinion gap_m, second_lat and second_lon.
    # Rows with no true point are listed by doubt_m, where there is one.
    marks: pl.DataFrame
    # Caption, then column of `marks`.
    extras: dict[str, str] = field(default_factory=dict)
    # Further columns of `marks`, which a row's card lists under their aliases.
    card_fields: list[Field] = field(default_factory=list)
    # Rows that cannot be read, for the list alone: row_no, reason, id, label and any `extras`.
    invalid: pl.DataFrame | None = None
    # The opening sentences, those of each locale, and the line that asks for more labels.
    answer: str = ""
    answers: dict[str, str] = field(default_factory=dict)
    advice: str = ""
    pointers: list[Pointer] = field(default_factory=list)
    plots: Plots | None = None
    remark: str = ""
    # None where the centres are drawn as plain circles, whatever the calibration.
    region: Region | None = None
    # With it, `marks` has `doubtful` and, for single rows, `zone` and `possible_zones`.
    zones: ShownZones | None = None
    # Each locale's count of abstentions.
    abstained: dict[str, int] = field(default_factory=dict)
    # In order of row_no and rank: those, place, resolved_lat, resolved_lon, from_pin_m, from_truth_m.
    candidates: pl.DataFrame | None = None

    @property
    def aggregated(self) -> bool:
        """Whether a mark stands for several rows."""
        return "n_rows" in self.marks.columns
