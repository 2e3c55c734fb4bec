"""The price of finer groups: one to many bins over a column."""

import shlex
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from geoconf import limits, progress
from geoconf.calibration.disguises import refuse_disguised_errors
from geoconf.calibration.grouping import numeric
from geoconf.calibration.splitting import fewest_calibration_rows, with_split
from geoconf.conformal.sweeping import Binned, Sample
from geoconf.errors import GeoconfError, listed
from geoconf.export.folder import Folder, Writers, text_file
from geoconf.export.formats import spreadsheet
from geoconf.export.pages import rendering as pages
from geoconf.export.report import Cell, Line, Report
from geoconf.export.sharing import Sharing
from geoconf.inputs.read import Rows, as_rows
from geoconf.layers.layer import table_layer
from geoconf.options import DEFAULT_OUT, Method, PathLike
from geoconf.regions.kinds import region_for
from geoconf.table.fields import RESOLVED, Split
from geoconf.units import distance_text, level_text, parse_share, share_text

if TYPE_CHECKING:
    import pandas as pd

FIELDS = {
    "locale": pl.String,
    "bins": pl.Int64,
    **dict.fromkeys(("worst_coverage", "unbounded_share", "mean_finite_radius_m"), pl.Float64),
}
SCATTER_POINTS = 1_500


def sweep(rows: Any, over: str, *, max_bins: int = 60, **method: Any) -> "Sweep":
    """Try 1 to `max_bins` bins of the column `over` (or `"COLUMN:quantile"`), at the primary level."""
    options, column = Method.parse(**method), over.removesuffix(":quantile")
    if options.grouped or options.adaptive or options.pool_small:
        raise GeoconfError("A sweep makes its own groups. Leave out by, bin, pool_small and adaptive.")
    if not 1 <= max_bins <= limits.SWEEP_BINS:
        raise GeoconfError(f"--max-bins {max_bins} must be from 1 to {limits.SWEEP_BINS:,}.")
    rows = as_rows(rows)
    rows.columns.refuse_truth([column], "--over")
    table = with_split(region_for(options).scored(rows.labelled()), options)
    refuse_disguised_errors(table, rows.columns, [("--over", column)])
    table = table.select(
        "locale",
        RESOLVED.lat,
        "score",
        "split",
        "draw",
        value=numeric(table, rows.columns, column, "--over"),
    ).drop_nulls(RESOLVED.lat)
    if not table["value"].count():
        raise GeoconfError(f"--over {column}: no placed row has a number there. Choose another column.")
    progress.report("Sweeping")
    samples = {locale: _sample(part) for (locale,), part in sorted(table.group_by("locale"), key=lambda each: each[0])}
    binned = {
        locale: list(sample.sweep(max_bins, column != over, options.levels[0], options.confidence))
        for locale, sample in samples.items()
    }
    return Sweep(rows, over, options, samples, binned)


def _sample(rows: pl.DataFrame) -> Sample:
    rows = rows.select(
        "value",
        "draw",
        "score",
        *(pl.col("split").eq_missing(part).alias(part) for part in ("calibration", "test")),
    )
    rows = rows.sort("value", "draw", nulls_last=True)
    return Sample(*(rows[name].to_numpy() for name in ("value", "score", Split.CALIBRATION, Split.TEST)))


def _flags_of(method: Method) -> list[str]:
    """The flags that an audit needs for the same split and ranks: those that are not at their defaults."""
    given, defaults = _settings(method), _settings(Method.parse())
    flags = []
    for flag, value in given.items():
        if value != defaults[flag]:
            flags += [flag, value]
    return flags


def _settings(method: Method) -> dict[str, str]:
    return {
        "--coverage": ",".join(map(_exact_text, method.levels)),
        "--confidence": _exact_text(method.confidence),
        "--calibration-fraction": _exact_text(method.calibration_fraction),
        "--seed": str(method.seed),
        "--earth": method.earth,
        "--candidates": str(method.candidates),
    }


def _exact_text(share: Fraction | None) -> str:
    """
    >>> _exact_text(Fraction("0.9")), _exact_text(Fraction(1, 3))
    ('90%', '1/3')
    """
    if share is None:
        return ""
    text = level_text(share)
    return text if parse_share(text, "") == share else str(share)


