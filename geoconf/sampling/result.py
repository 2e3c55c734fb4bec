"""What `sample` returns: the rows to label, the files that hold them, and the printed plan."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import polars as pl

from geoconf import progress
from geoconf.errors import GeoconfError, listed
from geoconf.model.fields import ALL, SAMPLE_ID
from geoconf.model.layer import table_layer
from geoconf.model.notice import Message
from geoconf.model.printed import Printed
from geoconf.model.report import FEW_LINES, Cell, Line, Report
from geoconf.model.sampling_design import NOT_FOUND
from geoconf.options import DEFAULT_OUT, Labelling, Names, PathLike
from geoconf.paths import user_path
from geoconf.progress import OnProgress
from geoconf.sampling import qgis_project
from geoconf.sampling.allocation import CalibrationRule, Goal
from geoconf.units import counted, level_text
from geoconf.writing.folder import Folder, Writers, manifest
from geoconf.writing.folder.overwrite_protection import Replacing
from geoconf.writing.formats import spreadsheet

if TYPE_CHECKING:
    import pandas as pd

STEM = "to-label"
HEADERS = ["placed", "labelled", "to label", "calibrate", "bounded at", "true coverage"]


@dataclass(frozen=True, repr=False, eq=False)
class Sample(Printed):
    """The rows to label, and what they will buy. `geoconf.sample` makes one."""

    _inputs: tuple[Path, ...]
    _plan: pl.DataFrame
    _sheet: pl.DataFrame
    _audit_options: dict[str, Any]
    _report: Report

    @property
    def to_label(self) -> "pd.DataFrame":
        """What to-label.csv holds. With `true_lat` and `true_lon` filled in, it is a `truth` for `read`."""
        return self._sheet.to_pandas().astype({NOT_FOUND: object})

    @property
    def plan(self) -> "pd.DataFrame":
        """A line for each locale or group: its rows, how many were drawn, and what they buy."""
        return self._plan.to_pandas()

    @property
    def audit_options(self) -> dict[str, Any]:
        """The keywords of `audit` that the plan counts on."""
        return deepcopy(self._audit_options)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "job": "sample",
            "n_drawn": len(self._sheet),
            "audit_options": self.audit_options,
            "notices": list(map(str, self._report.notices)),
            "plan": self._plan.to_dicts(),
        }

    def export(
        self,
        out: PathLike = DEFAULT_OUT,
        *,
        tiles: Names = (),
        tiles_credit: Names = (),
        lookup_url: str | None = None,
        on_progress: OnProgress | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write to-label.csv, a page that fills it in, and the files for QGIS.

        Where files of that name hold labels or another draw, write to-label-2, and so on.

        Parameters
        ----------
        out : path, default "geoconf-out"
            The folder to write.
        tiles : str or list of str, optional
            The page's basemaps, such as streets and aerial pictures, as {z}/{x}/{y} URL templates.
        tiles_credit : str or list of str, optional
            Whom the page credits: one for each of `tiles`, or one for all.
        lookup_url : str, optional
            Your own site for looking up a row, with {query} where its text goes.
        on_progress, cancel
            As for `geoconf.audit`.

        Returns
        -------
        pathlib.Path
            The CSV file. The others lie beside it.

        Examples
        --------
        >>> geoconf.sample("examples/airports.csv", 100).export("labels").name
        'to-label.csv'
        """
        options = Labelling.parse(tiles=tiles, tiles_credit=tiles_credit, lookup_url=lookup_url)
        folder = user_path(out)
        stems = (STEM if number == 1 else f"{STEM}-{number}" for number in count(1))
        stem = next(stem for stem in stems if self._is_free(folder, stem, options))
        with progress.watched(on_progress, cancel):
            Folder(folder, stem, False, self._inputs).publish(self._writers(stem, options))
        return folder / f"{stem}.csv"

    def _is_free(self, folder: Path, stem: str, options: Labelling) -> bool:
        """Whether the files of this name are absent, or hold this very draw, unedited, and are no input."""
        replacing = Replacing(folder, manifest.read(folder, stem), self._writers(stem, options))
        try:
            replacing.refuse_inputs(self._inputs)
            replacing.refuse_folders()
            replacing.refuse_others_work(edits_since=-math.inf)
        except GeoconfError:
            return False
        # QGIS keeps even an empty log while it has the file open, perhaps with edits still unsaved.
        return not replacing.sidecars and not self._holds_another_draw(folder / f"{stem}.csv")

    def _holds_another_draw(self, path: Path) -> bool:
        """Whether a sheet of other rows is there. It must stay, as the only record of skipped rows."""
        if not path.exists():
            return path.with_suffix(".gpkg").exists()
        earlier = pl.read_csv(path.read_bytes(), columns=[SAMPLE_ID], infer_schema=False)
        return not earlier[SAMPLE_ID].equals(self._sheet[SAMPLE_ID])

    def _writers(self, stem: str, options: Labelling) -> Writers:
        from geoconf.sampling import page

        return {
            f"{stem}.csv": partial(spreadsheet.write, table_layer(qgis_project.LAYER, self._sheet)),
            f"{stem}.html": partial(page.write, stem, self._sheet, options),
            **qgis_project.writers(stem, self._sheet),
        }


