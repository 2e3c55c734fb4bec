"""Findings about groups with too few labels: those with no radius, or with a loosely known one."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from geoconf.calibration import guarantees
from geoconf.calibration.fitted import Fitted
from geoconf.calibration.radii import RadiiLine, is_primary, labelled_rows_lacking
from geoconf.findings.finding import Finding, Kind
from geoconf.model.fields import GROUP_KEY, RESOLVED
from geoconf.model.notice import Count, Group, Locale, Notice, Words
from geoconf.options import Method
from geoconf.stats import intervals, ranks
from geoconf.units import level_text

# How far short of the target true coverage may fall in a sound radius.
SHORTFALL = 0.03
# A radius that may fall further short than this is loosely known.
LOOSE = 0.04
MOST_ROWS_ADVISED = 10**6


def find(radii: pl.DataFrame, fitted: Fitted, rows: pl.DataFrame) -> Iterator[Finding]:
    """The groups that have no radius at some level, and those whose primary radius rests on few rows."""
    found = list(_short_of_rows(radii, fitted))
    if not found:
        return
    middles = _middle_pins(rows, [finding.locale for finding in found])
    for finding in found:
        lat, lon = middles.get(finding.locale, (None, None))
        yield replace(finding, lat=lat, lon=lon)


def _middle_pins(rows: pl.DataFrame, locales: list[str]) -> dict[str, Any]:
    """For each of these locales, the pin that is midmost from west to east."""
    pins = rows.select("locale", *RESOLVED).filter(pl.col("locale").is_in(locales)).drop_nulls()
    lon = pl.col(RESOLVED.lon)
    midmost = (lon - lon.median()).abs().arg_min()
    middles = pins.group_by("locale").agg(pl.col(*RESOLVED).get(midmost))
    return middles.rows_by_key("locale", unique=True)


def _short_of_rows(radii: pl.DataFrame, fitted: Fitted) -> Iterator[Finding]:
    method = fitted.method
    radii = radii.filter(pl.col("n_placed") > 0)
    unbounded = radii.filter(pl.col("radius_m").is_null())
    starved = unbounded.sort("level_no").unique(GROUP_KEY, keep="first")
    for line in starved.iter_rows(named=True):
        yield _starved(line, method)

    loose = radii.join(starved, GROUP_KEY, "anti").filter(
        is_primary,
        pl.col("true_coverage_low") < pl.col("coverage") - LOOSE,
    )
    if loose.is_empty():
        return
    enough = _enough_rows(method.levels[0], method.confidence)
    lacking = labelled_rows_lacking(loose, enough, fitted)
    for line in loose.with_columns(rows_needed=lacking.clip(1)).iter_rows(named=True):
        yield _loosely_known(line, method)


def _starved(line: RadiiLine, method: Method) -> Finding:
    n_affected = line["n_placed"]
    if line["level_no"] > 1:
        # The primary radius still serves the rows that it covers.
        miss_rate = 1 - float(method.levels[0])
        n_affected = math.ceil(n_affected * miss_rate)
    needed: Count | Notice = Count(line["rows_needed"], "more labelled row")
    if line["guarantee"] == guarantees.SKIPPED:
        needed = Notice(
            "skipped",
            "true points for drawn rows that were skipped ({n})",
            n=Count(line["n_skipped"]),
        )
    text = Notice(
        "starved",
        "no {level} radius for {placed}; it needs {needed}.",
        level=Words(level_text(line["coverage"])),
        placed=Count(line["n_placed"], "placed row"),
        needed=needed,
    )
    return _finding(Kind.STARVED, line, method, n_affected, text)


def _loosely_known(line: RadiiLine, method: Method) -> Finding:
    level = line["coverage"]
    lowest = line["true_coverage_low"]
    n_affected = math.ceil(line["n_placed"] * (level - lowest))
    text = Notice(
        "loosely_known",
        "with {calibrating}, the {level} radius may really cover as little as {lowest:.0%}; "
        "about {needed} would bring that to {sound:.0%}.",
        calibrating=Count(line["n_effective"], "calibration row"),
        level=Words(level_text(level)),
        lowest=lowest,
        needed=Count(line["rows_needed"], "more labelled row"),
        sound=level - SHORTFALL,
    )
    return _finding(Kind.LOOSELY_KNOWN, line, method, n_affected, text)


def _finding(kind: Kind, line: RadiiLine, method: Method, n_affected: int, text: Notice) -> Finding:
    locale = line["locale"]
    group = line["group_name"] if method.grouped else None
    subject: Locale | Notice = Locale(locale)
    if group:
        subject = Notice("group", "{locale} ({group})", locale=subject, group=Group(group))
    return Finding(
        kind=kind,
        locale=locale,
        column="group_name" if group else None,
        value=group,
        n_rows=n_affected,
        n_total=line["n_placed"],
        rows_needed=line["rows_needed"],
        notice=Notice("few_labels", "{subject}: {text}", subject=subject, text=text),
    )


def _enough_rows(level: Fraction, confidence: Fraction | None) -> int:
    """The fewest calibration rows with which true coverage is surely within `SHORTFALL` of the level."""

    def suffices(n: int) -> bool:
        rank = ranks.rank(n, level, confidence)
        low, _ = intervals.true_coverage_range(np.array([rank]), np.array([n]))
        return bool(low[0] >= level - SHORTFALL)

    fewest = ranks.fewest_rows(level, confidence)
    return bisect_left(range(MOST_ROWS_ADVISED), True, lo=fewest, key=suffices)