@dataclass(frozen=True, repr=False)
class Sweep:
    """What each number of bins gains and costs, for each locale."""

    _rows: Rows
    _over: str
    _method: Method
    _samples: dict[str, Sample]
    _binned: dict[str, list[Binned]]

    def __repr__(self) -> str:
        return self._report.text()

    @property
    def table(self) -> "pd.DataFrame":
        """What sweep.csv holds."""
        return self._table.to_pandas()

    @cached_property
    def safe_bins(self) -> dict[str, int]:
        """For each locale, the count up to which no bin starves at any level. It rests on row counts alone.

        It is 0 if even one bin starves or the column is blank there, and at most 1 if the column is constant.
        """
        return {locale: self._samples[locale].safe_bins(tried, self._fewest) for locale, tried in self._binned.items()}

    @cached_property
    def _fewest(self) -> int:
        return fewest_calibration_rows(self._method)

    def _limit(self, locale: str) -> str:
        """What keeps the locale from more bins."""
        sample, tried = self._samples[locale], self._binned[locale]
        if not len(sample.known):
            return "blank column"
        if sample.is_constant and self.safe_bins[locale]:
            return "constant column"
        return "--max-bins" if self.safe_bins[locale] == len(tried) else "too few rows"

    @property
    def _notices(self) -> list[str]:
        starved_blanks = [
            locale
            for locale, (one, *_) in self._binned.items()
            if self.safe_bins[locale] and one.n_placed[-1] and one.n_calibration[-1] < self._fewest
        ]
        notices = []
        if starved_blanks:
            notices.append(
                f"In {listed(starved_blanks, 5)}, the rows whose value is blank form a group of their own, which "
                "starves at any count of bins. Fill them in, or label more of them."
            )
        return notices

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "job": "sweep",
            "over": self._over,
            "safe_bins": self.safe_bins,
            "limited_by": {locale: self._limit(locale) for locale in self._binned},
            "notices": self._report.notices,
            "sweep": self._table.to_dicts(),
        }

    def export(self, out: PathLike = DEFAULT_OUT, *, overwrite: bool = False) -> Path:
        """Write sweep.csv and sweep.html."""
        writers: Writers = {
            "sweep.csv": partial(spreadsheet.write, table_layer("sweep", self._table)),
            "sweep.html": text_file(self._page),
        }
        Folder(Path(out), "sweep", overwrite, self._rows.source.paths).publish(writers)
        return Path(out)

    @cached_property
    def _table(self) -> pl.DataFrame:
        lines = [
            (locale, bins, each.worst_coverage, each.unbounded_share, each.mean_finite_radius)
            for locale, tried in self._binned.items()
            for bins, each in enumerate(tried, 1)
        ]
        return pl.DataFrame(lines, FIELDS, orient="row")

    @cached_property
    def _report(self) -> Report:
        lines = []
        for locale, tried in self._binned.items():
            safe, placed = self.safe_bins[locale], len(self._samples[locale].values)
            one, most = tried[0], tried[safe - 1]
            coverage = Cell(share_text(most.worst_coverage), before=share_text(one.worst_coverage))
            radius = Cell(distance_text(most.mean_finite_radius), before=distance_text(one.mean_finite_radius))
            figures = [Cell(str(safe)), coverage, radius] if safe else [Cell("none"), Cell("–"), Cell("–")]
            lines.append(Line(locale, [Cell(locale), Cell(f"{placed:,}"), *figures, Cell(self._limit(locale))], placed))
        column, kind, _ = self._over.partition(":quantile")
        level = level_text(self._method.levels[0])
        levels = " and ".join(map(level_text, self._method.levels))
        advice = shlex.join(["--bin", f"{column}:B{kind}", *_flags_of(self._method)])
        return Report(
            f"Bins of {column} in {self._rows.source.title}",
            [f"Equal-{'count' if kind else 'width'} bins of {column}, at {level} coverage."],
            ["locale", "placed", "safe up to", "worst coverage", "mean radius", "limited by"],
            lines,
            "Arrows lead from one bin to that many. Worst coverage is the lowest of ten equal slices of the test "
            f"rows. No count up to the safe one starves a bin at {levels}. That rests on row counts alone, so "
            f"audit the same rows, read the same way, with {advice}. A B chosen for its coverage here must be "
            "calibrated on other rows.",
            "sweep.csv",
            frozenset({0, 5}),
            notices=[*self._rows.whole.notices, *self._notices],
        )

    def _page(self) -> str:
        by_size = sorted(self._samples, key=lambda locale: -len(self._samples[locale].values))
        data = {
            "target": float(self._method.levels[0]),
            "column": self._over.removesuffix(":quantile"),
            "locales": [self._locale_data(locale) for locale in by_size],
        }
        return pages.rendered(
            "sweep/page.html",
            report=Sharing.of(self._rows.source).report(self._report),
            data=data,
            notices=self._notices,
            style=pages.stylesheet("sweep/sweep.css"),
            script=pages.script("sweep/sweep.js"),
        )

    def _locale_data(self, locale: str) -> dict[str, Any]:
        sample, tried = self._samples[locale], self._binned[locale]
        known = sample.known
        shown = np.flatnonzero(sample.tests[: len(known)])
        shown = shown[:: 1 + len(shown) // SCATTER_POINTS]
        return {
            "name": locale,
            "safe": self.safe_bins[locale],
            "limit": self._limit(locale),
            "curves": self._table.filter(locale=locale).drop("locale", "bins").to_dict(as_series=False),
            "range": known[[0, -1]].tolist() if len(known) else [0, 1],
            "values": sample.values[shown].tolist(),
            "errors": sample.errors[shown].round(2).tolist(),
            # Where even one bin starves, all do, and their edges tell nothing.
            "bins": [
                {
                    "edges": each.edges.tolist(),
                    "radii": pl.Series(each.radii[:-1]).round(2).replace(np.inf, None).to_list(),
                }
                for each in (tried if np.isfinite(tried[0].radii[0]) else tried[:1])
            ],
        }
