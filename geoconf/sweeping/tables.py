"""A sweep in figures, in words and as the data of its charts."""

import shlex
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from geoconf.arrays import Floats
from geoconf.model.fields import ALL
from geoconf.model.notice import Listed, Locale, Notice, Words
from geoconf.model.report import Cell, Line, Report
from geoconf.options import Method
from geoconf.reading.read import Rows
from geoconf.sharing import Sharing
from geoconf.sharing.columns import columns_named
from geoconf.sweeping.binning import Binned, Over, SweptLocale
from geoconf.units import distance_text, level_text, parse_share, share_text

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
    facts = [f"Equal-{equal} bins of {over.column}, at {levels[0]} coverage."]
    if len(levels) > 1:
        facts.append(
            f"Coverage, radii and the charts are at {levels[0]}. The safe count must also hold at "
            f"{level_text(max(method.levels))}, so it can be lower than the charts suggest."
            if method.levels[0] < max(method.levels)
            else "The safe count and the charts are both at that level, which is the highest."
        )
    full = Report(
        title=f"Bins of {over.column} in {rows.source.title}",
        facts=facts,
        headers=["locale", "placed", "safe up to", "worst coverage", "mean radius", "limited by"],
        lines=[_line(locale) for locale in locales],
        key=key,
        table_file="sweep.csv",
        wordy=frozenset({0, 5}),
        notices=[*rows.whole.notices, *_notices(locales)],
        answer=_answer(over, locales),
    )
    short_key = (
        "Arrows lead from one bin to that many. Worst coverage is how often the radius held in the worst "
        f"tenth of the test rows. To use B bins, audit the same rows with {audit_flags(over, method)}."
    )
    return full.with_short_form([*full.answer, *facts], short_key)


def _answer(over: Over, locales: list[SweptLocale]) -> list[Notice]:
    """How many bins the largest locale can afford."""
    largest = max(locales, key=lambda locale: locale.n_placed)
    can = "cannot be split into bins"
    if largest.safe_bins > 1:
        can = f"can be split into up to {largest.safe_bins} bins, each with a radius of its own,"
    rows = Notice("rows", "The rows of {locale}", locale=Locale(largest.name))
    return [
        Notice(
            "sweep-answer",
            "{rows} {can} by {column} (limit: {limit}).",
            rows=Words("The rows") if largest.name == ALL else rows,
            can=Words(can),
            column=Words(over.column),
            limit=Words(largest.limit.value),
        )
    ]


def _notices(locales: list[SweptLocale]) -> list[Notice]:
    """Note the locales whose rows with a blank value are too few for a radius of their own."""
    names = [locale.name for locale in locales if locale.starves_blanks]
    if not names:
        return []
    return [
        Notice(
            "starved-blanks",
            "In {locales}, the rows whose value is blank form a group of their own, which "
            "starves at any count of bins. Fill them in, or label more of them.",
            locales=Listed(map(Locale, names), 5),
        )
    ]


def charts(
    over: Over, method: Method, locales: list[SweptLocale], sharing: Sharing
) -> dict[str, Any]:
    """Return what sweep.html draws, the largest locale first.

    If the swept column may not be shared, each value and edge is given as its percentile in the locale.
    """
    by_size = sorted(locales, key=lambda locale: -locale.n_placed)
    as_percentiles = not columns_named(sharing.source, [over.column], "--over") <= sharing.columns
    return {
        "target": float(method.levels[0]),
        "levels": [level_text(level) for level in method.levels],
        "column": over.column,
        "percentiles": as_percentiles,
        "locales": [_chart(each, sharing.locale(each.name), as_percentiles) for each in by_size],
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


def _chart(locale: SweptLocale, name: str, as_percentiles: bool) -> dict[str, Any]:
    sample = locale.sample
    known = sample.known

    def on_axis(values: Floats) -> list[float]:
        if as_percentiles:
            values = (100 * np.searchsorted(known, values) / len(known)).round(6)
        return list(values.tolist())

    tested = np.flatnonzero((sample.judged & np.isfinite(sample.errors))[: len(known)])
    step = 1 + len(tested) // SCATTER_POINTS
    shown = tested[::step]
    drawn = locale.tried
    # Where even one bin starves, all do, and their edges tell nothing.
    if np.isinf(drawn[0].radii[0]):
        drawn = drawn[:1]
    curves = table([locale]).drop("locale", "bins")
    return {
        "name": name,
        "safe": locale.safe_bins,
        "limit": locale.limit.name,
        "curves": curves.to_dict(as_series=False),
        "range": [0, 100] if sample.is_blank or as_percentiles else known[[0, -1]].tolist(),
        "values": on_axis(sample.values[shown]),
        "errors": sample.errors[shown].round(2).tolist(),
        "bins": [{"edges": on_axis(binned.edges), "radii": _radii(binned)} for binned in drawn],
    }


def _radii(binned: Binned) -> list[float | None]:
    return pl.Series(binned.radii[:-1]).round(2).replace(np.inf, None).to_list()


def audit_flags(over: Over, method: Method) -> str:
    """Return the flags of an audit that gets the same bins: `--bin`, and any that are not at their defaults."""
    words = ["--bin", f"{over.column}:B{over.suffix}"]
    defaults = _settings(Method.parse())
    for flag, value in _settings(method).items():
        if value != defaults[flag]:
            words += [flag, value]
    if method.flat:
        words.append("--flat")
    return shlex.join(words)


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
    percent = level_text(share)
    if parse_share(percent, "") == share:
        return percent
    return str(share)
