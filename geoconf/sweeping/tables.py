"""A sweep in figures, in words and as the data of its charts."""

from typing import Any

import numpy as np
import polars as pl

from geoconf.errors import listed
from geoconf.model.report import Cell, Line, Report
from geoconf.options import Method
from geoconf.reading.read import Rows
from geoconf.sweeping.advice import audit_flags
from geoconf.sweeping.binning import Binned
from geoconf.sweeping.locales import Over, SweptLocale
from geoconf.units import distance_text, level_text, share_text

FIELDS = {
    "locale": pl.String,
    "bins": pl.Int64,
    "worst_coverage": pl.Float64,
    "unbounded_share": pl.Float64,
    "mean_finite_radius_m": pl.Float64,
}
SCATTER_POINTS = 1_500


def table(locales: list[SweptLocale]) -> pl.DataFrame:
    """What sweep.csv holds."""
    lines = []
    for locale in locales:
        for bins, binned in enumerate(locale.tried, 1):
            figures = (binned.worst_coverage, binned.unbounded_share, binned.mean_finite_radius)
            lines.append((locale.name, bins, *figures))
    return pl.DataFrame(lines, FIELDS, orient="row")


def report(rows: Rows, over: Over, method: Method, locales: list[SweptLocale]) -> Report:
    """Each locale from one bin to its safe count, and how to audit with that."""
    levels = [level_text(level) for level in method.levels]
    equal = "count" if over.by_quantile else "width"
    key = (
        "Arrows lead from one bin to that many. Worst coverage is the lowest of ten equal slices of the test "
        f"rows. No count up to the safe one starves a bin at {' and '.join(levels)}. That rests on row counts "
        f"alone, so audit the same rows, read the same way, with {audit_flags(over, method)}. A B chosen for its "
        "coverage here must be calibrated on other rows."
    )
    return Report(
        title=f"Bins of {over.column} in {rows.source.title}",
        facts=[f"Equal-{equal} bins of {over.column}, at {levels[0]} coverage."],
        headers=["locale", "placed", "safe up to", "worst coverage", "mean radius", "limited by"],
        lines=[_line(locale) for locale in locales],
        key=key,
        table_file="sweep.csv",
        wordy=frozenset({0, 5}),
        notices=[*rows.whole.notices, *_notices(locales)],
    )


def _notices(locales: list[SweptLocale]) -> list[str]:
    """What the safe counts leave unsaid."""
    names = [locale.name for locale in locales if locale.starves_blanks]
    if not names:
        return []
    return [
        f"In {listed(names, 5)}, the rows whose value is blank form a group of their own, which "
        "starves at any count of bins. Fill them in, or label more of them."
    ]


def charts(over: Over, method: Method, locales: list[SweptLocale]) -> dict[str, Any]:
    """What sweep.html draws, the largest locale first."""
    by_size = sorted(locales, key=lambda locale: -locale.n_placed)
    return {
        "target": float(method.levels[0]),
        "column": over.column,
        "locales": [_chart(locale) for locale in by_size],
    }


def _line(locale: SweptLocale) -> Line:
    cells = [
        Cell(locale.name),
        Cell(f"{locale.n_placed:,}"),
        *_safe_cells(locale),
        Cell(locale.limit.value),
    ]
    return Line(locale.name, cells, locale.n_placed)


def _safe_cells(locale: SweptLocale) -> list[Cell]:
    if locale.safe_bins == 0:
        return [Cell("none"), Cell("–"), Cell("–")]
    one = locale.tried[0]
    most = locale.tried[locale.safe_bins - 1]
    return [
        Cell(str(locale.safe_bins)),
        Cell(share_text(most.worst_coverage), before=share_text(one.worst_coverage)),
        Cell(distance_text(most.mean_finite_radius), before=distance_text(one.mean_finite_radius)),
    ]


def _chart(locale: SweptLocale) -> dict[str, Any]:
    sample = locale.sample
    known = sample.known
    tested = np.flatnonzero((sample.tests & np.isfinite(sample.errors))[: len(known)])
    step = 1 + len(tested) // SCATTER_POINTS
    shown = tested[::step]
    drawn = locale.tried
    # Where even one bin starves, all do, and their edges tell nothing.
    if np.isinf(drawn[0].radii[0]):
        drawn = drawn[:1]
    curves = table([locale]).drop("locale", "bins")
    return {
        "name": locale.name,
        "safe": locale.safe_bins,
        "limit": locale.limit.name,
        "curves": curves.to_dict(as_series=False),
        "range": [0, 1] if sample.is_blank else known[[0, -1]].tolist(),
        "values": sample.values[shown].tolist(),
        "errors": sample.errors[shown].round(2).tolist(),
        "bins": [_bins(binned) for binned in drawn],
    }


def _bins(binned: Binned) -> dict[str, Any]:
    radii = pl.Series(binned.radii[:-1]).round(2)
    return {
        "edges": binned.edges.tolist(),
        "radii": radii.replace(np.inf, None).to_list(),
    }