def report_of(
    plan: pl.DataFrame,
    rule: CalibrationRule,
    n_rows: int,
    n_unanswered: int,
    notices: list[Message],
) -> Report:
    """Return the printed plan: each stratum's rows to label, and the radii that they will give."""
    n_drawn, n_placed = plan.select("n_drawn", "n_placed").sum().row(0)
    noun = "group" if (plan["group_name"] != ALL).any() else "locale"
    n_bounded = len(plan) - len(_starved(plan, rule))
    facts = [
        f"Drew {counted(n_drawn)} at random from the {n_placed:,} placed, of {counted(n_rows)}.",
        f"Label {counted(n_drawn + n_unanswered)}, and {n_bounded:,} of {counted(len(plan), noun)} "
        f"will have a radius at every level{_precision(plan, rule)}.",
    ]
    if n_unanswered:
        facts.insert(1, f"Also drew {counted(n_unanswered, 'unanswered row')}, for a scorecard.")
    key = (
        f"True coverage is what the {level_text(rule.levels[0])} radius will really cover, 9 times in 10, "
        "if every drawn row is labelled."
    )
    lines = [_line(stratum) for stratum in plan.iter_rows(named=True)]
    wordy = frozenset({0, 5})
    full = Report(
        "Rows to label", facts, [noun, *HEADERS], lines, key, "--json", wordy, notices=notices
    )
    # The short form has only the columns that say what to label.
    short = replace(
        full,
        key="",
        most_lines=FEW_LINES,
        headers=[noun, "answers", "labelled", "to label"],
        lines=[replace(line, cells=line.cells[:4]) for line in lines],
    )
    return replace(full, short=short)


def _precision(plan: pl.DataFrame, rule: CalibrationRule) -> str:
    """The widest range of true coverage among the strata that get a primary radius, as a clause."""
    low, high = plan.select(pl.min("coverage_low"), pl.max("coverage_high")).row(0)
    if low is None:
        return ""
    return (
        f"; 9 times in 10, a {level_text(rule.levels[0])} radius will really hold "
        f"{math.floor(100 * low)}% to {math.ceil(100 * high)}% of true points"
    )


def plan_notices(plan: pl.DataFrame, goal: Goal, rule: CalibrationRule) -> list[str]:
    """Return notes on strata that get too few labels, and on a goal that cannot be met."""
    notices = []
    starved = _starved(plan, rule)
    if len(starved):
        names = [_name(stratum) for stratum in starved.iter_rows(named=True)]
        need = rule.labels_to_bound(max(rule.levels))
        notices.append(
            f"Too few labels for a radius at every level, which takes {need:,}: {listed(names)}. "
            "Raise --rows or, where the input has too few rows, audit with --pool-small."
        )
    n_drawn = int(plan["n_drawn"].sum())
    if goal.n_rows and n_drawn < goal.n_rows:
        notices.append(f"Only {counted(n_drawn, 'placed row')} could be drawn.")
    if goal.margin:
        notices += _margin_notices(plan, float(goal.margin), rule)
    return notices


def _margin_notices(plan: pl.DataFrame, margin: float, rule: CalibrationRule) -> list[str]:
    level = float(rule.levels[0])
    is_low = pl.col("coverage_low") < level - margin
    is_high = pl.col("coverage_high") > level + margin
    loose = plan.filter(is_low | is_high)
    if loose.is_empty():
        return []
    notice = (
        f"Too few rows calibrate to reach the margin in {listed(loose['locale'].unique().sort())}."
    )
    if rule.split.fraction != 1:
        notice += " With --calibration-fraction 100%, all labels do."
    return [notice]


def _starved(plan: pl.DataFrame, rule: CalibrationRule) -> pl.DataFrame:
    return plan.filter(pl.col("bounded_levels").list.len() < len(rule.levels))


def _name(stratum: dict[str, Any]) -> str:
    if stratum["group_name"] != ALL:
        return f"{stratum['locale']} / {stratum['group_name']}"
    return str(stratum["locale"])


def _line(stratum: dict[str, Any]) -> Line:
    counts = [
        f"{stratum[name]:,}" for name in ("n_placed", "n_labelled", "n_drawn", "n_calibration")
    ]
    levels = ", ".join(map(level_text, stratum["bounded_levels"]))
    coverage = "–"
    if stratum["coverage_low"] is not None:
        coverage = f"{stratum['coverage_low']:.1%} to {stratum['coverage_high']:.1%}"
    texts = [_name(stratum), *counts, levels or "none", coverage]
    return Line(stratum["locale"], list(map(Cell, texts)), stratum["n_placed"])
