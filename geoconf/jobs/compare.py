"""Two audits of the same rows: two releases, or two vendors."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.conformal.paired import Shift
from geoconf.errors import GeoconfError, listed
from geoconf.export.dataset import Dataset
from geoconf.export.folder import Folder, text_file
from geoconf.export.formats import spreadsheet
from geoconf.export.pages.map.of_changes import content_of
from geoconf.export.report import Cell, Line, Report
from geoconf.jobs import pairing, verdicts
from geoconf.jobs.pairing import Side
from geoconf.layers.extent import box_around
from geoconf.layers.layer import point_at, table_layer
from geoconf.options import DEFAULT_OUT, Output, PathLike
from geoconf.table.fields import TRUE, Change
from geoconf.units import counted, distance_text, level_text, share_text

if TYPE_CHECKING:
    import folium
    import geopandas as gpd
    import pandas as pd

PARTS = ("old", "new", "change", "change_low", "change_high")
CHANGE_FIELDS = ("id", "label", "locale", "change", "old_error_m", "new_error_m", *TRUE)


def compare(old: PathLike, new: PathLike) -> "Comparison":
    """Pair the rows of two audits' output folders by id."""
    progress.report("Reading both audits")
    before, after = Side.open(Path(old)), Side.open(Path(new))
    first, second = before.fitted.method, after.fitted.method
    for flag, one, other in (
        ("primary --coverage", level_text(first.levels[0]), level_text(second.levels[0])),
        ("--earth", first.earth, second.earth),
        ("--confidence", *(level_text(m.confidence) if m.confidence else "none" for m in (first, second))),
    ):
        if one != other:
            raise GeoconfError(f"{old} and {new} differ in their {flag} ({one} and {other}). Audit both alike.")
    return Comparison(before, after)


class Comparison:
    """What changed from one audit to another, for each locale and each row."""

    def __init__(self, old: Side, new: Side) -> None:
        self._old, self._new = old, new
        self._rows = pairing.paired(old, new).with_columns(change=pl.when("paired").then(pairing.change()))
        self._changed = self._rows.drop_nulls("change")
        self._changes = table_layer("changes", self._changed.select(CHANGE_FIELDS), point_at("true"))
        self._judged = verdicts.judged(self._rows, old.fitted.method)
        counts = {f"n_{kind}": pl.col("change").eq(kind).sum() for kind in Change}
        counted_rows = self._rows.group_by("locale").agg(n_paired=pl.col("paired").sum(), **counts)
        self._counts = counted_rows.rows_by_key("locale", named=True, unique=True)

    def __repr__(self) -> str:
        return self._report.text()

    @property
    def table(self) -> "pd.DataFrame":
        """What compare.csv holds."""
        return self._table.to_pandas()

    @property
    def changes(self) -> "gpd.GeoDataFrame":
        """The rows that got better or worse, or newly abstain or are newly placed."""
        return self._changes.to_pandas()

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "job": "compare",
            **self._versions,
            "notices": self._report.notices,
            "locales": self._table.to_dicts(),
        }

    def map(self, **options: Any) -> "folium.Map":
        return self._dataset.map(Output.parse(**options))

    def export(self, out: PathLike = DEFAULT_OUT, **options: Any) -> Path:
        """Write compare.csv, compare.md, the layer `changes` and compare.html. Takes `Result.export`'s options."""
        output = Output.parse(**options)
        writers = self._dataset.writers(output)
        writers["compare.csv"] = partial(spreadsheet.write, table_layer("compare", self._table))
        writers["compare.md"] = text_file(self._report.markdown)
        Folder(Path(out), "compare", output.overwrite, []).publish(writers)
        return Path(out)

    @property
    def _dataset(self) -> Dataset:
        return Dataset(
            stem="compare",
            page_name="compare.html",
            title=self._report.title,
            layers=[self._changes],
            map_content=partial(content_of, self._changed, self._new.fitted.method, self._report),
            box=partial(box_around, self._rows[TRUE.lat].to_numpy(), self._rows[TRUE.lon].to_numpy()),
            label="label",
            metadata={name: version for name, version in self._versions.items() if version},
        )

    @property
    def _versions(self) -> dict[str, str | None]:
        return {
            "old_model_version": self._old.fitted.model_version,
            "new_model_version": self._new.fitted.model_version,
        }

    @cached_property
    def _table(self) -> pl.DataFrame:
        lines = []
        for locale, judgement in self._judged.items():
            counts = self._counts[locale]
            line = {"locale": locale, "verdict": judgement.verdict, "n_paired": counts["n_paired"]}
            for name, shift in judgement.shifts.items():
                line |= {f"{name}_{part}": value for part, value in zip(PARTS, shift, strict=True)}
            lines.append(line | counts)
        figures = pl.selectors.float()
        return pl.DataFrame(lines, infer_schema_length=None).with_columns(pl.when(figures.is_finite()).then(figures))

    @cached_property
    def _report(self) -> Report:
        level = level_text(self._old.fitted.method.levels[0])
        lines = [
            Line(
                locale,
                [Cell(locale), *_cells(judgement.shifts), Cell(judgement.verdict)],
                self._counts[locale]["n_paired"],
            )
            for locale, judgement in self._judged.items()
        ]
        counts = dict(self._changed["change"].value_counts().iter_rows())
        moved = ", ".join(f"{counts.get(kind, 0):,} {kind.replace('_', ' ')}" for kind in Change)
        old, new = (
            side.folder.path.resolve().name + (f" (version {v})" if (v := side.fitted.model_version) else "")
            for side in (self._old, self._new)
        )
        alone = [(old, self._rows["new_row_no"].null_count()), (new, self._rows["old_row_no"].null_count())]
        notices = [
            f"{counted(n)} of {name} found no partner, and count only towards its radius." for name, n in alone if n
        ]
        if any(side.fitted.method.grouped or side.fitted.scale for side in (self._old, self._new)):
            notices.append("The radii here are one per locale, recomputed from each audit's calibration rows.")
        if undecidable := [locale for locale, judgement in self._judged.items() if judgement.has_too_few_towns]:
            notices.append(
                f"Rows changed in {listed(undecidable, 5)}, but in too few towns to tell a change from luck. "
                "See the layer changes, or label rows in more towns."
            )
        return Report(
            f"From {old} to {new}",
            [f"From {old} to {new}, of {counted(int(self._rows['paired'].sum()), 'paired row')}: {moved}."],
            ["locale", f"{level} radius", "abstention", "within the old radius", "verdict"],
            lines,
            "Within the old radius is the share of labelled rows, abstentions included, placed within that same "
            "distance; in brackets is a 95% interval for its change. Verdicts are stricter than the intervals: "
            "equally good resolvers get one anywhere in the table in at most 5% of comparisons.",
            "compare.csv",
            frozenset({0, 4}),
            notices=notices,
        )


def _cells(shifts: dict[str, Shift]) -> list[Cell]:
    within = shifts["within_old_radius"]
    like_for_like = _from_to(within, share_text)
    if not math.isnan(within.low):
        interval = f"{100 * within.low:+.1f} to {100 * within.high:+.1f}".replace("-", "−")
        like_for_like = replace(like_for_like, aside=interval)
    return [_from_to(shifts["radius_m"], distance_text), _from_to(shifts["abstention"], share_text), like_for_like]


def _from_to(shift: Shift, text: Callable[[float], str]) -> Cell:
    return Cell("–") if math.isnan(shift.old) else Cell(text(shift.new), before=text(shift.old))
